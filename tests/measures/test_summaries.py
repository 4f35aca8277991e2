"""Tables 1 to 3: what a set of events gives."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, special, stats

from rtgaze.messages.events import Blink, Fixation, Pursuit, Saccade
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import fixation, saccade
from tests.measures.made import blank, noise, of_events, of_span, row, through_engine

EVENTS = [
    blank(Fixation, 0.0, 0.3, pupil=3.0, bcea=0.1),
    blank(Saccade, 0.3, 0.35, amplitude=4.0, direction=170.0),
    blank(Fixation, 0.35, 0.85, pupil=4.0),
    blank(Saccade, 0.85, 0.9, amplitude=1.0, direction=-150.0),
    blank(Pursuit, 0.9, 1.6),
    blank(Blink, 1.6, 1.8),
    blank(Fixation, 1.8, 2.0, bcea=0.3),
]


@row(1, "Count", "Frequency", "First duration")
@row(2, "Frequency")
@row(3, "Frequency")
def test_counts_rates_and_means():
    expected = {
        "fixation_count": 3,
        "fixation_rate": 1.5,
        "first_fixation_duration": 0.3,
        "saccade_rate": 1,
        "pursuit_rate": 0.5,
        "blink_rate": 0.5,
        "fixation_bcea": 0.2,
        "saccade_direction": -170,
        "saccade_fixation_ratio": 0.1,
        "mean_saccade_fixation_ratio": 0.15,
        "pupil": (3 * 0.3 + 4 * 0.5) / 0.8,
        "pursuit_share": 0.35,
    }
    assert of_events(expected, EVENTS) == approx(expected)


def test_k_needs_a_baseline_beyond_the_span():
    assert math.isnan(of_events("k_coefficient", EVENTS)["k_coefficient"])
    found = of_events("k_coefficient", EVENTS, k_baseline=(0.3, 0.1, 5, 2))
    assert found["k_coefficient"] == approx((0.4 - 0.3) / 0.1 - (2.5 - 5) / 2)


def sequence(amplitudes, peaks):
    events = [
        blank(Saccade, i, i + 0.1, amplitude=a, peak_velocity=v, movement_time=0.021 + 0.0022 * a)
        for i, (a, v) in enumerate(zip(amplitudes, peaks, strict=True))
    ]
    return {name.removeprefix("main_sequence_"): value for name, value in of_events("events", events).items()}


@row(2, "Main sequence")
def test_main_sequence_fits_are_those_of_scipy():
    a = np.linspace(1, 25, 40)
    v = 600 * (1 - np.exp(-a / 7)) + np.random.default_rng(0).normal(0, 10, 40)
    found = sequence([0.3, 9, *a], [900, 5000, *v])  # a microsaccade and a glitch are left out
    line, power = stats.linregress(a, v), stats.linregress(np.log(a), np.log(v))
    limit, constant = optimize.curve_fit(lambda a, m, c: m * (1 - np.exp(-a / c)), a, v, (500, 5))[0]
    expected = {
        "duration_slope": 0.0022,
        "duration_intercept": 0.021,
        "linear_slope": line.slope,
        "linear_intercept": line.intercept,
        "power_exponent": power.slope,
        "power_scale": math.exp(power.intercept),
        "exponential_limit": limit,
        "exponential_constant": constant,
        "sqrt_scale": optimize.curve_fit(lambda a, k: k * np.sqrt(a), a, v)[0][0],
    }
    assert {name: found[name] for name in expected} == approx(expected, rel=1e-4)


def test_a_main_sequence_that_the_saccades_do_not_show_is_nan():
    a = np.linspace(1, 5, 20)
    assert math.isnan(sequence(a, 50 * a)["exponential_limit"])
    assert math.isnan(sequence(a[:4], 50 * a[:4])["sqrt_scale"])
    alike = sequence(10 + a / 10, 300 + 0 * a)
    assert math.isnan(alike["linear_slope"])
    assert alike["sqrt_scale"] == approx(93.5, abs=0.1)


def test_the_simulator_gives_its_main_sequence_back():
    movements = [m for size in range(2, 20) for m in (fixation(0.4), saccade(size * (-1) ** size))]
    gaze = simulate(movements=[*movements, fixation(0.4)], rate=1000)
    found = through_engine("events", gaze.t, gaze.x + 1j * gaze.y)
    assert found["main_sequence_duration_slope"] == approx(0.0022, rel=0.1)
    assert found["main_sequence_duration_intercept"] == approx(0.021, rel=0.1)


@row(2, "Skewness exponent")
@pytest.mark.parametrize("shape", [3, 7])
def test_the_gamma_fit_gives_its_shape_back(shape):
    t = np.arange(1000) / 1000
    z = 15j * special.gammainc(shape, np.maximum(t - 0.5, 0) / (0.025 / shape)) + noise(t, 0.005)
    event = blank(Saccade, 0.5, 0.56, movement_onset=0.5, movement_time=0.06, direction=90.0, gamma_shape=5.0)
    found = of_span("fitted_gamma_shape,fitted_skewness", t, z, [event])
    assert list(found.values()) == approx([shape, 2 / math.sqrt(shape)], rel=0.02)


def test_data_quality_is_that_of_the_tracker():
    gaze = simulate(movements=[fixation(20)], rate=300, noise=0.03, loss=0.05, jitter=0.5)
    order = np.r_[0:1000, 999, 990, 1000:3000, 3300:6000]  # a repeated sample, a late one, and a second of none
    found = through_engine("rate_hz,loss,precision,dropped", gaze.t[order], (gaze.x + 1j * gaze.y)[order])
    assert (found["rate_hz"], found["dropped"]) == approx((300, 2), rel=0.001)
    assert (found["loss"], found["precision"]) == approx((0.05 + 0.95 * 0.05, 2 * 0.03), rel=0.07)
