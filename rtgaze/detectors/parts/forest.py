"""Running a random forest."""

import math

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.detectors.parts.clouds import Floats
from rtgaze.detectors.parts.models import damaged, load_model
from rtgaze.detectors.parts.viterbi import STATES

TREES, LEAVES = 32, 1024
NODES = TREES * 2 * LEAVES
MOST_FEATURES = 128
DOUBT = 1e-3  # added to each probability, so that no vote rules a label out

Features = NDArray[np.float32]  # as scikit-learn rounds them


class Forest(Struct):
    trees: int
    features: Features = array(np.float32, MOST_FEATURES)
    nodes: NDArray[np.uint16] = array(np.uint16, TREES)  # where each tree's walk has got to
    roots: NDArray[np.uint16] = array(np.uint16, TREES)
    feature: NDArray[np.uint8] = array(np.uint8, NODES)
    children: NDArray[np.uint16] = array(np.uint16, NODES, 2)  # a leaf is its own child
    threshold: Features = array(np.float32, NODES)
    votes: Features = array(np.float32, NODES, STATES)


@kernel
def vote(forest: Forest, evidence: Floats) -> None:
    """The log probability of each label for `forest.features`. The trees walk in step, so their loads overlap."""
    for tree in range(forest.trees):
        forest.nodes[tree] = forest.roots[tree]
    walking = True
    while walking:
        walking = False
        for tree in range(forest.trees):
            node = forest.nodes[tree]
            child = forest.children[node, int(forest.features[forest.feature[node]] > forest.threshold[node])]
            forest.nodes[tree] = child
            walking |= child != node
    for state in range(STATES):
        total = 0.0
        for tree in range(forest.trees):
            total += forest.votes[forest.nodes[tree], state]
        evidence[state] = math.log(total / forest.trees + DOUBT)


def plant(forest: Forest, path: str | None, detector: str, features: int) -> None:
    """Fill `forest` from a model file, in which every walk must end and stay in bounds."""
    shapes = {"roots": (-1,), "feature": (-1,), "children": (-1, 2), "threshold": (-1,), "votes": (-1, STATES)}
    model = load_model(path, detector, shapes)
    roots, count = model["roots"], len(model["feature"])
    if not (
        0 < len(roots) <= TREES
        and count <= NODES
        and count == len(model["children"]) == len(model["threshold"]) == len(model["votes"])
        and ((roots >= 0) & (roots < count)).all()
        and ((model["children"] >= np.arange(count)[:, None]) & (model["children"] < count)).all()
        and ((model["feature"] >= 0) & (model["feature"] < features)).all()
        and ((model["votes"] >= 0) & (model["votes"] <= 1)).all()
    ):
        raise damaged(path, detector, "its trees do not hold together")
    forest.trees = len(roots)
    for name, values in model.items():
        getattr(forest, name)[: len(values)] = values
