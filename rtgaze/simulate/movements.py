"""Single eye movements. Positions are complex numbers: x + iy, in degrees."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE

Points = NDArray[np.complex128]

LID_CLOSING, LID_OPENING, LID_SWEEP = 0.02, 0.04, -5j
OSCILLATION_PERIOD = 0.024


class Movement(NamedTuple):
    label: int
    duration: float
    path: Callable[[Floats], Points]  # from time since its start to displacement; NaN while the eye is shut

    @property
    def displacement(self) -> complex:
        return complex(self.path(np.array([self.duration]))[0])


def fixation(duration: float, drift: complex = 0) -> Movement:
    return Movement(FIXATION, duration, lambda t: t * np.complex128(drift))


def pursuit(duration: float, velocity: complex) -> Movement:
    return Movement(PURSUIT, duration, lambda t: t * np.complex128(velocity))


def saccade(step: complex, duration: float | None = None) -> Movement:
    """Minimum jerk: peak velocity is 1.875 times the mean. By default on the main sequence: 21 ms + 2.2 ms/°."""
    duration = duration or 0.021 + 0.0022 * abs(step)
    return Movement(SACCADE, duration, lambda t: _smooth_step(t / duration) * np.complex128(step))


def oscillation(swing: complex) -> Movement:
    """One damped cycle, first by about `swing`, that ends where it began."""

    def path(t: Floats) -> Points:
        phase = t / OSCILLATION_PERIOD
        return np.asarray(np.sin(2 * np.pi * phase) * 2 * (1 - phase) ** 2 * swing, complex)

    return Movement(PSO, OSCILLATION_PERIOD, path)


def blink(shut: float) -> Movement:
    """As a video tracker sees it: the lid drags gaze down, hides the eye for `shut` seconds, and drags it back."""
    duration = LID_CLOSING + shut + LID_OPENING

    def path(t: Floats) -> Points:
        covered = np.minimum(t / LID_CLOSING, (duration - t) / LID_OPENING)
        return np.where(covered > 1, complex(np.nan, np.nan), covered * LID_SWEEP)

    return Movement(LOST, duration, path)


def _smooth_step(u: Floats) -> Floats:
    return u**3 * (10 - 15 * u + 6 * u**2)
