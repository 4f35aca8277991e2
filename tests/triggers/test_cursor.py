import numpy as np
import pytest

import rtgaze
from rtgaze import log
from tests.helpers import still


def cursor(t, x, y, noise=0.0):
    x, y = np.random.default_rng(2).normal([x, y], noise)
    samples = log.samples(len(t), t=t, x=x, y=y)
    rtgaze.Engine("ivt").feed(samples)
    return samples["cursor_x"]


@pytest.mark.parametrize(("rate", "noise"), [(30, 0.5), (60, 0.5), (250, 0.2), (2000, 0.05)])
def test_it_is_still_in_a_fixation_and_there_at_once_after_a_step(rate, noise):
    t, x, y = still(6, rate)
    x[t >= 3] = 10
    smooth = cursor(t, x, y, noise)
    assert np.diff(smooth[(t > 1) & (t < 3)]).std() < 0.15 * noise * 2**0.5
    assert smooth[t >= 3][0] == pytest.approx(10, abs=3 * noise + 0.1)


@pytest.mark.parametrize("rate", [60, 1000])
def test_it_does_not_trail_pursuit(rate):
    t, _, y = still(5, rate)
    x = 12 * np.maximum(t - 2, 0) - 15
    behind = (x - cursor(t, x, y, 0.5))[t > 2.5]
    assert abs(behind.mean()) / 12 < 0.008
    assert behind.std() < 0.3


def test_it_waits_through_a_blink_but_not_through_a_loss():
    t, x, y = still(3, 100, 4)
    x[100:200] = np.nan
    smooth = cursor(t, x, y)
    assert smooth[100:145] == pytest.approx(4, abs=0.01)
    assert np.isnan(smooth[155:200]).all()
    assert smooth[210:] == pytest.approx(4, abs=0.01)


def test_wild_samples_do_not_break_it():
    t, x, y = still(2, 1000)
    x[500:600] = np.random.default_rng(0).uniform(-179, 179, 100)
    smooth = cursor(t, x, y)
    assert np.isfinite(smooth).all()
    assert smooth[700:] == pytest.approx(0, abs=0.2)
