"""Units, origin and the mark of loss, for a table that may not state them. A guess that is not safe is not made."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rtgaze.files.parts.dialect import sides_in, words
from rtgaze.files.parts.frames import Frame, Unknown
from rtgaze.files.parts.options import ReadOptions, Unit
from rtgaze.vendors import EYELINK_MISSING

if TYPE_CHECKING:
    from rtgaze.files.parts.rows import Rows

LOOK = 100_000  # samples from which units and origin are judged
GLANCE = 1000  # samples against which stated ones are checked
LARGEST = {"deg": 180, "norm": 10, "height": 10}
WIDEST_ANGLE = 100  # positions that often exceed it are not degrees

UNITS: dict[str, Unit] = {
    **dict.fromkeys(("px", "pix", "pixel", "pixels"), "px"),
    **dict.fromkeys(("deg", "degs", "degree", "degrees", "dva"), "deg"),
    **dict.fromkeys(("norm", "normalized", "normalised"), "norm"),
    "mm": "mm",
    "cm": "cm",
}


def settle(rows: Rows, options: ReadOptions) -> None:
    frame = _frame(rows, options)
    lost_at: tuple[float, ...] = (-EYELINK_MISSING - 1, 1e8)
    if options.lost_value is not None:
        lost_at += (options.lost_value,)
    elif isinstance(frame, Unknown) or frame.units != "deg":
        lost_at += (0, -1)
        rows.notes.append("gaze at exactly (0, 0) or (-1, -1) is taken to be lost")
    rows.dialect = replace(rows.dialect, frame=frame, lost_at=lost_at)


def _frame(rows: Rows, options: ReadOptions) -> Frame | Unknown:
    from rtgaze.files.parts.table import first_samples

    sides = sides_in(rows.places)
    name = words(rows.table.names[rows.places[sides[0] + "x"][0]])
    named = re.search(f"({'|'.join(UNITS)})(?: (?:left|right|l|r|x))?$", name)
    units = options.units or (UNITS[named[1]] if named else None)
    origin = options.origin
    if units == "deg" and not origin:
        origin = "centre"
        rows.notes.append("degrees are taken to be from the centre, y up")
    head = first_samples(rows, GLANCE if units and origin else LOOK)
    x, y = (np.concatenate([head[side + axis].to_numpy() for side in sides]) for axis in "xy")
    real = (np.abs(x) < EYELINK_MISSING) & (np.abs(y) < EYELINK_MISSING) & (x != y)
    x, y = x[real], y[real]
    if units is None:
        if not len(x) or np.mean(x * x + y * y > WIDEST_ANGLE**2) < 0.25:
            return Unknown("does not say what its positions are in; add --units deg, px or norm, and --origin")
        units = "px"
        rows.notes.append("positions are taken to be pixels, being too large for degrees")
    if len(x) and units in LARGEST and np.median(np.hypot(x, y)) > LARGEST[units]:
        return Unknown(f"has positions such as {x[len(x) // 2]:g}, too large to be in {units}; check --units")
    if origin is None:
        if units != "px" or (len(x) and np.mean((x < 0) | (y < 0)) > 0.2):
            return Unknown(
                "does not say where its positions count from; "
                "add --origin top-left, bottom-left, centre (y up) or centre-down"
            )
        origin = "top-left"
        rows.notes.append("pixels are taken to count from the top left, since few are negative")
    return Frame(units, origin)
