"""Curves fitted to saccades: the main sequence of many, and the gamma function of one."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy  # which loads each of its parts, slow as they are, only when it is used

from rtgaze.geometry import Floats
from rtgaze.measures.catalogue import Series, defines
from rtgaze.measures.gaze import mean
from rtgaze.measures.span import Span
from rtgaze.messages.definitions import SACCADE_ACCELERATION, SACCADE_VELOCITY, Measure
from rtgaze.messages.events import Saccade

SMALLEST = 1.0  # degrees; the models do not hold for microsaccades
FASTEST = 1200.0  # degrees a second; no eye is faster, but a tracker's glitch is
FEWEST = 5
NARROWEST = 1.5  # the largest amplitude over the smallest; a slope through saccades of one size is noise
KNEES = 0.5, 200.0  # degrees; a best fit at either end means that the data show no saturation


def _fit(unit: str, formula: str, source: str = "Bahill et al. 1975") -> Measure:
    return Measure(unit, formula, source, SACCADE_VELOCITY)


@defines(
    main_sequence_duration_slope=_fit("s/°", "b of T = a + bA"),
    main_sequence_duration_intercept=_fit("s", "a of T = a + bA"),
    main_sequence_linear_slope=_fit("1/s", "b of V = a + bA"),
    main_sequence_linear_intercept=_fit("°/s", "a of V = a + bA"),
    main_sequence_power_exponent=_fit("", "n of V = kAⁿ, fitted to the logarithms"),
    main_sequence_power_scale=_fit("°/s", "k of V = kAⁿ"),
    main_sequence_exponential_limit=_fit("°/s", "M of V = M(1 − exp(−A/C))"),
    main_sequence_exponential_constant=_fit("°", "C of V = M(1 − exp(−A/C))"),
    main_sequence_sqrt_scale=_fit("°/s", "k of V = k√A", "Lebedev et al. 1996"),
)
def main_sequence(span: Span) -> Sequence[float] | None:
    usable = [
        s for s in span.of(Saccade) if s.amplitude >= SMALLEST and 0 < s.peak_velocity < FASTEST and not s.truncated
    ]
    if len(usable) < FEWEST:
        return None
    amplitude, time, peak = np.array([(s.amplitude, s.movement_time, s.peak_velocity) for s in usable]).T
    root = (peak * np.sqrt(amplitude)).sum() / amplitude.sum()
    if amplitude.max() < NARROWEST * amplitude.min():
        return *[math.nan] * 8, root
    exponent, log_scale = np.polyfit(np.log(amplitude), np.log(peak), 1)
    lines = *np.polyfit(amplitude, time, 1), *np.polyfit(amplitude, peak, 1)
    return *lines, exponent, math.exp(log_scale), *_saturation(amplitude, peak), root


def _saturation(amplitude: Floats, peak: Floats) -> tuple[float, float]:
    """The limit is linear given the constant, which leaves a bounded search that cannot diverge."""

    def fit(log_constant: float) -> tuple[float, float]:
        shape = -np.expm1(-amplitude / math.exp(log_constant))
        limit = (shape * peak).sum() / (shape**2).sum()
        return ((peak - limit * shape) ** 2).sum(), limit

    best = scipy.optimize.minimize_scalar(
        lambda value: fit(value)[0], bounds=(math.log(KNEES[0]), math.log(KNEES[1]))
    ).x
    return (
        (fit(best)[1], math.exp(best)) if 1.01 * KNEES[0] < math.exp(best) < KNEES[1] / 1.01 else (math.nan, math.nan)
    )


def fit_gamma(t: Floats, speed: Floats, guess: float) -> float:
    """γ of speed = α (t/β)^(γ−1) exp(−t/β), by least squares from γ = `guess`; NaN if that fails. Times are above 0."""
    top = speed.argmax()
    u = t / t[top]
    terms = np.array([np.ones_like(u), np.log(u), 1 - u])  # of which the logarithm of speed is a weighted sum
    wanted = speed / speed[top]

    def errors(p: Any) -> Any:
        return np.exp(p @ terms) - wanted

    def slopes(p: Any) -> Any:
        return (np.exp(p @ terms) * terms).T

    with np.errstate(all="ignore"):
        best, *_, outcome = scipy.optimize.leastsq(
            errors, [0, guess - 1, guess - 1], Dfun=slopes, full_output=True, ftol=1e-6
        )
    return float(best[1] + 1) if outcome <= 4 and best[1] > 0 and best[2] > 0 else math.nan


def _gamma(unit: str, formula: str, along: str = "") -> Measure:
    return Measure(unit, formula, "Chen et al. 2002", SACCADE_ACCELERATION, along)


@defines(
    fitted_gamma_shapes=_gamma("", "γ of speed = α (t/β)^(γ−1) exp(−t/β), fitted to each saccade", "its `onset`, s"),
    fitted_gamma_shape=_gamma("", "their mean"),
    fitted_skewness=_gamma("", "the mean of 2 / √γ"),
)
def fitted_gamma(span: Span) -> Sequence[Any]:
    signal, saccades = span.signal, span.of(Saccade)
    shapes = np.full(len(saccades), math.nan)
    for index, saccade in enumerate(saccades):
        edges = saccade.movement_onset + np.array([0, saccade.movement_time])
        start, stop = np.searchsorted(signal.t, edges + np.array([-0.25, 0.25]) * signal.interval)
        whole = (stop - start) * signal.interval >= saccade.movement_time - signal.interval / 2
        if saccade.gamma_shape > 1 and stop - start > 4 and whole:
            t = (signal.t[start : stop - 1] + signal.t[start + 1 : stop]) / 2 - saccade.movement_onset
            # Along the chord noise averages out, whereas it would always add to speed.
            forward = (np.diff(signal.z[start:stop]) * np.exp(-1j * math.radians(saccade.direction))).real
            shapes[index] = fit_gamma(t, forward, saccade.gamma_shape)
    return Series(span.column(Saccade, "onset"), shapes), mean(shapes), mean(2 / np.sqrt(shapes))
