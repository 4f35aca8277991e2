"""One person's viewing of one clip, from its events."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rtgaze.errors import Error
from rtgaze.geometry import Floats
from rtgaze.measures.gaze import Points

if TYPE_CHECKING:
    import polars as pl

COLUMNS = "name", "onset", "offset", "x", "y", "start_x", "start_y", "mean_velocity"
SLOW = "fixation", "pursuit"


def clip_named(marker: str) -> str | None:
    """`clip NAME` marks a clip's first frame, and `clip` alone, for which this is empty, its end."""
    word, _, name = marker.strip().partition(" ")
    return name.strip() if word == "clip" else None


class Viewing(NamedTuple):
    """Times are from the clip's first frame. As in the paper, a fixation is all the time between two saccades."""

    person: str
    group: str
    clip: str
    onset: Floats
    offset: Floats
    z: Points
    saccades: Points  # from the start of each to its end
    velocities: Floats  # their means

    @staticmethod
    def of(
        person: str,
        group: str,
        clip: str,
        events: pl.DataFrame | Mapping[str, Any],
        start: float = 0.0,
        stop: float = math.inf,
    ) -> Viewing:
        """From a table of one gaze point's events, as `Result.events`, in which the clip ran from `start` to `stop`."""
        if missing := [name for name in COLUMNS if name not in events]:
            raise Error(f"the events have no column {missing[0]!r}; give a table such as rtgaze.replay(...).events")
        onset, offset, x, y, x0, y0, velocity = (np.asarray(events[name], float) for name in COLUMNS[1:])
        names, end, origin = np.asarray(events["name"]), x + 1j * y, x0 + 1j * y0
        if (np.diff(onset) < 0).any():
            raise Error("the events are not in order of time; give those of one eye, on one clock")
        inside = (offset > start) & (onset < stop) & np.isfinite(end)
        fast = inside & (names == "saccade")
        slow = inside & ((names == SLOW[0]) | (names == SLOW[1]))
        z = np.where(names == "pursuit", (origin + end) / 2, end)[slow]
        onset, offset = np.maximum(onset[slow], start) - start, np.minimum(offset[slow], stop) - start
        first = np.flatnonzero(onset > np.append(-math.inf, offset[:-1]) + 1e-6)
        weights = np.maximum(offset - onset, 1e-9)
        centre = np.asarray(np.add.reduceat(z * weights, first) / np.add.reduceat(weights, first), complex)
        ends = np.maximum.reduceat(offset, first)
        return Viewing(person, group, clip, onset[first], ends, centre, (end - origin)[fast], velocity[fast])

    @property
    def in_field(self) -> Points:
        """Each fixation but the first, as it lay in the visual field during the one before."""
        return np.diff(self.z)
