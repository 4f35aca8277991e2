"""Python's view of the track, for triggers that look back now and then, not at every sample."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled.track import CAPACITY, Track
from rtgaze.geometry import Floats
from rtgaze.labels import LOST


class Points(NamedTuple):
    t: Floats
    x: Floats
    y: Floats
    label: NDArray[np.uint8]
    settled: int  # how many of them have their final label


def recent(track: Track, since: float) -> Points:
    """The points that are still kept, from the last one at or before `since`."""
    ring, stop = np.asarray(track.points), int(track.newest) + 1
    times, low = ring["t"], max(stop - CAPACITY, 0)
    first = low + max(bisect_right(range(low, stop), since, key=lambda index: times[index % CAPACITY]) - 1, 0)
    points = ring[np.arange(first, stop) % CAPACITY]
    label = np.where(points["lid"] | np.isnan(points["x"]), LOST, points["label"])
    return Points(points["t"], points["x"], points["y"], label, max(int(track.settled) - first, 0))
