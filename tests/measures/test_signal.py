"""Table 4: gaze as a signal, against scipy, gudhi and closed forms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import signal, stats

from rtgaze.measures.gaze import Signal
from rtgaze.measures.topology import bars
from tests.measures.made import noise, of_span, row

RATE = 250
T = np.arange(5000) / RATE
WALK = np.cumsum(noise(T, 0.1)) + 1j * np.sin(2 * np.pi * 7 * T)
X, Y = WALK.real, WALK.imag


@pytest.fixture(scope="module")
def found():
    return of_span("signal", T, WALK)


def same(curve, at, values):
    assert curve.at == approx(at)
    assert curve.values[1:] == approx(values[1:], rel=1e-5, abs=1e-9)


@row(4, "Periodogram", "Cross spectral density")
def test_plain_spectra(found):
    same(found["periodogram_x"], *signal.periodogram(X, RATE))
    same(found["periodogram_y"], *signal.periodogram(Y, RATE))
    frequency, cross = signal.csd(X, Y, RATE, "boxcar", len(T))
    same(found["cross_spectrum"], frequency, np.abs(cross))
    assert np.exp(1j * np.radians(found["cross_spectrum_phase"].values[1:])) == approx(
        (cross / abs(cross))[1:], abs=1e-4
    )
    assert np.isnan(found["cross_spectrum_phase"].values[0])


@row(4, "Welch periodogram", "Welch cross spectral density", "Coherency")
def test_averaged_spectra(found):
    same(found["welch_x"], *signal.welch(X, RATE, nperseg=RATE))
    same(found["welch_y"], *signal.welch(Y, RATE, nperseg=RATE))
    same(found["coherence"], *signal.coherence(X, Y, RATE, nperseg=RATE))
    frequency, cross = signal.csd(X, Y, RATE, nperseg=RATE)
    same(found["welch_cross_spectrum"], frequency, np.abs(cross))
    assert found["welch_cross_spectrum_phase"].values[1:-1] == approx(np.angle(cross, deg=True)[1:-1], abs=1e-4)


def test_one_segment_gives_no_coherence():
    assert not len(of_span("coherence", T[:300], WALK[:300])["coherence"].at)


@row(4, "Mean squared displacement")
def test_displacement_of_a_drift_and_of_a_random_walk():
    t = np.arange(100_000) / RATE
    found = of_span("msd_x,msd_y,msd_short_exponent_x,msd_long_exponent_y", t, t / 4 + 1j * np.cumsum(noise(t).real))
    assert found["msd_x"].values == approx((found["msd_x"].at / 4) ** 2)
    assert found["msd_y"].values[:20] == approx(0.02**2 * RATE * found["msd_y"].at[:20], rel=0.05)
    assert (found["msd_short_exponent_x"], found["msd_long_exponent_y"]) == approx((2, 1), abs=0.05)


@row(4, "Displacement auto-correlation function")
def test_displacements_echo_a_sinusoid_and_overlap_in_a_walk():
    t = np.arange(100_000) / RATE
    found = of_span("dacf_x,dacf_y", t, np.sin(2 * np.pi * 3 * t) + 1j * np.cumsum(noise(t).real))
    lags = found["dacf_x"].at
    assert found["dacf_x"].values == approx(np.cos(2 * np.pi * 3 * lags), abs=0.001)
    assert found["dacf_y"].values == approx(np.maximum(1 - lags / 0.02, 0), abs=0.03)


@row(4, "Detrended fluctuation analysis")
def test_fluctuation_is_that_of_a_fit_in_each_window(found):
    for seconds, value in zip(*found["dfa_x"], strict=True):
        size = round(seconds * RATE)
        whole = len(X) // size * size
        windows = np.r_[X[:whole], X[-whole:]].reshape(-1, size).T
        residuals = np.polyfit(np.arange(size), windows, 2, full=True)[1]
        assert value == approx(math.sqrt(residuals.sum() / windows.size))
    assert found["dfa_exponent_x"] == approx(0.5, abs=0.1)


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40))
def test_bars_are_those_of_gudhi(series):
    gudhi = pytest.importorskip("gudhi")
    expected = [bar for _, bar in gudhi.CubicalComplex(top_dimensional_cells=series).persistence() if bar[1] < math.inf]
    assert sorted(zip(*bars(np.array(series), np.array([0])), strict=True)) == sorted(expected)


@row(4, "Persistence size", "Persistence robustness", "Persistence entropy", "Betti curve", "Persistence curve")
def test_the_summaries_of_two_bars():
    found = of_span("signal", T[:6], [1, 3, 0, 2, 1.5, 4])  # the bars are (1, 3) and (1.5, 2)
    lifetimes = -0.8 * math.log(0.8) - 0.2 * math.log(0.2)
    assert (found["persistence_entropy_x"], found["persistence_robustness_x"]) == approx((lifetimes, lifetimes))
    assert found["persistence_size_x"] == approx(stats.entropy([2, 1.75]))
    level = found["betti_curve_x"].at
    long, short = level < 3, (level >= 1.5) & (level < 2)
    assert found["betti_curve_x"].values == approx(1.0 * long + short)
    assert found["persistence_curve_x"].values == approx(2 * long + 0.5 * short)
    assert found["persistence_entropy_curve_x"].values == approx(lifetimes * short)


def test_two_rings_are_two_loops():
    pytest.importorskip("gudhi")
    ring = np.exp(2j * np.pi * np.arange(72) / 72)
    found = of_span("signal", T[:144], np.r_[ring, 10 + 2 * ring])
    assert found["betti_curve_loops"].values.max() == 2
    assert found["persistence_entropy_loops"] == approx(stats.entropy([1, 2]))


@pytest.mark.parametrize("absent", [False, True])
def test_nothing_reaches_across_a_gap(absent):
    def measured(offset):
        z = np.r_[WALK[:2000], [np.nan] * 50, WALK[2050:] + offset]
        kept = ~np.isnan(z) if absent else slice(None)
        return of_span("signal", T[kept], z[kept])

    joined, apart = measured(0), measured(50)
    for name in ("periodogram_x", "welch_x", "coherence", "msd_x", "dacf_x", "dfa_x"):
        same(apart[name], *joined[name])
    assert apart["persistence_entropy_x"] == approx(joined["persistence_entropy_x"])


def test_power_is_kept_through_gaps_dropouts_and_jitter():
    random = np.random.default_rng(0)
    t = T + random.uniform(0, 0.6 / RATE, len(T))
    z = np.where((t % 4 < 0.2) | (random.random(len(t)) < 0.05), np.nan, 2 * np.sin(2 * np.pi * 5 * t))
    for frequency, power in of_span("periodogram_x,welch_x", t, z).values():
        assert frequency[power.argmax()] == approx(5, abs=0.15)
        assert power.sum() * frequency[1] == approx(2, rel=0.02)


def test_stamps_in_whole_milliseconds_give_the_true_rate():
    t = np.round(np.arange(600) / 60, 3)
    assert Signal.of(t, t, t).interval == approx(1 / 60, rel=1e-4)
