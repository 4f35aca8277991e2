"""A trial's saccades, found with hindsight in its own samples.

A live detector takes a slowed saccade for pursuit, and each puts the edges elsewhere. Scores and norms must not depend
on that, so only its blinks are kept.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from scipy import ndimage, optimize, special

from rtgaze.geometry import Floats
from rtgaze.measures.gaze import Points, Signal
from rtgaze.measures.span import Span
from rtgaze.measures.tracking import running_median, slopes
from rtgaze.messages.events import Event, Fixation, Loss, Saccade

EventT = TypeVar("EventT", bound=Event)

STILL_TREND, MOVING_TREND = 1.5, 0.25  # seconds over which the median velocity is the slow movement's
TREND_STEP = 0.01
SMOOTHING, CALM = (0.006, 0.04), 1.5  # seconds on either side of a velocity: as few as bring its noise down to this °/s
PEAK, SLOWEST_PEAK = 6.0, 8.0  # a saccade departs from the trend by this many SDs of the noise, and °/s
EDGE, SLOWEST_EDGE = 2.5, 3.0  # and lasts while it departs by this much
OSCILLATION = 0.02  # seconds; a movement so soon after a saccade belongs to it
REST = 0.02  # seconds over which the position beside a saccade is taken
SMALLEST = 0.25  # degrees
UNSEEN_START = 0.009  # seconds that a usual saccade takes over the first tenth of its way
BASELINE = 0.05  # seconds before a saccade that the fit of its onset includes


def with_own_events(span: Span, moving: bool = False) -> Span:
    """The span, tiled anew with saccades, losses, and a `Fixation` for each slow stretch, be it drift or pursuit."""
    signal, events = span.signal, list[Event]()
    for start, length in zip(signal.starts, signal.lengths, strict=True):
        own = slice(start, start + length)
        events += _tile(signal.t[own], signal.z[own], signal.interval, MOVING_TREND if moving else STILL_TREND)
    edges = [span.start, *(time for event in events for time in (event.onset, event.offset)), span.stop]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    events += [_event(Loss, *gap) for gap in gaps if not gap[1] - gap[0] < 1.5 * signal.interval]
    events.sort(key=lambda event: event.onset)
    return replace(span, duration=span.stop - span.start, events=events, overlapping=events, _shared={})


def _tile(t: Floats, z: Points, interval: float, trend_seconds: float) -> Iterator[Event]:
    """One unbroken stretch. A movement that runs into either end is a lid's, or cannot be measured, and is left out."""
    half = _smoothing(z, interval)
    if len(t) < 4 * half + 4:
        return
    velocity = slopes(z, half, interval)
    slow = np.ones(len(t), bool)
    for first, last in _bursts(np.abs(velocity - _trend(t, velocity, interval, trend_seconds, at=t)), interval):
        slow[first + 1 : last] = False
    # Once more without the saccades, since a long one pulls even a median its way.
    trend = _trend(t[slow], velocity[slow], interval, trend_seconds, at=t) if slow.any() else np.zeros(len(t), complex)
    fast, rest, reached = z - np.cumsum(trend) * interval, max(round(REST / interval), 1), 0
    pieces = []
    for first, last in _bursts(np.abs(velocity - trend), interval):
        if first <= half:
            reached = last
        elif last >= len(t) - 1 - half:
            t = t[: first + 1]
        else:
            before, after = slice(max(first - rest + 1, 0), first + 1), slice(last, last + rest)
            step = complex(fast[after].mean() - fast[before].mean())
            if abs(step) >= SMALLEST:
                pieces.append((first, last, complex(z[before].mean()), step))
    for first, last, start, step in pieces:
        yield _slow(t[reached : first + 1], z[reached : first + 1])
        yield _saccade(t[first : last + 1], fast[first : last + 1], start, step)
        reached = last
    if reached < len(t) - 1:
        yield _slow(t[reached:], z[reached : len(t)])


def _smoothing(z: Points, interval: float) -> int:
    """The slope through 2h + 1 points has a variance of 1.5 σ² / h³, per interval squared."""
    noise = np.median(np.abs(np.diff(z, 2))) / 2.88 if len(z) > 2 else 0.0
    half = (1.5 * (noise / interval / CALM) ** 2) ** (1 / 3)
    return max(round(np.clip(half, SMOOTHING[0] / interval, SMOOTHING[1] / interval)), 1)


def _trend(t: Floats, velocity: Points, interval: float, seconds: float, at: Floats) -> Points:
    stride = max(int(TREND_STEP / interval), 1)
    medians = running_median(velocity[::stride], seconds / stride / interval)
    return np.asarray(np.interp(at, t[::stride], medians), complex)


def _bursts(speed: Floats, interval: float) -> list[tuple[int, int]]:
    """The last quiet point before each run of speed, and the first after it."""
    noise = np.quantile(speed, 0.3) / 0.845  # Rayleigh's σ, from a quantile that saccades leave alone
    runs, _ = ndimage.label(speed > max(EDGE * noise, SLOWEST_EDGE))
    bursts: list[tuple[int, int]] = []
    for (run,) in ndimage.find_objects(runs):
        if speed[run].max() > max(PEAK * noise, SLOWEST_PEAK):
            joins = bursts and (run.start - bursts[-1][1]) * interval < OSCILLATION
            bursts.append((bursts.pop()[0] if joins else run.start - 1, run.stop))
    return bursts


def _slow(t: Floats, z: Points) -> Fixation:
    return _event(Fixation, t[0], t[-1], x=z.real.mean(), y=z.imag.mean())


def _saccade(t: Floats, z: Points, start: complex, step: complex) -> Saccade:
    places = {"start_x": start.real, "start_y": start.imag, "x": (start + step).real, "y": (start + step).imag}
    onset = t[_passing(((z - z[0]) / step).real, 0.05) - 1]
    direction = np.angle(step, deg=True)
    return _event(Saccade, t[0], t[-1], amplitude=abs(step), direction=direction, movement_onset=onset, **places)


def _passing(along: Floats, share: float) -> int:
    """The first point past that share of the way, sought from the middle so that noise at rest is not taken for it."""
    middle = max(int(np.argmax(along > 0.5)), 1)
    if share >= 0.5:
        return middle + int(np.argmax(along[middle:] > share))
    return int(np.flatnonzero(np.append(True, along[1:middle] <= share))[-1]) + 1


def _event(kind: type[EventT], onset: float, offset: float, **known: float) -> EventT:
    fields: dict[str, Any] = dict.fromkeys(kind.__struct_fields__, math.nan)
    times = {"t": offset, "onset": onset, "offset": offset, "duration": offset - onset}
    fields |= {name: float(value) for name, value in (times | known).items()}
    fields.update(eye="combined", truncated=False, sample=0)
    return kind(**fields)


def profile(signal: Signal, saccade: Saccade) -> tuple[float, float]:
    """When the eye set out, and its peak velocity.

    A threshold is crossed late, and the later the slower the saccade. So the first half of the way is fitted with a
    beta curve, whose velocity may rise in a line, a parabola or anything between.
    """
    from scipy.signal import savgol_filter  # slow to import, and most exams have no steps

    own = slice(*np.searchsorted(signal.t, (saccade.onset - BASELINE, saccade.offset + REST)))
    start = complex(saccade.start_x, saccade.start_y)
    t, along = signal.t[own], ((signal.z[own] - start) / (complex(saccade.x, saccade.y) - start)).real
    tenth, middle, most = (_passing(along, share) for share in (0.1, 0.5, 0.9))
    size = min(max((most - tenth) * 2 // 3 | 1, 5), (len(t) - 1) | 1)
    peak = savgol_filter(along, size, min(3, size - 1), deriv=1, delta=signal.interval)[tenth - 1 : most + 1].max()
    if most - tenth < 4:  # too few points for a curve: it left between two samples
        return float(t[tenth] - signal.interval / 2 - UNSEEN_START), float(peak * saccade.amplitude)
    rise = t[most] - t[tenth]
    u, wanted = (t[: middle + 1] - t[tenth]) / rise, along[: middle + 1]

    def errors(p: Floats) -> Any:
        onset, duration, shape, level = p
        return level + special.betainc(shape, shape, np.clip((u - onset) / duration, 0, 1)) - wanted

    fit = optimize.least_squares(errors, [-0.5, 2, 2.9, 0], bounds=([-1.5, 0.3, 2, -0.1], [0, 6, 3, 0.1]))
    return float(t[tenth] + fit.x[0] * rise), float(peak * saccade.amplitude)


def slow_velocities(span: Span, trim: float = 0.02, shortest: float = 0.04) -> Points:
    """The velocity of each slow stretch that lies between two saccades."""
    signal, found = span.signal, []
    for before, after in pairwise(event for event in span.events if not isinstance(event, Fixation)):
        own = slice(*np.searchsorted(signal.t, (before.offset + trim, after.onset + 1e-6)))
        t = signal.t[own] - signal.t[own].mean() if own.stop - own.start > 1 else np.zeros(1)
        if isinstance(before, Saccade) and isinstance(after, Saccade) and t[-1] - t[0] >= shortest:
            found.append(t @ signal.z[own] / (t @ t))
    return np.array(found, complex)
