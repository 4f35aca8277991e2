import numpy as np
import pytest

from rtgaze_drivers.parts.clock import DeviceClock


def mapped(host, device, delays, probes=True):
    """Host times for samples taken at `host`, with a probe each second whose reply is as late as the sample."""
    clock, times = DeviceClock(), []
    for index, (now, stamp, delay) in enumerate(zip(host.tolist(), device.tolist(), delays.tolist(), strict=True)):
        if probes and index % 100 == 0:
            clock.probed(stamp, now - 0.0002, now + delay / 10)
        times.append(clock.to_host(stamp, now + delay))
    return np.array(times), clock


@pytest.mark.parametrize("probes", [True, False])
@pytest.mark.parametrize("ppm", [50, -50])
def test_an_hour_of_drift_is_followed_without_a_jump(probes, ppm):
    host = 1000 + np.arange(0, 3600, 0.01)
    delays = 0.001 + np.random.default_rng(0).exponential(0.004, len(host))
    t, clock = mapped(host, 77 + host * (1 + ppm / 1e6), delays, probes)
    assert np.abs(t - host)[1000:].max() < (0.001 if probes else 0.002)
    assert np.abs(np.diff(t) - 0.01).max() < 1.1e-4
    assert (clock.resets, clock.drift_ppm) == (0, pytest.approx(ppm, abs=2))


@pytest.mark.parametrize("probes", [True, False])
@pytest.mark.parametrize("jump", [-74_000, -3, 3, 47_722])
def test_a_clock_that_is_set_leaves_time_running_on(probes, jump):
    host = np.arange(0, 10, 0.01)
    t, clock = mapped(host, host + jump * (host > 4.055), np.full_like(host, 0.003), probes)
    assert np.abs(t - host).max() < 0.004 and np.diff(t).min() > 0.009
    assert clock.resets == 1


@pytest.mark.parametrize("probes", [True, False])
def test_samples_that_were_held_up_keep_their_times_and_a_gap_stays_a_gap(probes):
    host = np.r_[0:4:0.01, 6:10:0.01]
    delays = np.where((host > 1) & (host < 3.5), 3.5 - host, 0) + 0.001
    t, clock = mapped(host, host + 500, delays, probes)
    assert np.abs(t - host).max() < 0.002 and clock.resets == 0


def test_probes_of_another_clock_than_the_stamps_are_not_believed():
    clock = DeviceClock()
    clock.probed(0, 0, 0)
    assert clock.to_host(-20_000, 5.0) == pytest.approx(5.0)


def test_a_backlog_from_before_a_restart_does_not_hide_the_outage():
    clock = DeviceClock()
    clock.probed(100, 0, 0)
    times = [clock.to_host(100, 0)]
    clock.probed(7, 3, 3)
    times += [clock.to_host(stamp, 3) for stamp in (100.01, 100.02, 6.99)]
    assert times == pytest.approx([0, 0.01, 0.02, 2.99], abs=0.001)


def test_samples_that_waited_through_a_long_break_keep_their_times():
    clock = DeviceClock(belief=86_400)
    clock.probed(100, 0, 0)
    assert [clock.to_host(100 + t, arrival) for t, arrival in ((0, 0), (0.5, 600), (601, 601))] == [0, 0.5, 601]


@pytest.mark.parametrize("stamps", [[0, 5, 15, 20, 25, 30, 35, 10, 40], [0, 5, 15, 20, 25, 30, 35, 40, 10]])
def test_a_late_sample_just_before_a_reset_leaves_neither_a_gap_nor_an_overlap(stamps):
    clock = DeviceClock()
    newest = max(clock.to_host(500 + ms / 1e3, 10 + max(stamps[: row + 1]) / 1e3) for row, ms in enumerate(stamps))
    assert clock.to_host(-100, 10.1) - newest == pytest.approx(0.005, abs=1e-4)
