"""Labelled gaze on the trained detectors' clock, as they will see it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rtgaze.detectors.parts.grid import TICK
from rtgaze.engine.eyes import HORIZON
from rtgaze.engine.intake import SHORTEST_LOSS
from rtgaze.errors import Error
from rtgaze.evaluate import Labelled
from rtgaze.evaluate.scores import Labels
from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION, PSO, UNCLASSIFIED


class Run(NamedTuple):
    """Unbroken gaze. `x` and `y` are longer than `labels` by the padding at each end."""

    x: Floats
    y: Floats
    labels: Labels  # 0 where there is nothing to learn
    interval: float  # of the tracker


def runs_of(recordings: Iterable[Labelled], padding: int) -> list[Run]:
    runs = []
    for t, x, y, truth, _ in recordings:
        tracked = np.flatnonzero((np.abs(x) <= HORIZON) & (np.abs(y) <= HORIZON) & np.isfinite(t))
        if len(tracked) < 2:
            continue
        interval, steps = float(np.nanmedian(np.diff(t))), np.diff(t[tracked])
        breaks = (steps > max(2.5 * interval, SHORTEST_LOSS)) | (steps < 0)
        for run in np.split(tracked, np.flatnonzero(breaks) + 1):
            ticks = t[run[0]] + TICK * np.arange(int((t[run[-1]] - t[run[0]]) / TICK) + 1)
            # On a slow tracker a sample stands for the step that led to it.
            nearest = np.interp(ticks + max(interval - TICK, 0) / 2, t[run], np.arange(len(run))).round().astype(int)
            labels = truth[run[nearest]]
            labels[(labels < FIXATION) | (labels > PSO)] = UNCLASSIFIED
            if labels.any():
                padded = (np.pad(np.interp(ticks, t[run], axis[run]), padding, "edge") for axis in (x, y))
                runs.append(Run(next(padded), next(padded), labels, interval or TICK))
    if not runs:
        raise Error("the recordings have no labelled gaze that lasts; give more")
    return runs
