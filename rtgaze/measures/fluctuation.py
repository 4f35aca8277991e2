"""Gaze as a random walk: how far it strays over each span of time. No pair of points or window spans a gap."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np

from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry
from rtgaze.geometry import Floats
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


@kernel
def _add_echoes(z: Points, step: int, lag: int, sums: Floats) -> None:
    """Each displacement over `step` points, times the one `lag` points later."""
    x = y = 0.0
    count = max(len(z) - step - lag, 0)
    start, end, later_start, later_end = z, z[step:], z[lag:], z[step + lag :]
    for i in range(count):
        first, second = end[i] - start[i], later_end[i] - later_start[i]
        x += first.real * second.real
        y += first.imag * second.imag
    sums[0], sums[1], sums[2] = sums[0] + x, sums[1] + y, sums[2] + count


@kernel
def _add_residuals(z: Points, sums: Floats) -> None:
    """The squares about a parabola: all of them, less their parts along the first three orthogonal polynomials."""
    n = float(len(z))
    spread, u = (n * n - 1) / 12, (1 - n) / 2
    squares = level = slope = bend = 0j
    for point in z:
        x, y, curve = point.real - z[0].real, point.imag - z[0].imag, u * u - spread
        squares += _squared(complex(x, y))
        level += complex(x, y)
        slope += complex(x * u, y * u)
        bend += complex(x * curve, y * curve)
        u += 1
    left = squares - (_squared(level) + (_squared(slope) + _squared(bend) * (15 / (n * n - 4))) * (1 / spread)) * (
        1 / n
    )
    sums[0], sums[1], sums[2] = sums[0] + left.real, sums[1] + left.imag, sums[2] + n


@kernel
def _squared(pair: complex) -> complex:
    return complex(pair.real * pair.real, pair.imag * pair.imag)


@kernel
def _echoes(z: Points, starts: Indices, lengths: Indices, steps: Indices, lags: Indices, sums: Floats) -> None:
    for stretch in range(len(starts)):
        for row in range(len(sums)):
            _add_echoes(z[starts[stretch] : starts[stretch] + lengths[stretch]], steps[row], lags[row], sums[row])


@kernel
def _residuals(z: Points, starts: Indices, lengths: Indices, sizes: Indices, sums: Floats) -> None:
    for stretch in range(len(starts)):
        for row in range(len(sums)):
            size = sizes[row]
            for window in range(lengths[stretch] // size):
                for spare in (0, lengths[stretch] % size):
                    first = starts[stretch] + spare + window * size
                    _add_residuals(z[first : first + size], sums[row])


def _means(add_up: Callable[..., None], signal: Signal, *scales: Indices) -> Floats:
    """A row of x and y for each scale. The kernel adds up both, and how many terms they have, over all stretches."""
    sums = np.zeros((len(scales[0]), 3))
    arguments = signal.z, signal.starts, signal.lengths, *scales, sums
    entry(add_up, *map(numba.typeof, arguments))(*arguments)
    return sums[:, :2] / sums[:, 2:]


def _exponent(curve: Series, shortest: float = 0.0, longest: float = math.inf) -> float:
    """The slope between the logarithms, if the curve covers most of the range."""
    used = (curve.at >= shortest) & (curve.at <= longest) & (curve.values > 1e-12)
    if used.sum() < 3 or (math.isfinite(longest) and curve.at[used][-1] < longest / 2):
        return math.nan
    return float(np.polyfit(np.log(curve.at[used]), np.log(curve.values[used]), 1)[0])


def _curves(signal: Signal, sizes: Indices, values: Floats) -> list[Series]:
    return [Series(sizes.astype(float) * signal.interval, column) for column in values.T]


@defines(
    **_both("msd", Measure("°²", "mean of ({0}(t + τ) − {0}(t))²", _HERRMANN, SLOW_MOVEMENT, "τ, s")),
    **_both("msd_short_exponent", Measure("", "log-log slope of `msd_{}` from 12 to 120 ms", _ENGBERT, SLOW_DETAIL)),
    **_both("msd_long_exponent", Measure("", "log-log slope of `msd_{}` from 0.12 to 1.2 s", _ENGBERT, SLOW_MOVEMENT)),
)
def mean_squared_displacement(span: Span) -> Sequence[Any]:
    lags = _sizes(span.signal, 1, LAGS)
    curves = _curves(span.signal, lags, _means(_echoes, span.signal, lags, np.zeros_like(lags)))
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
    means = _means(_echoes, signal, np.full_like(lags, gap), lags)
    return _curves(signal, lags, means / means[0])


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
    sizes = _sizes(span.signal, 4, SCALES)
    curves = _curves(span.signal, sizes, np.sqrt(np.maximum(_means(_residuals, span.signal, sizes), 0)))
    return *curves, *map(_exponent, curves)
