"""Testing each point against the regions, and following each visit from `enter` to `leave`."""

import math
from collections.abc import Sequence

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.outbox import Outbox, poster
from rtgaze.geometry import Floats
from rtgaze.log import MOST_CORNERS, MOST_REGIONS
from rtgaze.messages.triggers import Dwell, Enter, Leave, Progress

STRIPS = 128
WORDS = MOST_REGIONS // 64
STEPS = 10  # of progress in a dwell
BLINK = 0.7  # seconds for which a visit outlasts a loss
AWAY, LOST = 0, 1  # reasons to leave
ROUNDING = 1e-6  # seconds; so that 50 steps of 0.01 complete a dwell of 0.5

_post_enter, _post_progress, _post_dwell, _post_leave = poster(Enter), poster(Progress), poster(Dwell), poster(Leave)


class Visit(Struct):
    open: bool
    inside: bool  # whether the last point was, without the margin
    held: bool  # whether it was, with the margin
    steps: int
    onset: float
    offset: float  # of the first point that was not held
    strayed: float  # since when gaze has been seen elsewhere
    inside_from: float  # the last unbroken run inside
    inside_to: float
    duration: float
    dwelt: float  # the part of `duration` that counts towards a dwell
    sum_x: float  # over that time
    sum_y: float


class Area(Struct):
    """All points within `radius` of a polygon. A circle has one corner."""

    first: int
    stop: int
    radius: float
    dwell: float
    margin: float
    grace: float
    vx: float
    vy: float
    on_target: bool
    # The last point that was measured. No answer can change until gaze is further from it than the root of `slack`.
    x: float
    y: float
    slack: float
    outside: float
    visit: Visit


class Areas(Struct):
    """The plane is cut into columns and rows, each with a bit for every region that reaches into it."""

    eye: int
    words: int
    t: float  # of the last point
    tracked: bool
    chosen: float  # when gaze last came into a region whose dwell is complete
    since: float  # when the regions stood as given
    target_x: float
    target_y: float
    low: Floats = array(float, 2)
    scale: Floats = array(float, 2)
    visited: NDArray[np.int64] = array(np.int64, WORDS)
    near: NDArray[np.int64] = array(np.int64, MOST_REGIONS)
    strips: NDArray[np.int64] = array(np.int64, 2, STRIPS, WORDS)
    areas: Sequence[Area] = array(Area, MOST_REGIONS)
    corners: Floats = array(float, MOST_CORNERS, 2)


@kernel
def visit_areas(areas: Areas, outbox: Outbox, now: float, t: float, x: float, y: float) -> None:
    """Take in a point, which is NaN if gaze is lost."""
    tracked = not math.isnan(x)
    column = int(min(max((x - areas.low[0]) * areas.scale[0], 0.0), STRIPS - 1.0)) if tracked else 0
    row = int(min(max((y - areas.low[1]) * areas.scale[1], 0.0), STRIPS - 1.0)) if tracked else 0
    count, entered = 0, -math.inf
    for word in range(areas.words):
        bits = areas.strips[0, column, word] & areas.strips[1, row, word] | areas.visited[word]
        while bits:
            index = 64 * word + trailing_zeros(bits)
            bits &= bits - 1
            area = areas.areas[index]
            visit = area.visit
            if visit.open and not visit.held and areas.chosen > visit.inside_to and visit.steps < STEPS:
                visit.dwelt = visit.sum_x = visit.sum_y = 0.0  # or jitter across a shared edge would choose both
                _progress(areas, index, outbox, now, 0)
            inside = _measure(areas, area, t, x, y) <= 0
            if inside:
                visit.inside_from, visit.inside_to = visit.inside_from if visit.inside else t, t
                entered = max(entered, visit.inside_from)
            visit.inside = inside
            if inside or visit.open:
                areas.near[count] = index
                count += 1

    for place in range(count):
        index = areas.near[place]
        area = areas.areas[index]
        visit = area.visit
        if visit.open and not visit.held:
            if not (tracked and areas.tracked):
                visit.strayed = t
                if t - visit.offset > max(area.grace, BLINK):
                    _leave(areas, index, outbox, now, LOST)
            elif t - visit.strayed > area.grace - ROUNDING:
                _leave(areas, index, outbox, now, AWAY)
        # The margin yields to a neighbour that gaze has entered since, but not to a region around both.
        if visit.inside or (visit.open and area.outside <= area.margin and entered <= visit.inside_to):
            _hold(areas, index, outbox, now, t, x, y)
        elif visit.held:
            visit.held, visit.offset, visit.strayed = False, t, t
    areas.t, areas.tracked = t, tracked


@kernel
def _measure(areas: Areas, area: Area, t: float, x: float, y: float) -> float:
    """How far outside a point is: negative inside, NaN if gaze or the target is lost."""
    x, y = x - area.vx * (t - areas.since), y - area.vy * (t - areas.since)
    if area.on_target:
        x, y = x - areas.target_x, y - areas.target_y
    if not (x - area.x) ** 2 + (y - area.y) ** 2 < area.slack:
        nearest, inside = math.inf, False
        ax, ay = areas.corners[area.stop - 1, 0] - x, areas.corners[area.stop - 1, 1] - y
        for corner in range(area.first, area.stop):
            bx, by = areas.corners[corner, 0] - x, areas.corners[corner, 1] - y
            dx, dy = bx - ax, by - ay
            share = min(max(-(ax * dx + ay * dy) / (dx * dx + dy * dy + 1e-300), 0.0), 1.0)
            nearest = min(nearest, (ax + share * dx) ** 2 + (ay + share * dy) ** 2)
            inside ^= (ay > 0) != (by > 0) and (ax * dy > ay * dx) == (dy > 0)
            ax, ay = bx, by
        area.outside = math.nan if math.isnan(x) else math.sqrt(nearest) * (1 - 2 * inside) - area.radius
        area.x, area.y, area.slack = x, y, min(area.outside**2, (area.outside - area.margin) ** 2)
    return area.outside


@kernel
def _hold(areas: Areas, index: int, outbox: Outbox, now: float, t: float, x: float, y: float) -> None:
    area = areas.areas[index]
    visit = area.visit
    if not visit.open:
        visit.open, visit.onset, visit.steps = True, t, 0
        visit.duration = visit.dwelt = visit.sum_x = visit.sum_y = 0.0
        areas.visited[index >> 6] |= 1 << (index & 63)
        message = _post_enter(outbox, now)
        message.eye, message.name, message.x, message.y = areas.eye, index, x, y
    elif visit.held:  # only time between two points that were both seen inside counts
        dt = t - areas.t
        visit.duration += dt
        visit.dwelt, visit.sum_x, visit.sum_y = visit.dwelt + dt, visit.sum_x + x * dt, visit.sum_y + y * dt
        if visit.steps < STEPS and (visit.dwelt + ROUNDING) * STEPS >= (visit.steps + 1) * area.dwell:
            _progress(areas, index, outbox, now, min(int((visit.dwelt + ROUNDING) * STEPS / area.dwell), STEPS))
    visit.held = True
    if visit.steps == STEPS:
        areas.chosen = max(areas.chosen, visit.inside_from)


@kernel
def _progress(areas: Areas, index: int, outbox: Outbox, now: float, steps: int) -> None:
    visit = areas.areas[index].visit
    if steps == STEPS:
        dwell = _post_dwell(outbox, now)
        dwell.eye, dwell.name, dwell.onset = areas.eye, index, visit.onset
        dwell.x, dwell.y = visit.sum_x / visit.dwelt, visit.sum_y / visit.dwelt
    elif steps != visit.steps:
        message = _post_progress(outbox, now)
        message.eye, message.name, message.progress = areas.eye, index, steps / STEPS
    visit.steps = steps


@kernel
def _leave(areas: Areas, index: int, outbox: Outbox, now: float, reason: int) -> None:
    visit = areas.areas[index].visit
    visit.open = False
    areas.visited[index >> 6] &= ~(1 << (index & 63))
    message = _post_leave(outbox, now)
    message.eye, message.name, message.reason = areas.eye, index, reason
    message.onset, message.offset, message.duration = visit.onset, visit.offset, visit.duration
