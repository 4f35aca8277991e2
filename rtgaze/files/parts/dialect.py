"""How a vendor lays out a table, as data."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rtgaze.files.parts.frames import PIXELS, AnyFrame
from rtgaze.files.parts.options import EYES, TimeUnit
from rtgaze.geometry import Floats, Screen

if TYPE_CHECKING:
    import polars as pl

Names = str | tuple[str, ...]
Places = dict[str, list[int]]

JOINED = "marker", "trial"  # roles that take every column that fits
TEXTS = (*JOINED, "kind", "label", "vendor_label")


@dataclass(frozen=True)
class Dialect:
    """`columns` gives, for each role, patterns for the `words` of its column's name, in order of preference.

    Beyond the roles that users can name, there are `kind` (tells samples from other rows), `event_t` (the clock of
    those other rows), `blink` (not empty during one), `vendor_label`, and any that `direction` and `screen` need.
    """

    format: str
    columns: Mapping[str, Names]
    frame: AnyFrame = PIXELS
    time_unit: TimeUnit | None = None  # where the column's name does not end in one; None: judge by the steps
    needs: tuple[str, ...] = ()  # roles without which a table is not of this dialect, besides time and position
    tracked: Callable[[Floats], NDArray[np.bool_]] = field(default=lambda valid: valid > 0)
    lost_at: tuple[float, ...] = ()  # values that mean loss if x and y both have them
    sample_kind: str = ""  # a pattern for `kind`
    marker: str = r"(?s)(.+)"  # takes the text out of `marker`
    labels: Mapping[str, int] = field(default_factory=dict)  # for `label` and `vendor_label`, in lower case
    items: Mapping[str, int] = field(default_factory=dict)  # a role's place within cells such as "(0.5, 0.4)"
    ragged: bool = False  # whether rows may stop early
    direction: Callable[..., tuple[Floats, Floats]] | None = None  # degrees from x, y and, if there is one, z
    screen: Callable[[pl.DataFrame], Screen | None] | None = None  # measured from a block's first rows

    def places(self, names: Sequence[str]) -> Places:
        """Where each role's columns are."""
        spelled, found = [words(name) for name in names], {}
        for role, patterns in self.columns.items():
            for pattern in map(re.compile, [patterns] if isinstance(patterns, str) else patterns):
                if places := [place for place, name in enumerate(spelled) if pattern.fullmatch(name)]:
                    found[role] = places if role in JOINED else places[:1]
                    break
        return found

    def fits(self, names: Sequence[str]) -> bool:
        times = self.columns["t"]
        clock = re.compile(times if isinstance(times, str) else "|".join(times))
        if not any(clock.fullmatch(words(name)) for name in names):  # spares compiling every dialect's patterns
            return False
        places = self.places(names)
        return bool(sides_in(places)) and all(role in places for role in self.needs)


def sides_in(roles: Mapping[str, Any]) -> list[str]:
    """The prefixes of the positions to read: each eye's if there are any, and otherwise the combined one."""
    sides = [side for side in EYES if side + "x" in roles and side + "y" in roles]
    return [side for side in sides if side] or sides


def per_eye(left: str, right: str, **roles: Names) -> dict[str, Names]:
    """Each role for both eyes, with `@` in its patterns standing for the eye."""
    return {
        f"{side}_{role}": tuple(name.replace("@", word) for name in ([names] if isinstance(names, str) else names))
        for side, word in (("left", left), ("right", right))
        for role, names in roles.items()
    }


@lru_cache(maxsize=1 << 14)
def words(name: str) -> str:
    """A column's name without what differs between ways of saving it.

    >>> words(" Eyetracker  Timestamp [μs]")
    'eyetracker timestamp us'
    """
    return " ".join(re.findall("[a-z0-9]+", re.sub("[μ\ufffd](?=s)", "u", name.casefold()).replace("°", " deg")))
