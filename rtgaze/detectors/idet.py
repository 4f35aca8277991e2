"""I-DeT: fixations are dense clusters of points that are neighbours in time."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, distance, relabel
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.spans import SLOW_SAMPLE, Brief, Cursor, advance, samples
from rtgaze.detectors.parts.threshold import Guess, seems_fast
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import Positive


class IDeTState(Struct):
    pace: float
    stride: float
    reach: float
    duration: float
    clustered: int  # where the last cluster ends
    cursor: Cursor
    guess: Guess


@kernel
def last_neighbour(track: Track, index: int, end: int, radius: float) -> int:
    """How far towards `end` the points stay within `radius` of the one at `index`."""
    centre, direction = at(track, index), 1 if end > index else -1
    while index != end and distance(centre, at(track, index + direction)) <= radius:
        index += direction
    return index


@kernel
def step(state: IDeTState, track: Track) -> int:
    cursor, reach = state.cursor, samples(track, state.reach)
    radius = state.pace * max(state.stride, track.interval)
    while advance(cursor, track, reach + 1):
        index = cursor.index
        first = last_neighbour(track, index, max(index - reach, cursor.first), radius)
        last = last_neighbour(track, index, min(index + reach, cursor.stop - 1), radius)
        if last - first + 1 >= max(samples(track, state.duration), 2):
            if first == state.clustered > cursor.first:  # two clusters touch, and need a point between them
                relabel(track, first, first + 1, SACCADE)
                first += 1
            relabel(track, max(first, state.clustered), last + 1, FIXATION)
            state.clustered = max(state.clustered, last + 1)
        elif index >= state.clustered:
            relabel(track, index, index + 1, SACCADE)
    return SACCADE if seems_fast(state.guess, track) else FIXATION


class IDeT(Detector, frozen=True):
    """Density threshold (Li et al. 2016): DBSCAN along time.

    A point's neighbours are the unbroken run around it, for up to `reach` each way, that is no further from it than
    `pace` covers in a `stride` (or in a sample, if that is longer). If they last `duration`, all are fixation.
    """

    State = IDeTState
    step = step

    pace: Positive = 30.0
    stride: Brief = 0.008
    reach: Brief = 0.04
    duration: Brief = 0.04

    def revises(self) -> float:
        return 2 * self.reach + 2 * SLOW_SAMPLE


DETECTOR = IDeT
