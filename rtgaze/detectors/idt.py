"""I-DT: a fixation is gaze that stays within a small box."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, relabel
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.dispersion import Dispersion, reopen, slide
from rtgaze.detectors.parts.spans import SLOW_SAMPLE, Stretch, is_losing
from rtgaze.detectors.parts.threshold import Guess, seems_fast
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import Positive


class IDTState(Struct):
    plain: bool
    waiting: int  # the first point of the fixation that is not yet labelled so
    window: Dispersion
    guess: Guess


@kernel
def step(state: IDTState, track: Track) -> int:
    window, fast = state.window, seems_fast(state.guess, track)
    first, was_fixation = window.first, window.is_fixation
    if is_losing(track):
        if not was_fixation:
            relabel(track, first, track.newest, SACCADE)
        reopen(window, track.tracked_from)
        return FIXATION
    slide(window, track)
    if not was_fixation:
        relabel(track, first, window.first, SACCADE)
        state.waiting = window.first
        while window.is_fixation and not state.plain and at(track, state.waiting).label == SACCADE:
            state.waiting += 1
        if window.is_fixation and state.plain and window.first == window.opened:
            relabel(track, window.first - 1, window.first, SACCADE)  # two fixations need a point between them
    if window.is_fixation and (state.plain or not fast):
        relabel(track, state.waiting, track.newest, FIXATION)
        state.waiting = track.newest + 1
        return FIXATION
    return SACCADE if fast and not (state.plain and was_fixation) else FIXATION


class IDT(Detector, frozen=True):
    """Dispersion threshold (Salvucci & Goldberg 2000), with the defaults of Komogortsev's toolbox.

    A window of `duration` slides until its x range plus y range is within `dispersion`. It then grows, as a fixation,
    up to the first point that does not fit. The rest is saccade.

    So a box takes up to `dispersion` off each end of a saccade, and drift out of one makes a false saccade. Fast points
    at a box's ends are therefore saccade, and boxes that only drift parts are one fixation, unless `plain` is set.
    """

    State = IDTState
    step = step

    dispersion: Positive = 1.35
    duration: Stretch = 0.1
    plain: bool = False

    def revises(self) -> float:
        return self.duration + SLOW_SAMPLE

    def start(self, state: IDTState) -> None:
        super().start(state)
        state.window.limit, state.window.duration = self.dispersion, self.duration


DETECTOR = IDT
