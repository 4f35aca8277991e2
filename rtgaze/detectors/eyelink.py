"""A preset that follows EyeLink's online parser."""

import math

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, speed
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.burst import REACH, Burst, follow_burst
from rtgaze.detectors.parts.spans import SLOW_SAMPLE, Brief, Cursor, advance, near, samples, velocity
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import NonNegative, Positive

HALF_SPAN = 0.004  # the tracker's filters take 5, 9 and 17 samples at 500, 1000 and 2000 Hz
PURSUIT_SPAN = 0.04


class EyeLinkState(Struct):
    threshold: float
    acceleration: float
    pursuit_fixup: float
    raised: float
    slow_from: int
    cursor: Cursor
    burst: Burst


@kernel
def acceleration(cursor: Cursor, track: Track, reach: int) -> float:
    (x0, y0), (x1, y1) = velocity(cursor, track, reach, -reach), velocity(cursor, track, reach, reach)
    return math.hypot(x1 - x0, y1 - y0) / (2 * reach * track.interval)


@kernel
def step(state: EyeLinkState, track: Track) -> int:
    cursor, burst = state.cursor, state.burst
    reach, back = samples(track, HALF_SPAN), samples(track, PURSUIT_SPAN)
    while advance(cursor, track, 2 * reach):
        if cursor.index == cursor.first or burst.is_saccade:
            state.slow_from = cursor.index
            state.raised *= cursor.index > cursor.first
        elif not burst.active and cursor.index - 1 - back > state.slow_from:
            state.raised = min(speed(near(cursor, track, -1 - back), near(cursor, track, -1)), state.pursuit_fixup)
        x, y = velocity(cursor, track, reach, 0)
        fast = math.hypot(x, y) > state.threshold + state.raised
        fast = fast or acceleration(cursor, track, reach) > state.acceleration
        follow_burst(burst, cursor, track, fast, fast, FIXATION)
    return SACCADE if burst.is_saccade and cursor.index >= track.tracked_from else FIXATION


class EyeLink(Detector, frozen=True):
    """EyeLink's parser, by default with its "cognitive" settings.

    Gaze is fast above `threshold` or above `acceleration`. The first is raised by the speed of the last 40 ms, by at
    most `pursuit_fixup`. A saccade has been fast for `duration` and has moved by `motion`, and it ends after `hold`
    without. The "psychophysical" settings are `threshold=22, acceleration=3800, motion=0`.
    """

    State = EyeLinkState
    step = step
    finds_lids = True  # the tracker leaves a lid's sweep as a saccade, and so does this

    threshold: Positive = 30.0
    acceleration: Positive = 8000.0
    motion: NonNegative = 0.15
    pursuit_fixup: NonNegative = 60.0
    duration: Brief = 0.004
    hold: Brief = 0.02

    def revises(self) -> float:
        return max(REACH, self.hold) + 2 * SLOW_SAMPLE

    def start(self, state: EyeLinkState) -> None:
        super().start(state)
        state.burst.shortest, state.burst.hold, state.burst.min_amplitude = self.duration, self.hold, self.motion


DETECTOR = EyeLink
