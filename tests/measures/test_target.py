"""Tables 2 and 3: what the eye does about a target."""

import math

import numpy as np
import pytest
from pytest import approx

from rtgaze.measures.entropy import approximate_entropy
from rtgaze.measures.steps import responses
from rtgaze.measures.stimulus import read_stimulus
from rtgaze.messages.events import Blink, Saccade
from tests.measures.made import DETECTORS, blank, jump, noise, of_span, row, targets, through_engine

FRAMES = np.arange(20 * 60) / 60


def clock(seconds, rate=1000):
    return np.arange(round(seconds * rate)) / rate


def caught_up(t, smooth, target, seed=0):
    """`smooth` with a saccade to the target about twice a second, and noise."""
    eye, random = smooth.astype(complex), np.random.default_rng(seed)
    for onset in np.arange(0.6, t[-1] - 0.5, 0.45):
        index = np.searchsorted(t, onset + random.uniform(0, 0.15))
        eye += jump(t, t[index], target[index] - eye[index])
    return eye + noise(t, seed=seed)


def test_a_target_is_read_as_steps_and_motions():
    # It stands, steps, vanishes, returns elsewhere, and makes a step-ramp in whole pixels, with a frame dropped.
    t = np.delete(FRAMES[:360], 290)
    z = np.select([t < 1, t < 2, t < 2.2, t < 4], [0, 8, np.nan, -4], -6 + 20 * (np.minimum(t, 5) - 4))
    stimulus = read_stimulus(targets(t, np.round(z * 40) / 40))
    assert [step[:3] for step in stimulus.steps] == [(1, 0, 8), (2.2, 8, -4), (4, -4, -6)]
    (motion,) = stimulus.motions
    assert (*motion.t[[0, -1]], *motion.z[[0, -1]]) == approx((4, 5, -6, 14))


def test_a_target_that_returns_after_a_long_blank_has_not_stepped():
    assert read_stimulus(targets([0, 1, 3], [8, np.nan, 0])).steps == []


def test_a_fast_ramp_in_slow_frames_is_no_step():
    t = clock(3, 30)
    stimulus = read_stimulus(targets(t, 40 * np.clip(t - 1, 0, 1)))
    assert (stimulus.steps, [motion.t[0] for motion in stimulus.motions]) == ([], [approx(1)])


@row(2, "Latency", "Latency quantiles", "Gain")
@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("rate", [250, 1000])
def test_saccades_to_steps(detector, rate):
    t, latencies = clock(22, rate), np.random.default_rng(0).uniform(0.12, 0.35, 20)
    steps = 10 * (-1.0) ** np.arange(20)
    eye = noise(t) + sum(
        jump(t, i + 1 + latency, 0.9 * step) + jump(t, i + 1.2 + latency, 0.1 * step)
        for i, (latency, step) in enumerate(zip(latencies, steps, strict=True))
    )
    found = through_engine("target", t, eye, targets(range(21), np.cumsum([0, *steps])), detector=detector)
    names = "saccade_latency", "saccade_latency_median", "saccade_latency_sd"
    assert [found[n] for n in names] == approx(
        [latencies.mean(), np.median(latencies), latencies.std(ddof=1)], abs=0.002
    )
    assert found["saccade_gain"] == approx(0.9, abs=0.005)
    assert found["accuracy"] < 0.15
    assert math.isnan(found["sinusoidal_gain"])


def answer(onset, direction=0.0, amplitude=8.0):
    return blank(Saccade, onset, onset + 0.04, movement_onset=onset, direction=direction, amplitude=amplitude)


def test_only_a_timely_saccade_toward_the_target_is_scored():
    target = targets(range(7), 10 * np.arange(7))
    events = [answer(1.05), answer(2.3, 180.0), blank(Blink, 3.1, 3.3), answer(3.4)]
    events += [answer(4.1, amplitude=0.4), answer(4.2), answer(5.3), answer(6.7)]
    found = of_span("target", clock(7), 0 * clock(7), events, target)
    assert np.array(found["saccade_latencies"]) == approx(np.array([[4, 5, 6], [0.2, 0.3, 0.7]]))
    shares, quantiles = found["saccade_latency_quantiles"]
    assert quantiles == approx(np.interp(shares, [0, 0.5, 1], [0.2, 0.3, 0.7]))
    early, wrong, *_ = responses(read_stimulus(target).steps, events)
    assert (early.anticipated, wrong.anticipated, abs(wrong.direction_error)) == (True, False, approx(180))


@row(3, "Latency", "Initial acceleration")
@pytest.mark.parametrize(("size", "within"), [(0, 0.001), (0.02, 0.005)])
def test_the_start_of_pursuit_on_step_ramps(size, within):
    t, frames = clock(40, 500), clock(40, 60)
    way = np.exp(1j * (t // 2)), np.exp(1j * (frames // 2))
    speed = np.clip(100 * (t % 2 - 1.13), 0, 15)
    eye = np.concatenate([np.cumsum(each) - each / 2 for each in speed.reshape(20, -1)]) / 500 * way[0]
    target = np.where(frames % 2 < 1, 0, 15 * (frames % 2 - 1) - 2) * way[1]
    found = through_engine("target", t, eye + noise(t, size), targets(frames, target))
    assert found["pursuit_latency"] == approx(0.13, abs=within)
    assert found["pursuit_initial_acceleration"] == approx(100, rel=0.05)
    assert found["pursuit_initial_peak_acceleration"] == approx(100, rel=0.02 + 15 * size)
    assert found["triangular_gain"] == approx(1, abs=0.02)


def test_noise_gives_no_latency_that_no_eye_could_have():
    t, target = clock(2, 120), targets(FRAMES[:120], 10 * np.maximum(FRAMES[:120] - 1, 0))
    eye = np.cumsum(np.clip(100 * (t - 1.11), 0, 10)) / 120
    found = np.array(
        [of_span("pursuit_latency", t, eye + noise(t, 0.05, n), (), target)["pursuit_latency"] for n in range(60)]
    )
    assert np.nanmin(found) >= 0.05


def test_an_eye_that_does_not_follow_has_no_latency():
    t = clock(3)
    found = through_engine("target", t, noise(t), targets(FRAMES[:180], 10 * np.maximum(FRAMES[:180] - 1, 0)))
    assert math.isnan(found["pursuit_latency"])
    assert found["triangular_gain"] == approx(0, abs=0.01)


@row(3, "Triangular overall gain")
def test_gain_on_a_triangle():
    def triangle(t):
        return 20 / np.pi * np.arcsin(np.sin(2 * np.pi * 0.3 * t))

    t = clock(20)
    eye = caught_up(t, 0.8 * triangle(t - 0.1), triangle(t))
    found = through_engine("target", t, eye, targets(FRAMES, triangle(FRAMES)))
    assert found["triangular_gain"] == approx(0.8, abs=0.01)
    assert math.isnan(found["sinusoidal_gain"])


@row(3, "Sinusoidal gain", "Sinusoidal phase")
@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("rate", [60, 250, 500, 2000])
@pytest.mark.parametrize(("hertz", "gain", "lag"), [(0.2, 0.95, 0.01), (0.4, 0.8, 0.04), (0.7, 0.6, 0.08)])
def test_gain_is_within_two_hundredths_and_phase_within_5_ms(detector, rate, hertz, gain, lag):
    def swing(t):
        return 10 * np.sin(2 * np.pi * hertz * t)

    t = clock(20, rate)
    eye = caught_up(t, gain * swing(t - lag), swing(t))
    found = through_engine("target", t, eye, targets(FRAMES, np.round(swing(FRAMES) * 40) / 40), detector=detector)
    print(f"gain error {found['sinusoidal_gain'] - gain:.4f}, lag error {found['sinusoidal_lag'] - lag:.4f} s")
    assert found["sinusoidal_gain"] == approx(gain, abs=0.02)
    assert found["sinusoidal_lag"] == approx(lag, abs=0.005)
    assert found["sinusoidal_phase"] == approx(-360 * hertz * lag, abs=360 * hertz * 0.005)
    assert math.isnan(found["triangular_gain"])


def test_ramps_with_rests_between_are_no_sinusoid_that_stalled():
    def trapezoid(t):
        return np.clip(20 / np.pi * np.arcsin(np.sin(2 * np.pi * 0.25 * t)), -8, 8)

    found = of_span("target", clock(20, 250), 0.9 * trapezoid(clock(20, 250)), (), targets(FRAMES, trapezoid(FRAMES)))
    assert math.isnan(found["sinusoidal_gain"]) and found["triangular_gain"] == approx(0.9, abs=0.01)


@row(3, "Sinusoidal overall gain", "Cross-correlation")
def test_a_smooth_eye_on_a_sinusoid():
    t, omega = clock(20), 2 * np.pi * 0.5
    found = of_span("target", t, 7j * np.sin(omega * (t - 0.05)), (), targets(FRAMES, 10j * np.sin(omega * FRAMES)))
    assert found["sinusoidal_overall_gain"] == approx(0.7 * np.cos(omega * 0.05), abs=0.005)
    lags, curve = found["pursuit_cross_correlation"]
    assert curve == approx(np.cos(omega * (lags - 0.05)), abs=0.02)
    assert (found["pursuit_correlation"], found["pursuit_correlation_lag"]) == approx((1, 0.05), abs=0.001)


def test_a_lissajous_figure_with_a_blink():
    def figure(t):
        return 10 * np.sin(2 * np.pi * 0.15 * t) + 7j * np.sin(2 * np.pi * 0.2 * t)

    t = clock(20, 500)
    eye = caught_up(t, 0.85 * figure(t - 0.03), figure(t))
    eye[5000:5100] = np.nan
    found = through_engine("target", t, eye, targets(FRAMES, figure(FRAMES)))
    assert (found["sinusoidal_gain"], found["sinusoidal_lag"]) == approx((0.85, 0.03), abs=0.005)


def test_catch_up_saccades_and_the_time_to_cross():
    t = clock(4)
    events = [answer(2.125, amplitude=2.0)]
    found = of_span("target", t, 8 * t, events, targets(FRAMES[:241], 10 * FRAMES[:241]))
    # The target is 4° ahead and draws away at 2°/s.
    assert (found["catch_up_rate"], found["catch_up_amplitude"], found["eye_crossing_time"]) == approx(
        (0.25, 2, -2), rel=0.01
    )


@row(3, "Error entropy")
def test_error_entropy_is_that_of_antropy():
    t = clock(8, 50)
    error = noise(t, 0.01)
    found = of_span("target", t, 5 * t + error, (), targets(t, 5 * t))
    velocity = (error[2:] - error[:-2]) * 25
    expected = 1.244177332, 1.202003072  # by antropy 0.2.3, which compiles for seconds when it is imported
    assert approximate_entropy(velocity.real) == approx(expected[0])
    assert (found["pursuit_error_entropy_x"], found["pursuit_error_entropy_y"]) == approx(expected, rel=0.02)


def test_no_run_of_the_entropy_spans_a_gap():
    regular = np.tile([0.0, 1.0], 50)
    assert approximate_entropy(np.r_[regular, np.nan, regular[::-1]]) == approx(0, abs=0.001)
