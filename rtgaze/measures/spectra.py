"""Spectra of horizontal and vertical gaze. Each transform is of one unbroken stretch, and the results are averaged."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import signal as dsp

from rtgaze.geometry import Floats
from rtgaze.measures.catalogue import Series, defines
from rtgaze.measures.gaze import Points, Signal
from rtgaze.measures.span import Span
from rtgaze.messages.definitions import SLOW_MOVEMENT, Measure

SHORTEST_SHARE = 1 / 8  # of the longest stretch; shorter ones would mostly be padding
FEWEST_POINTS = 8
BATCH = 1 << 18  # points transformed at once, which bounds the memory

Spectra = tuple[Floats, Floats, Floats, Points]  # frequency, the power of x and of y, and their cross spectrum

_MCGILLEM, _WELCH = "McGillem & Cooper 1991", "Welch 1967"


def periodograms(signal: Signal) -> Spectra | None:
    """Each stretch less its mean, padded to the longest, and weighted by its length."""
    size = int(signal.lengths.max(initial=0))
    if size < FEWEST_POINTS:
        return None
    kept = signal.lengths >= SHORTEST_SHARE * size
    rows = np.zeros((kept.sum(), size), complex)
    for row, start, length in zip(rows, signal.starts[kept], signal.lengths[kept], strict=True):
        row[:length] = signal.z[start : start + length] - signal.z[start : start + length].mean()
    return _summed(rows, signal.interval, size / signal.lengths[kept].sum(), window="boxcar", detrend=False)


def welch(signal: Signal, segment: float) -> Spectra | None:
    """Hann windows of `segment` seconds that overlap by half. Two at least: one has a coherence of 1."""
    size = round(segment / signal.interval) if len(signal.t) else 0
    if size < FEWEST_POINTS or len(rows := signal.windows(size, size - size // 2)) < 2:
        return None
    return _summed(rows, signal.interval, 1 / len(rows), window="hann")


def _summed(rows: Points, interval: float, weight: float, **options: Any) -> Spectra:
    size, sums = rows.shape[1], []
    for batch in np.array_split(rows, min(rows.size // BATCH + 1, len(rows))):
        pair = np.array([batch.real, batch.imag])
        frequency, _, found = dsp.spectrogram(pair, 1 / interval, nperseg=size, noverlap=0, mode="complex", **options)
        x, y = found[..., 0]
        sums.append([(a.conj() * b).sum(axis=0) for a, b in ((x, x), (y, y), (x, y))])
    total = weight * np.sum(sums, axis=0)
    total[:, 1 : (size + 1) // 2] *= 2  # for the negative frequencies
    return frequency, total[0].real, total[1].real, total[2]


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
    spectra = periodograms(span.signal)
    return spectra and _curves(*spectra)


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
