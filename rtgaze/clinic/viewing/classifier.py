"""Telling patients from controls by their maps: kernel PCA, then naive Bayes (Crabb et al. 2014)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.geometry import Floats

COMPONENTS, FOLDS, FEWEST = 5, 10, 4  # the last is of people in each group
SPECIFICITY = 0.9

Indices = NDArray[np.intp]


class Classified(NamedTuple):
    """Each person is judged once, by a model that never saw them."""

    evidence: Floats  # the log odds of being a patient
    folds: int
    auc: float
    accuracy: float
    baseline: float  # the accuracy of always naming the larger group
    sensitivity: float  # at 90% specificity
    curve: tuple[Floats, Floats]  # false and true positive rates


def distances(maps: Floats) -> Floats:
    """From (person, clip, bin), with NaN for a clip that was not seen: the mean plus the largest over shared clips."""
    by_clip = np.array([cdist(clip, clip) for clip in maps.transpose(1, 0, 2)])
    shared = (~np.isnan(by_clip)).sum(axis=0)
    if not shared.all():
        raise Error("two people saw no clip in common, so their maps cannot be compared; leave one of them out")
    return np.asarray(np.nansum(by_clip, axis=0) / shared + np.nanmax(by_clip, axis=0))


def kernel_of(distance: Floats, known: Indices, sigma: float | None, one_clip: bool) -> Floats:
    """`sigma` is by default the median distance between the `known` people."""
    if one_clip:
        return np.exp(-distance / 2)  # the mean and the largest are then one and the same
    sigma = sigma or float(np.median(distance[np.ix_(known, known)][np.triu_indices(len(known), 1)])) or 1.0
    return np.asarray(np.exp(-0.5 * (distance / sigma) ** 2))


def project(kernel: Floats, known: Indices, components: int = COMPONENTS) -> Floats:
    """Everyone's place on the axes of the `known` people alone."""
    pca = require("sklearn.decomposition", "clinic").KernelPCA(
        min(components, len(known) - 2), kernel="precomputed", eigen_solver="dense", remove_zero_eig=True
    )
    try:
        return np.asarray(pca.fit(kernel[np.ix_(known, known)]).transform(kernel[:, known]))
    except ValueError:
        raise Error(
            "the maps are too alike for kernel PCA; check that each person's recordings are their own"
        ) from None


def cross_validate(kernel_for: Callable[[Indices], Floats], is_patient: NDArray[np.bool_], seed: int = 0) -> Classified:
    """`kernel_for` is given the training people of each fold, and must fit nothing on the others."""
    smaller = int(min(is_patient.sum(), (~is_patient).sum()))
    if smaller < FEWEST:
        raise Error(f"a group of {smaller} is too small to classify; give at least {FEWEST} in each")
    folds, evidence = min(FOLDS, smaller), np.full(len(is_patient), math.nan)
    splitter = require("sklearn.model_selection", "clinic").StratifiedKFold(folds, shuffle=True, random_state=seed)
    for train, test in splitter.split(is_patient, is_patient):
        places = project(kernel_for(train), train)
        # Equal priors, or whichever group a fold took more of would be marked down in it.
        bayes: Any = (
            require("sklearn.naive_bayes", "clinic").GaussianNB(priors=[0.5, 0.5]).fit(places[train], is_patient[train])
        )
        evidence[test] = np.diff(bayes.predict_joint_log_proba(places[test]))[:, 0]
    metrics = require("sklearn.metrics", "clinic")
    false, true, _ = metrics.roc_curve(is_patient, evidence, drop_intermediate=False)
    return Classified(
        evidence,
        folds,
        float(metrics.auc(false, true)),
        float(np.mean((evidence > 0) == is_patient)),
        1 - smaller / len(is_patient),
        float(true[false <= 1 - SPECIFICITY + 1e-9].max()),
        (false, true),
    )
