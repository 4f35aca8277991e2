"""The faults that real streams have, each with the default detector and a rule-based one."""

import math
from functools import partial

import numpy as np
import pytest

import rtgaze
from rtgaze.labels import FIXATION, LOST
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import blink, fixation
from tests.helpers import of, still, topics


@pytest.fixture(params=[None, "ivt"])
def detector(request):
    return request.param


@pytest.fixture
def detect(detector):
    return partial(rtgaze.detect, detector=detector)


def test_a_late_sample_is_dropped_and_counted(detect):
    result = detect([0, 0.008, 0.016, 0.014, 0.024], [1, 1, 1, 4, 1], [0] * 5)
    assert topics(result.messages, "event.") == ["event.fixation"]
    assert result.dropped["late"] == 1
    assert result.labels.tolist() == [FIXATION] * 5


def test_of_equal_stamps_the_first_is_kept(detect):
    result = detect([0, 0.005, 0.005, 0.010], [0, 0, 0.03, 0], [0] * 4)
    (event,) = of(result.messages, "event.")
    assert (event.x, result.dropped["repeated"]) == (0, 1)


def test_a_clock_reset_starts_a_new_block(detect):
    result = detect([74701.31, 74701.32, 33.98, 34.00], [0, 0, 5, 5], [0] * 4)
    first, second = of(result.messages, "event.")
    assert (first.onset, first.truncated, second.onset, second.x) == (74701.31, True, 33.98, 5)
    assert [message.reason for message in of(result.messages, "block")] == ["clock reset"]
    assert result.dropped["late"] == 0


def test_absent_rows_are_a_loss_and_no_saccade(detect):
    t, x, y = still(2, 60)
    x[t > 1] = 8
    kept = (t < 0.9) | (t > 1.1)
    messages = detect(t[kept], x[kept], y[kept]).messages
    assert topics(messages, "event.") == ["event.fixation", "event.loss", "event.fixation"]
    assert of(messages, "event.loss")[0].onset == pytest.approx(0.9)
    assert "onset.saccade" not in topics(messages)
    assert of(messages, "metrics")[-1].loss == pytest.approx((1.1 + 1 / 60 - 0.9) / 1.75)


def test_a_gap_among_the_first_samples_is_found(detect):
    messages = detect([0, 0.017, 0.033, 0.250, 0.267], [0, 0, 0, 6, 6], [0] * 5).messages
    assert topics(messages, "event.") == ["event.fixation", "event.loss"]


def test_time_comes_from_stamps_not_from_counting(detect):
    t, x, y = still(600, 60)
    messages = detect(t * 1.01, x, y).messages
    assert of(messages, "event.")[0].duration == pytest.approx(606)
    assert of(messages, "metrics")[-1].rate_hz == pytest.approx(60 / 1.01)


@pytest.mark.parametrize("rate", [30, 60, 120, 250])
def test_a_clean_step_is_one_saccade_at_any_rate(detect, rate):
    t, x, y = still(2, rate)
    x[rate:] = 10
    events = of(detect(t, x, y).messages, "event.")
    assert [e.topic for e in events if e.topic != "event.pso"] == ["event.fixation", "event.saccade", "event.fixation"]
    assert (events[1].amplitude, events[1].direction) == (10, 0)
    assert math.isnan(events[1].peak_velocity) == (rate < 250)


def test_a_missing_value_then_equal_positions_leaves_no_nan(detect):
    events = of(detect(np.arange(5) / 60, [0, np.nan, 3, 3, 3], [0] * 5).messages, "event.")
    assert all(math.isfinite(event.duration + getattr(event, "x", 0)) for event in events)
    assert events[-1].x == 3


def test_a_dropout_does_not_split_a_fixation(detect):
    t, x, y = still(1, 500)
    x[200:205] = np.nan
    result = detect(t, x, y)
    assert topics(result.messages, "event.") == ["event.fixation"]
    assert np.array_equal(result.labels == LOST, np.isnan(x))
    assert of(result.messages, "metrics")[-1].loss == pytest.approx(0.01 / 0.75)


def test_integers_equal_floats(detect):
    t, x = np.arange(100) / 100, np.where(np.arange(100) == 50, 9, 2)
    assert detect(t, x, x).messages == detect(t, x.astype(float), x.astype(float)).messages
    assert rtgaze.Engine().push(1, 2, 3) == rtgaze.Engine().push(1.0, 2.0, 3.0)


@pytest.mark.parametrize("rate", [60, 250, 1000])
def test_lid_movement_joins_its_blink_and_its_onset_is_taken_back(detect, rate):
    gaze = simulate(movements=[fixation(0.5), blink(0.12), fixation(0.5)], rate=rate)
    messages = detect(gaze.t, gaze.x, gaze.y).messages
    assert topics(messages, "event.") == ["event.fixation", "event.blink", "event.fixation"]
    (event,) = of(messages, "event.blink")
    assert (event.onset, event.offset) == (pytest.approx(0.5, abs=0.03), pytest.approx(0.69, abs=0.055))
    cancelled = [m for m in of(messages, "onset.cancel") if m.which == "onset.saccade"]
    assert [m.onset for m in of(messages, "onset.saccade")] == [m.onset for m in cancelled]
    assert all(m.t <= of(messages, "onset.blink")[0].t + 0.05 for m in cancelled)


@pytest.mark.parametrize("marker", [1e8, -32768, np.inf, np.nan])
def test_a_loss_marker_is_no_position(detect, marker):
    t, x, y = still(1, 500)
    x[200:250] = y[200:250] = marker
    assert topics(detect(t, x, y).messages, "event.") == ["event.fixation", "event.blink", "event.fixation"]


def test_a_long_closure_is_a_loss_both_live_and_settled(detect):
    t, x, y = still(3, 100)
    x[100:200] = np.nan
    messages = detect(t, x, y).messages
    assert topics(messages, "onset.") == ["onset.fixation", "onset.blink", "onset.loss", "onset.fixation"]
    assert topics(messages, "event.")[1] == "event.loss"


def test_the_open_event_is_flushed_and_lasts_one_interval_past_its_last_sample(detect):
    (event,) = of(detect(*still(0.1, 1000)).messages, "event.")
    assert (event.onset, event.duration, event.truncated) == (0, pytest.approx(0.1), True)
    t, x, y = still(0.5, 1000)
    x[400:] = np.nan
    last = of(detect(t, x, y).messages, "event.")[-1]
    assert (last.topic, last.offset, last.truncated) == ("event.blink", pytest.approx(0.5), True)


def test_an_onset_says_when_it_began_and_when_it_was_noticed():
    t, x, y = still(2, 500)
    x += 10 * np.clip((t - 0.96) / 0.04, 0, 1)
    landing = of(rtgaze.detect(t, x, y, detector="ivt").messages, "onset.fixation")[-1]
    assert landing.onset == pytest.approx(1.01, abs=0.01)
    assert landing.t >= landing.onset + 0.015


def test_a_silent_source_becomes_a_loss_without_another_sample(detector):
    engine = rtgaze.Engine(detector)
    engine.push(*still(1, 100))
    messages = engine.tick(1.5)
    assert topics(messages) == ["onset.loss", "event.fixation", "metrics"]
    assert (messages[1].offset, messages[2].loss) == (pytest.approx(1), pytest.approx(1 / 3))
    assert [(m.topic, m.offset) for m in engine.flush()] == [("event.loss", 1.5)]


def test_samples_that_were_only_held_up_are_not_dropped_after_a_tick(detector):
    engine, (t, x, y) = rtgaze.Engine(detector), still(2, 100)
    messages = (
        engine.push(t[:100], x[:100], y[:100]) + engine.tick(1.4) + engine.push(t[100:] - 0.001, x[100:], y[100:])
    )
    assert not any(engine.dropped().values())
    assert sum(m.duration for m in of(messages + engine.flush(), "event.fixation")) > 1.9


def test_times_still_rise_for_a_detector_when_several_samples_were_held_up():
    engine, (t, x, y) = rtgaze.Engine("ivt"), still(0.1, 500)
    engine.push(t[0], x[0], y[0])
    engine.tick(0.4)  # with no rate to go by yet, the absence begins after the next fifteen
    engine.push(t[1:], x[1:], y[1:])
    track = engine._machine.pipeline.block.channels[0].track
    assert track.newest == len(t) and (np.diff(track.points["t"][: track.newest + 1]) > 0).all()


def test_pixels_or_milliseconds_by_mistake_are_refused():
    t, x, y = still(1, 100, 960, 540)
    with pytest.raises(rtgaze.Error, match=r"Screen\.to_degrees"):
        rtgaze.detect(t, x, y)
    with pytest.raises(rtgaze.Error, match="seconds"):
        rtgaze.detect(t * 1e3 + 1.7e12, x * 0, y * 0)
    with pytest.raises(rtgaze.Error, match="seconds"):
        rtgaze.detect(t * 1e3, x * 0, y * 0)
