"""How irregular a series is."""

import math

import numba
import numpy as np

from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry
from rtgaze.geometry import Floats

TOLERANCE = 0.2  # standard deviations


@kernel
def _count_alike(series: Floats, radius: float, twos: Floats, threes: Floats) -> None:
    """For the runs of two and of three points from each point. The last point is NaN, which is like nothing."""
    second, third = series[1:], series[2:]
    for other in range(len(third)):
        a, b, c = series[other], second[other], third[other]
        for own in range(len(third)):
            alike = (abs(series[own] - a) <= radius) & (abs(second[own] - b) <= radius)
            twos[own] += alike
            threes[own] += alike & (abs(third[own] - c) <= radius)


def approximate_entropy(series: Floats) -> float:
    """Pincus's, for runs of two. Those that hold a NaN are left out, so none spans a gap.

    Every pair of runs is compared, which for the hundreds of points that it is meant for is far quicker than a tree.
    """
    count = entry(_count_alike, numba.float64[::1], numba.float64, numba.float64[::1], numba.float64[::1])
    twos, threes = np.zeros((2, len(series)))
    count(np.append(series, math.nan), TOLERANCE * float(np.nanstd(series)), twos, threes)
    if not threes.any():
        return math.nan
    shorter, longer = (np.log(own / len(own)).mean() for own in (twos[twos > 0], threes[threes > 0]))
    return float(shorter - longer)
