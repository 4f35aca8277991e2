import numpy as np
import pytest

from rtgaze.labels import LOST, SACCADE
from rtgaze.simulate import simulate
from rtgaze.simulate.patients import jerk_nystagmus, slow_saccade, square_wave_jerk


def test_a_seed_fixes_the_gaze_and_the_viewer_is_the_same_at_any_rate():
    first, again, slow, other = simulate(5), simulate(5), simulate(5, rate=60), simulate(5, seed=1)
    assert np.array_equal(first.x, again.x, equal_nan=True)
    assert first.events == slow.events != other.events


def test_free_viewing_has_every_movement_and_stays_on_a_screen():
    gaze = simulate(120)
    assert set(gaze.labels) == {1, 2, 3, 4, 5}
    assert np.array_equal(gaze.t, np.arange(60_000) / 500)
    assert (gaze.labels[np.isnan(gaze.x)] == LOST).all()
    assert np.nanmax(np.abs(gaze.gaze)) < 30


def test_saccades_are_on_the_main_sequence():
    gaze = simulate(30, rate=2000, noise=0)
    for event in [event for event in gaze.events[:-1] if event.label == SACCADE]:
        amplitude, inside = abs(event.end - event.start), (gaze.t >= event.onset) & (gaze.t < event.offset)
        peak = np.abs(np.diff(gaze.gaze[inside])).max() * 2000
        assert peak == pytest.approx(1.875 * amplitude / (0.021 + 0.0022 * amplitude), rel=0.01)


def test_noise_and_loss_are_as_asked():
    gaze = simulate(60, noise=0.2, loss=0.1)
    assert np.nanstd(gaze.x - gaze.gaze.real) == pytest.approx(0.2, rel=0.02)
    assert np.isnan(gaze.x[gaze.labels != LOST]).mean() == pytest.approx(0.1, abs=0.01)


def test_patients_move_as_described():
    slow = simulate(movements=[slow_saccade(10j, peak_velocity=80)], rate=1000)
    assert np.abs(np.diff(slow.gaze)).max() * 1000 == pytest.approx(80, rel=0.001)
    beating = simulate(movements=jerk_nystagmus(6, quick_phase=-4, frequency=2) + square_wave_jerk(1j, pause=0.2))
    jumps = [event for event in beating.events if event.label == SACCADE]
    assert [event.end - event.start for event in jumps] == pytest.approx([-4] * 6 + [1j, -1j])
    assert (jumps[5].offset, jumps[5].end, jumps[7].onset - jumps[6].offset) == pytest.approx((3, 0, 0.2))
