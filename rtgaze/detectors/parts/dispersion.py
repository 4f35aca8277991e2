"""The window of Salvucci & Goldberg's dispersion test."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Point, Track, at
from rtgaze.detectors.parts.spans import covers


class Dispersion(Struct):
    """The latest points whose x range plus y range is within `limit`. They are a fixation once they last `duration`."""

    limit: float
    duration: float
    opened: int
    first: int
    is_fixation: bool
    left: float
    right: float
    bottom: float
    top: float


@kernel
def reopen(window: Dispersion, index: int) -> None:
    window.opened = window.first = index
    window.is_fixation = False


@kernel
def slide(window: Dispersion, track: Track) -> None:
    """Take in the newest point. The points that `first` passes over are in no fixation, unless one has just ended."""
    point = at(track, track.newest)
    if window.first == track.newest:
        _start_at(window, point)
    elif not _admits(window, point):
        if window.is_fixation:
            reopen(window, track.newest + 1)
            return
        _start_at(window, point)
        first = track.newest
        while first > window.first and _admits(window, at(track, first - 1)):
            first -= 1
        window.first = first
    if not window.is_fixation:
        window.is_fixation = covers(track, window.first, track.newest, window.duration)


@kernel
def _start_at(window: Dispersion, point: Point) -> None:
    window.left = window.right = point.x
    window.bottom = window.top = point.y


@kernel
def _admits(window: Dispersion, point: Point) -> bool:
    left, right = min(window.left, point.x), max(window.right, point.x)
    bottom, top = min(window.bottom, point.y), max(window.top, point.y)
    if (right - left) + (top - bottom) > window.limit:
        return False
    window.left, window.right, window.bottom, window.top = left, right, bottom, top
    return True
