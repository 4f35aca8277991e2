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
    def of(t: ArrayLike, x: ArrayLike, y: ArrayLike, interval: float | None = None) -> Signal:
        """From samples with rising times, and NaN or no rows where gaze was lost. Any two series may be `x` and `y`."""
        t, x, y = (np.asarray(each, float) for each in (t, x, y))
        interval = interval or usual_interval(t)
        rows = np.flatnonzero(np.isfinite(x) & np.isfinite(y) & math.isfinite(interval))
        cuts = np.flatnonzero(np.diff(t[rows]) > longest_step(interval)) + 1
        stretches = np.split(rows, cuts) if len(rows) else []
        lengths = np.array([(t[own[-1]] - t[own[0]]) / interval + 1.01 for own in stretches]).astype(np.intp)
        starts, grid, z = np.cumsum(lengths) - lengths, np.empty(lengths.sum()), np.empty(lengths.sum(), complex)
        for own, start, stop in zip(stretches, starts, starts + lengths, strict=True):
            grid[start:stop] = np.minimum(t[own[0]] + interval * np.arange(stop - start), t[own[-1]])
            z[start:stop] = np.interp(grid[start:stop], t[own], x[own] + 1j * y[own])
        return Signal(grid, z, starts, lengths, interval)

    def remaining(self) -> Indices:
        """For each point, how many follow it in its stretch."""
        return np.repeat(self.lengths - 1, self.lengths) - ranks(self.lengths)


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
