"""Turning what users push into samples."""

import math
from collections.abc import Iterator
from typing import Literal

import numba
import numpy as np
from numpy.typing import ArrayLike

from rtgaze import log
from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry
from rtgaze.errors import UsageError
from rtgaze.geometry import Floats

CHUNK = 8192  # samples: few enough for the processor's cache, and enough to make up for Python's share

Side = Literal["left", "right"]

_WIDTH, _RAW_X = log.SAMPLE.itemsize // 8, log.COLUMNS.index("raw_x")
_COLUMN = numba.types.Array(numba.float64, 1, "A", readonly=True)
_ARGUMENTS = numba.float64[::1], numba.int64, numba.int64, _COLUMN, _COLUMN, _COLUMN, _COLUMN


def chunks(t: ArrayLike, x: ArrayLike, y: ArrayLike, pupil: ArrayLike, eye: Side | None) -> Iterator[log.Samples]:
    """Samples in one buffer that is used again for each chunk. A last axis of two on `x` is the left and right eye."""
    try:
        t, x, y, pupil = (np.asarray(column, float) for column in (t, x, y, pupil))
    except (TypeError, ValueError) as error:
        raise UsageError(f"t, x, y and pupil must be numbers, with NaN where gaze is lost: {error}") from None
    if t.ndim > 1 or x.shape != y.shape or x.shape not in (t.shape, (*t.shape, 2)) or pupil.shape not in ((), x.shape):
        raise UsageError(
            f"t, x and y have shapes {t.shape}, {x.shape} and {y.shape}; "
            "give x, y and pupil one value for each time, or two for the left and right eye"
        )
    binocular = x.shape != t.shape
    if eye not in (None, "left", "right") or (eye and binocular):
        raise UsageError(f"eye={eye!r} does not fit; use 'left' or 'right', with one position for each time")

    sides = ("left_", "right_") if binocular else (f"{eye}_" if eye else "",)
    t, x, y, pupil = t.reshape(-1), *(np.broadcast_to(c, x.shape).reshape(-1, len(sides)) for c in (x, y, pupil))
    parts = [(log.COLUMNS.index(side + "x"), t, x[:, i], y[:, i], pupil[:, i]) for i, side in enumerate(sides)]
    eyes = log.BOTH if binocular else {None: 0, "left": log.LEFT, "right": log.RIGHT}[eye]
    buffer = log.samples(min(t.size, CHUNK), eyes=eyes)
    words, fill = buffer.view(float), entry(_fill, *_ARGUMENTS)
    for start in range(0, t.size, CHUNK):
        for part in parts:
            fill(words, start, *part)
        yield buffer[: t.size - start]


@kernel
def _fill(words: Floats, start: int, place: int, t: Floats, x: Floats, y: Floats, pupil: Floats) -> None:
    """One pass, where numpy would take one for each column. An eye's x, y and pupil lie together from `place` on."""
    for index in range(start, min(start + CHUNK, len(t))):
        row = (index - start) * _WIDTH
        words[row], words[row + _RAW_X] = t[index], math.nan
        words[row + place], words[row + place + 1], words[row + place + 2] = x[index], y[index], pupil[index]
