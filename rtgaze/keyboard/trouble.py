"""Telling a carer when the tracking is at fault, and not the person."""

from collections import deque

import numpy as np

from rtgaze import log
from rtgaze.geometry import Screen
from rtgaze.tracing.drift import Drift

SPAN = 4.0  # seconds that are judged
SHUT = 1.5  # seconds; longer than a blink
MOST_LOST, MOST_OUTSIDE = 0.35, 0.8  # shares of the samples
SHAKY, SLIPPED = 0.4, 0.9  # keys: from one sample to the next, and of learned drift
SMALLEST_KEY = 1.5  # degrees


class Trouble:
    def __init__(self, screen: Screen, pitch: float, drift: Drift) -> None:
        self._screen, self._pitch, self._drift = screen, pitch, drift
        self._recent: deque[tuple[float, float, float]] = deque()

    def take(self, samples: log.Samples) -> None:
        recent = self._recent
        recent.extend(zip(samples["t"].tolist(), samples["x"].tolist(), samples["y"].tolist(), strict=True))
        while recent and not abs(recent[-1][0] - recent[0][0]) <= SPAN:
            recent.popleft()

    def advice(self) -> str:
        """The worst fault and its cure, or nothing."""
        t, x, y = np.reshape(self._recent, (-1, 3)).T
        if len(t) and t[-1] - t[0] > SHUT:
            seen = np.isfinite(x)
            if not seen[t > t[-1] - SHUT].any():
                return "The tracker cannot see the eyes. Check that they are open and in its view."
            if seen.mean() < 1 - MOST_LOST and np.count_nonzero(np.diff(seen)) > 4:
                return "The tracker keeps losing the eyes. Check its angle, glasses and sunlight."
            if np.median(np.hypot(np.diff(x[seen]), np.diff(y[seen])) if seen.sum() > 1 else 0) > SHAKY * self._pitch:
                return "Tracking is shaky. Check the distance to the tracker, glasses and sunlight."
            across, down = self._screen.from_degrees(x[seen], y[seen], "norm")
            if np.mean(np.maximum(abs(across - 0.5), abs(down - 0.5)) < 0.55) < 1 - MOST_OUTSIDE:
                return "Gaze is off the screen. If the eyes are on it, calibrate the tracker again."
        if self._drift.keys > SLIPPED:
            return "The calibration has slipped by a whole key. Calibrate the tracker again."
        if self._pitch < SMALLEST_KEY:
            return "The keys are too small from this distance. Bring the screen closer."
        return ""
