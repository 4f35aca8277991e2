"""The saccades of Dorr et al. 2010: a fast seed, grown both ways down to a low speed."""

import math
from typing import Any

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, speed
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.burst import Burst, follow_burst
from rtgaze.detectors.parts.spans import Brief, Cursor, covers, near, samples
from rtgaze.labels import LOST
from rtgaze.plugins import Positive

SEED_SPAN = 0.008  # a slower tracker averages a saccade's peak away, so the seed's threshold falls in proportion
LONGEST_SACCADE = 0.16
IMPOSSIBLE = 1031.25  # degrees a second


class Seeded(Struct):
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


class Seeding(Detector, frozen=True):
    """A saccade has a speed over `span` above `peak`, reaches both ways to `edge`, and lasts `saccade_duration`."""

    span: Brief = 0.004
    peak: Positive = 137.5
    edge: Positive = 17.1875
    saccade_duration: Brief = 0.015

    def start(self, state: Any) -> None:
        super().start(state)
        saccades = state.saccades
        saccades.span, saccades.peak, saccades.edge = self.span, self.peak, self.edge
        saccades.burst.shortest = self.saccade_duration
