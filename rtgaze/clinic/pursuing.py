"""Trials in which the target moves: a step-ramp, a sinusoid or a Lissajous figure."""

import math

import numpy as np

from rtgaze.geometry import Floats
from rtgaze.measures.catalogue import evaluate
from rtgaze.measures.pursuit import trackings
from rtgaze.measures.span import Span
from rtgaze.measures.tracking import EARLIEST, LATEST, STEP, Tracking

ONSETS = np.arange(0, LATEST + 0.05, 0.002)  # seconds from the target's start
RISES = np.geomspace(0.04, 0.4, 12)  # seconds that the eye takes to reach its speed
AROUND = -0.04, 0.16  # seconds about the onset that must be seen, and the end of the second fit
CLEAREST = 1.5, 2.0  # the eye gains at least these degrees a second, and this many SDs of what the fit leaves


def score_pursuit(span: Span, ramp: bool) -> dict[str, float]:
    names = {"gain": "triangular_gain"} if ramp else {"gain": "sinusoidal_gain", "lag": "sinusoidal_lag"}
    names |= {name: name for name in ("catch_up_rate", "catch_up_amplitude")}
    measured = evaluate(span, names.values())[0]
    found = {name: measured[measure] for name, measure in names.items()}
    if ramp and (followed := span.shared(trackings)):
        found["pursuit_latency"] = latency(followed[0])
    return found


def why_no_gain(span: Span) -> str:
    if len(span.shared(trackings)) == 1:
        return "too little smooth pursuit was seen"
    return "the target did not move smoothly, as when a display stalls"


def latency(tracking: Tracking) -> float:
    """The first corner of a velocity that is level, rises in a line, and is level again.

    All of the rise is fitted. A line through only what follows a threshold is too flat in a real tracker's noise, and
    crosses the baseline early.
    """
    t, v = tracking.outset()
    t, v = t[~np.isnan(v)], v[~np.isnan(v)]
    onset = _corner(t, v)
    # Once more on the start alone, since a real eye creeps up to its last speed.
    onset = _corner(t[t <= onset + AROUND[1]], v[t <= onset + AROUND[1]])
    seen = STEP * np.count_nonzero((t >= onset + AROUND[0]) & (t <= onset + AROUND[1] / 2))
    return onset if EARLIEST <= onset <= LATEST and seen >= 0.75 * (AROUND[1] / 2 - AROUND[0]) else math.nan


def _corner(t: Floats, v: Floats) -> float:
    if len(t) * STEP < AROUND[1]:
        return math.nan
    shapes = np.clip((t - ONSETS[:, None, None]) / RISES[:, None], 0, 1).reshape(-1, len(t))
    reached = shapes[:, -1].copy()
    shapes -= shapes.mean(axis=1, keepdims=True)
    products, squares = shapes @ v, np.einsum("ij,ij->i", shapes, shapes) + 1e-12
    best = int(np.argmax(products / np.sqrt(squares)))
    speed = products[best] / squares[best]
    is_clear = speed * reached[best] >= max(CLEAREST[0], CLEAREST[1] * np.std(v - speed * shapes[best]))
    return float(ONSETS[best // len(RISES)]) if is_clear else math.nan
