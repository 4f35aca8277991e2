"""Rows in order of time, which grow at one end and are forgotten at the other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtgaze.geometry import Floats

Array = NDArray[Any]


class Table:
    """Stored a column at a time, since that is how it is drawn."""

    def __init__(self, names: Sequence[str], kind: type = float) -> None:
        self.names = tuple(names)
        self._t = np.empty(64)
        self._values: Array = np.empty((len(names), 64), kind)
        self._start = self._stop = 0
        self.forgotten = 0  # rows

    def __len__(self) -> int:
        return self._stop - self._start

    def __getitem__(self, name: str) -> Array:
        column: Array = self._values[self.names.index(name), self._start : self._stop]
        return column

    @property
    def t(self) -> Floats:
        return self._t[self._start : self._stop]

    @property
    def values(self) -> Array:
        return self._values[:, self._start : self._stop]

    def extend(self, t: Floats, columns: Sequence[Array]) -> None:
        rows = self._reserve(len(t))
        self._t[rows] = t
        for stored, column in zip(self._values, columns, strict=True):
            stored[rows] = column

    def append(self, t: float, row: Sequence[float]) -> None:
        place = self._reserve(1).start
        self._t[place], self._values[:, place] = t, row

    def forget(self, before: float) -> None:
        count = max(self.index(before), 0)
        self._start += count
        self.forgotten += count

    def index(self, t: float) -> int:
        """The last row that is not after `t`; -1 if there is none."""
        return int(self.t.searchsorted(t, "right")) - 1

    def between(self, start: float, stop: float) -> slice:
        """The rows up to `stop`, from the one in force at `start`."""
        return slice(max(self.index(start), 0), self.index(stop) + 1)

    def _reserve(self, count: int) -> slice:
        if self._stop + count > len(self._t):
            t, values, size = self.t, self.values, 2 * (len(self) + count)
            self._t, self._values = np.empty(size), np.empty((len(values), size), values.dtype)
            self._t[: len(t)], self._values[:, : len(t)] = t, values
            self._start, self._stop = 0, len(t)
        self._stop += count
        return slice(self._stop - count, self._stop)


def envelope(t: Floats, values: Array, step: float) -> tuple[Floats, Array]:
    """Each row's least and greatest value in every `step` of time, so that no peak is lost.

    The steps are fixed on the time axis, or a scrolling trace would shimmer.

    >>> envelope(np.arange(8.0), np.array([[0, 9, 0, 0, 1, 1, -5, 1.0]]), 4)
    (array([0., 0., 4., 4.]), array([[ 0.,  9., -5.,  1.]]))
    """
    if len(t) < 2 or len(t) <= 2 * (t[-1] - t[0]) / step:
        return t, values
    starts = np.flatnonzero(np.diff(np.floor(t / step), prepend=-np.inf))
    extremes = [extreme.reduceat(values, starts, axis=1) for extreme in (np.fmin, np.fmax)]
    return np.repeat(t[starts], 2), np.stack(extremes, axis=2).reshape(len(values), -1)
