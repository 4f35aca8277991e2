"""The network's inputs for a stretch of gaze, from the kernels that make them live."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry
from rtgaze.detectors.net.model import Array
from rtgaze.detectors.net.senses import ALL, MOST_TICKS, QUICK, Senses, countdown, sense
from rtgaze.engine.intake import FIRST_INTERVAL, Intake, learn_interval, longest_step
from rtgaze.geometry import Floats
from rtgaze.simulate.movements import Points

Indices = NDArray[np.intp]


class Trace(NamedTuple):
    inputs: Array  # a row for each tick
    quick: Array  # a row for each sample; NaN if it is lost
    ends: Indices  # the sample at which each tick ends, or -1


def trace(t: Floats, gaze: Points, start: float, ticks: int) -> Trace:
    """So many ticks from `start` on. Earlier samples only warm the filters up."""
    inputs, ends = np.zeros((ticks + MOST_TICKS, ALL), np.float32), np.full(ticks + MOST_TICKS, -1, np.intp)
    quick = np.full((len(t), QUICK), np.nan, np.float32)
    t, gaze = np.ascontiguousarray(t, np.float64), np.ascontiguousarray(gaze, np.complex128)
    _compiled()(Senses.allocate(), Intake.allocate(), t, gaze, float(start), inputs, quick, ends)
    return Trace(inputs[:ticks], quick, ends[:ticks])


@cache
def _compiled() -> Callable[..., None]:
    states = (numba.from_dtype(struct.dtype)[::1] for struct in (Senses, Intake))
    time, rows = numba.float64, numba.float32[:, ::1]
    return entry(_trace, *states, time[::1], numba.complex128[::1], time, rows, rows, numba.intp[::1])


@kernel
def _trace(
    memory: Sequence[Senses],
    intake: Sequence[Intake],
    t: Floats,
    gaze: Points,
    start: float,
    inputs: Array,
    quick: Array,
    ends: Indices,
) -> None:
    senses, interval, tick = memory[0], FIRST_INTERVAL, 0
    for row in range(len(t)):
        if row:
            interval = learn_interval(intake[0], interval, t[row] - t[row - 1])
        lost = np.isnan(gaze[row])
        if lost and senses.tracked and t[row] - senses.t <= longest_step(interval) - interval:
            continue  # the engine hides a dropout
        count = sense(senses, t[row], np.nan if lost else gaze[row].real, gaze[row].imag, interval)
        for column in range(0 if lost else QUICK):
            quick[row, column] = senses.inputs[column]
        if t[row] >= start and count:
            for left in range(count - 1, -1, -1):
                for column in range(ALL):
                    inputs[tick, column] = senses.inputs[column]
                inputs[tick, ALL - 1] = countdown(left)
                tick += 1
            ends[tick - 1] = row
            if tick >= len(ends) - MOST_TICKS:
                return
