"""How the eye follows a moving target, over all the motions in a span."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtgaze.geometry import Floats
from rtgaze.measures.catalogue import Series, defines
from rtgaze.measures.entropy import approximate_entropy
from rtgaze.measures.gaze import mean, ratio
from rtgaze.measures.span import Span
from rtgaze.measures.stimulus import stimulus_of
from rtgaze.measures.tracking import STEP, Tracking, rejoined, smooth_velocity
from rtgaze.messages.definitions import OWN, SLOW_DETAIL, SLOW_MOVEMENT, Measure
from rtgaze.messages.events import Saccade

ENTROPY_STEP, ENTROPY_PIECE, FEWEST_FOR_ENTROPY = 0.02, 500, 50  # seconds, and points: entropy depends on both
LONGEST_LAG = 0.5
BEFORE_CATCH_UP = 0.125  # seconds; the errors that set off a saccade are those of about this long before it

_KAO, _ACCARDO, _RABINER = "Kao & Morrow 1994", "Accardo et al. 1995", "Rabiner 1978"


def trackings(span: Span) -> list[Tracking]:
    motions = [motion for motion in span.shared(stimulus_of).motions if motion.t[-1] > span.start]
    if not motions:
        return []
    velocity = smooth_velocity(span.signal, span.fast_events)
    return [Tracking.of(motion, velocity) for motion in rejoined(motions)]


@defines(
    pursuit_latency=Measure(
        "s",
        "where the line through velocity from −100 to 80 ms meets that through the 50 ms after it leaves by 3 SD",
        "Carl & Gellman 1987",
        SLOW_DETAIL,
    ),
    pursuit_initial_acceleration=Measure("°/s²", "slope of velocity over the next 100 ms", _KAO, SLOW_DETAIL),
    pursuit_initial_peak_acceleration=Measure("°/s²", "its steepest slope over 50 ms of those", _KAO, SLOW_DETAIL),
)
def initiation(span: Span) -> Sequence[float]:
    found = np.array([tracking.initiation() for tracking in span.shared(trackings)]).reshape(-1, 3)
    return [mean(column) for column in found.T]


@defines(
    triangular_gain=Measure(
        "",
        "mean eye velocity along the path / mean target speed, from 0.3 s after a ramp's start to 0.1 s before its end",
        "Rashbass 1961",
        SLOW_MOVEMENT,
    )
)
def triangular(span: Span) -> Sequence[float]:
    return (_gain([tracking.velocities(tracking.steady()) for tracking in span.shared(trackings)]),)


@defines(
    sinusoidal_overall_gain=Measure("", "that ratio on sinusoids", "O'Driscoll & Callahan 2008", SLOW_MOVEMENT),
    sinusoidal_gain=Measure("", "peak of the sinusoid fitted to eye velocity / the target's", _ACCARDO, SLOW_MOVEMENT),
    sinusoidal_phase=Measure("°", "its phase less the target's; negative for a lag", _ACCARDO, SLOW_MOVEMENT),
    sinusoidal_lag=Measure("s", "that phase as a time; positive for a lag", _ACCARDO, SLOW_MOVEMENT),
)
def sinusoidal(span: Span) -> Sequence[float]:
    fitted = [(tracking, fits) for tracking in span.shared(trackings) if (fits := tracking.sinusoids())]
    table = np.array([(fit.weight, fit.gain, fit.phase, fit.lag) for _, fits in fitted for fit in fits]).reshape(-1, 4)
    overall = _gain([tracking.velocities(tracking.maintained()) for tracking, _ in fitted])
    return overall, *(mean(column, table[:, 0]) for column in table.T[1:])


def _gain(sums: list[tuple[float, float]]) -> float:
    return ratio(sum(eye for eye, _ in sums), sum(target for _, target in sums))


def _entropy(axis: str) -> Measure:
    formula = f"approximate entropy (m = 2, r = 0.2 SD) of eye less target velocity in {axis}, at 50 Hz, per 10 s"
    return Measure("", formula, "Pincus et al. 1991", SLOW_DETAIL)


@defines(pursuit_error_entropy_x=_entropy("x"), pursuit_error_entropy_y=_entropy("y"))
def error_entropy(span: Span) -> Sequence[float]:
    errors = [(each.eye - each.target)[:: round(ENTROPY_STEP / STEP)] for each in span.shared(trackings)]
    pieces = [piece for error in errors for piece in np.array_split(error, math.ceil(len(error) / ENTROPY_PIECE))]
    pieces = [piece for piece in pieces if np.isfinite(piece).sum() >= FEWEST_FOR_ENTROPY]
    weights = [np.isfinite(piece).sum() for piece in pieces]
    return [mean([approximate_entropy(part(piece)) for piece in pieces], weights) for part in (np.real, np.imag)]


@defines(
    pursuit_cross_correlation=Measure(
        "", "Σ e(t + τ)·g(t) / √(Σe² Σg²) of eye and target velocity", _RABINER, SLOW_MOVEMENT, "τ, −0.5 to 0.5 s"
    ),
    pursuit_correlation=Measure("", "its peak", _RABINER, SLOW_MOVEMENT),
    pursuit_correlation_lag=Measure("s", "τ at its peak; NaN if it is flat, as on a ramp", _RABINER, SLOW_MOVEMENT),
)
def cross_correlation(span: Span) -> Sequence[Any] | None:
    reach = round(LONGEST_LAG / STEP)

    def lagged(eye: NDArray[Any], target: NDArray[Any]) -> Floats:
        return np.asarray(np.correlate(np.pad(eye, reach), target).real)

    sums = np.zeros((4, 2 * reach + 1))
    for tracking in span.shared(trackings):
        seen, shown = (np.isfinite(v).astype(float) for v in (tracking.eye, tracking.target))
        eye, target = np.nan_to_num(tracking.eye), np.nan_to_num(tracking.target)
        sums += lagged(eye, target), lagged(abs(eye) ** 2, shown), lagged(seen, abs(target) ** 2), lagged(seen, shown)
    product, eye_power, target_power, pairs = sums
    curve = np.where(pairs * STEP > LONGEST_LAG, product / np.sqrt(eye_power * target_power), math.nan)
    if np.isnan(curve).all():
        return None
    lags, top = np.linspace(-LONGEST_LAG, LONGEST_LAG, len(curve)), int(np.nanargmax(curve))
    peaked = curve[top] - np.fmax(curve[0], curve[-1]) > 0.01
    return Series(lags, curve), curve[top], lags[top] if peaked else math.nan


@defines(
    catch_up_rate=Measure("1/s", "saccades a second while the target moves", OWN, SLOW_MOVEMENT),
    catch_up_amplitude=Measure("°", "their mean amplitude", OWN, SLOW_MOVEMENT),
    eye_crossing_time=Measure(
        "s",
        "median of −position error / retinal slip along the path, 125 ms before each of them",
        "de Brouwer et al. 2002",
        SLOW_DETAIL,
    ),
)
def catching_up(span: Span) -> Sequence[float] | None:
    if not span.shared(trackings) or not len(span.signal.t):
        return None
    onsets, amplitudes = span.column(Saccade, "onset"), span.column(Saccade, "amplitude")
    seconds, sizes, crossings = 0.0, [], []
    for tracking in span.shared(trackings):
        motion = tracking.motion
        edges = max(motion.t[0], span.start), motion.t[-1]
        own = slice(*np.searchsorted(onsets, edges))
        seconds += np.diff(np.searchsorted(span.signal.t, edges))[0] * span.signal.interval
        sizes += list(amplitudes[own])
        t = onsets[own] - BEFORE_CATCH_UP
        forward = np.exp(-1j * np.angle(motion.velocity(t)))
        error = ((motion.position(t) - np.interp(t, span.signal.t, span.signal.z)) * forward).real
        slip = (np.interp(t, tracking.t, tracking.target - tracking.eye) * forward).real
        crossings += [value for value in -error / slip if math.isfinite(value)]
    return ratio(len(sizes), seconds), mean(sizes), float(np.median(crossings)) if crossings else math.nan
