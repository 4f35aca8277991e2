"""The compiled loop over an ASC file's bytes."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze import log
from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry

Bytes = NDArray[np.uint8]

AT_END, AT_BLOCK, AT_DAMAGE = range(3)  # why a scan stopped

_NEWLINE, _SPACE, _MINUS, _POINT, _COMMA, _ZERO, _NINE, _A, _M, _S, _T = b"\n -.,09AMST"
_UPPER = 0xDF  # clears the bit that makes a letter lower case
_POWERS = 10.0 ** np.arange(19)


@kernel
def _number(text: Bytes, at: int) -> tuple[float, int]:
    """The next field, NaN if it is ".", and where it ends; or -1 there if it is no number."""
    while text[at] <= _SPACE and text[at] != _NEWLINE:
        at += 1
    negative = text[at] == _MINUS
    at += negative
    start, digits, point = at, 0, -1
    while text[at] > _SPACE:
        if _ZERO <= text[at] <= _NINE:
            digits = 10 * digits + (text[at] - _ZERO)
        elif point < 0 and (text[at] == _POINT or text[at] == _COMMA):
            point = at
        else:
            return np.nan, -1
        at += 1
    if at == start or at - start > 18:
        return np.nan, -1
    if point == start and at == start + 1:
        return np.nan, at
    value = digits / _POWERS[at - point - 1] if point >= 0 else float(digits)
    return -value if negative else value, at


@kernel
def _eye(text: Bytes, at: int) -> tuple[float, float, float, int]:
    x, at = _number(text, at)
    y, at = _number(text, at) if at >= 0 else (x, at)
    pupil, at = _number(text, at) if at >= 0 else (x, at)
    return x, y, pupil, at


@kernel
def _scan(
    text: Bytes, at: int, eyes: int, samples: log.Samples, row: int, messages: NDArray[np.int64]
) -> tuple[int, int, int, int]:
    """Read lines from `at` into `samples` from `row`, as far as a START or SAMPLES line, or a damaged sample.

    Returns why it stopped, where, the next row, and how many lines that may be messages it noted. The text ends in a
    line end.
    """
    noted = 0
    while at < len(text):
        start, first = at, text[at]
        if _ZERO <= first <= _NINE:
            sample = samples[row]
            sample["t"], at = _number(text, at)
            if at >= 0 and eyes == 0:
                sample["x"], sample["y"], sample["pupil"], at = _eye(text, at)
            if at >= 0 and eyes & log.LEFT:
                sample["left_x"], sample["left_y"], sample["left_pupil"], at = _eye(text, at)
            if at >= 0 and eyes & log.RIGHT:
                sample["right_x"], sample["right_y"], sample["right_pupil"], at = _eye(text, at)
            if at < 0:
                return AT_DAMAGE, start, row, noted
            sample["eyes"] = eyes
            row += 1
        elif first & _UPPER == _M:
            messages[noted] = start
            noted += 1
        elif first & _UPPER == _S and (text[at + 1] & _UPPER == _T or text[at + 1] & _UPPER == _A):
            return AT_BLOCK, start, row, noted
        while text[at] != _NEWLINE:
            at += 1
        at += 1
    return AT_END, at, row, noted


@cache
def scanner() -> Callable[..., Any]:
    text, whole = numba.types.Array(numba.uint8, 1, "C", readonly=True), numba.int64
    return entry(_scan, text, whole, whole, numba.from_dtype(log.SAMPLE)[::1], whole, whole[::1])
