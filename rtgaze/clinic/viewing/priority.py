"""Viewing priority, by a formula that stands in for that of Marsman et al. 2016, which we could not obtain.

The density at a point is the mean, over the controls' fixations on the same clip at the same time, of a Gaussian of
the distance. A fixation's priority is the share of the controls' fixations at that time on other clips that have a
lower density than it has. The viewer is left out of both sets.
"""

import math
from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze.clinic.viewing.controls import Controls
from rtgaze.clinic.viewing.looks import Viewing
from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry
from rtgaze.geometry import Floats

SIGMA = 1.0  # degrees
MOST_RANDOM = 128  # of the fixations on other clips; a share of so many is within 0.04, and means of it far closer
NEGLIGIBLE = 30.0  # a term this many powers of e below another changes no comparison
SQUARINGS = 9  # of 1 + x / 2ⁿ, which make it a little less than the exponential of x
ONSET, OFFSET, X, Y, CLIP, PERSON = range(6)
NOBODY = -1

_TABLE = np.empty((2, 2))  # for its type


class Reference:
    """The controls' fixations in order of onset, with their clips and people as numbers."""

    def __init__(self, controls: Sequence[Viewing] | Controls) -> None:
        if isinstance(controls, Controls):
            self._clips, self._people = _numbered(list(controls.clips)), {}
            tables = [
                np.column_stack([np.reshape(rows, (-1, 4)), np.tile([self._clips[clip], NOBODY - 1], (len(rows), 1))])
                for clip, rows in controls.clips.items()
            ]
        else:
            self._clips = _numbered([viewing.clip for viewing in controls])
            self._people = _numbered([viewing.person for viewing in controls])
            tables = list(map(self._rows, controls))
        rows = np.concatenate([np.empty((0, 6)), *tables])
        self._table = rows[np.argsort(rows[:, ONSET], kind="stable")]
        self._indices, self._near = np.empty((2, len(rows)), np.int64), np.empty((2, len(rows)))
        self._drawn = np.empty((3, MOST_RANDOM))
        self._run = entry(_priorities, *map(numba.typeof, (_TABLE, _TABLE, self._indices, _TABLE, _TABLE, _TABLE[0])))

    def priorities(self, viewings: Sequence[Viewing]) -> list[Floats]:
        """Of each fixation of each viewing; NaN where no control was looking at the time, on that clip or another."""
        rows = np.concatenate([np.empty((0, 6)), *map(self._rows, viewings)])
        order, found = np.argsort(rows[:, ONSET]), np.empty(len(rows))
        self._run(rows[order], self._table, self._indices, self._near, self._drawn, found)
        return np.split(found[np.argsort(order)], np.cumsum([len(viewing.z) for viewing in viewings])[:-1])

    def _rows(self, viewing: Viewing) -> Floats:
        who, z = (self._clips.get(viewing.clip, NOBODY), self._people.get(viewing.person, NOBODY)), viewing.z
        return np.column_stack([viewing.onset, viewing.offset, z.real, z.imag, np.tile(who, (len(z), 1))])


def _numbered(names: list[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(dict.fromkeys(names))}


def _priorities(
    asked: Floats, table: Floats, indices: NDArray[np.int64], near: Floats, drawn: Floats, found: Floats
) -> None:
    """One sweep through time, which keeps in `indices[0]` the fixations that may still be going on."""
    open_count = begun = 0
    for row in range(len(asked)):
        onset, offset, clip, person = asked[row, ONSET], asked[row, OFFSET], asked[row, CLIP], asked[row, PERSON]
        while begun < len(table) and table[begun, ONSET] < offset:
            indices[0, open_count] = begun
            open_count, begun = open_count + 1, begun + 1
        kept = same = others = 0
        for place in range(open_count):
            index = indices[0, place]
            if table[index, OFFSET] > onset:
                indices[0, kept] = index
                kept += 1
                if table[index, ONSET] < offset and table[index, PERSON] != person:
                    if table[index, CLIP] == clip:
                        near[0, same], near[1, same] = table[index, X], table[index, Y]
                        same += 1
                    else:
                        indices[1, others] = index
                        others += 1
        open_count, found[row] = kept, math.nan
        if same and others:
            tried = min(others, MOST_RANDOM)
            for draw in range(tried):
                index = indices[1, draw * others // tried]
                drawn[0, draw], drawn[1, draw] = table[index, X], table[index, Y]
            level = _log_density(asked[row, X], asked[row, Y], near, same)
            found[row] = _count_below(drawn[0, :tried], drawn[1, :tried], drawn[2, :tried], near, same, level) / tried


@kernel
def _exponent(dx: float, dy: float) -> float:
    return (dx * dx + dy * dy) * (-0.5 / SIGMA**2)


@kernel
def _log_density(x: float, y: float, near: Floats, count: int) -> float:
    """A logarithm, since far from everyone the density itself is zero, and could rank nothing."""
    top, total = -math.inf, 0.0
    for i in range(count):
        top = max(top, _exponent(near[0, i] - x, near[1, i] - y))
    for i in range(count):
        power = _exponent(near[0, i] - x, near[1, i] - y) - top
        if power > -NEGLIGIBLE:
            total += math.exp(power)
    return top + math.log(total)


@kernel
def _count_below(x: Floats, y: Floats, sums: Floats, near: Floats, count: int, level: float) -> float:
    """The points whose log density is below `level`; a tie is a half.

    A bound on the exponential that can be vectorised settles nearly all of them.
    """
    for j in range(len(x)):
        sums[j] = 0.0
    for i in range(count):
        near_x, near_y = near[0, i], near[1, i]
        for j in range(len(x)):
            term = 1 + min(max(_exponent(near_x - x[j], near_y - y[j]) - level, -NEGLIGIBLE), 1.0) / 2**SQUARINGS
            for _ in range(SQUARINGS):
                term *= term
            sums[j] += term
    below, slack = 0.0, count * 0.3 / 2**SQUARINGS  # each term falls short by less than its part of this
    for j in range(len(x)):
        if sums[j] + slack < 1:
            below += 1
        elif sums[j] < 1 + slack:
            density = _log_density(x[j], y[j], near, count)
            below += 0.5 if density == level else 1.0 if density < level else 0.0
    return below
