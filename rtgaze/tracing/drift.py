"""Calibration drift, learned from what the user accepts."""

from collections import deque

RATE = 0.4  # share of a selection's error that is believed
LARGEST_STEP, LARGEST = 0.2, 1.5  # keys: for one selection, and in all
REMEMBERED = 1000


class Drift:
    """`offset` is how far measured gaze is from true gaze, in degrees as x + iy. `pitch` is a key's width.

    >>> drift = Drift(pitch=2.0)
    >>> drift.learn(0.5j)
    >>> drift.offset
    0.2j
    >>> drift.undo()
    >>> drift.offset
    0j
    """

    def __init__(self, pitch: float) -> None:
        self.offset = 0j
        self._pitch = pitch
        self._earlier: deque[complex] = deque(maxlen=REMEMBERED)

    def learn(self, error: complex) -> None:
        """A selection was accepted, and corrected gaze was this far from it."""
        self._earlier.append(self.offset)
        step = _within(RATE * error, LARGEST_STEP * self._pitch)
        self.offset = _within(self.offset + step, LARGEST * self._pitch)

    def undo(self) -> None:
        """The last selection that still stands was wrong."""
        if self._earlier:
            self.offset = self._earlier.pop()

    @property
    def keys(self) -> float:
        return abs(self.offset) / self._pitch


def _within(value: complex, limit: float) -> complex:
    return value * limit / abs(value) if abs(value) > limit else value
