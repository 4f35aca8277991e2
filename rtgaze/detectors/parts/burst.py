"""Saccades as runs of fast points at a cursor, which count once they have lasted."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, distance, relabel
from rtgaze.detectors.parts.spans import Cursor, covers, samples
from rtgaze.labels import SACCADE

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
