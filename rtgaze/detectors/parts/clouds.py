"""Statistics of a few positions, held in the first `count` places of plain arrays."""

import math

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track, at
from rtgaze.detectors.parts.spans import MOST

Floats = NDArray[np.float64]

SCALES = (1, 2, 5, 10)  # by which I2MC thins a window
FEWEST = 4  # points worth clustering


class Cloud(Struct):
    x: Floats = array(float, MOST)
    y: Floats = array(float, MOST)


@kernel
def gather(cloud: Cloud, track: Track, first: int, stop: int) -> int:
    """Copy these points; return how many."""
    count = min(stop - first, MOST)
    for index in range(count):
        cloud.x[index], cloud.y[index] = at(track, first + index).x, at(track, first + index).y
    return count


@kernel
def moments(x: Floats, y: Floats) -> tuple[float, float, float, float, float]:
    """The mean of x and y, their variances and their covariance."""
    sx = sy = xx = yy = xy = 0.0
    n = len(x)
    for index in range(n):
        a, b = x[index] - x[0], y[index] - y[0]
        sx, sy, xx, yy, xy = sx + a, sy + b, xx + a * a, yy + b * b, xy + a * b
    sx, sy = sx / n, sy / n
    return x[0] + sx, y[0] + sy, max(xx / n - sx * sx, 0.0), max(yy / n - sy * sy, 0.0), xy / n - sx * sy


@kernel
def long_axis(xx: float, yy: float, xy: float) -> tuple[float, float]:
    """The unit vector along which these variances are greatest."""
    lead = (abs(xx - yy) + math.sqrt((xx - yy) ** 2 + 4 * xy * xy)) / 2
    length = math.sqrt(lead * lead + xy * xy)
    if not length:
        return 1.0, 0.0
    return (lead / length, xy / length) if xx >= yy else (abs(xy) / length, math.copysign(lead, xy) / length)


@kernel
def rayleigh(x: Floats, y: Floats, first: int, stop: int) -> float:
    """How likely steps in random directions are to line up as well as those between these points."""
    sum_x = sum_y = n = 0.0
    for index in range(first + 1, stop):
        a, b = x[index] - x[index - 1], y[index] - y[index - 1]
        length = math.sqrt(a * a + b * b)
        if length > 0:
            sum_x, sum_y, n = sum_x + a / length, sum_y + b / length, n + 1
    return math.exp(math.sqrt(1 + 4 * n + 4 * (n * n - sum_x**2 - sum_y**2)) - 1 - 2 * n)


@kernel
def median(values: Floats, count: int) -> float:
    """By Hoare's selection, which reorders `values`."""
    low, high, middle = 0, count - 1, count // 2
    while low < high:
        pivot, left, right = values[middle], low, high
        while left <= right:
            while values[left] < pivot:
                left += 1
            while values[right] > pivot:
                right -= 1
            if left <= right:
                values[left], values[right] = values[right], values[left]
                left, right = left + 1, right - 1
        low, high = left if right < middle else low, right if middle < left else high
    below = values[middle if count % 2 else 0]
    for index in range(0 if count % 2 else middle):
        below = max(below, values[index])
    return float(below + values[middle]) / 2


class Switches(Struct):
    weight: Floats = array(float, MOST)
    side: NDArray[np.uint8] = array(np.uint8, MOST)
    thinned: Cloud


@kernel
def weigh_switches(work: Switches, x: Floats, y: Floats, count: int) -> int:
    """I2MC's weights for one window: at each scale, the steps from one cluster to the other share a weight of one.

    Return the sum of the scales used, which is the sum of the weights.
    """
    total = 0
    for index in range(count):
        work.weight[index] = 0.0
    for scale in SCALES:
        start, size = (count - 1) % scale, (count - 1) // scale + 1
        if size < FEWEST:
            break
        thinned_x = _thin(x[:count], work.thinned.x[:size], start, scale)
        thinned_y = _thin(y[:count], work.thinned.y[:size], start, scale)
        _two_means(thinned_x, thinned_y, work.side)
        switches = 0
        for node in range(size - 1):
            switches += work.side[node] != work.side[node + 1]
        for node in range(size - 1):
            if work.side[node] != work.side[node + 1]:
                for index in range(start + node * scale, start + (node + 1) * scale):
                    work.weight[index] += 1 / switches
        total += scale
    return total


@kernel
def _thin(values: Floats, out: Floats, start: int, scale: int) -> Floats:
    """The mean around every `scale`th value from `start`."""
    if scale == 1:
        return values
    for node in range(len(out)):
        centre = start + node * scale
        first, stop = max(centre - scale // 2, 0), min(centre + scale // 2 + 1, len(values))
        total = 0.0
        for index in range(first + 1, stop):
            total += values[index] - values[first]
        out[node] = values[first] + total / (stop - first)
    return out


@kernel
def _two_means(x: Floats, y: Floats, side: NDArray[np.uint8]) -> None:
    """Lloyd's iteration, from a cut across the long axis: replay has to match, so nothing is random."""
    mean_x, mean_y, xx, yy, xy = moments(x, y)
    across_x, across_y = long_axis(xx, yy, xy)
    cut, count = 0.0, len(x)
    for lap in range(50):
        sum_x = sum_y = 0.0
        members, moved = 0, lap == 0
        for index in range(count):
            a, b = x[index] - mean_x, y[index] - mean_y
            beyond = a * across_x + b * across_y > cut
            moved |= beyond != side[index]
            side[index] = beyond
            sum_x, sum_y, members = sum_x + a * beyond, sum_y + b * beyond, members + beyond
        if not moved or members == 0 or members == count:
            return
        # Positions are relative to their mean, so one cluster's sum is the other's negated.
        apart, between = 1 / members + 1 / (count - members), (1 / members - 1 / (count - members)) / 2
        across_x, across_y = sum_x * apart, sum_y * apart
        cut = (sum_x * across_x + sum_y * across_y) * between
