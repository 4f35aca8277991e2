"""Tables 1 to 3: what one event gives, against closed forms."""

import cmath
import math

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special

import rtgaze
from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import at
from rtgaze.detectors.contract import Detector
from rtgaze.messages.definitions import measures_of
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import Movement, blink, fixation, oscillation, pursuit, saccade
from tests.helpers import of
from tests.measures.made import DETECTORS, events_of, noise, row

DURATION, EXACT = 0.043, {"rate": 2000, "noise": 0}  # of a 10° saccade


def bent(offset):
    """A 10° saccade to the right, `offset(s)` off its chord at s from -1 to 1."""
    straight = saccade(10).path
    return Movement(2, DURATION, lambda t: straight(t) + 1j * offset(straight(t).real / 5 - 1))


@row(1, "Duration", "Centroid", "Drift displacement", "Drift distance", "Mean velocity", "Drift velocity")
def test_a_fixation_that_drifts_round_half_a_circle():
    t = np.arange(2000) / 1000
    z = 3 + 2j + 0.2 * np.exp(1j * np.pi * t / 2)
    (event,) = of(rtgaze.detect(t, z.real, z.imag, detector="ibdt").messages, "event.")
    assert (event.duration, event.x, event.y) == approx((2, 3, 2 + 0.4 / np.pi), rel=1e-4)
    assert (event.drift_displacement, event.drift_velocity) == approx((0.4, 0.2), rel=1e-3)
    assert (event.drift_distance, event.mean_velocity) == approx((0.2 * np.pi, 0.1 * np.pi), rel=1e-3)


@row(1, "BCEA")
def test_the_ellipse_is_that_of_the_covariance():
    t = np.arange(1000) / 500
    z = noise(t, 0.01)
    x, y = 20 + z.real, z.imag + z.real
    (event,) = of(rtgaze.detect(t, x, y, detector="ibdt").messages, "event.")
    assert event.bcea == approx(-2 * np.pi * np.log(1 - 0.68) * np.sqrt(np.linalg.det(np.cov(x, y))))


@row(2, "Duration", "Amplitude", "Direction", "Mean velocity", "Peak velocity")
@row(2, "Amplitude to duration ratio", "Peak velocity to amplitude ratio", "Peak velocity to duration ratio")
@row(2, "Peak velocity to velocity ratio")
def test_a_minimum_jerk_saccade():
    (s,) = events_of([saccade(-6 + 8j)], "event.saccade", **EXACT)
    peak = 1.875 * 10 / DURATION
    assert (s.amplitude, s.direction, s.peak_velocity, s.efficiency) == approx((10, 126.87, peak, 1), rel=0.004)
    assert (s.start_x, s.start_y, s.x, s.y) == approx((0, 0, -6, 8), abs=0.01)
    assert s.peak_amplitude_ratio == approx(peak / 10, rel=0.004)
    # The first and last 3% of the time cover 0.03% of the way, where no tracker could see it.
    assert (s.movement_onset, s.movement_time) == approx((1, DURATION), abs=0.0026)
    assert s.duration == approx(DURATION, abs=0.01)
    time = s.movement_time
    assert (s.mean_velocity, s.amplitude_duration_ratio) == approx((10 / time, 10 / time), rel=0.004)
    assert (s.peak_duration_ratio, s.peak_mean_ratio) == approx((peak / time, peak * time / 10), rel=0.004)


@row(2, "Acceleration profile", "Mean acceleration")
def test_acceleration_of_a_minimum_jerk_saccade():
    (s,) = events_of([saccade(10j)], "event.saccade", **EXACT)
    assert [s.peak_acceleration, s.peak_deceleration] == approx([100 / math.sqrt(3) / DURATION**2] * 2, rel=0.04)
    mean = 2 * 18.75 / DURATION**2
    assert [s.mean_acceleration, s.mean_deceleration, s.acceleration_profile] == approx([mean] * 3, rel=0.05)
    assert s.acceleration_ratio == approx(1, abs=0.03)


def test_the_moments_of_speed_give_its_skew():
    # Speed is a beta density, whose peak is at a quarter of the time.
    skewed = Movement(2, 0.08, lambda t: 20 * special.betainc(3, 7, t / 0.08) + 0j)
    (s,) = events_of([skewed], "event.saccade", **EXACT)
    start, stop = s.movement_onset - 1, s.movement_onset - 1 + s.movement_time
    total, first, second = (
        integrate.quad(lambda t, n=n: (t - start) ** n * t**2 * (0.08 - t) ** 6, max(start, 0), stop)[0]
        for n in range(3)
    )
    shape = first**2 / (second * total - first**2)
    assert s.gamma_shape == approx(shape, rel=0.04)  # smoothing spreads the steep start a little
    assert s.skewness == approx(2 / math.sqrt(shape), rel=0.02)
    assert s.acceleration_ratio == approx((0.02 - start) / (stop - 0.02), rel=0.03)
    u = np.linspace(0, 1, 1001)
    slope = 20 / 0.08**2 * u * (1 - u) ** 5 * (2 - 8 * u) / special.beta(3, 7)
    assert (s.peak_acceleration, s.peak_deceleration) == approx((slope.max(), -slope.min()), rel=0.15)


@row(2, "Travel distance", "Efficiency", "Initial direction", "Initial deviation")
@row(2, "Maximum curvature", "Area curvature")
@pytest.mark.parametrize("height", [1, -2])
def test_a_saccade_along_a_parabola(height):
    movement = bent(lambda s: height * (1 - s**2))
    (s,) = events_of([movement], "event.saccade", **EXACT)
    length = integrate.quad(lambda s: math.hypot(5, 2 * height * s), -1, 1)[0]
    assert (s.travel_distance, s.efficiency) == approx((length, 10 / length), rel=0.005)
    assert (s.maximum_curvature, s.area_curvature) == approx((height, 2 * height / 3), rel=0.01)
    assert (s.quadratic_curvature, s.cubic_curvature) == approx((-height, 0), abs=0.01)
    initial = np.angle(movement.path(np.array(s.movement_onset - 1 + 0.02)), deg=True)
    assert (s.initial_direction, s.initial_deviation) == approx((initial, initial), abs=0.1)


def test_a_saccade_that_curves_both_ways():
    (s,) = events_of([bent(lambda s: s**3 - s)], "event.saccade", **EXACT)
    assert (s.cubic_curvature, s.quadratic_curvature, s.area_curvature) == approx((1, 0, 0), abs=0.02)


@row(2, "Successive deviation")
def test_each_saccade_is_set_against_the_last_but_not_across_a_blink():
    rest = fixation(0.4)
    movements = [saccade(-5 + 5j), rest, saccade(-5 - 5j), rest, saccade(-7), rest, blink(0.1), rest, saccade(5)]
    turns = [s.successive_deviation for s in events_of(movements, "event.saccade", **EXACT)]
    assert turns == approx([math.nan, 90, -45, math.nan], abs=0.1, nan_ok=True)


@row(3, "Duration", "Amplitude", "Direction", "Mean velocity", "Peak velocity")
def test_a_pursuit_that_speeds_up():
    (p,) = events_of([pursuit(2, -6j), pursuit(2, -12j)], "event.pursuit", rate=1000)
    assert (p.duration, p.amplitude, p.direction, p.mean_velocity) == approx((4, 36, -90, 9), rel=0.03)
    assert p.peak_velocity == approx(12, rel=0.1)


@pytest.mark.parametrize("rate", [20, 30, 60, 120, 200, 250])
def test_a_measure_is_nan_exactly_below_its_lowest_rate(rate):
    events = events_of([saccade(-12), fixation(1), saccade(12 + 1j)], "event.", rate=rate)
    for event in (of(events, "event.fixation")[1], of(events, "event.saccade")[1]):
        for name, measure in measures_of(type(event)).items():
            assert name == "pupil" or math.isnan(getattr(event, name)) == (rate < measure.lowest_rate), name


def to_and_fro(size, wobble, count=50, duration=None):
    random, movements = np.random.default_rng(size), [fixation(1)]
    for _ in range(count // 2):
        heading = cmath.rect(1, random.uniform(0, math.tau))
        for way in (heading, -heading):
            movements += [saccade(size * way, duration), *[oscillation(-way * min(0.04 * size, 0.5))] * wobble]
            movements.append(fixation(random.uniform(0.3, 0.4)))
    return movements


def errors(saccades, size, duration):
    found = np.array([(s.amplitude, s.peak_velocity) for s in saccades])
    return np.median(np.abs(found / (size, 1.875 * size / duration) - 1), axis=0)


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("rate", [250, 500, 1000, 2000])
@pytest.mark.parametrize("size", [2, 5, 10, 20])
@pytest.mark.parametrize("wobble", [False, True])
def test_amplitude_is_within_3_percent_and_peak_velocity_within_5(detector, rate, size, wobble):
    gaze = simulate(movements=to_and_fro(size, wobble), rate=rate, noise=0.02)
    saccades = of(rtgaze.detect(gaze.t, gaze.x, gaze.y, detector=detector).messages, "event.saccade")
    assert len(saccades) == approx(50, abs=2)
    amplitude, peak = errors(saccades, size, 0.021 + 0.0022 * size)
    print(f"amplitude error {amplitude:.4f}, peak velocity error {peak:.4f}")
    assert amplitude < 0.03
    assert peak < 0.05


class Nothing(Struct):
    unused: int


@kernel
def copy_label(state, track):
    return int(at(track, track.newest).pupil)


class Told(Detector, frozen=True):
    """Its labels come in the pupil column."""

    State = Nothing
    step = copy_label

    def revises(self):
        return 0.1


def told(gaze, early=0.0, late=0.0):
    labels = np.ones(len(gaze.t))
    for event in gaze.events:
        labels[(gaze.t >= event.onset - early) & (gaze.t < event.offset + late) & (event.label == 2)] = 2
    return of(rtgaze.detect(gaze.t, gaze.x, gaze.y, pupil=labels, detector=Told).messages, "event.saccade")


@pytest.mark.parametrize(("early", "late"), [(-0.008, -0.01), (0.02, 0.04), (-0.01, 0.024)])
def test_wrong_edges_of_a_detector_do_not_show(early, late):
    gaze = simulate(movements=to_and_fro(5, wobble=True), rate=1000)
    saccades = told(gaze, early, late)
    assert (errors(saccades, 5, 0.032) < (0.01, 0.02)).all()
    assert np.median([s.movement_time for s in saccades]) == approx(0.032, abs=0.004)


def test_jitter_and_dropouts_do_not_show():
    gaze = simulate(movements=to_and_fro(5, wobble=True), rate=500, jitter=0.5, loss=0.05)
    assert (errors(told(gaze), 5, 0.032) < (0.01, 0.03)).all()


def test_a_slowed_saccade_is_measured_as_well():
    gaze = simulate(movements=to_and_fro(10, wobble=False, count=10, duration=0.375), rate=2000)
    assert (errors(told(gaze), 10, 0.375) < (0.01, 0.02)).all()


def test_a_saccade_longer_than_the_track_keeps_only_its_chord():
    (s,) = told(simulate(movements=[fixation(1), saccade(10, 6.0), fixation(1)], rate=2000))
    assert s.amplitude == approx(10, abs=0.1)
    assert math.isnan(s.peak_velocity)


def test_any_labels_on_any_gaze_give_no_infinity():
    t, random = np.arange(20_000) / 1000, np.random.default_rng(0)
    x = np.where(t < 5, 0, np.round(random.normal(0, 1, len(t))))
    x[np.repeat(random.random(500) < 0.1, 40)] = np.nan
    labels = np.repeat(random.integers(1, 5, len(t)), random.integers(1, 9, len(t)))[: len(t)]
    events = of(rtgaze.detect(t, x, 0 * x, pupil=labels, detector=Told).messages, "event.")
    assert not [(e, name) for e in events for name in measures_of(type(e)) if math.isinf(getattr(e, name))]
    assert all(math.isfinite(s.amplitude) for s in of(events, "event.saccade"))
