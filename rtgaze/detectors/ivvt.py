"""I-VVT: two speed thresholds, for saccade and for pursuit."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.spans import Brief
from rtgaze.detectors.parts.threshold import Threshold, is_fast
from rtgaze.labels import FIXATION, PURSUIT, SACCADE
from rtgaze.plugins import Positive


class IVVTState(Struct):
    pursuit_speed: float
    saccades: Threshold


@kernel
def step(state: IVVTState, track: Track) -> int:
    if is_fast(state.saccades, track):
        return SACCADE
    return PURSUIT if state.saccades.pace >= state.pursuit_speed else FIXATION


class IVVT(Detector, frozen=True):
    """Velocity and velocity threshold (Komogortsev & Karpov 2013).

    Speed over `span` is a saccade from `threshold` up, and pursuit from `pursuit_speed` up.
    """

    State = IVVTState
    step = step

    threshold: Positive = 70.0
    pursuit_speed: Positive = 20.0
    span: Brief = 0.008

    def revises(self) -> float:
        return 1.5 * self.span

    def start(self, state: IVVTState) -> None:
        super().start(state)
        state.saccades.limit, state.saccades.span = self.threshold, self.span


DETECTOR = IVVT
