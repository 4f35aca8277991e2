"""I-VDT: speed finds saccades, and dispersion tells fixation from pursuit."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.dispersion import Dispersion, reopen, slide
from rtgaze.detectors.parts.spans import Brief, Stretch, is_losing
from rtgaze.detectors.parts.threshold import Threshold, is_fast, relabel_slow
from rtgaze.labels import FIXATION, PURSUIT, SACCADE
from rtgaze.plugins import Positive


class IVDTState(Struct):
    gap: float
    pursuing: bool  # whether a pursuit since the last saccade could be joined
    pursued: int  # where it ended
    pursued_t: float
    saccades: Threshold
    window: Dispersion


@kernel
def step(state: IVDTState, track: Track) -> int:
    window = state.window
    if is_fast(state.saccades, track) or is_losing(track):
        if window.first > window.opened and not window.is_fixation:  # a pursuit goes on to the end
            relabel_slow(track, window.first, track.newest, PURSUIT)
        reopen(window, track.newest + 1)
        state.pursuing = False
        return SACCADE
    first, was_fixation = window.first, window.is_fixation
    slide(window, track)
    if was_fixation and not window.is_fixation:
        reopen(window, track.newest)  # fixations need nothing between them here, so the point starts the next
        slide(window, track)
    elif window.first > first:
        joins = state.pursuing and at(track, first).t - state.pursued_t < state.gap
        relabel_slow(track, state.pursued if joins else first, window.first, PURSUIT)
        state.pursuing, state.pursued, state.pursued_t = True, window.first, at(track, window.first).t
    if window.is_fixation and not was_fixation:
        relabel_slow(track, window.first, track.newest, FIXATION)
    return PURSUIT if window.first > window.opened and not window.is_fixation else FIXATION


class IVDT(Detector, frozen=True):
    """Velocity and dispersion threshold (Komogortsev & Karpov 2013).

    Speed over `span` is a saccade from `threshold` up. Between saccades, what I-DT's sliding window (`dispersion`,
    `duration`) drops is pursuit, and so is a `gap` between two pursuits.
    """

    State = IVDTState
    step = step

    threshold: Positive = 70.0
    span: Brief = 0.008
    dispersion: Positive = 1.35
    duration: Stretch = 0.1
    gap: Brief = 0.1

    def revises(self) -> float:
        return max(self.duration + self.gap, 1.5 * self.span)

    def start(self, state: IVDTState) -> None:
        super().start(state)
        state.saccades.limit, state.saccades.span = self.threshold, self.span
        state.window.limit, state.window.duration = self.dispersion, self.duration


DETECTOR = IVDT
