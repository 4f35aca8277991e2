"""Gaze as a signal: evenly spaced, in stretches that no measure reaches across. Positions are complex: x + iy."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtgaze.geometry import Floats
from rtgaze.messages.events import Event

Points = NDArray[np.complex128]
Indices = NDArray[np.intp]

NOWHERE = complex(math.nan, math.nan)
SHORTEST_GAP = 0.025  # seconds; as in the engine, a shorter dropout is bridged, as is one of under 2.5 intervals


class Signal(NamedTuple):
    """Unbroken stretches of gaze, end to end, each with `interval` between its points."""

    t: Floats
    z: Points
    starts: Indices
    lengths: Indices
    interval: float

    @staticmethod
    def of(t: ArrayLike, x: ArrayLike, y: ArrayLike) -> Signal:
        """From samples with rising times, and NaN or no rows where gaze was lost. Any two series may be `x` and `y`."""
        t, z = np.asarray(t, float), np.asarray(x, float) + 1j * np.asarray(y, float)
        interval = usual_interval(t)
        tracked = np.isfinite(z) & math.isfinite(interval)
        t, z = t[tracked], z[tracked]
        first = np.flatnonzero(np.diff(t, prepend=-math.inf) > longest_step(interval))
        if not len(first):
            return Signal(t, z, first, first, interval)
        last = np.append(first[1:], len(t)) - 1
        lengths = np.floor((t[last] - t[first]) / interval + 1.01).astype(np.intp)
        grid = np.minimum(np.repeat(t[first], lengths) + interval * ranks(lengths), np.repeat(t[last], lengths))
        return Signal(grid, np.interp(grid, t, z), np.cumsum(lengths) - lengths, lengths, interval)

    def remaining(self) -> Indices:
        """For each point, how many follow it in its stretch."""
        return np.repeat(self.lengths - 1, self.lengths) - ranks(self.lengths)

    def windows(self, size: int, hop: int, from_end: bool = False) -> Points:
        """A row for each window of `size` points that fits in a stretch, `hop` points apart."""
        counts = np.maximum((self.lengths - size) // hop + 1, 0)
        if not counts.any():
            return np.empty((0, size), complex)
        starts = self.starts + (self.lengths - size) % hop * from_end
        return np.lib.stride_tricks.sliding_window_view(self.z, size)[np.repeat(starts, counts) + hop * ranks(counts)]


def longest_step(interval: float) -> float:
    return max(2.5 * interval, SHORTEST_GAP)


def usual_interval(t: Floats) -> float:
    """The mean time between samples outside gaps. A median would be wrong for stamps in whole milliseconds."""
    steps = np.diff(t)
    return float(steps[steps <= longest_step(float(np.median(steps)))].mean()) if len(steps) else math.nan


def ranks(counts: Indices) -> Indices:
    """Each count's range, end to end.

    >>> ranks(np.array([2, 3]))
    array([0, 1, 0, 1, 2])
    """
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)


def during(t: Floats, events: Iterable[Event], margin: float = 0.0) -> NDArray[np.bool_]:
    """Which of the rising times are in one of the events, or within `margin` of it."""
    inside = np.zeros(len(t), bool)
    for start, stop in np.searchsorted(t, [(event.onset - margin, event.offset + margin) for event in events]):
        inside[start:stop] = True
    return inside


def mean(values: ArrayLike, weights: ArrayLike = 1.0) -> float:
    """Of the values that are known; NaN if none is."""
    known: Any = np.isfinite(values)
    weights = np.broadcast_to(weights, known.shape)[known]
    return ratio(float((np.asarray(values)[known] * weights).sum()), float(weights.sum()))


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else math.nan
