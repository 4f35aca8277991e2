"""Saccades as runs of fast points at a cursor, which count once they have lasted."""

import math

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, distance, relabel, speed
from rtgaze.detectors.parts.spans import Cursor, covers, near, samples
from rtgaze.labels import LOST, SACCADE

REACH = 0.08  # how far back a saccade can start from where it is confirmed


class Burst(Struct):
    shortest: float
    hold: float  # a pause of up to this long stays in the saccade
    min_amplitude: float
    first: int
    last: int
    active: bool
    seeded: bool
    is_saccade: bool


@kernel
def follow_burst(burst: Burst, cursor: Cursor, track: Track, weak: bool, strong: bool, otherwise: int) -> None:
    """Label the cursor's point. A saccade is a run of `weak` points with a `strong` one among them."""
    index, point = cursor.index, at(track, cursor.index)
    relabel(track, index, index + 1, otherwise)
    if index == cursor.first or not (weak or (burst.is_saccade and point.t - at(track, burst.last).t <= burst.hold)):
        burst.active = burst.seeded = burst.is_saccade = False
    if not weak:
        return
    if burst.is_saccade:
        relabel(track, burst.last + 1, index + 1, SACCADE)
    else:
        burst.first = max(burst.first, index - samples(track, REACH)) if burst.active else index
        burst.active, burst.seeded = True, burst.seeded or strong
        moved = distance(at(track, max(burst.first - 1, cursor.first)), point) >= burst.min_amplitude
        if burst.seeded and moved and covers(track, burst.first, index, burst.shortest):
            burst.is_saccade = True
            relabel(track, burst.first, index + 1, SACCADE)
    burst.last = index


SEED_SPAN = 0.008  # a slower tracker averages a saccade's peak away, so the seed's threshold falls in proportion
LONGEST_SACCADE = 0.16
IMPOSSIBLE = 1031.25  # degrees a second


class Seeded(Struct):
    """The saccades of Dorr et al. 2010: a fast seed, grown both ways down to a low speed."""

    span: float
    peak: float
    edge: float
    burst: Burst


@kernel
def follow_seeded(saccades: Seeded, cursor: Cursor, track: Track, otherwise: int) -> None:
    """Label the cursor's point, which must have half of `span` after it."""
    burst, steps = saccades.burst, samples(track, saccades.span)
    pace = speed(near(cursor, track, steps // 2 - steps), near(cursor, track, steps // 2))
    pace = 0.0 if math.isnan(pace) else pace  # a run of one point
    too_long = burst.is_saccade and covers(track, burst.first, cursor.index - 1, LONGEST_SACCADE)
    weak = saccades.edge < pace <= IMPOSSIBLE and not too_long
    strong = pace > saccades.peak * min(SEED_SPAN / track.interval, 1.0)
    follow_burst(burst, cursor, track, weak, strong, LOST if pace > IMPOSSIBLE else otherwise)
