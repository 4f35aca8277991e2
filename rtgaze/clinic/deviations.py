"""How gaze strays from a target in polar coordinates about the screen's centre (Shishido et al. 2026)."""

import math
from typing import NamedTuple

import numpy as np

from rtgaze.geometry import Floats
from rtgaze.measures.gaze import NOWHERE, Points, Signal
from rtgaze.measures.span import Span
from rtgaze.measures.stimulus import Motion, stimulus_of

FEATURES = "mean_temporal", "sd_temporal", "sd_spatial"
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
    gaze, target = np.where(tracked, np.interp(t, signal.t, signal.z), NOWHERE), motion.position(t)
    reach = math.ceil(REACH / signal.interval)
    inner = np.arange(reach, len(t) - reach)
    usable = inner[tracked[inner] & (np.abs(target[inner]) >= NEAREST)]
    temporal, spatial = np.full((2, len(t)), math.nan)
    temporal[usable] = _crossings(gaze, target[usable].conj(), usable, reach) * signal.interval
    spatial[usable] = np.abs(gaze[usable]) / np.abs(target[usable]) - 1
    return Deviations(t[inner], temporal[inner], spatial[inner])


def _crossings(gaze: Points, turn: Points, at: np.ndarray, reach: int) -> Floats:
    """Samples from each of `at` to the nearest crossing. The search ends at a gap, which may hide a nearer one."""
    found, seeking = np.full(len(at), math.nan), np.arange(len(at))
    sides = np.array([[1], [-1]])
    near = np.tile(gaze[at] * turn, (2, 1))  # turned so that the ray is the positive x axis
    for distance in range(reach):
        far = gaze[at[seeking] + sides * (distance + 1)] * turn[seeking]
        with np.errstate(invalid="ignore", divide="ignore"):
            share = np.where(near.imag == 0, 0, near.imag / (near.imag - far.imag))
            crosses = (share >= 0) & (share <= 1) & (near.real + share * (far.real - near.real) > 0)
        share, done = np.where(crosses, share, math.inf), crosses.any(axis=0)
        found[seeking[done]] = (sides[share.argmin(axis=0), 0] * (distance + share.min(axis=0)))[done]
        go_on = ~done & ~np.isnan(far).any(axis=0)
        seeking, near = seeking[go_on], far[:, go_on]
        if not len(seeking):
            break
    return found
