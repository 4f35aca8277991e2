"""Seconds as the papers' sample counts, and a cursor for methods that read ahead of the point they judge."""

from typing import Annotated

import msgspec

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Point, Track, at

# Limits under which whatever a detector looks back on fits the track at 2000 Hz.
Brief = Annotated[float, msgspec.Meta(ge=0, le=0.25)]
Stretch = Annotated[float, msgspec.Meta(ge=0.001, le=1)]

SLOW_SAMPLE = 0.035  # what waiting for one more sample can cost, at 30 Hz
MOST = 2048  # points in one window


@kernel
def samples(track: Track, seconds: float) -> int:
    """How many samples come in that time: at least one."""
    return min(max(int(seconds / track.interval + 0.5), 1), MOST)


@kernel
def covers(track: Track, first: int, last: int, seconds: float) -> bool:
    """Whether these points and those between them last that long, to the nearest sample."""
    return last - first >= MOST - 1 or at(track, last).t - at(track, first).t + 1.5 * track.interval > seconds


@kernel
def is_losing(track: Track) -> bool:
    return track.newest < track.tracked_from


class Cursor(Struct):
    """Walks each unbroken run of points, some way behind the newest."""

    index: int
    first: int  # of the run
    stop: int
    next: int


@kernel
def advance(cursor: Cursor, track: Track, ahead: int) -> bool:
    """Move on, if the next point has `ahead` more after it or its run is over."""
    if is_losing(track):
        ahead = 0
    else:
        cursor.first, cursor.stop = track.tracked_from, track.newest + 1
        cursor.next = max(cursor.next, cursor.first)
    if cursor.next + ahead >= cursor.stop:
        return False
    cursor.index = cursor.next
    cursor.next += 1
    return True


@kernel
def near(cursor: Cursor, track: Track, offset: int) -> Point:
    """The point so far from the cursor, or the end of the run."""
    return at(track, min(max(cursor.index + offset, cursor.first), cursor.stop - 1))


@kernel
def velocity(cursor: Cursor, track: Track, reach: int, centre: int) -> tuple[float, float]:
    """From `reach` points on either side of the one `centre` from the cursor. Two give Engbert & Kliegl's formula."""
    x = y = t = 0.0
    for offset in range(1, reach + 1):
        a, b = near(cursor, track, centre - offset), near(cursor, track, centre + offset)
        x, y, t = x + (b.x - a.x), y + (b.y - a.y), t + (b.t - a.t)
    return (x / t, y / t) if t else (0.0, 0.0)
