"""Gaze cut into glances: stretches that stay in one place, however brief.

A fast typist's look at a letter can be shorter than any detector's shortest fixation, and on a tracker that smooths
it may never come to rest. So nothing is thrown away here, and the decoder weighs each glance by its duration.
"""

import math
from typing import NamedTuple

FRAME = 0.025  # samples are averaged over this long at least, so that a fast tracker's noise does not split glances
LONGEST_STEP = 0.05  # a sample stands for no more time than this, whatever came before it


class Glance(NamedTuple):
    x: float
    y: float
    duration: float


class Glances:
    """A glance ends when gaze is further than `radius` from its mean. A blink does not end one."""

    def __init__(self, radius: float) -> None:
        self._radius = radius
        self._t = -math.inf
        self._x = self._y = self._time = 0.0  # the frame under way, as sums weighted by time
        self.open: Glance | None = None

    def push(self, t: float, x: float, y: float) -> Glance | None:
        """Take a sample, and return the glance that it ends, if any."""
        step = t - self._t
        if not step > 0:
            if step < -1:  # the clock was reset
                self._t = t
            return None
        self._t = t
        if not abs(x) + abs(y) < 360:
            return None
        step = FRAME if step > LONGEST_STEP else step
        self._x, self._y, self._time = self._x + x * step, self._y + y * step, self._time + step
        if self._time < FRAME:
            return None
        x, y, time, last = self._x / self._time, self._y / self._time, self._time, self.open
        self._x = self._y = self._time = 0.0
        if last is None or math.hypot(x - last.x, y - last.y) > self._radius:
            self.open = Glance(x, y, time)
            return last
        share = time / (last.duration + time)
        self.open = Glance(last.x + share * (x - last.x), last.y + share * (y - last.y), last.duration + time)
        return None
