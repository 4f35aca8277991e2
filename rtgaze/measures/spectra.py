"""Spectra of horizontal and vertical gaze. Each transform is of one unbroken stretch, and the results are averaged."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import scipy

from rtgaze.geometry import Floats
from rtgaze.measures.catalogue import Series, defines
from rtgaze.measures.gaze import Indices, Points, Signal, ranks
from rtgaze.measures.span import Span
from rtgaze.messages.definitions import SLOW_MOVEMENT, Measure

SHORTEST_SHARE = 1 / 8  # of the longest stretch; shorter ones would mostly be padding
FEWEST_POINTS = 8
BATCH = 1 << 15  # points transformed at once, so that they stay in the processor's cache

Spectra = tuple[Floats, Floats, Floats, Points]  # frequency, the power of x and of y, and their cross spectrum

_MCGILLEM, _WELCH = "McGillem & Cooper 1991", "Welch 1967"


def periodograms(signal: Signal) -> Spectra | None:
    """Each stretch less its mean, padded to the longest, and weighted by its length."""
    size = int(signal.lengths.max(initial=0))
    if size < FEWEST_POINTS:
        return None
    kept = signal.lengths >= SHORTEST_SHARE * size

    def padded(start: int, length: int) -> Floats:
        z, rows = signal.z[start : start + length], np.zeros((2, 1, size))
        rows[:, 0, :length] = z.real - z.real.mean(), z.imag - z.imag.mean()
        return rows

    batches = map(padded, signal.starts[kept], signal.lengths[kept])
    return _density(batches, size, signal.interval, signal.lengths[kept].sum())


def welch(signal: Signal, segment: float) -> Spectra | None:
    """Hann windows of `segment` seconds that overlap by half. Two at least: one has a coherence of 1."""
    size = round(segment / signal.interval) if len(signal.t) else 0
    if size < FEWEST_POINTS:
        return None
    hop = size - size // 2
    counts = np.maximum((signal.lengths - size) // hop + 1, 0)
    if len(starts := np.repeat(signal.starts, counts) + hop * ranks(counts)) < 2:
        return None
    taper = np.hanning(size + 1)[:-1]
    return _density(_tapered(signal, starts, taper), size, signal.interval, len(starts) * (taper**2).sum())


def _tapered(signal: Signal, starts: Indices, taper: Floats) -> Iterator[Floats]:
    windows, count = np.lib.stride_tricks.sliding_window_view(signal.z, len(taper)), BATCH // len(taper) + 1
    for first in range(0, len(starts), count):
        z = windows[starts[first : first + count]]
        rows = np.array([z.real, z.imag])
        rows -= rows.mean(axis=2, keepdims=True)
        rows *= taper
        yield rows


def _density(batches: Iterable[Floats], size: int, interval: float, energy: float) -> Spectra:
    """Each batch has rows of x and rows of y. `energy` is the sum of the squares of all their tapers."""
    total = np.zeros((3, size // 2 + 1), complex)
    for x, y in map(scipy.fft.rfft, batches):
        total += [(a.conj() * b).sum(axis=0) for a, b in ((x, x), (y, y), (x, y))]
    total *= interval / energy
    total[:, 1 : (size + 1) // 2] *= 2  # for the negative frequencies
    return np.arange(size // 2 + 1) / (size * interval), total[0].real, total[1].real, total[2]


def _spectrum(unit: str, formula: str, source: str) -> Measure:
    return Measure(unit, formula, source, SLOW_MOVEMENT, "frequency, Hz")


def _curves(frequency: Floats, x: Floats, y: Floats, cross: Points) -> list[Series]:
    return [Series(frequency, values) for values in (x, y, np.abs(cross), np.angle(cross, deg=True))]


@defines(
    periodogram_x=_spectrum("°²/Hz", "power spectral density of x", _MCGILLEM),
    periodogram_y=_spectrum("°²/Hz", "that of y", _MCGILLEM),
    cross_spectrum=_spectrum("°²/Hz", "magnitude of the cross spectral density of x and y", _MCGILLEM),
    cross_spectrum_phase=_spectrum("°", "its phase; positive where y leads", _MCGILLEM),
)
def plain(span: Span) -> Sequence[Series] | None:
    if not (spectra := periodograms(span.signal)):
        return None
    curves = _curves(*spectra)
    curves[-1].values[0] = np.nan  # with the mean taken off, the phase at 0 Hz is that of rounding errors
    return curves


@defines(
    welch_x=_spectrum(
        "°²/Hz", "Pxx: density of x, averaged over Hann windows of `segment` that overlap by half", _WELCH
    ),
    welch_y=_spectrum("°²/Hz", "Pyy: that of y", _WELCH),
    welch_cross_spectrum=_spectrum("°²/Hz", "magnitude of Pxy, likewise", _WELCH),
    welch_cross_spectrum_phase=_spectrum("°", "its phase", _WELCH),
    coherence=_spectrum("", "that magnitude² / (Pxx Pyy)", "Bendat & Piersol 1986"),
)
def averaged(span: Span) -> Sequence[Series] | None:
    if not (spectra := welch(span.signal, span.settings.segment)):
        return None
    frequency, x, y, cross = spectra
    return [*_curves(*spectra), Series(frequency, np.abs(cross) ** 2 / (x * y))]
