"""Turning what users push into samples."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from rtgaze import log
from rtgaze.errors import UsageError

CHUNK = 4096  # samples; small enough to stay in the processor's cache

Side = Literal["left", "right"]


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
    columns = {"t": t.reshape(-1)}
    for name, values in {"x": x, "y": y, "pupil": np.broadcast_to(pupil, x.shape)}.items():
        columns |= {side + name: values.reshape(-1, len(sides))[:, i] for i, side in enumerate(sides)}
    eyes = log.BOTH if binocular else {None: 0, "left": log.LEFT, "right": log.RIGHT}[eye]
    buffer = log.samples(min(t.size, CHUNK), eyes=eyes)
    for start in range(0, t.size, CHUNK):
        rows = buffer[: t.size - start]
        for name, values in columns.items():
            rows[name] = values[start : start + CHUNK]
        if start:
            rows["raw_x"] = np.nan
        yield rows
