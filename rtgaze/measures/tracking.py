"""The smooth part of the eye's velocity beside a moving target's, and what can be read from one such motion."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, optimize

from rtgaze.geometry import Floats
from rtgaze.measures.gaze import NOWHERE, Points, Signal, during, mean
from rtgaze.measures.stimulus import Motion
from rtgaze.messages.events import Event

STEP = 0.005  # seconds between the points of a `Tracking`
SMOOTHING = 0.015  # seconds on either side of a velocity
MARGIN = 0.01  # seconds left out beside a saccade, beyond those
TREND = 0.25  # seconds over which the median velocity is that of pursuit
OUTLYING, SLIGHTEST_SACCADE = 4.0, 4.0  # a saccade departs from the trend by this many medians, and degrees a second

BASELINE, RESPONSE, OPEN_LOOP, LATEST = (-0.1, 0.08), 0.05, 0.1, 0.5  # seconds
EARLIEST = 0.05  # seconds; no pursuit answers sooner, so such a latency is noise or a guess
DEPARTURE, SLOWEST_DEPARTURE = 3.0, 0.5  # the baseline's standard deviations, and degrees a second
STEADY_FOR, STEADY_UNTIL, STEADY_WITHIN = 0.3, 0.1, 0.15  # seconds before and after, and a share of the speed
SMALLEST_SWING, PUREST = 0.25, 0.995  # a sinusoid's degrees, and share of variance; a triangle's has 0.986
LONGEST_STALL, MOST_STALLED = 2.0, 0.1  # seconds, and a share; ramps with longer rests could pass for a sinusoid


class Velocity(NamedTuple):
    t: Floats
    v: Points  # NaN in and beside saccades and gaps


def slopes(z: Points, half: int, interval: float) -> Points:
    """Of the line through each point and the `half` on either side."""
    k = np.arange(-half, half + 1)
    return np.asarray(ndimage.correlate1d(z, k / (interval * (k * k).sum()), mode="nearest"))


def running_median(z: Points, points: float) -> Points:
    size = round(points) | 1
    return np.asarray(ndimage.median_filter(z.real, size) + 1j * ndimage.median_filter(z.imag, size))


def smooth_velocity(signal: Signal, fast_events: Iterable[Event]) -> Velocity:
    """Saccades are left out, never filled in: both the detector's and the small catch-up saccades that it missed."""
    if not len(signal.t):
        return Velocity(np.zeros(1), np.full(1, NOWHERE))
    half = max(round(SMOOTHING / signal.interval), 1)
    v = slopes(signal.z, half, signal.interval)
    remaining = signal.remaining()
    gone = (remaining < half) | (np.repeat(signal.lengths, signal.lengths) - remaining <= half)
    gone |= during(signal.t, fast_events, half * signal.interval + MARGIN)
    stride = min(max(int(STEP / signal.interval), 1), half)
    t, v, gone, interval = signal.t[::stride], v[::stride], gone[::stride], stride * signal.interval
    if not gone.all():
        bridged = np.interp(t, t[~gone], v[~gone])
        departure = np.abs(bridged - running_median(bridged, TREND / interval))
        outlying = departure > max(OUTLYING * np.median(departure[~gone]), SLIGHTEST_SACCADE)
        gone |= ndimage.maximum_filter1d(outlying, 2 * math.ceil((SMOOTHING + MARGIN) / interval) + 1)
    return Velocity(t, np.where(gone, NOWHERE, v))


class Initiation(NamedTuple):
    latency: float = math.nan
    acceleration: float = math.nan
    peak_acceleration: float = math.nan


class Sinusoid(NamedTuple):
    """The eye against a target that swings on one axis."""

    axis: str
    frequency: float
    gain: float
    phase: float  # degrees, negative for a lag
    weight: float  # how much it says, beside other fits

    @property
    def lag(self) -> float:
        return -self.phase / 360 / self.frequency


class Tracking(NamedTuple):
    """The velocities of eye and target on one grid, from just before a motion to its end. NaN where there is none."""

    motion: Motion
    t: Floats
    eye: Points
    target: Points

    @staticmethod
    def of(motion: Motion, velocity: Velocity) -> "Tracking":
        t = motion.t[0] + STEP * np.arange(round(BASELINE[0] / STEP), int((motion.t[-1] - motion.t[0]) / STEP) + 1)
        eye = np.interp(t, velocity.t, velocity.v, NOWHERE, NOWHERE)
        for start, stop in motion.stalls:
            eye[slice(*np.searchsorted(t, (start, stop + LATEST)))] = NOWHERE
        return Tracking(motion, t, eye, motion.velocity(t))

    def outset(self) -> tuple[Floats, Floats]:
        """The first times since the target set out, and the eye's velocity along its way."""
        early = slice(round((LATEST + 2 * OPEN_LOOP - BASELINE[0]) / STEP))
        heading = np.diff(self.motion.position(self.motion.t[0] + np.array([0, 2 * OPEN_LOOP])))[0]
        return self.t[early] - self.motion.t[0], (self.eye[early] * np.exp(-1j * np.angle(heading))).real

    def initiation(self) -> Initiation:
        """Where the line through the baseline meets the line through the start of the response (Carl & Gellman)."""
        t, v = self.outset()
        base = _line(t, v, *BASELINE)
        if math.isnan(base[0]):
            return Initiation()
        quiet = v[(t <= BASELINE[1]) & ~np.isnan(v)]
        above = v > quiet.mean() + max(DEPARTURE * quiet.std(), SLOWEST_DEPARTURE)
        # It must stay above, or noise would set it off.
        lasting = ndimage.minimum_filter1d(above, 7, origin=-3) & (t > BASELINE[1]) & (t < LATEST)
        first = int(lasting.argmax())
        rise = _line(t, v, t[first], t[first] + RESPONSE)
        if not lasting.any() or np.isnan(v[first - 1]) or not rise[0] > base[0]:
            return Initiation()
        latency = (rise[1] - base[1]) / (base[0] - rise[0])
        if not EARLIEST <= latency <= t[first] + RESPONSE:
            return Initiation()
        starts = latency + np.linspace(0, OPEN_LOOP - RESPONSE, 6)
        peak = np.fmax.reduce([_line(t, v, start, start + RESPONSE)[0] for start in starts])
        return Initiation(latency, _line(t, v, latency, latency + OPEN_LOOP)[0], peak)

    def steady(self) -> Floats:
        """1 where a target that moves in straight lines at constant speed is clear of its turns; otherwise 0."""
        speed = np.abs(self.target)
        usual = np.nanmedian(speed)
        steady = np.full(len(speed), mean(np.abs(speed - usual)[~np.isnan(speed)] < STEADY_WITHIN * usual) > 0.6)
        for shift in (-STEADY_FOR, -STEADY_FOR / 2, STEADY_UNTIL):
            steady &= np.abs(self.motion.velocity(self.t + shift) - self.target) < STEADY_WITHIN * speed
        return np.asarray(steady, float)

    def maintained(self) -> Floats:
        """1 once pursuit is under way; otherwise 0."""
        return np.asarray(self.t >= self.motion.t[0] + LATEST, float)

    def velocities(self, weights: Floats) -> tuple[float, float]:
        """The sums of the eye's velocity along the target's path and of the target's speed, whose ratio is a gain."""
        along = (self.eye * np.exp(-1j * np.angle(self.target))).real
        known = ~np.isnan(along)
        return float((along * weights)[known].sum()), float((np.abs(self.target) * weights)[known].sum())

    def sinusoids(self) -> list[Sinusoid]:
        """A fit for each axis on which the target made at least most of a cycle: both, for a Lissajous figure."""
        fits = []
        known = ~np.isnan(self.eye) & (self.maintained() > 0)
        origin, thin = self.motion.t[0], max(len(self.motion.t) * 4 // len(self.t), 1)
        for axis, part in (("x", np.real), ("y", np.imag)):
            omega, swing = find_sinusoid(self.motion.t[::thin] - origin, part(self.motion.z[::thin]))
            if known.sum() * STEP * omega > math.pi / 2:
                eye, _ = _fit_sinusoid(self.t[known] - origin, part(self.eye[known]), omega)
                response = eye / (1j * omega * swing)
                weight = abs(omega * swing) ** 2 * known.sum()
                fits.append(Sinusoid(axis, omega / math.tau, abs(response), np.angle(response, deg=True), weight))
        return fits


def rejoined(motions: Sequence[Motion]) -> Iterator[Motion]:
    """A sinusoid that a stalling display broke up is one motion again, since a piece may hold too little of a cycle."""
    apart = [i for i, (a, b) in enumerate(pairwise(motions), 1) if b.t[0] - a.t[-1] > LONGEST_STALL]
    for first, last in pairwise([0, *apart, len(motions)]):
        pieces = motions[first:last]
        if stalls := tuple((float(a.t[-1]), float(b.t[0])) for a, b in pairwise(pieces)):
            t, z = np.concatenate([each.t for each in pieces]), np.concatenate([each.z for each in pieces])
            is_brief = np.diff(stalls).sum() <= MOST_STALLED * np.ptp(t)
            if is_brief and any(math.isfinite(find_sinusoid(t - t[0], axis)[0]) for axis in (z.real, z.imag)):
                pieces = [Motion(t, z, stalls)]
        yield from pieces


def _line(t: Floats, v: Floats, start: float, stop: float) -> tuple[float, float]:
    """The slope and intercept from `start` to `stop`, if most of that time is known."""
    known = (t >= start - STEP / 2) & (t <= stop + STEP / 2) & ~np.isnan(v)
    if known.sum() * STEP < 0.6 * (stop - start):
        return math.nan, math.nan
    slope, intercept = np.polyfit(t[known], v[known], 1)
    return float(slope), float(intercept)


def _fit_sinusoid(t: Floats, values: Floats, omega: float) -> tuple[complex, float]:
    """a + ib of a sin ωt + b cos ωt + c, and the sum of the squared residuals."""
    terms = np.column_stack([np.sin(omega * t), np.cos(omega * t), np.ones_like(t)])
    fit = np.linalg.lstsq(terms, values)[0]
    return complex(fit[0], fit[1]), float(((values - terms @ fit) ** 2).sum())


def find_sinusoid(t: Floats, position: Floats) -> tuple[float, complex]:
    """The angular frequency and the swing, as `_fit_sinusoid` gives it, or NaN if the motion is of another kind."""
    if len(t) < 8 or np.ptp(position) < 2 * SMALLEST_SWING:
        return math.nan, NOWHERE
    even, size = np.interp(np.linspace(0, t[-1], len(t)), t, position), fft.next_fast_len(4 * len(t))
    rough = math.tau * fft.rfftfreq(size, t[-1] / (len(t) - 1))[np.abs(fft.rfft(even - even.mean(), size)).argmax()]
    width = math.pi / t[-1]
    # Searched as an offset, since the tolerance is relative to the value.
    best = optimize.minimize_scalar(lambda u: _fit_sinusoid(t, position, rough + u * width)[1], bounds=(-1, 1))
    omega = rough + best.x * width
    if best.fun > (1 - PUREST) * len(t) * position.var() or omega * t[-1] < 0.75 * math.tau:
        return math.nan, NOWHERE
    return omega, _fit_sinusoid(t, position, omega)[0]
