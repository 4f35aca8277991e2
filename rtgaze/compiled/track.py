"""One eye's recent samples, which every stage reads and detectors label."""

import math
from collections.abc import Sequence

from rtgaze.compiled.kernels import Byte, Struct, array, kernel

CAPACITY = 8192  # four seconds at 2000 Hz; at most half of it is ever unsettled


class Point(Struct):
    """A sample after intake: times rise strictly, and a position is either finite or NaN."""

    t: float
    x: float
    y: float
    pupil: float
    p: float  # the detector's confidence in `label`
    row: int  # how many samples were pushed before it
    onset: float  # of the live onset that it set off
    announced: Byte  # that onset's kind, or 0
    label: Byte
    lid: bool  # moved by the eyelid, whatever the detector says
    absent: bool  # stands for a span in which no samples came


class Track(Struct):
    """Points are numbered from 0 in each block, and the last `CAPACITY` of them are kept."""

    newest: int
    tracked_from: int  # the first point after the last lost one
    settled: int  # points before this one are final
    interval: float  # the usual time between samples
    points: Sequence[Point] = array(Point, CAPACITY)


@kernel
def at(track: Track, index: int) -> Point:
    return track.points[index & (CAPACITY - 1)]


@kernel
def is_lost(point: Point) -> bool:
    return math.isnan(point.x)


@kernel
def distance(a: Point, b: Point) -> float:
    return math.sqrt((b.x - a.x) ** 2 + (b.y - a.y) ** 2)


@kernel
def speed(a: Point, b: Point) -> float:
    return distance(a, b) / (b.t - a.t)


@kernel
def oldest_tracked(track: Track) -> int:
    """The first point still kept of the unbroken run that ends at the newest."""
    return max(track.tracked_from, track.newest - CAPACITY + 1)


@kernel
def window_start(track: Track, previous: int, seconds: float) -> int:
    """The point nearest to `seconds` before the newest: at least one back, but never across a loss.

    `previous` is the last answer for this window, from which the search goes on.
    """
    start = max(previous, oldest_tracked(track))
    edge = at(track, track.newest).t - seconds - track.interval / 2
    while start < track.newest - 1 and at(track, start).t < edge:
        start += 1
    return start


@kernel
def relabel(track: Track, start: int, stop: int, label: int) -> None:
    """Label the points from `start` up to `stop`, as far as they are not settled."""
    for index in range(max(start, track.settled), stop):
        at(track, index).label = label
