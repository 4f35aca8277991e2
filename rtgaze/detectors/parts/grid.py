"""What the trained detectors share: gaze on a fixed clock, so that a model and its cost do not depend on the rate."""

import math
from typing import Any, ClassVar

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track, at
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.clouds import Floats
from rtgaze.detectors.parts.spans import SLOW_SAMPLE, Stretch, is_losing
from rtgaze.detectors.parts.threshold import Guess, seems_fast
from rtgaze.detectors.parts.viterbi import STATES, Viterbi, decode
from rtgaze.labels import FIXATION, PSO, PURSUIT, SACCADE
from rtgaze.plugins import NonNegative

TICK = 0.004
WIDEST = 128  # ticks in a window


class Grid(Struct):
    """A window of `half` ticks on each side of the one to be labelled. A run's ends are repeated to fill it."""

    half: int
    lag: int
    origin: float
    ticks: int  # taken from this run
    padding: int  # ticks since it ended
    labelled: int  # points before it belong to earlier ticks
    stop: int  # where the run ends so far
    pursuing: bool
    guess: Guess
    viterbi: Viterbi
    x: Floats = array(float, WIDEST)
    y: Floats = array(float, WIDEST)


@kernel
def next_tick(grid: Grid, track: Track) -> bool:
    """Move the window on, if the newest point lets it."""
    end = 2 * grid.half
    if is_losing(track):
        if not grid.ticks or (grid.padding >= grid.half and grid.labelled >= grid.stop):
            grid.ticks = 0
            return False
        grid.padding += 1
        x, y = grid.x[end], grid.y[end]
    elif not grid.ticks:
        point = at(track, track.newest)
        grid.origin, grid.labelled, grid.stop, x, y = point.t, track.newest, track.newest + 1, point.x, point.y
        grid.padding = grid.viterbi.count = 0
        grid.pursuing = False
        for index in range(end + 1):
            grid.x[index], grid.y[index] = x, y
    else:
        grid.stop, t = track.newest + 1, grid.origin + grid.ticks * TICK
        a, b = at(track, track.newest - 1), at(track, track.newest)
        if t > b.t:
            return False
        share = (b.t - t) / (b.t - a.t)
        x, y = b.x + share * (a.x - b.x), b.y + share * (a.y - b.y)
    for index in range(end):
        grid.x[index], grid.y[index] = grid.x[index + 1], grid.y[index + 1]
    grid.x[end], grid.y[end] = x, y
    grid.ticks += 1
    return True


@kernel
def is_due(grid: Grid) -> bool:
    """Whether the window's middle has reached the run."""
    return grid.ticks > grid.half


@kernel
def label_middle(grid: Grid, track: Track) -> None:
    """Take `viterbi.evidence` for the middle tick. On a slow tracker a point stands for the step that led to it."""
    first = grid.labelled
    until = grid.origin + (grid.ticks - 1 - grid.half) * TICK + max(TICK, track.interval) / 2
    while grid.labelled < grid.stop and at(track, grid.labelled).t < until:
        grid.labelled += 1
    label = decode(grid.viterbi, track, first, grid.labelled, grid.lag)
    grid.pursuing = label == PURSUIT or (grid.pursuing and label != FIXATION)


@kernel
def live_label(grid: Grid, track: Track) -> int:
    return SACCADE if seems_fast(grid.guess, track) else PURSUIT if grid.pursuing else FIXATION


class Trained(Detector, frozen=True):
    """A detector that runs a `model` from `rtgaze train`.

    Its class probabilities are smoothed by Viterbi's algorithm over `lag`. A change of label costs `switch_cost` in log
    probability, or `pursuit_cost` between fixation and pursuit.
    """

    half: ClassVar[int]  # ticks on each side of the one to be labelled

    model: str | None = None
    lag: Stretch = 0.15
    switch_cost: NonNegative = 5.0
    pursuit_cost: NonNegative = 11.0

    def revises(self) -> float:
        return (self.half + 1) * TICK + self.lag + SLOW_SAMPLE

    def start(self, state: Any) -> None:
        grid = state.grid
        grid.half, grid.lag, grid.viterbi.states = self.half, round(self.lag / TICK), STATES
        transition = grid.viterbi.transition
        transition[:] = -self.switch_cost
        transition[FIXATION - 1, PURSUIT - 1] = transition[PURSUIT - 1, FIXATION - 1] = -self.pursuit_cost
        transition[[FIXATION - 1, PURSUIT - 1], PSO - 1] = -math.inf  # oscillation follows a saccade
        transition[range(STATES), range(STATES)] = 0
