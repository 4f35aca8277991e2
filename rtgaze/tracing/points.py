"""Raw gaze as point tracing sees it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

import numpy as np

from rtgaze.tracing.likelihood import rising
from rtgaze.tracing.protocols import Place, Protocol

RATE = 60  # faster trackers are averaged down to it
INDEPENDENT = 0.15  # seconds; points closer in time than this share their errors, and so count for less
MOVING = 30.0  # degrees a second, or more on a noisy tracker
SHORTEST_FIXATION, LONGEST_STEP = 0.05, 0.1


class Points:
    """`meant` is the chance, from speed alone, that a point is in a fixation; `arrive`, that one begins there."""

    def __init__(self, protocol: Protocol) -> None:
        t, x, y, _ = protocol
        good = np.isfinite(t + x + y)
        t, x, y = t[good], x[good], y[good]
        firsts = np.flatnonzero(np.diff(np.floor(t * RATE), prepend=np.nan))
        counts = np.diff(firsts, append=len(t))
        self.t, self.x, self.y = (np.add.reduceat(values, firsts) / counts for values in (t, x, y))
        steps = np.abs(np.diff(self.t))
        speeds = np.hypot(np.diff(self.x), np.diff(self.y)) / steps
        self.step = float(np.median(steps)) if len(steps) else 1 / RATE
        self.weight = min(self.step / INDEPENDENT, 1)
        moving = max(MOVING, 3 * float(np.median(speeds))) if len(steps) else MOVING
        # A fixation's first and last points are fast on one side only.
        slower = np.minimum(np.r_[np.inf, speeds], np.r_[speeds, np.inf])[: len(self.t)]
        self.meant = 1 - rising(slower.clip(0, 1e6), moving)
        self.arrive = rising(np.r_[1e6, speeds][: len(self.t)].clip(moving / 10, 1e6), moving)
        self._jumps: list[int] = (np.flatnonzero((speeds > moving) | (steps > LONGEST_STEP)) + 1).tolist()

    def fixations(self, points: range) -> Iterator[Place]:
        """The still stretches among `points`."""
        jumps = self._jumps[bisect_right(self._jumps, points.start) : bisect_left(self._jumps, points.stop)]
        for first, stop in pairwise([points.start, *jumps, points.stop]):
            if (stop - first + 0.5) * self.step > SHORTEST_FIXATION and stop - first > 1:
                onset, offset = self.t.item(first) - self.step / 2, self.t.item(stop - 1) + self.step / 2
                yield Place(onset, offset, fmean(self.x[first:stop].tolist()), fmean(self.y[first:stop].tolist()))
