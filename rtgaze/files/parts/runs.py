"""Runs of samples as formats yield them: `log.SAMPLE`, or only those of its fields that the file fills.

The narrow kind takes a third of the memory, and so of the time. It is widened when the engine is to be fed.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from rtgaze import log
from rtgaze.geometry import Floats

BITS = {"": 0, "left_": log.LEFT, "right_": log.RIGHT}


def narrow(t: Floats, sides: Sequence[str]) -> log.Samples:
    """A run at these times, in which each side's `x`, `y` and `pupil` are yet to be filled in."""
    names = "t", *(side + name for side in sides for name in ("x", "y", "pupil"))
    run = np.empty(len(t), np.dtype([*((name, "f8") for name in names), ("eyes", "u1")], align=True))
    run["t"], run["eyes"] = t, sum(BITS[side] for side in sides)
    return run


def widened(run: log.Samples) -> log.Samples:
    if run.dtype == log.SAMPLE:
        return run
    return log.samples(len(run), **{name: run[name] for name in run.dtype.names or ()})


def joined(entries: Iterable[object]) -> log.Samples:
    """A copy of the runs among them, which are of one kind. Numpy copies bytes several times as fast as records."""
    runs = [np.ascontiguousarray(entry) for entry in entries if isinstance(entry, np.ndarray)]
    return np.concatenate([run.view(np.uint8) for run in runs]).view(runs[0].dtype)


def sides_of(run: log.Samples) -> list[str]:
    """The prefixes of the columns that hold positions."""
    eyes = np.ascontiguousarray(run["eyes"])
    seen = np.bitwise_or.reduce(eyes)
    return [""] * (not eyes.all()) + [side for side, bit in BITS.items() if seen & bit]


def combined(run: log.Samples, name: str) -> Floats:
    """`x`, `y` or `pupil`: the mean of the eyes that are tracked."""
    sides = sides_of(run)
    mean = mean_of_eyes([run[side + name] for side in sides if side] or [run[name]])
    return np.where(run["eyes"] == 0, run[name], mean) if len(sides) > 1 and "" in sides else mean


def mean_of_eyes(eyes: Sequence[ArrayLike]) -> Floats:
    """Of one eye or two, leaving out NaN."""
    if len(eyes) == 1:
        return np.asarray(eyes[0])
    return np.asarray((np.fmin(eyes[0], eyes[-1]) + np.fmax(eyes[0], eyes[-1])) / 2)
