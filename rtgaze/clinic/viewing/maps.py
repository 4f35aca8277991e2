"""Maps of the visual field: x right and y up from the point of gaze. Rows run upward, and columns rightward."""

import math

import numpy as np

from rtgaze.geometry import Floats
from rtgaze.measures.gaze import Points

BIN = 2.0  # degrees
FIELD, CRABB_FIELD = (21, 11), (12, 10)  # half the width and height
SIGMA = 1.0  # degrees, which is also the step of smooth maps
THINNEST = 0.25  # of one fixation's weight; a smooth mean says nothing where there is less
DIRECTIONS = np.arange(18) * 20.0  # each bin's middle, anticlockwise from rightward


def fixation_map(z: Points) -> Floats:
    """Counts, over the largest."""
    counts = _binned(z, FIELD)
    return counts / max(counts.max(), 1)


def saccade_map(saccades: Points) -> Floats:
    """Crabb et al.'s: where saccades end, without the central four bins, as proportions."""
    counts = _binned(saccades, CRABB_FIELD)
    counts[4:6, 5:7] = 0
    return counts / max(counts.sum(), 1)


def priority_map(z: Points, priorities: Floats) -> Floats:
    """Each bin's mean; NaN where there is none."""
    known = ~np.isnan(priorities)
    counts = _binned(z[known], FIELD)
    return _binned(z[known], FIELD, priorities[known]) / np.where(counts, counts, math.nan)


def heat_map(z: Points, weights: Floats | float = 1.0) -> Floats:
    """The sum of a Gaussian for each fixation, at the middle of each square degree."""
    across, up = (
        np.exp(-0.5 * ((np.arange(-half, half) + 0.5 - values[:, None]) / SIGMA) ** 2)
        for half, values in zip(FIELD, (z.real, z.imag), strict=True)
    )
    return np.asarray((up.T * weights) @ across)


def smooth_priority_map(z: Points, priorities: Floats) -> Floats:
    known = ~np.isnan(priorities)
    weight = heat_map(z[known])
    return heat_map(z[known], priorities[known]) / np.where(weight >= THINNEST, weight, math.nan)


def by_direction(saccades: Points) -> Floats:
    """Two rows, of the median and the largest amplitude in each of `DIRECTIONS`."""
    bins, sizes = np.round(np.angle(saccades, deg=True) / 20) % len(DIRECTIONS), np.abs(saccades)
    groups = (sizes[bins == index] for index in range(len(DIRECTIONS)))
    return np.array([(np.median(own), own.max()) if len(own) else (math.nan, math.nan) for own in groups]).T


def rank(values: Floats, controls: Floats) -> Floats:
    """At each place, the share of the controls (the first axis) who are below. A tie counts as half."""
    counted = (~np.isnan(controls) & ~np.isnan(values)).sum(axis=0)
    below = (controls < values).sum(axis=0) + (controls == values).sum(axis=0) / 2
    return np.asarray(below / np.where(counted, counted, math.nan))


def _binned(z: Points, field: tuple[int, int], weights: Floats | None = None) -> Floats:
    columns, rows = (round(2 * half / BIN) for half in field)
    column, row = np.floor((z.real + field[0]) / BIN), np.floor((z.imag + field[1]) / BIN)
    inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
    places = (row * columns + column)[inside].astype(int)
    counts = np.bincount(places, None if weights is None else weights[inside], rows * columns)
    return counts.reshape(rows, columns).astype(float)
