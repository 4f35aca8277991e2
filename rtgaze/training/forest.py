"""Fitting the forests of `irf` and `ihov`."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from sklearn.ensemble import RandomForestClassifier

from rtgaze.detectors import ihov, irf
from rtgaze.detectors.parts.forest import LEAVES, TREES, Features
from rtgaze.detectors.parts.models import save_model
from rtgaze.detectors.parts.viterbi import STATES
from rtgaze.evaluate import Labelled
from rtgaze.evaluate.scores import Labels
from rtgaze.training.ticks import runs_of

MOST_EXAMPLES = 400_000  # more would only slow the fit of trees this size
EXAMPLES_A_TREE = 40_000


def fit_irf(recordings: Sequence[Labelled], path: Path, seed: int) -> None:
    save_forest(grow(*examples(irf, recordings), seed), path, "irf")


def fit_ihov(recordings: Sequence[Labelled], path: Path, seed: int) -> None:
    save_forest(grow(*examples(ihov, recordings), seed), path, "ihov")


def examples(detector: Any, recordings: Sequence[Labelled]) -> tuple[Features, Labels]:
    """Features from the kernel in the `detector` module, so that fitting and running cannot differ."""
    runs, scratch = runs_of(recordings, detector.HALF), detector.Scratch.allocate()
    every = -(-sum(np.count_nonzero(run.labels) for run in runs) // MOST_EXAMPLES)
    features, labels = [], []
    for run in runs:
        ticks = np.flatnonzero(run.labels)[::every]
        features.append(np.empty((len(ticks), detector.FEATURES), np.float32))
        _describer(detector.describe)(run.x, run.y, run.interval, ticks, scratch, features[-1])
        labels.append(run.labels[ticks])
    return np.concatenate(features), np.concatenate(labels)


def grow(features: Features, labels: Labels, seed: int) -> RandomForestClassifier:
    forest = RandomForestClassifier(
        TREES,
        max_leaf_nodes=LEAVES,
        min_samples_leaf=5,
        max_samples=min(len(labels), EXAMPLES_A_TREE),
        random_state=seed,
        n_jobs=-1,
    )
    return forest.fit(features, labels)


def save_forest(forest: RandomForestClassifier, path: Path, name: str) -> None:
    trees = [estimator.tree_ for estimator in forest.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum(sizes) - sizes
    left, right, feature, exact, shares = (
        np.concatenate([getattr(tree, field) for tree in trees])
        for field in ("children_left", "children_right", "feature", "threshold", "value")
    )
    children = np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None]
    children[left < 0] = np.flatnonzero(left < 0)[:, None]
    votes = np.zeros((len(left), STATES), np.float32)
    votes[:, forest.classes_ - 1] = shares[:, 0]
    # Rounded down, a threshold parts single-precision features exactly as it did.
    threshold = exact.astype(np.float32)
    threshold = np.where(threshold > exact, np.nextafter(threshold, -np.inf), threshold)
    arrays = {"roots": roots, "feature": feature.clip(0), "children": children, "threshold": threshold, "votes": votes}
    save_model(path, name, arrays)


@cache
def _describer(describe: Any) -> Any:
    def each(x: Any, y: Any, interval: float, ticks: Any, scratch: Any, out: Any) -> None:
        for row, tick in enumerate(ticks):
            describe(x[tick:], y[tick:], interval, scratch[0], out[row])

    return numba.njit(each)
