"""Trials in which the target stands still: the accuracy check, and fixation."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
from msgspec import structs
from numpy.polynomial import polynomial
from scipy import fft

from rtgaze.clinic.movements import slow_velocities
from rtgaze.geometry import Floats
from rtgaze.measures.catalogue import evaluate
from rtgaze.measures.gaze import Points, during, mean, ratio
from rtgaze.measures.span import Span
from rtgaze.measures.stimulus import stimulus_of
from rtgaze.messages.events import Loss, Saccade

ARRIVAL = 1.0  # seconds for even a slow eye to reach a point of the check
JERK_SIZES, JERK_PAUSES = (0.3, 5.0), (0.05, 0.45)  # degrees, and seconds between the two saccades
JERK_RETURN = 0.4  # the second ends within this share of the first's length of where that began
FEWEST_BEATS, SLOWEST_PHASE = 3, 1.0  # beats in a row, and degrees a second
BEAT_CONE, LONGEST_BEAT = 45.0, 2.0  # degrees from straight against the slow phase, and seconds
SWINGS = 1.2, 12.5  # a second
SWING_WINDOW, SWING_STEP = 2.0, 0.01  # seconds in which one frequency is sought, and between the points used
SMALLEST_SWING, PUREST_SWING = 0.4, 0.7  # degrees from side to side, and its share of the slow movement's variance


def score_check(span: Span) -> dict[str, float]:
    """A point at which the eye was never seen leaves the accuracy unknown."""
    stimulus, errors = span.shared(stimulus_of), []
    for start, stop, z in zip(stimulus.t, [*stimulus.t[1:], span.stop], stimulus.z, strict=False):
        arrived = max(start, span.start) + ARRIVAL
        if np.isfinite(z) and stop > arrived:
            # Cut to this point's time, or an eye that never moved would be judged at one point only.
            own = (event for event in span.events if event.offset > arrived and event.onset < stop)
            cut = [structs.replace(e, onset=max(e.onset, arrived), offset=min(e.offset, stop)) for e in own]
            errors.append(evaluate(replace(span, overlapping=cut, _shared={}), ["accuracy"])[0]["accuracy"])
    errors = errors or [math.nan]
    return {"accuracy": float(np.mean(errors)), "worst_point": float(np.max(errors))}


def score_fixation(span: Span) -> dict[str, float]:
    stimulus, z = span.shared(stimulus_of), span.signal.z
    error = z - (stimulus.z[-1] if len(stimulus.z) else math.nan)
    spread = math.sqrt(max(np.linalg.det(np.cov(z.real, z.imag)), 0))  # σx σy √(1 − ρ²)
    distance = np.abs(error)
    return {
        **{f"bcea_{share}": -math.tau * math.log(1 - share / 100) * spread for share in (68, 95)},
        **{f"within_{radius}": mean((distance <= radius) + 0 * distance) for radius in (1, 2)},
        "offset": abs(error.mean()),
        **_jerks(span),
        **_nystagmus(span),
        **_pendular(span),
    }


def tracked_seconds(span: Span) -> float:
    return len(span.signal.t) * float(np.nan_to_num(span.signal.interval))


def _step(saccade: Saccade) -> complex:
    return complex(saccade.x - saccade.start_x, saccade.y - saccade.start_y)


def _pairs(span: Span) -> list[tuple[Saccade, Saccade]]:
    """Saccades that follow one another with no loss between."""
    events = [event for event in span.events if isinstance(event, Saccade | Loss)]
    return [(a, b) for a, b in pairwise(events) if isinstance(a, Saccade) and isinstance(b, Saccade)]


def _jerks(span: Span) -> dict[str, float]:
    """A mostly horizontal saccade away, a pause, and one back."""
    sizes, used = [], None
    for away, back in _pairs(span):
        if (
            away is not used
            and JERK_SIZES[0] <= away.amplitude <= JERK_SIZES[1]
            and JERK_PAUSES[0] <= back.movement_onset - away.offset <= JERK_PAUSES[1]
            and abs(_step(away).real) > abs(_step(away).imag)
            and abs(_step(away) + _step(back)) <= JERK_RETURN * away.amplitude
        ):
            sizes.append((away.amplitude + back.amplitude) / 2)
            used = back
    return {"jerk_rate": ratio(60 * len(sizes), tracked_seconds(span)), "jerk_amplitude": mean(sizes)}


def _nystagmus(span: Span) -> dict[str, float]:
    """Jerk nystagmus: slow phases that agree, and a run of saccades against them."""
    none = {"slow_phase_velocity": math.nan, "beat_rate": 0.0, "beat_direction": math.nan}
    phases = slow_velocities(span)
    slow = complex(np.median(phases.real), np.median(phases.imag)) if len(phases) else 0j
    if abs(slow) < SLOWEST_PHASE:
        return none
    beats = [s for s in span.of(Saccade) if abs(np.angle(-_step(s) / slow, deg=True)) <= BEAT_CONE]
    onsets = {beat.onset for beat in beats}
    run = longest = 0
    for a, b in _pairs(span):
        run = run + 1 if {a.onset, b.onset} <= onsets and b.onset - a.onset <= LONGEST_BEAT else 0
        longest = max(longest, run + 1)
    if longest < FEWEST_BEATS:
        return none
    return {
        "slow_phase_velocity": abs(slow),
        "beat_rate": ratio(len(beats), tracked_seconds(span)),
        "beat_direction": float(np.angle(sum(map(_step, beats)), deg=True)),
    }


def _pendular(span: Span) -> dict[str, float]:
    """Pendular nystagmus: in most of the trial, the movement between saccades is mostly one sinusoid."""
    signal, size = span.signal, round(SWING_WINDOW / span.signal.interval)
    # Saccades are bridged at the mean slow velocity, so that jerk nystagmus becomes a line and not a sawtooth.
    moves, fast = np.diff(signal.z, prepend=signal.z[0]), during(signal.t, span.of(Saccade), signal.interval)
    moves[fast] = mean(moves[~fast].real) + 1j * mean(moves[~fast].imag)
    thin, starts = max(int(SWING_STEP / signal.interval), 1), np.flatnonzero(signal.remaining() >= size)[:: size // 4]
    windows = np.cumsum(moves)[starts[:, None] + np.arange(0, size, thin)]
    if not len(windows):
        return {}
    frequency, swing, purity = _strongest_sinusoid(windows, thin * signal.interval)
    swings = (swing >= SMALLEST_SWING) & (purity >= PUREST_SWING) & (frequency >= SWINGS[0])
    if swings.mean() <= 0.5:
        return {"pendular_amplitude": 0.0}
    return {"pendular_frequency": float(np.median(frequency[swings])), "pendular_amplitude": mean(swing[swings])}


def _strongest_sinusoid(windows: Points, interval: float) -> tuple[Floats, Floats, Floats]:
    """For each row, less its line: the frequency, the size from side to side, and the share of the variance."""
    u, taper = np.linspace(-1, 1, size := windows.shape[1]), np.hanning(size)
    both = np.concatenate([windows.real, windows.imag])
    both -= polynomial.polyval(u, polynomial.polyfit(u, both.T, 1, w=taper**0.5))
    hertz = fft.rfftfreq(16 * size, interval)
    x, y = np.split(fft.rfft(both * taper, 16 * size)[:, hertz <= SWINGS[1]] * 2 / taper.sum(), 2)
    power, variance = np.abs(x) ** 2 + np.abs(y) ** 2, sum(np.split(both**2 @ taper**2 / (taper @ taper), 2))
    peak = np.arange(len(power)), np.argmax(power, axis=1)
    # The path is an ellipse: two circles that turn opposite ways, whose diameters add up to its long axis.
    swing = np.abs(x[peak] + 1j * y[peak]) + np.abs(x[peak] - 1j * y[peak])
    return hertz[peak[1]], swing, power[peak] / 2 / (variance + 1e-12)
