"""I-VT: a saccade is whatever moves faster than a threshold."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, speed, window_start
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.gate import REACH, Gate, close_gate, is_saccade
from rtgaze.detectors.parts.noise import RunningMedian, follow_median
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import NonNegative, Positive

QUIETEST = 2.0  # degrees a second; keeps the noise estimate alive on data without noise


class IVTState(Struct):
    span: float
    floor: float
    factor: float
    release: float
    start: int
    noise: RunningMedian
    gate: Gate


@kernel
def step(state: IVTState, track: Track) -> int:
    if track.newest <= track.tracked_from:
        close_gate(state.gate, track)
        return FIXATION
    state.start = window_start(track, state.start, state.span)
    pace = speed(at(track, state.start), at(track, track.newest))
    threshold = max(state.floor, state.factor * state.noise.value)
    follow_median(state.noise, pace, track.interval, QUIETEST)
    fast = is_saccade(state.gate, track, pace > threshold, pace > state.release * threshold, FIXATION)
    return SACCADE if fast else FIXATION


class IVT(Detector, frozen=True):
    """Velocity threshold (Salvucci & Goldberg 2000) that follows the noise, after Nyström & Holmqvist 2010.

    A saccade starts when speed over `span` passes both `floor` and `factor` times its running median, or `threshold`
    if one is given. It covers the samples around that are above `release` times as much, with pauses of up to `hold`,
    and is taken back if it ends within `min_amplitude` of its start.
    """

    State = IVTState
    step = step

    threshold: Positive | None = None
    floor: Positive = 42.0
    factor: NonNegative = 3.5
    release: Positive = 0.72
    span: Positive = 0.014
    hold: NonNegative = 0.02
    min_amplitude: NonNegative = 0.3

    def revises(self) -> float:
        return REACH

    def start(self, state: IVTState) -> None:
        super().start(state)
        if self.threshold is not None:
            state.floor, state.factor = self.threshold, 0.0
        state.noise.value = 10.0
        state.gate.hold, state.gate.min_amplitude, state.gate.delay = self.hold, self.min_amplitude, self.span / 3


DETECTOR = IVT
