"""The lid sweeps across the pupil on either side of a blink, and trackers report that as fast gaze."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, is_lost
from rtgaze.labels import PSO, SACCADE

MARGIN = 0.03  # seconds: fast movement this near to a loss, or to other lid movement, is the lid's
LONGEST_SWEEP = 0.15


class Lids(Struct):
    opening: bool
    regained_t: float
    moved_t: float


@kernel
def _is_fast(label: int) -> bool:
    return label == SACCADE or label == PSO


@kernel
def _margin(track: Track) -> float:
    return max(MARGIN, 1.5 * track.interval)


@kernel
def mark_closing(track: Track) -> int:
    """At the first point of a loss, mark the sweep that led to it; return the sweep's first point."""
    first = index = track.newest
    earliest = at(track, first).t - LONGEST_SWEEP
    while index > track.settled:
        index -= 1
        point = at(track, index)
        if is_lost(point) or point.lid or point.t < max(earliest, at(track, first).t - _margin(track)):
            break
        if _is_fast(point.label):
            first = index
    for index in range(first, track.newest):
        at(track, index).lid = True
    return first


@kernel
def is_opening(lids: Lids, track: Track, label: int) -> bool:
    """Whether the newest point, which is tracked and has this label, still belongs to the loss before it."""
    t = at(track, track.newest).t
    if track.newest == track.tracked_from > 0:
        lids.opening, lids.regained_t, lids.moved_t = True, t, t
    elif lids.opening:
        if _is_fast(label):
            lids.moved_t = t
        lids.opening = t - lids.moved_t < _margin(track) and t - lids.regained_t < LONGEST_SWEEP
    return lids.opening
