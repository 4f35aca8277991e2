"""Joining fixations that are close in time and place, and dropping those that stay short."""

import math

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, is_lost, relabel
from rtgaze.labels import FIXATION

SIGHT = 0.06  # seconds of a fixation that stand for its place; waiting for its end could take for ever


class Spot(Struct):
    first: int
    last: int
    onset: float
    last_t: float
    count: int
    sum_x: float
    sum_y: float


class Merger(Struct):
    gap: float
    distance: float
    shortest: float
    dropped: int  # the label for a short fixation
    next: int
    kept: Spot  # the fixation that can still grow
    fresh: Spot  # the start of the next


@kernel
def merge_up_to(merger: Merger, track: Track, stop: int) -> None:
    """Go through the points before `stop`, which are labelled fixation or not."""
    kept, fresh = merger.kept, merger.fresh
    for index in range(merger.next, stop):
        point = at(track, index)
        if point.label == FIXATION and not is_lost(point):
            spot = kept if kept.count and kept.last == index - 1 else fresh
            if not spot.count:
                spot.first, spot.onset, spot.sum_x, spot.sum_y = index, point.t, 0.0, 0.0
            spot.last, spot.last_t, spot.count = index, point.t, spot.count + 1
            spot.sum_x, spot.sum_y = spot.sum_x + point.x, spot.sum_y + point.y
            if fresh.count and point.t - fresh.onset >= SIGHT:
                _place(merger, track)
        else:
            if fresh.count:
                _place(merger, track)
            if point.absent or point.t - kept.last_t > merger.gap:
                _close(merger, track)
    merger.next = max(merger.next, stop)


@kernel
def _place(merger: Merger, track: Track) -> None:
    kept, fresh = merger.kept, merger.fresh
    x, y = (
        fresh.sum_x / fresh.count - kept.sum_x / kept.count,
        fresh.sum_y / fresh.count - kept.sum_y / kept.count,
    )
    if kept.count and fresh.onset - kept.last_t <= merger.gap and math.hypot(x, y) <= merger.distance:
        relabel(track, kept.last + 1, fresh.first, FIXATION)
    else:
        _close(merger, track)
        kept.first, kept.onset, kept.sum_x, kept.sum_y = fresh.first, fresh.onset, 0.0, 0.0
    kept.last, kept.last_t, kept.count = fresh.last, fresh.last_t, kept.count + fresh.count
    kept.sum_x, kept.sum_y, fresh.count = kept.sum_x + fresh.sum_x, kept.sum_y + fresh.sum_y, 0


@kernel
def _close(merger: Merger, track: Track) -> None:
    kept = merger.kept
    if kept.count and kept.last_t - kept.onset + 1.001 * track.interval < merger.shortest:
        relabel(track, kept.first, kept.last + 1, merger.dropped)
    kept.count = 0
