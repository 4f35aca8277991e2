"""Engbert and Kliegl's microsaccades: velocity that leaves an ellipse scaled to the noise."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.burst import Burst, follow_burst
from rtgaze.detectors.parts.noise import RunningMedian, follow_median
from rtgaze.detectors.parts.spans import SLOW_SAMPLE, Brief, Cursor, advance, samples, velocity
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import Positive

QUIETEST = 0.2  # degrees a second; quantised gaze can have a median of zero
FIRST_NOISE = 5.0


class EngbertState(Struct):
    factor: float
    span: float
    noise_x: RunningMedian
    noise_y: RunningMedian
    cursor: Cursor
    burst: Burst


@kernel
def step(state: EngbertState, track: Track) -> int:
    reach = samples(track, state.span / 2)
    while advance(state.cursor, track, reach):
        x, y = velocity(state.cursor, track, reach, 0)
        x /= follow_median(state.noise_x, abs(x), track.interval, QUIETEST)
        y /= follow_median(state.noise_y, abs(y), track.interval, QUIETEST)
        outside = x**2 + y**2 > state.factor**2
        follow_burst(state.burst, state.cursor, track, outside, outside, FIXATION)
    return SACCADE if state.burst.is_saccade and state.cursor.index >= track.tracked_from else FIXATION


class Engbert(Detector, frozen=True):
    """Microsaccades, and larger ones too (Engbert & Kliegl 2003).

    Velocity is taken over a centred `span`, five samples at 500 Hz. On each axis its noise is the running median of its
    size. A saccade is outside the ellipse of `factor` (λ) times that for `duration`, with pauses of up to `hold`.
    """

    State = EngbertState
    step = step

    factor: Positive = 6.0
    span: Brief = 0.008
    duration: Brief = 0.012
    hold: Brief = 0.0

    def revises(self) -> float:
        return self.span / 2 + max(self.duration, self.hold) + 2 * SLOW_SAMPLE

    def start(self, state: EngbertState) -> None:
        super().start(state)
        state.noise_x.value = state.noise_y.value = FIRST_NOISE
        state.burst.shortest, state.burst.hold = self.duration, self.hold


DETECTOR = Engbert
