"""How well a region, or the way between two, explains where gaze was."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtgaze.geometry import Floats
from rtgaze.regions import Pair
from rtgaze.tracing.network import FINISH, GOAL

TAILS = 4  # Student's t: a look that is well off its target is common, and must not veto a path
LANE_SPREAD = 1.5  # saccades curve and overshoot, so a lane is wider than the looks at its ends
ANYWHERE = 0.2  # share of stray gaze that is not on the way to the next target
SUREST = 0.97  # neither duration nor speed settles alone whether gaze was meant


class Likelihood:
    """`centres` and `spreads` have an (x, y) row for each region. `start` and `end` are gaze's own, if they are known.

    Densities are relative to the sharpest region's peak, so no score is above 0.
    """

    def __init__(
        self,
        centres: Floats,
        spreads: Floats,
        lanes: NDArray[np.int64],
        start: Pair | None = None,
        end: Pair | None = None,
    ) -> None:
        self._centres, self._spreads = centres, spreads
        areas = 2 * np.pi * spreads.prod(axis=1)
        self._peaks = np.log(areas.min() / areas)
        self._anywhere = ANYWHERE * areas.min() / (np.ptp(centres, axis=0) + 8 * spreads.mean(axis=0)).prod()

        # A lane with a goal at one end shrinks to its other, unless that place is known. Two goals have no lane.
        ends = np.where(lanes < 0, lanes[:, ::-1], lanes).clip(0)
        places = (centres @ [1, 1j])[ends]
        for kind, place in ((GOAL, start), (FINISH, end)):
            if place:
                places[lanes == kind] = complex(*place)
        self._starts, steps = places[:, 0], places[:, 1] - places[:, 0]
        self._lengths, self._turns = np.abs(steps), np.exp(-1j * np.angle(steps))
        self._widths = LANE_SPREAD * np.sqrt(spreads.prod(axis=1))[ends].mean(axis=1)
        covered = 2 * np.pi * self._widths**2 + np.sqrt(2 * np.pi) * self._widths * self._lengths
        self._heights = (1 - ANYWHERE) * areas.min() / covered * (lanes.max(axis=1) >= 0)

    def at(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """The log density of each position (rows) under each region (columns)."""
        across = (np.reshape(x, (-1, 1)) - self._centres[:, 0]) / self._spreads[:, 0]
        up = (np.reshape(y, (-1, 1)) - self._centres[:, 1]) / self._spreads[:, 1]
        return np.asarray(self._peaks + np.log(_falloff(across**2 + up**2)))

    def scores(self, x: ArrayLike, y: ArrayLike, meant: ArrayLike) -> tuple[Floats, Floats]:
        """For the regions and for the lanes. `meant` is the chance, from timing alone, that gaze was on a target."""
        meant = np.reshape(meant, (-1, 1)).clip(1 - SUREST, SUREST)
        local = ((np.reshape(x, (-1, 1)) + 1j * np.reshape(y, (-1, 1))) - self._starts) * self._turns
        beyond = local.real - local.real.clip(0, self._lengths)
        along = self._heights * _falloff((beyond**2 + local.imag**2) / self._widths**2) + self._anywhere
        return self.at(x, y) + np.log(meant), np.log(along * (1 - meant))


def rising(value: ArrayLike, half: float) -> Floats:
    """From 0 to 1 as `value` grows, and one half at `half`."""
    square = np.square(value, dtype=float)
    return np.asarray(square / (square + half**2))


def _falloff(square: Floats) -> Floats:
    base = TAILS / (TAILS + square)
    return np.asarray(base ** (TAILS // 2) * base)  # numpy is quick only at squares
