"""Visual fields as a perimeter measured them."""

import math
from collections.abc import Mapping
from os import PathLike

import numpy as np

from rtgaze.clinic.stored import number, read_rows
from rtgaze.errors import Error
from rtgaze.geometry import Floats
from rtgaze.measures.gaze import Points

SPACING = 6.0  # degrees between the points of the patterns 24-2 and 30-2
_STEPS = range(-21, 22, 6)
OVERLAP = [complex(x, y) for x in _STEPS for y in _STEPS if abs(x) + abs(y) <= 30]  # the 52 that both eyes' 24-2 share

Field = Mapping[complex, float]  # decibels at each place: x right and y up as the person sees it, for either eye


def read_fields(path: str | PathLike[str]) -> dict[str, dict[str, Field]]:
    """By person and eye, from a table with the columns person, eye, x, y and db."""
    fields: dict[str, dict[str, dict[complex, float]]] = {}
    for row in read_rows(path, "person", "eye", "x", "y", "db"):
        eye = {"l": "left", "os": "left", "r": "right", "od": "right"}.get(row["eye"].lower(), row["eye"].lower())
        place, db = complex(number(row["x"], path), number(row["y"], path)), number(row["db"], path)
        if eye not in ("left", "right") or math.isnan(abs(place)):
            raise Error(
                f"{path} has a row of {row['person']} without a place, or whose eye is not left or right; mend it"
            )
        field = fields.setdefault(row["person"], {}).setdefault(eye, {})
        if place in field:
            raise Error(f"{path} gives a place of {row['person']}'s {eye} eye twice; keep one test of each eye")
        if not math.isnan(db):
            field[place] = db
    return {person: dict(eyes) for person, eyes in fields.items()}


def integrated(eyes: Mapping[str, Field]) -> Field:
    """The better eye at each place that all the given eyes have."""
    first, *others = eyes.values()
    return {z: max(field[z] for field in eyes.values()) for z in first if all(z in field for field in others)}


def ivf_score(eyes: Mapping[str, Field]) -> float:
    """Over the 52 places: 0 from 20 dB up, 1 from 10 dB, and 2 below. NaN unless both eyes have them all."""
    field = integrated(eyes) if len(eyes) == 2 else {}
    if not all(z in field for z in OVERLAP):
        return math.nan
    return float(sum((field[z] < 20) + (field[z] < 10) for z in OVERLAP))


def shares_at(places: Points, fixations: Points) -> Floats:
    """The share of the fixations in the 6° square about each place."""
    offsets = fixations - places[:, None]
    inside = (np.abs(offsets.real) < SPACING / 2) & (np.abs(offsets.imag) < SPACING / 2)
    return np.asarray(inside.sum(axis=1) / max(len(fixations), 1))
