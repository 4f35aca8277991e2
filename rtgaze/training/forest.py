"""Fitting the forests of `irf` and `ihov`."""

from collections.abc import Sequence
from pathlib import Path

import numba
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from rtgaze.compiled import kernel
from rtgaze.compiled.cache import call, entry
from rtgaze.detectors.ihov import IHOV
from rtgaze.detectors.irf import IRF
from rtgaze.detectors.parts.forest import LEAVES, TREES, Features, Forested, ForestState
from rtgaze.detectors.parts.models import save_model
from rtgaze.detectors.parts.viterbi import STATES
from rtgaze.evaluate import Labelled
from rtgaze.evaluate.scores import Labels
from rtgaze.geometry import Floats
from rtgaze.training.ticks import runs_of

MOST_EXAMPLES = 400_000  # more would only slow the fit of trees this size
EXAMPLES_A_TREE = 40_000
_ARRAYS = numba.float64[::1], numba.float64[::1], numba.intp[:], numba.float32[:, ::1]


def fit_irf(recordings: Sequence[Labelled], path: Path, seed: int) -> None:
    save_forest(grow(*examples(IRF, recordings), seed), path, IRF.name)


def fit_ihov(recordings: Sequence[Labelled], path: Path, seed: int) -> None:
    save_forest(grow(*examples(IHOV, recordings), seed), path, IHOV.name)


def examples(detector: type[Forested], recordings: Sequence[Labelled]) -> tuple[Features, Labels]:
    """Features from the detector's own kernel, so that fitting and running cannot differ."""
    runs, state = runs_of(recordings, detector.half), ForestState.allocate()
    state["describe"], state["grid"]["half"] = detector.describer(), detector.half
    describe = entry(_describe_each, numba.from_dtype(state.dtype)[::1], *_ARRAYS)
    every = -(-sum(np.count_nonzero(run.labels) for run in runs) // MOST_EXAMPLES)
    features, labels = [], []
    for run in runs:
        ticks = np.flatnonzero(run.labels)[::every]
        features.append(np.empty((len(ticks), detector.features), np.float32))
        state["description"]["interval"] = run.interval
        describe(state, run.x, run.y, ticks, features[-1])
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


@kernel
def _describe_each(memory: Sequence[ForestState], x: Floats, y: Floats, ticks: NDArray[np.intp], out: Features) -> None:
    state = memory[0]
    for row, tick in enumerate(ticks):
        for index in range(2 * state.grid.half + 1):
            state.grid.x[index], state.grid.y[index] = x[tick + index], y[tick + index]
        call(state.describe, state.description.ctypes.data, state.grid)
        for index in range(out.shape[1]):
            out[row, index] = state.description[0].features[index]
