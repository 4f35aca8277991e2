"""Agreement between two sequences of labels."""

import numpy as np
from numpy.typing import NDArray

from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE

Labels = NDArray[np.uint8]
Runs = NDArray[np.intp]

SMALLEST_SACCADE = 1.0  # degrees; onsets are scored on saccades at least this long
EARLY = 0.01  # seconds by which an onset may precede its labelled saccade
CLEAR = 0.02  # an onset further than this from any saccade or noise is a false alarm
PAUSE = 1.0  # seconds without a labelled sample, from which that time is not scored


def runs(mask: NDArray[np.bool_]) -> Runs:
    """The [start, stop) of each run of true values."""
    padded = np.concatenate([[False], mask, [False]])
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def confusion(truth: Labels, found: Labels) -> NDArray[np.intp]:
    size = LOST + 1
    return np.bincount(truth.astype(int) * size + found, minlength=size**2).reshape(size, size)


def kappa(table: NDArray[np.intp]) -> float:
    """Cohen's kappa of a confusion table."""
    shares = table / max(table.sum(), 1)
    chance = shares.sum(axis=0) @ shares.sum(axis=1)
    return float((shares.trace() - chance) / (1 - chance)) if chance < 1 else np.nan


def touching(true: Runs, found: Runs) -> int:
    """Matches by Hooge et al. 2017: each true event takes the earliest unused found one that shares a sample."""
    firsts = np.searchsorted(found[:, 1], true[:, 0], "right")
    limits = np.searchsorted(found[:, 0], true[:, 1], "left")
    matched = unused = 0
    for first, limit in zip(firsts.tolist(), limits.tolist(), strict=True):
        if (candidate := max(first, unused)) < limit:
            matched, unused = matched + 1, candidate + 1
    return matched


def overlapping(true: Runs, found: Runs) -> int:
    """Matches with an intersection over union of 0.5 or more. Such a partner touches the true event's middle."""
    if not len(found):
        return 0
    middles = true.sum(axis=1) / 2
    partners = np.minimum(np.searchsorted(found[:, 1], middles), len(found) - 1)
    shared = np.minimum(true[:, 1], found[partners, 1]) - np.maximum(true[:, 0], found[partners, 0])
    union = np.maximum(true[:, 1], found[partners, 1]) - np.minimum(true[:, 0], found[partners, 0])
    return len(np.unique(partners[2 * shared >= union]))


def agreement(truth: Labels, found: Labels, label: int) -> NDArray[np.intp]:
    """Rows: samples, touching events, overlapping events. Columns: matched, true, found."""
    is_true, is_found = truth == label, found == label
    true_runs, found_runs = runs(is_true), runs(is_found)
    return np.array(
        [
            [np.count_nonzero(mask) for mask in (is_true & is_found, is_true, is_found)],
            *([match(true_runs, found_runs), len(true_runs), len(found_runs)] for match in (touching, overlapping)),
        ]
    )


def f1(counts: NDArray[np.intp]) -> Floats:
    """From (matched, true, found) on the last axis; NaN for a class that the truth lacks."""
    matched, true, found = counts[..., 0], counts[..., 1], counts[..., 2]
    return np.where(true > 0, 2 * matched / np.maximum(true + found, 1), np.nan)


def onset_delays(t: Floats, x: Floats, y: Floats, truth: Labels, fired: Floats) -> Floats:
    """For each labelled saccade, how long after its start the first onset was said; NaN if none was."""
    first, last = (runs((truth == SACCADE) | (truth == PSO)) - [0, 1]).T
    large = np.hypot(x[last] - x[first], y[last] - y[first]) >= SMALLEST_SACCADE
    start, end = t[first[large]], t[last[large]]
    said = np.append(fired, np.inf)[np.searchsorted(fired, start - EARLY)]
    return np.where(said <= end, said - start, np.nan)


def minutes(t: Floats, truth: Labels) -> float:
    """The time in which a false alarm could be counted."""
    steps = np.diff(np.concatenate([t[:1], t[truth > 0], t[-1:]]))
    return float(steps[steps < PAUSE].sum()) / 60


def false_alarms(t: Floats, truth: Labels, fired: Floats) -> int:
    """Onsets in the clear of fixation or pursuit, whether or not they were cancelled."""
    eventful = t[(truth != FIXATION) & (truth != PURSUIT)]
    padded, after = np.r_[-np.inf, eventful, np.inf], np.searchsorted(eventful, fired) + 1
    return int(np.count_nonzero((padded[after] - fired > CLEAR) & (fired - padded[after - 1] > CLEAR)))
