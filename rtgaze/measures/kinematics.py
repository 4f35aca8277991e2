"""Measuring one saccade from the track, once, when it settles.

Detectors disagree about a saccade's edges by tens of milliseconds, so the labels only say where to look. The samples
around them are put on an even grid, and the edges are read from the velocity.
"""

import math
from typing import Any

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track, at, is_lost
from rtgaze.geometry import Floats
from rtgaze.labels import SACCADE

MOST_POINTS = 2048  # of a saccade, and half as many on either side, are still in the track when it settles
GRID = 512
REACH = 0.03  # seconds beyond the labels, or half their duration, in which the edges may lie
SMOOTHING = 0.45  # half the filter's width, as a share of the time from 10% to 90% of the way
MOVING, STILL = 0.2, 0.03  # shares of the peak velocity
INITIAL = 0.02  # seconds


class Path(Struct):
    """A saccade on an even grid. It starts at `first` and ends at `last`."""

    t: float  # of the grid's point 0
    step: float
    count: int
    first: int
    last: int
    half: int  # points on either side from which velocity is taken
    x: Floats = array(float, GRID)
    y: Floats = array(float, GRID)
    speed: Floats = array(float, GRID)
    forward: Floats = array(float, GRID)  # velocity along the chord
    spare: Floats = array(float, GRID)


@kernel
def turn(angle: float) -> float:
    """The same angle, from -180 to 180."""
    return angle - 360.0 * math.floor(angle / 360.0 + 0.5)


@kernel
def trace(path: Path, track: Track, start: int, end: int) -> None:
    """Find the saccade that was labelled as going from the point `start` to the point `end`."""
    _resample(path, track, start, end)
    _differentiate(path)
    forward, first, last = path.forward, path.first, path.last
    peak = 0.0
    for i in range(first, last + 1):
        peak = forward[i] if forward[i] > peak else peak
    if peak > 0:
        while forward[first] < MOVING * peak:
            first += 1
        while forward[last] < MOVING * peak:
            last -= 1
        # Outward until the eye is still, or no longer slowing, as in pursuit.
        while first > 0 and forward[first] > STILL * peak:
            if forward[first] < MOVING * peak and forward[first - 1] >= forward[first]:
                break
            first -= 1
        while last < path.count - 1 and forward[last] > STILL * peak:
            if forward[last] < MOVING * peak and forward[last + 1] >= forward[last]:
                break
            last += 1
        path.first, path.last = first, last


@kernel
def _is_beside(track: Track, index: int) -> bool:
    point = at(track, index)
    return not (is_lost(point) or point.lid or point.label == SACCADE)


@kernel
def _resample(path: Path, track: Track, start: int, end: int) -> None:
    """Evenly spaced samples stay as they are; dropouts and jitter are interpolated."""
    start_t, end_t = at(track, start).t, at(track, end).t
    reach = int(min(max(REACH, (end_t - start_t) / 2) / track.interval, MOST_POINTS / 2))
    low, high = start, end
    while low > 0 and start - low < reach and _is_beside(track, low - 1):
        low -= 1
    while high < track.newest and high - end < reach and _is_beside(track, high + 1):
        high += 1
    path.t = at(track, low).t
    span = at(track, high).t - path.t
    steps = int(min(span / track.interval + 0.5, GRID - 1.0)) or 1
    path.count, path.step = steps + 1, span / steps
    path.first, path.last = int((start_t - path.t) / path.step + 0.5), int((end_t - path.t) / path.step + 0.5)
    for i in range(path.count):
        t = path.t + i * path.step
        while low + 1 < high and at(track, low + 1).t < t:
            low += 1
        a, b = at(track, low), at(track, low + 1)
        share = (t - a.t) / (b.t - a.t)
        path.x[i], path.y[i] = a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)


@kernel
def _differentiate(path: Path) -> None:
    """The slope of a cubic about each point (Savitzky-Golay), which keeps the peak that a line would flatten.

    Its width follows the saccade's own pace, so that small, large and slowed saccades are smoothed alike.
    """
    x, y, weights, first, last = path.x, path.y, path.spare, path.first, path.last
    dx, dy = x[last] - x[first], y[last] - y[first]
    square, under_way = dx * dx + dy * dy, 0
    for i in range(first, last):
        under_way += 0.1 * square < (x[i] - x[first]) * dx + (y[i] - y[first]) * dy < 0.9 * square
    half = path.half = int(max(SMOOTHING * under_way + 0.5, 2.0))
    s2 = s4 = s6 = 0.0
    for k in range(1, half + 1):
        s2, s4, s6 = s2 + k * k, s4 + k * k * k * k, s6 + k * k * k * k * k * k
    for k in range(1, half + 1):
        weights[k] = k * (s6 - k * k * s4) / (2 * (s2 * s6 - s4 * s4) * path.step)
    scale, end = 1 / math.sqrt(square), path.count - 1
    for i in range(path.count):
        vx = vy = 0.0
        for k in range(1, half + 1):
            before, after = (i - k if i > k else 0) & (GRID - 1), (i + k if i + k < end else end) & (GRID - 1)
            vx += weights[k] * (x[after] - x[before])
            vy += weights[k] * (y[after] - y[before])
        path.speed[i], path.forward[i] = math.sqrt(vx * vx + vy * vy), (vx * dx + vy * dy) * scale


@kernel
def fill_profile(message: Any, path: Path) -> None:
    """All that comes from speed over time."""
    speed, first, last, step = path.speed, path.first, path.last, path.step
    top, total, mean, square = first, 0.0, 0.0, 0.0
    for i in range(first, last + 1):
        top = i if speed[i] > speed[top] else top
        total += speed[i]
        mean += speed[i] * (i - first)
        square += speed[i] * (i - first) * (i - first)
    peak, shift = speed[top], 0.0
    if first < top < last:  # the top of a parabola through three points
        slope = (speed[top + 1] - speed[top - 1]) / 2
        shift = slope / (2 * peak - speed[top - 1] - speed[top + 1])
        peak += slope * shift / 2
    time = (last - first) * step
    travel = max((total - (speed[first] + speed[last]) / 2) * step, message.amplitude)
    message.movement_time, message.peak_velocity, message.mean_velocity = time, peak, travel / time
    message.travel_distance, message.efficiency = travel, message.amplitude / travel
    message.amplitude_duration_ratio, message.peak_amplitude_ratio = message.amplitude / time, peak / message.amplitude
    message.peak_duration_ratio, message.peak_mean_ratio = peak / time, peak * time / travel
    if not first < top < last:
        return

    rise = fall = gained = shed = 0.0
    stride = path.half // 3 or 1
    for i in range(first, last):
        change = abs(speed[i + 1] - speed[i])
        gained, shed = (gained + change, shed) if i < top else (gained, shed + change)
        if i >= stride - 1 and i + stride < path.count:
            slope = (speed[i + stride] - speed[i + 1 - stride]) / ((2 * stride - 1) * step)
            rise, fall = (max(rise, slope), fall) if i < top else (rise, max(fall, -slope))
    rising = (top + shift - first) * step
    message.peak_acceleration, message.peak_deceleration = rise, fall
    message.mean_acceleration, message.mean_deceleration = gained / rising, shed / (time - rising)
    message.acceleration_profile, message.acceleration_ratio = (gained + shed) / time, rising / (time - rising)
    message.gamma_shape = mean * mean / (square * total - mean * mean)
    message.skewness = 2 / math.sqrt(message.gamma_shape)


@kernel
def fill_curvature(message: Any, path: Path) -> None:
    """All that comes from the path's shape. It uses up the path."""
    first, stop, x, y = path.first, path.last + 1, path.x, path.y
    early = first + INITIAL / path.step
    if early < path.last:
        i = int(early)
        dx = x[i] + (early - i) * (x[i + 1] - x[i]) - message.start_x
        dy = y[i] + (early - i) * (y[i + 1] - y[i]) - message.start_y
        message.initial_direction = math.degrees(math.atan2(dy, dx))
        message.initial_deviation = turn(message.initial_direction - message.direction)

    along, across, newer, older = x, y, path.forward, path.spare
    length = message.amplitude
    cos, sin = (message.x - message.start_x) / length, (message.y - message.start_y) / length
    widest = area = 0.0
    for i in range(first, stop):
        dx, dy = x[i] - message.start_x, y[i] - message.start_y
        along[i], across[i] = (dx * cos + dy * sin) * (2 / length) - 1, dy * cos - dx * sin
        newer[i], older[i] = 1.0, 0.0
        widest = across[i] if abs(across[i]) > abs(widest) else widest
        if i > first:
            area += (across[i] + across[i - 1]) * (along[i] - along[i - 1]) / 4
    message.maximum_curvature, message.area_curvature = widest, area

    # A fit's leading coefficient is the projection on the orthogonal polynomial of its degree (Forsythe 1957).
    last_norm = 1.0
    for degree in range(4 if stop - first > 4 else 0):
        norm = centre = projection = 0.0
        for i in range(first, stop):
            norm += newer[i] * newer[i]
            centre += newer[i] * newer[i] * along[i]
            projection += newer[i] * across[i]
        message.quadratic_curvature, message.cubic_curvature = message.cubic_curvature, projection / norm
        if degree < 3:
            centre, back, last_norm = centre / norm, norm / last_norm, norm
            for i in range(first, stop):
                newer[i], older[i] = (along[i] - centre) * newer[i] - back * older[i], newer[i]
