"""I-RF: a random forest over fourteen features of the gaze around each moment."""

import math

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track
from rtgaze.detectors.parts.clouds import Floats, Switches, median, moments, rayleigh, weigh_switches
from rtgaze.detectors.parts.forest import Features, Forest, plant, vote
from rtgaze.detectors.parts.grid import TICK, Grid, Trained, is_due, label_middle, live_label, next_tick

HALF = 25  # ticks: 100 ms
FEATURES = 14


class Scratch(Struct):
    switches: Switches
    values: Floats = array(float, HALF)


class IRFState(Struct):
    grid: Grid
    scratch: Scratch
    forest: Forest


@kernel
def spread(x: Floats, y: Floats, first: int) -> tuple[float, float, float, float, float]:
    """Of the `HALF` ticks from `first`: their mean x and y, RMS step, SD, and BCEA less its constant factor."""
    mean_x, mean_y, xx, yy, xy = moments(x, y, first, first + HALF)
    squares = 0.0
    for index in range(first + 1, first + HALF):
        squares += (x[index] - x[index - 1]) ** 2 + (y[index] - y[index - 1]) ** 2
    return mean_x, mean_y, math.sqrt(squares / (HALF - 1)), math.sqrt(xx + yy), math.sqrt(max(xx * yy - xy * xy, 0.0))


@kernel
def median_from(values: Floats, first: int, scratch: Scratch) -> float:
    for index in range(HALF):
        scratch.values[index] = values[first + index]
    return median(scratch.values, HALF)


@kernel
def extent(values: Floats, first: int) -> float:
    low = high = values[first]
    for index in range(first, first + HALF):
        low, high = min(low, values[index]), max(high, values[index])
    return float(high - low)


@kernel
def describe(x: Floats, y: Floats, interval: float, scratch: Scratch, out: Features) -> None:
    """The features of the window's middle tick, in the order of the paper's list."""
    first, later = HALF - HALF // 2, HALF + 1
    before, around, after = spread(x, y, 0), spread(x, y, first), spread(x, y, later)
    out[0] = round(math.log2(1 / interval))
    out[1] = extent(x, first) + extent(y, first)
    out[2] = math.hypot(x[later] - x[HALF - 1], y[later] - y[HALF - 1]) / (2 * TICK)
    out[3] = math.hypot(x[later] - 2 * x[HALF] + x[HALF - 1], y[later] - 2 * y[HALF] + y[HALF - 1]) / TICK**2
    out[7] = math.hypot(after[0] - before[0], after[1] - before[1])
    out[8] = math.hypot(
        median_from(x, later, scratch) - median_from(x, 0, scratch),
        median_from(y, later, scratch) - median_from(y, 0, scratch),
    )
    for index in range(3):
        out[4 + index], out[9 + index] = around[2 + index], after[2 + index] - before[2 + index]
    out[12] = rayleigh(x, y, HALF - 3, HALF + 4)
    weigh_switches(scratch.switches, x, y, 2 * HALF + 1)
    out[13] = scratch.switches.weight[HALF - 1] + scratch.switches.weight[HALF]


@kernel
def step(state: IRFState, track: Track) -> int:
    grid = state.grid
    while next_tick(grid, track):
        if is_due(grid):
            describe(grid.x, grid.y, track.interval, state.scratch, state.forest.features)
            vote(state.forest, grid.viterbi.evidence)
            label_middle(grid, track)
    return live_label(grid, track)


class IRF(Trained, frozen=True):
    """Identification by random forest (Zemblys et al. 2018), with a `model` from `rtgaze train irf`."""

    State = IRFState
    step = step

    def half_window(self) -> int:
        return HALF

    def start(self, state: IRFState) -> None:
        super().start(state)
        plant(state.forest, self.model, "irf", FEATURES)


DETECTOR = IRF
