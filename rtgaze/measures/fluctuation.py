"""Gaze as a random walk: how far it strays over each span of time. No pair of points or window spans a gap."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rtgaze.measures.catalogue import Series, defines
from rtgaze.measures.gaze import Indices, Points, Signal
from rtgaze.measures.span import Span
from rtgaze.messages.definitions import SLOW_DETAIL, SLOW_MOVEMENT, Measure

LAGS, SCALES = 50, 20
LONGEST = 10.0  # seconds, or a quarter of the longest stretch
SHORT, LONG = (0.012, 0.12), (0.12, 1.2)  # seconds over which the exponents of displacement are fitted
DISPLACEMENT, LONGEST_ECHO = 0.02, 0.5  # seconds

_HERRMANN, _ENGBERT, _WANG = "Herrmann et al. 2017", "Engbert & Kliegl 2004", "Wang & Cong 2015"


def _both(name: str, measure: Measure) -> dict[str, Measure]:
    return {f"{name}_{axis}": measure._replace(formula=measure.formula.format(axis)) for axis in "xy"}


def _sizes(signal: Signal, smallest: int, count: int) -> Indices:
    """Numbers of points, evenly spaced in their logarithm."""
    largest = min(signal.lengths.max() // 4, LONGEST / signal.interval) if len(signal.t) else 0
    return np.unique(np.geomspace(smallest, max(largest, 1), count * (largest > smallest)).round().astype(np.intp))


def _mean_products(a: Points, b: Points, count: int | np.intp) -> tuple[float, float]:
    """For x and for y. Not through BLAS, whose sums depend on its threads."""
    return np.einsum("i,i", a.real, b.real) / count, np.einsum("i,i", a.imag, b.imag) / count


def _exponent(curve: Series, shortest: float = 0.0, longest: float = math.inf) -> float:
    """The slope between the logarithms, if the curve covers most of the range."""
    used = (curve.at >= shortest) & (curve.at <= longest) & (curve.values > 1e-12)
    if used.sum() < 3 or (math.isfinite(longest) and curve.at[used][-1] < longest / 2):
        return math.nan
    return float(np.polyfit(np.log(curve.at[used]), np.log(curve.values[used]), 1)[0])


def _curves(signal: Signal, sizes: Indices, values: Any) -> list[Series]:
    return [Series(sizes.astype(float) * signal.interval, column) for column in np.reshape(values, (-1, 2)).T]


@defines(
    **_both("msd", Measure("°²", "mean of ({0}(t + τ) − {0}(t))²", _HERRMANN, SLOW_MOVEMENT, "τ, s")),
    **_both("msd_short_exponent", Measure("", "log-log slope of `msd_{}` from 12 to 120 ms", _ENGBERT, SLOW_DETAIL)),
    **_both("msd_long_exponent", Measure("", "log-log slope of `msd_{}` from 0.12 to 1.2 s", _ENGBERT, SLOW_MOVEMENT)),
)
def mean_squared_displacement(span: Span) -> Sequence[Any]:
    signal, means = span.signal, []
    lags, remaining = _sizes(signal, 1, LAGS), signal.remaining()
    for lag in lags:
        moved, beyond = signal.z[lag:] - signal.z[:-lag], remaining[:-lag] < lag
        moved[beyond] = 0
        means.append(_mean_products(moved, moved, len(moved) - np.count_nonzero(beyond)))
    curves = _curves(signal, lags, means)
    return *curves, *(_exponent(curve, *limits) for limits in (SHORT, LONG) for curve in curves)


@defines(
    **_both(
        "dacf",
        Measure(
            "",
            "mean of δ(t) δ(t + τ) / mean of δ², for steps δ of {} over 20 ms",
            _HERRMANN,
            SLOW_DETAIL,
            "τ, to 0.5 s",
        ),
    )
)
def displacement_autocorrelation(span: Span) -> Sequence[Series] | None:
    signal = span.signal
    if not len(signal.t):
        return None
    gap = max(round(DISPLACEMENT / signal.interval), 1)
    longest = min(round(LONGEST_ECHO / signal.interval), (signal.lengths.max() - gap) // 4)
    if longest < 1:
        return None
    lags = np.arange(0, longest + 1, max(gap // 4, 1))
    moved, remaining = signal.z[gap:] - signal.z[:-gap], signal.remaining()[:-gap] - gap
    means = []
    for lag in lags:
        within = remaining[: len(moved) - lag] >= lag
        means.append(_mean_products(np.where(within, moved[: len(within)], 0), moved[lag:], np.count_nonzero(within)))
    return _curves(signal, lags, np.divide(means, means[0]))


@defines(
    **_both(
        "dfa",
        Measure(
            "°", "RMS of {} about a parabola in each window, cut from both ends", _WANG, SLOW_MOVEMENT, "window, s"
        ),
    ),
    **_both("dfa_exponent", Measure("", "log-log slope of `dfa_{}`; 0.5 for a random walk", _WANG, SLOW_MOVEMENT)),
)
def detrended_fluctuation(span: Span) -> Sequence[Any]:
    signal, means = span.signal, []
    sizes = _sizes(signal, 4, SCALES)
    for size in sizes:
        basis = np.linalg.qr(np.vander(np.linspace(-1, 1, size), 3))[0].T.copy()
        squares, count = np.zeros(2), 0
        for from_end in (False, True):
            rows = signal.windows(size, size, from_end)
            for axis, part in enumerate((rows.real, rows.imag)):
                centred = part - part[:, :1]
                trend = np.einsum("ij,kj->ik", centred, basis)
                squares[axis] += np.einsum("ij,ij", centred, centred) - np.einsum("ij,ij", trend, trend)
            count += rows.size
        means.append(np.sqrt(np.maximum(squares, 0) / count))
    curves = _curves(signal, sizes, means)
    return *curves, *map(_exponent, curves)
