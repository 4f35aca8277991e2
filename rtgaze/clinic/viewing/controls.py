"""The controls' fixations, as they are stored for judging a new viewer."""

from collections.abc import Sequence
from importlib import metadata
from typing import Literal

import msgspec
import numpy as np

from rtgaze.clinic.viewing.looks import Viewing
from rtgaze.errors import Error

FORMAT = 1
FEWEST_CONTROLS = 5
PRIORITY = "priority"  # the follower that takes them


class Controls(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["viewing controls"]
    format: int
    version: str
    controls: int
    columns: tuple[Literal["onset"], Literal["offset"], Literal["x"], Literal["y"]]
    clips: dict[str, list[tuple[float, float, float, float]]]  # pooled by time, so that none can be told from another


def check_controls(viewings: Sequence[Viewing]) -> None:
    if (count := len({viewing.person for viewing in viewings})) < FEWEST_CONTROLS:
        cure = f"put at least {FEWEST_CONTROLS}, better 20, in the group 'controls'"
        raise Error(f"{count} controls are too few to judge free viewing by; {cure}")
    if len({viewing.clip for viewing in viewings}) < 2:
        raise Error("the controls saw only one clip, and priority sets it against others; give at least two")


def store_controls(viewings: Sequence[Viewing]) -> Controls:
    check_controls(viewings)
    clips: dict[str, list[tuple[float, float, float, float]]] = {}
    for viewing in viewings:
        rows = np.column_stack([viewing.onset, viewing.offset, viewing.z.real, viewing.z.imag]).round(3)
        clips.setdefault(viewing.clip, []).extend(map(tuple, rows.tolist()))
    count, pooled = len({viewing.person for viewing in viewings}), {name: sorted(rows) for name, rows in clips.items()}
    return Controls(
        "viewing controls", FORMAT, metadata.version("rtgaze"), count, ("onset", "offset", "x", "y"), pooled
    )
