"""How gaze strays from a target in polar coordinates about the screen's centre (Shishido et al. 2026)."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from rtgaze.clinic.norms import FEATURES
from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry
from rtgaze.geometry import Floats
from rtgaze.measures.gaze import NOWHERE, Points, Signal
from rtgaze.measures.span import Span
from rtgaze.measures.stimulus import Motion, stimulus_of

REACH = 0.5  # seconds before and after a moment within which gaze may cross the target's ray
NEAREST = 1.0  # degrees; nearer the centre than this, both deviations blow up
FEWEST_CROSSED = 0.25  # of the moments; with fewer, gaze was not following


class Deviations(NamedTuple):
    t: Floats
    temporal: Floats  # Δt: seconds until gaze crosses the ray from the centre through the target; positive for a lag
    spatial: Floats  # Δs: gaze's distance from the centre less the target's, as a share of the target's

    def features(self) -> Floats:
        spatial, temporal = (each[~np.isnan(each)] for each in (self.spatial, self.temporal))
        if len(temporal) < max(FEWEST_CROSSED * len(spatial), 2):
            return np.full(len(FEATURES), math.nan)
        return np.array([temporal.mean(), temporal.std(ddof=1), spatial.std(ddof=1)])


def deviations_of(span: Span) -> Deviations:
    """A display that stalls breaks the figure into several motions, which are pooled."""
    motions = [motion for motion in span.shared(stimulus_of).motions if motion.t[-1] > span.start]
    parts = [deviations(span.signal, motion) for motion in motions if len(span.signal.t) > 1]
    return Deviations(*np.concatenate([np.empty((3, 0)), *parts], axis=1))


def deviations(signal: Signal, motion: Motion) -> Deviations:
    """At each sample of the motion but those within `REACH` of its ends. NaN in a gap, and near the centre."""
    t = np.arange(motion.t[0], motion.t[-1], signal.interval)
    stretch = np.searchsorted(signal.t[signal.starts], t, "right") - 1
    tracked = (stretch >= 0) & (t <= signal.t[signal.starts + signal.lengths - 1][stretch])
    gaze, reach = np.where(tracked, np.interp(t, signal.t, signal.z), NOWHERE), math.ceil(REACH / signal.interval)
    inner = slice(reach, max(len(t) - reach, reach))
    target = motion.position(t[inner])
    target[np.abs(target) < NEAREST] = NOWHERE
    crossing_finder()(gaze, target, reach, samples := np.empty(len(target)))
    return Deviations(t[inner], samples * signal.interval, np.abs(gaze[inner]) / np.abs(target) - 1)


def crossing_finder() -> Callable[[Points, Points, int, Floats], None]:
    return entry(_crossings, numba.complex128[::1], numba.complex128[::1], numba.int64, numba.float64[::1])


def _crossings(gaze: Points, target: Points, reach: int, found: Floats) -> None:
    """Samples from each target to the nearest crossing. The search ends at a gap, which may hide a nearer one.

    `gaze` has `reach` more samples at either end.
    """
    for index in range(len(target)):
        turn, at = target[index].conjugate(), index + reach  # so that the ray is the positive x axis
        found[index], later, earlier = math.nan, gaze[at] * turn, gaze[at] * turn
        for distance in range(reach):
            if math.isnan(later.real + earlier.real):
                break
            next_later, next_earlier = gaze[at + distance + 1] * turn, gaze[at - distance - 1] * turn
            ahead, behind = _share(later, next_later), _share(earlier, next_earlier)
            if min(ahead, behind) <= 1:
                found[index] = distance + ahead if ahead <= behind else -distance - behind
                break
            later, earlier = next_later, next_earlier


@kernel
def _share(near: complex, far: complex) -> float:
    """How far from one to the other the positive x axis is crossed; infinite if it is not."""
    if not near.imag * far.imag <= 0:
        return math.inf
    share = near.imag / (near.imag - far.imag) if near.imag else 0.0
    return share if near.real + share * (far.real - near.real) > 0 else math.inf
