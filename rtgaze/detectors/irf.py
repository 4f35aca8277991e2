"""I-RF: a random forest over fourteen features of the gaze around each moment."""

import math

from rtgaze.compiled import kernel
from rtgaze.detectors.parts.clouds import Floats, moments, rayleigh, weigh_switches
from rtgaze.detectors.parts.forest import Description, Forested
from rtgaze.detectors.parts.grid import TICK, Grid

HALF = 25  # ticks: 100 ms


@kernel
def spread(x: Floats, y: Floats) -> tuple[float, float, float, float, float]:
    """Of the first `HALF` ticks: their mean x and y, RMS step, SD, and BCEA less its constant factor."""
    mean_x, mean_y, xx, yy, xy = moments(x[:HALF], y[:HALF])
    squares = 0.0
    for index in range(1, HALF):
        squares += (x[index] - x[index - 1]) ** 2 + (y[index] - y[index - 1]) ** 2
    return mean_x, mean_y, math.sqrt(squares / (HALF - 1)), math.sqrt(xx + yy), math.sqrt(max(xx * yy - xy * xy, 0.0))


@kernel
def middle(values: Floats) -> float:
    """The median of the first `HALF`. For so few, ranking each is quicker than a selection that branches."""
    for index in range(HALF):
        below = above = 0
        for other in range(HALF):
            below, above = below + (values[other] < values[index]), above + (values[other] > values[index])
        if max(below, above) <= HALF // 2:
            break
    return float(values[index])


@kernel
def extent(values: Floats) -> float:
    low = high = values[0]
    for index in range(HALF):
        low, high = min(low, values[index]), max(high, values[index])
    return float(high - low)


@kernel
def describe(description: Description, grid: Grid) -> int:
    """The features of the window's middle tick, in the order of the paper's list."""
    x, y, out, switches = grid.x, grid.y, description.features, description.switches
    first, later = HALF - HALF // 2, HALF + 1
    before, around, after = spread(x[0:], y[0:]), spread(x[first:], y[first:]), spread(x[later:], y[later:])
    out[0] = round(math.log2(1 / description.interval))
    out[1] = extent(x[first:]) + extent(y[first:])
    out[2] = math.hypot(x[later] - x[HALF - 1], y[later] - y[HALF - 1]) / (2 * TICK)
    out[3] = math.hypot(x[later] - 2 * x[HALF] + x[HALF - 1], y[later] - 2 * y[HALF] + y[HALF - 1]) / TICK**2
    out[7] = math.hypot(after[0] - before[0], after[1] - before[1])
    out[8] = math.hypot(middle(x[later:]) - middle(x[0:]), middle(y[later:]) - middle(y[0:]))
    for index in range(3):
        out[4 + index], out[9 + index] = around[2 + index], after[2 + index] - before[2 + index]
    out[12] = rayleigh(x, y, HALF - 3, HALF + 4)
    weigh_switches(switches, x, y, 2 * HALF + 1)
    out[13] = switches.weight[HALF - 1] + switches.weight[HALF]
    return 0


class IRF(Forested, frozen=True):
    """Identification by random forest (Zemblys et al. 2018), with a `model` from `rtgaze train irf`."""

    name = "irf"
    half = HALF
    features = 14
    describe = describe


DETECTOR = IRF
