"""Tests between a group and the controls. Each is NaN where the numbers are too few for it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from rtgaze.clinic.norms import THRESHOLD
from rtgaze.geometry import Floats


def is_control(group: str) -> bool:
    return group.casefold() in ("control", "controls")


class OutlierTests(NamedTuple):
    student_p: float  # the paper's: two-tailed, with pooled variance
    welch_p: float
    control_rate_limit: float  # the upper end of Wald's 95% interval for the controls' share of outliers
    binomial_p: float  # the paper's: of as many outliers or more at that rate
    fisher_p: float  # exact, and two-tailed


def compare_scores(controls: ArrayLike, others: ArrayLike) -> OutlierTests:
    """Shishido et al.'s tests, each beside one that assumes less. Wald's interval is void without an outlier."""
    a, b = _known(controls), _known(others)
    if min(len(a), len(b)) < 2:
        return OutlierTests(*[math.nan] * 5)
    outliers = [int((each > THRESHOLD).sum()) for each in (a, b)]
    rate = outliers[0] / len(a)
    limit = min(rate + stats.norm.ppf(0.975) * math.sqrt(rate * (1 - rate) / len(a)), 1) if rate else math.nan
    moments = a.mean(), a.std(ddof=1), len(a), b.mean(), b.std(ddof=1), len(b)
    return OutlierTests(
        float(stats.ttest_ind_from_stats(*moments).pvalue),
        float(stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue),
        float(limit),
        float(stats.binom.sf(outliers[1] - 1, len(b), limit)),
        float(stats.fisher_exact(np.array([outliers, [len(a) - outliers[0], len(b) - outliers[1]]])).pvalue),
    )


def mann_whitney(controls: ArrayLike, others: ArrayLike) -> float:
    """The two-tailed p."""
    a, b = _known(controls), _known(others)
    return float(stats.mannwhitneyu(a, b).pvalue) if min(len(a), len(b)) >= 2 else math.nan


class Correlation(NamedTuple):
    r: float
    p: float
    n: int


def correlate(a: ArrayLike, b: ArrayLike) -> Correlation:
    """Pearson's, over the pairs that are known."""
    pairs = np.array([a, b], float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    if pairs.shape[1] < 3 or np.ptp(pairs, axis=1).min() < 1e-9:
        return Correlation(math.nan, math.nan, pairs.shape[1])
    r, p = stats.pearsonr(*pairs)
    return Correlation(float(r), float(p), pairs.shape[1])


def _known(values: ArrayLike) -> Floats:
    numbers = np.asarray(values, float)
    return np.asarray(numbers[np.isfinite(numbers)])
