import math

import numpy as np
import pytest

import rtgaze
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import fixation
from tests.helpers import of, still


@pytest.mark.parametrize("window", [2, 10])
def test_rolling_values_equal_a_recomputation(window):
    gaze = simulate(30, rate=256)
    messages = rtgaze.detect(gaze.t, gaze.x, gaze.y, window=window).messages
    assert [m.t for m in of(messages, "metrics")] == list(np.arange(1, 120) / 4)
    for metrics in of(messages, "metrics"):
        assert metrics.window == pytest.approx(min(window, metrics.t))
        recent = [event for event in of(messages, "event.") if metrics.t - window <= event.t < metrics.t]
        for name in ("fixation", "saccade", "pursuit", "blink"):
            durations = [event.duration for event in of(recent, f"event.{name}")]
            assert getattr(metrics, f"{name}_rate") == pytest.approx(len(durations) / metrics.window)
            assert getattr(metrics, f"{name}_duration") == pytest.approx(np.mean(durations or np.nan), nan_ok=True)
        amplitudes = [event.amplitude for event in of(recent, "event.saccade")]
        assert metrics.saccade_amplitude == pytest.approx(np.mean(amplitudes or np.nan), nan_ok=True)


def test_time_shares_follow_the_labels():
    gaze = simulate(60)
    result = rtgaze.detect(gaze.t, gaze.x, gaze.y, window=60)
    last = of(result.messages, "metrics")[-1]
    shares = [np.isin(result.labels, kinds).mean() for kinds in ([1], [2, 4], [3])]
    assert [last.fixation_share, last.saccade_share, last.pursuit_share] == pytest.approx(shares, abs=0.01)


def test_data_quality_is_that_of_the_tracker():
    gaze = simulate(movements=[fixation(20)], rate=300, noise=0.03, loss=0.05, jitter=0.5)
    last = of(rtgaze.detect(gaze.t, gaze.x, gaze.y).messages, "metrics")[-1]
    assert last.rate_hz == pytest.approx(300, rel=0.001)
    assert last.loss == pytest.approx(0.05, abs=0.01)
    assert last.precision == pytest.approx(2 * 0.03, rel=0.05)


def test_a_gap_of_years_costs_one_message_and_empties_the_window():
    engine = rtgaze.Engine()
    engine.push(*still(1, 100))
    (metrics,) = of(engine.push(1e9, 0.0, 0.0), "metrics")
    assert (metrics.window, metrics.loss) == (10, 1)
    assert math.isnan(metrics.rate_hz)
