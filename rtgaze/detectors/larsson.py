"""Larsson et al.: between saccades, the shape of the path tells pursuit from fixation."""

import math
from collections.abc import Sequence

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track, at, relabel
from rtgaze.detectors.parts.burst import REACH
from rtgaze.detectors.parts.clouds import Cloud, gather, long_axis, moments, rayleigh
from rtgaze.detectors.parts.seeded import Seeded, Seeding, follow_seeded
from rtgaze.detectors.parts.spans import Brief, Cursor, Stretch, advance, covers, is_losing, samples
from rtgaze.labels import FIXATION, LOST, PURSUIT, SACCADE
from rtgaze.plugins import Positive

WINDOW, HOP = 0.022, 0.016  # of the Rayleigh test
SIMILAR = math.cos(math.radians(45))
MOST_SEGMENTS = 128


class Segment(Struct):
    first: int
    stop: int
    passed: int  # how many of the four tests
    direct: bool  # the third: it gets somewhere for the path that it takes
    extent: float
    heading_x: float
    heading_y: float


class LarssonState(Struct):
    longest: float
    significance: float
    duration: float
    flatness: float
    consistency: float
    directness: float
    extent: float
    joint_extent: float
    first: int  # of the points not yet judged
    cursor: Cursor
    saccades: Seeded
    cloud: Cloud
    segments: Sequence[Segment] = array(Segment, MOST_SEGMENTS)


@kernel
def width(cloud: Cloud, segment: Segment, x: float, y: float) -> float:
    """The segment's range along the unit vector (x, y)."""
    low, high = math.inf, -math.inf
    for index in range(segment.first, segment.stop):
        along = cloud.x[index] * x + cloud.y[index] * y
        low, high = min(low, along), max(high, along)
    return high - low


@kernel
def put_to_tests(state: LarssonState, segment: Segment) -> None:
    cloud, first, last = state.cloud, segment.first, segment.stop - 1
    x, y = long_axis(*moments(cloud.x[first : last + 1], cloud.y[first : last + 1])[2:])
    length, breadth, path = width(cloud, segment, x, y), width(cloud, segment, -y, x), 0.0
    for index in range(first, last):
        path += math.sqrt((cloud.x[index + 1] - cloud.x[index]) ** 2 + (cloud.y[index + 1] - cloud.y[index]) ** 2)
    x, y = cloud.x[last] - cloud.x[first], cloud.y[last] - cloud.y[first]
    net = math.hypot(x, y)
    segment.heading_x, segment.heading_y, segment.direct = x / net, y / net, net > state.directness * path
    segment.extent = math.hypot(width(cloud, segment, 1.0, 0.0), width(cloud, segment, 0.0, 1.0))
    segment.passed = (breadth < state.flatness * length) + (net > state.consistency * length) + segment.direct
    segment.passed += segment.extent > state.extent


@kernel
def is_pursuit(state: LarssonState, segment: Segment, count: int) -> bool:
    if segment.passed == 4 or not segment.direct:
        return segment.extent > state.extent
    joint = 0.0
    for index in range(count):
        other = state.segments[index]
        if other.direct and other.heading_x * segment.heading_x + other.heading_y * segment.heading_y > SIMILAR:
            joint += other.extent
    return joint > state.joint_extent


@kernel
def judge(state: LarssonState, track: Track, stop: int) -> None:
    """Cut the points up to `stop` where their steps start or cease to line up, and label each segment."""
    cloud, size = state.cloud, gather(state.cloud, track, state.first, stop)
    hop, margin = samples(track, HOP), (samples(track, WINDOW) - samples(track, HOP) + 1) // 2
    count, first, was_aligned = 0, 0, False
    for start in range(0, size + hop, hop):
        aligned = (
            rayleigh(cloud.x, cloud.y, max(start - margin, 0), min(start + hop + margin, size)) < state.significance
        )
        if start and (aligned != was_aligned or start >= size):
            end = min(start, size)
            if end - first >= max(samples(track, state.duration), 2) and count < MOST_SEGMENTS:
                state.segments[count].first, state.segments[count].stop = first, end
                put_to_tests(state, state.segments[count])
                count += 1
            first = end
        was_aligned = aligned
    for index in range(count):
        segment = state.segments[index]
        if is_pursuit(state, segment, count):
            relabel(track, state.first + segment.first, state.first + segment.stop, PURSUIT)


@kernel
def step(state: LarssonState, track: Track) -> int:
    cursor, burst = state.cursor, state.saccades.burst
    while advance(cursor, track, samples(track, state.saccades.span) // 2):
        index = cursor.index
        follow_seeded(state.saccades, cursor, track, FIXATION)
        state.first = max(state.first, cursor.first)
        if burst.is_saccade or at(track, index).label == LOST:
            judge(state, track, max(burst.first if burst.is_saccade else index, state.first))
            state.first = index + 1
        elif covers(track, state.first, index, state.longest):
            judge(state, track, index)
            state.first = index
    if is_losing(track) and state.first < cursor.stop:
        judge(state, track, cursor.stop)
        state.first = cursor.stop
    return SACCADE if burst.is_saccade and cursor.index >= track.tracked_from else FIXATION


class Larsson(Seeding, frozen=True):
    """Larsson et al. 2015, between the saccades of `dorr` (`span`, `peak`, `edge`, `saccade_duration`).

    An interval, or each `longest` of it, is cut where a Rayleigh test of step directions crosses `significance`. A
    segment under `duration` is fixation. The others take four tests: breadth over length below `flatness`, net movement
    over length above `consistency`, net movement over path above `directness`, and range above `extent`. One that fails
    the third is pursuit if it passes the fourth. One that passes the third is pursuit if it passes all, or if its range
    and that of the segments heading its way exceed `joint_extent`.
    """

    State = LarssonState
    step = step

    longest: Stretch = 1.0
    significance: Positive = 0.01
    duration: Brief = 0.04
    flatness: Positive = 0.45
    consistency: Positive = 0.5
    directness: Positive = 0.2
    extent: Positive = 1.9
    joint_extent: Positive = 1.7

    def revises(self) -> float:
        return max(self.longest, REACH) + self.span / 2


DETECTOR = Larsson
