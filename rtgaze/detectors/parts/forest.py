"""A detector that is a random forest over features of a window of gaze."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.cache import call, callback
from rtgaze.compiled.track import Track
from rtgaze.detectors.parts.clouds import Floats, Switches
from rtgaze.detectors.parts.grid import Grid, Trained, is_due, label_middle, live_label, next_tick
from rtgaze.detectors.parts.models import damaged, load_model
from rtgaze.detectors.parts.viterbi import STATES

TREES, LEAVES = 32, 1024
NODES = TREES * 2 * LEAVES
MOST_FEATURES = 128
DOUBT = 1e-3  # added to each probability, so that no vote rules a label out

Features = NDArray[np.float32]  # as scikit-learn rounds them


class Description(Struct):
    """The features of a window, and room to work them out."""

    interval: float  # of the tracker
    features: Features = array(np.float32, MOST_FEATURES)
    sums: Floats = array(float, MOST_FEATURES)
    switches: Switches


_DESCRIBES = numba.int64(numba.from_dtype(Description.dtype), numba.from_dtype(Grid.dtype))


class Node(Struct):
    threshold: np.float32
    children: NDArray[np.uint16] = array(np.uint16, 2)  # a leaf is its own child
    feature: np.uint8


class Forest(Struct):
    trees: int
    roots: NDArray[np.uint16] = array(np.uint16, TREES)
    places: NDArray[np.uint16] = array(np.uint16, TREES)  # where each tree's walk has got to
    nodes: Sequence[Node] = array(Node, NODES)
    votes: Features = array(np.float32, NODES, STATES)


class ForestState(Struct):
    describe: int  # the kernel's address
    description: NDArray[np.void] = array(Description, 1)  # an array, so that it has an address too
    grid: Grid
    forest: Forest


@kernel
def vote(forest: Forest, features: Features, evidence: Floats) -> None:
    """The log probability of each label. The trees walk in step, so their loads overlap."""
    for tree in range(forest.trees):
        forest.places[tree] = forest.roots[tree]
    walking = True
    while walking:
        walking = False
        for tree in range(forest.trees):
            place = forest.places[tree]
            node = forest.nodes[place]
            forest.places[tree] = child = node.children[np.uint8(features[node.feature] > node.threshold)]
            walking |= child != place
    for state in range(STATES):
        total = 0.0
        for tree in range(forest.trees):
            total += forest.votes[forest.places[tree], state]
        evidence[state] = math.log(total / forest.trees + DOUBT)


@kernel
def step(state: ForestState, track: Track) -> int:
    grid, description = state.grid, state.description[0]
    while next_tick(grid, track):
        if is_due(grid):
            description.interval = track.interval
            call(state.describe, state.description.ctypes.data, grid)
            vote(state.forest, description.features, grid.viterbi.evidence)
            label_middle(grid, track)
    return live_label(grid, track)


class Forested(Trained, frozen=True):
    """Its kernel `describe(description, grid)` writes `features` numbers for the middle of the window, and returns 0.

    The kernel is called by its address, so all forests, and their fitting, share one compiled loop.
    """

    State = ForestState
    step = step
    name: ClassVar[str]
    features: ClassVar[int]
    describe: ClassVar[Callable[[Description, Grid], int]]

    @classmethod
    def describer(cls) -> int:
        return int(callback(cls.describe, _DESCRIBES).address)

    def start(self, state: Any) -> None:
        """Every walk in the model must end, and stay in bounds."""
        super().start(state)
        shapes = {"roots": (-1,), "feature": (-1,), "children": (-1, 2), "threshold": (-1,), "votes": (-1, STATES)}
        model, forest = load_model(self.model, self.name, shapes), state.forest
        roots, count = model["roots"], len(model["feature"])
        if not (
            0 < len(roots) <= TREES
            and count <= NODES
            and count == len(model["children"]) == len(model["threshold"]) == len(model["votes"])
            and ((roots >= 0) & (roots < count)).all()
            and ((model["children"] >= np.arange(count)[:, None]) & (model["children"] < count)).all()
            and ((model["feature"] >= 0) & (model["feature"] < self.features)).all()
            and ((model["votes"] >= 0) & (model["votes"] <= 1)).all()
        ):
            raise damaged(self.model, self.name, "its trees do not hold together")
        forest.trees, forest.roots[: len(roots)], forest.votes[:count] = len(roots), roots, model["votes"]
        for field in Node.__annotations__:
            forest.nodes[field][:count] = model[field]
        state.describe = self.describer()
