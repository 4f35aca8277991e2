"""I-VMP: speed finds saccades, and steps that keep to one direction are pursuit."""

import math

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, distance
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.spans import SLOW_SAMPLE, Brief, Stretch, covers, is_losing, samples
from rtgaze.detectors.parts.threshold import Threshold, is_fast, relabel_slow
from rtgaze.labels import FIXATION, PURSUIT, SACCADE
from rtgaze.plugins import Positive

STRIDE = 0.002  # `alignment` is for steps of this length, so faster trackers are thinned


class IVMPState(Struct):
    block: float
    alignment: float
    first: int
    pursuing: bool
    saccades: Threshold


@kernel
def is_aligned(state: IVMPState, track: Track, stop: int) -> bool:
    x = y = 0.0
    count, stride = 0, samples(track, STRIDE)
    for index in range(state.first + stride, stop, stride):
        a, b = at(track, index - stride), at(track, index)
        if b.label != SACCADE:
            count += 1
            length = distance(a, b)
            if length > 0:
                x, y = x + (b.x - a.x) / length, y + (b.y - a.y) / length
    # Fewer steps line up more often by chance, so the threshold rises to keep that chance the same.
    return math.hypot(x, y) > state.alignment * math.sqrt(count * max(count, state.block / STRIDE))


@kernel
def step(state: IVMPState, track: Track) -> int:
    fast = is_fast(state.saccades, track)
    if state.first < track.newest and (is_losing(track) or covers(track, state.first, track.newest - 1, state.block)):
        state.pursuing = is_aligned(state, track, track.newest)
        relabel_slow(track, state.first, track.newest, PURSUIT if state.pursuing else FIXATION)
        state.first = track.newest
    state.first = max(state.first, track.tracked_from)
    return SACCADE if fast else PURSUIT if state.pursuing else FIXATION


class IVMP(Detector, frozen=True):
    """Velocity and movement pattern (San Agustin 2010).

    Speed over `span` is a saccade from `threshold` up. The other steps of each `block` are pursuit if the mean of their
    directions, as unit vectors, is longer than `alignment`.
    """

    State = IVMPState
    step = step

    threshold: Positive = 70.0
    span: Brief = 0.008
    block: Stretch = 0.5
    alignment: Positive = 0.1

    def revises(self) -> float:
        return max(self.block + SLOW_SAMPLE, 1.5 * self.span)

    def start(self, state: IVMPState) -> None:
        super().start(state)
        state.saccades.limit, state.saccades.span = self.threshold, self.span


DETECTOR = IVMP
