"""Counting what a log holds, in one pass."""

import math
from collections.abc import Iterable

import numpy as np

from rtgaze import log
from rtgaze.files.parts.runs import sides_of
from rtgaze.geometry import Floats
from rtgaze.messages.stream import Marker, Target

RESET = 0.25  # seconds; a longer step back in time is a clock that started again


class Tally:
    def __init__(self, entries: Iterable[object] = ()) -> None:
        self.samples = self.lost = self.blocks = self.markers = self.targets = 0
        self.duration = 0.0  # pauses included
        self.pupil = False
        self._sides: set[str] = set()
        self._steps, self._stepped, self._last, self._paused = 0, 0.0, math.nan, True
        for entry in entries:
            self.add(entry)

    def add(self, entry: object) -> None:
        if not isinstance(entry, np.ndarray):
            self.markers += isinstance(entry, Marker)
            self.targets += isinstance(entry, Target)
            self._paused |= isinstance(entry, log.Pause)
            return
        sides, t = sides_of(entry), entry["t"]
        self._sides.update(sides)
        self.samples += len(entry)
        self.lost += int(np.logical_and.reduce([np.isnan(entry[side + "x"]) for side in sides]).sum())
        self.pupil = self.pupil or any(np.isfinite(entry[side + "pupil"]).any() for side in sides)
        steps = np.diff(t, prepend=self._last)
        self.duration += float(steps[steps > -RESET].sum())
        steady = without_gaps(steps[self._paused :])
        self._steps, self._stepped = self._steps + len(steady), self._stepped + float(steady.sum())
        self.blocks += self._paused
        self._last, self._paused = t[-1], False

    @property
    def rate_hz(self) -> float:
        return self._steps / self._stepped if self._stepped > 0 else math.nan

    @property
    def eyes(self) -> str:
        return "+".join(side.rstrip("_") for side in sorted(self._sides) if side) or "combined"


def without_gaps(steps: Floats) -> Floats:
    """The steps in time that are ordinary ones. Where a tracker stamps in bursts, long ones are ordinary too."""
    steps = steps.compress(steps >= 0)
    if not len(steps):
        return steps
    short, usual, long, longer = np.quantile(steps[:: 1 + 2 * (len(steps) // 2048)], [0.25, 0.5, 0.75, 0.9])
    if long - short < 0.2 * usual:
        return steps.compress((np.abs(steps - usual) < usual / 2) | (steps == 0))
    return steps.compress(steps <= 2.5 * longer)
