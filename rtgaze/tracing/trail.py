"""The decoder's past, by which the best path is followed back."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry
from rtgaze.errors import Error

Numbers = NDArray[np.int32]

MOST_KEPT = 100_000_000  # states on the paths that might yet prove best, over a whole protocol; 8 bytes each


class Trail:
    """Every token that has been moved on from. They are numbered in order."""

    def __init__(self) -> None:
        self.size = 0
        self._parts: list[tuple[int, Numbers, Numbers]] = []

    def add(self, tokens: NDArray[np.void]) -> None:
        self._parts.append((self.size, tokens["state"].astype(np.int32), tokens["back"].astype(np.int32)))
        self.size += len(tokens)
        if self.size > MOST_KEPT:
            raise Error("the protocol is too long for a model of this size; trace it a trial at a time")

    def path(self, last: int) -> Numbers:
        """The states that lead to the token numbered `last`, after the start."""
        path, count = np.empty(self.size, np.int32), 0  # little of it is ever touched
        for first, states, backs in reversed(self._parts):
            last, count = _compiled()(first, states, backs, last, path, count)
        return path[:count][-2::-1]


@kernel
def _walk(first: int, states: Numbers, backs: Numbers, last: int, path: Numbers, count: int) -> tuple[int, int]:
    while last >= first:
        path[count], last, count = states[last - first], backs[last - first], count + 1
    return last, count


@cache
def _compiled() -> Callable[..., Any]:
    number, numbers = numba.int64, numba.int32[::1]
    return entry(_walk, number, numbers, numbers, number, numbers, number)
