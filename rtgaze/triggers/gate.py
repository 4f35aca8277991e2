"""The fixation check that starts a trial."""

import math

import numpy as np

from rtgaze.compiled.track import Track
from rtgaze.labels import LOST
from rtgaze.log import ArmGate
from rtgaze.messages import Eye
from rtgaze.messages.triggers import Gate
from rtgaze.triggers.recent import recent

PERIOD = 0.02  # seconds between looks
PIECE, PIECE_POINTS = 0.02, 4  # gaze is averaged over at least this long and this many, so that noise fails no one
STILL = 0.5  # degrees that a piece may be from the whole, beyond its noise: room for microsaccades, not for pursuit


class Check:
    """An armed gate. It looks at positions, not labels, so it asks the same with every detector."""

    def __init__(self, command: ArmGate, eye: Eye) -> None:
        self.command, self._eye = command, eye
        self.restart()

    def restart(self) -> None:
        self.due, self._began = -math.inf, math.nan
        self._offset = math.nan, math.nan

    def look(self, track: Track | None, now: float) -> Gate | None:
        gate = self.command
        if math.isnan(self._began):
            self._began = now
        waited = now - self._began
        passed = track is not None and waited >= gate.duration and self._is_held(track, now)
        if passed or now >= self._began + gate.timeout:
            return Gate(now, self._eye, gate.name, passed, *self._offset, waited)
        self.due = min(max(now + PERIOD, self._began + gate.duration), self._began + gate.timeout)
        return None

    def _is_held(self, track: Track, now: float) -> bool:
        gate, slack = self.command, max(2.5 * float(track.interval), PIECE)
        points = recent(track, now - gate.duration)
        if points.t[0] > now - gate.duration + slack or points.t[-1] < now - slack or (points.label == LOST).any():
            return False
        offsets = points.x - gate.x + 1j * (points.y - gate.y)
        count = max(min(int(gate.duration / PIECE), len(offsets) // PIECE_POINTS), 1)
        starts = np.arange(count) * len(offsets) // count
        sizes = np.diff(starts, append=len(offsets))
        pieces, mean = np.add.reduceat(offsets, starts) / sizes, complex(offsets.mean())
        noise = np.median(np.abs(np.diff(offsets))) / math.sqrt(sizes[0]) if len(offsets) > 1 else 0.0
        if np.abs(pieces - mean).max() > STILL + noise:
            return False
        self._offset = mean.real, mean.imag
        return abs(mean) <= gate.radius
