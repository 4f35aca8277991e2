"""The verdict on a display change: did it fall inside the saccade that set it off?"""

import math
from collections.abc import Iterable

import numpy as np

from rtgaze.compiled.track import Track
from rtgaze.labels import LOST, PSO, SACCADE
from rtgaze.log import Judged
from rtgaze.messages import Eye
from rtgaze.messages.stream import Marker
from rtgaze.messages.triggers import Trial, Verdict
from rtgaze.triggers.boundary import Line, beyond
from rtgaze.triggers.recent import Points, recent

PERIOD = 0.02  # seconds between looks
BEFORE = 0.3  # no saccade began longer than this before its trigger
AFTER = 0.06  # of the fixation that follows: it shows where the eye came to rest, and that it stayed open
NEAR = 0.01  # a trigger this near to a saccade is that saccade's
PATIENCE = 1.0  # for the flip marker


class Case:
    """A trigger that awaits its verdict. That rests on settled labels, so its saccade is that of `event.saccade`."""

    def __init__(self, command: Judged, trigger: float, eye: Eye, line: Line | None = None) -> None:
        self._command, self._trigger, self._eye, self._line = command, trigger, eye, line
        self.due = trigger + AFTER
        self._flip = math.nan
        self._movement: tuple[Verdict, float, float] | None = None

    def hear(self, markers: Iterable[Marker]) -> None:
        flips = [marker.t for marker in markers if marker.text == self._command.marker and marker.t >= self._trigger]
        self._flip = float(np.fmin.reduce([self._flip, *flips]))

    def look(self, track: Track | None, now: float, last: bool = False) -> Trial | None:
        """The verdict, once it can be given, or if this is the `last` chance."""
        if self._movement is None and track is not None:
            self._movement = self._examine(recent(track, self._trigger - BEFORE), float(track.interval))
        overdue = now > self._trigger + PATIENCE
        if not (last or overdue) and (self._movement is None or math.isnan(self._flip)):
            self.due = now + PERIOD
            return None
        verdict, onset, offset = self._movement or ("interrupted", math.nan, math.nan)
        change = self._flip + self._command.delay
        if verdict == "ok" and not onset <= change <= offset + self._command.tolerance:
            verdict = "no flip" if math.isnan(change) else "early" if change < onset else "late"
        times = self._trigger, change, onset, offset, change - offset
        return Trial(now, self._eye, self._command.name, verdict == "ok", verdict, *times)

    def _examine(self, points: Points, interval: float) -> tuple[Verdict, float, float] | None:
        """What the eye did, and the saccade's onset and offset; None if that has not settled."""
        if points.t[0] > self._trigger:
            return "interrupted", math.nan, math.nan
        t, label = points.t[: points.settled], points.label[: points.settled]
        first = last = max(int(t.searchsorted(self._trigger, "right")) - 1, 0)
        near = np.flatnonzero((label == SACCADE) & (np.abs(t - self._trigger) <= max(NEAR, 1.5 * interval)))
        if len(near):
            first = last = int(near[np.abs(t[near] - self._trigger).argmin()])
        while not len(near) and first > 0 and label[first] == PSO:  # the eye overshot into the boundary
            first = last = first - 1
        is_saccade = len(t) > 0 and label[first] == SACCADE
        while is_saccade and first > 0 and label[first - 1] == SACCADE:
            first -= 1
        while is_saccade and last < len(t) and label[last] == SACCADE:
            last += 1
        if last >= len(t):
            return None
        end = max(t[last], self._trigger) + max(AFTER, 2 * interval)
        around = (t >= min(t[first], self._trigger) - max(NEAR, 1.5 * interval)) & (t <= end)
        if (label[around] == LOST).any():
            return "blink", math.nan, math.nan
        if t[-1] < end:
            return None
        if not is_saccade:
            return "no saccade", math.nan, math.nan
        resting = np.flatnonzero(around & (t >= (t[last] + end) / 2 - interval / 2))
        x, y = float(np.median(points.x[resting])), float(np.median(points.y[resting]))
        is_hook = self._line is not None and beyond(self._line, x, y) <= 0
        return "hook" if is_hook else "ok", float(t[first]), float(t[last])
