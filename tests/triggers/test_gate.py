import numpy as np
import pytest

import rtgaze
from rtgaze import log
from tests.helpers import of, still, topics


def gate(t, x, y, **options):
    engine = rtgaze.Engine("ivt")
    engine.arm_gate(0, 0, timeout=2, **options)
    (message,) = of(engine.push(t, x, y), "gate")
    return message


@pytest.mark.parametrize(("rate", "noise"), [(30, 0.3), (60, 0.5), (500, 0.05), (2000, 0.02)])
def test_the_gate_opens_once_gaze_has_held_and_reports_the_offset(rate, noise):
    t, x, y = still(3, rate, 0.6, -0.4)
    x[t < 0.5] = 9
    opened = gate(t, *np.random.default_rng(1).normal([x, y], noise))
    assert opened.passed
    assert opened.t == opened.waited == pytest.approx(0.83, abs=0.04)
    assert (opened.offset_x, opened.offset_y) == pytest.approx((0.6, -0.4), abs=noise / 2)


def test_a_gate_that_times_out_still_says_where_gaze_held():
    shut = gate(*still(3, 100, 2.5))
    assert (shut.passed, shut.t, shut.offset_x) == (False, 2, 2.5)


def test_neither_passing_through_nor_a_blink_counts_as_holding():
    t, x, y = still(3, 250)
    assert not gate(t, 8 * (t - 1), y).passed
    x[(t > 0.2) & (t < 0.35)] = np.nan
    assert gate(t, x, y).t > 0.65


def test_a_gate_times_out_when_the_tracker_dies():
    engine = rtgaze.Engine("ivt")
    engine.push(*still(0.5, 100))
    engine.arm_gate(0, 0, timeout=1)
    (shut,) = of([m for step in range(15, 40) for m in engine.tick(step / 20)], "gate")
    assert not shut.passed
    assert np.isnan(shut.offset_x)


@pytest.mark.parametrize("eyes", ["combined", "left", "separate"])
@pytest.mark.parametrize("binocular", [False, True])
def test_drift_is_taken_off_without_a_false_saccade_and_can_be_undone(eyes, binocular):
    engine, (t, x, y) = rtgaze.Engine("ivt", eyes=eyes), still(1, 100, 2, -1)
    x, y = (np.column_stack([axis, axis]) if binocular else axis for axis in (x, y))
    messages = engine.push(t, x, y) + engine.correct_drift(1.5, 0) + engine.correct_drift(0.5, -1)
    messages += engine.push(t + 1, x, y) + engine.undo_drift() + engine.push(t + 2, x, y)
    messages += engine.undo_drift(everything=True) + engine.push(t + 3, x, y) + engine.flush()
    fixations = [(m.x, m.y) for m in of(messages, "event.fixation") if m.eye != "right"]
    assert fixations == [(2, -1), (0, 0), (0.5, -1), (2, -1)]
    assert [(m.x, m.y) for m in of(messages, "drift")] == [(1.5, 0), (2, -1), (1.5, 0), (0, 0)]
    assert not topics(messages, "onset.saccade")


def test_too_much_drift_is_refused_and_changes_nothing():
    engine = rtgaze.Engine("ivt")
    engine.correct_drift(2, 0)
    with pytest.raises(rtgaze.Error, match="over the limit of 3; calibrate"):
        engine.correct_drift(2, 0)
    with pytest.raises(rtgaze.Error, match="x is nan"):
        engine.correct_drift(np.nan, np.nan)
    assert engine.standing() == [log.CorrectDrift(2, 0)]


def test_samples_that_were_fed_once_are_not_corrected_again():
    samples = log.samples(3, t=[0, 0.01, 0.02], x=[1.0, 0.0, np.nan], y=0.25)
    for _ in range(2):
        engine = rtgaze.Engine("ivt")
        engine.correct_drift(1, 0)
        engine.feed(samples)
        np.testing.assert_equal(samples["x"], [0, -1, np.nan])


def test_pushed_samples_are_each_corrected():
    engine = rtgaze.Engine("ivt")
    engine.correct_drift(1, 0)
    engine.push(0.0, 1.0, 0.0)
    assert of(engine.push(0.002, 0.0, 0.0) + engine.push(0.004, -1.0, 0.0), "onset.saccade")[0].x < -0.9
