import numpy as np
import pytest

import rtgaze
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import fixation, pursuit, saccade
from tests.helpers import of


def events_of(movements, topic, **tracker):
    gaze = simulate(movements=movements, **tracker)
    return gaze, of(rtgaze.detect(gaze.t, gaze.x, gaze.y, detector="ibdt").messages, topic)


@pytest.mark.parametrize(("seconds", "rate"), [(2, 500), (60, 2000), (1, 40_000)])
def test_a_fixation_of_any_length_has_its_centroid_ellipse_and_path(seconds, rate):
    t = np.arange(seconds * rate) / rate
    x, y = np.random.default_rng(0).normal(3, 0.01, (2, len(t)))
    (event,) = of(rtgaze.detect(t, x, y, pupil=t, detector="ivt", threshold=1e6).messages, "event.")
    area = -2 * np.pi * np.log(1 - 0.68) * np.sqrt(np.linalg.det(np.cov(x, y)))
    assert (event.x, event.y, event.bcea, event.pupil) == pytest.approx((x.mean(), y.mean(), area, t.mean()))
    assert event.drift_distance == pytest.approx(np.hypot(np.diff(x), np.diff(y)).sum())


@pytest.mark.parametrize("rate", [250, 500, 2000])
def test_a_saccade_has_its_size_direction_and_peak(rate):
    _, (event,) = events_of([fixation(1), saccade(-6 + 8j), fixation(1)], "event.saccade", rate=rate)
    assert (event.amplitude, event.direction) == pytest.approx((10, 126.9), rel=0.01)
    assert event.peak_velocity == pytest.approx(1.875 * 10 / 0.043, rel=0.06)
    assert (event.start_x, event.start_y, event.x, event.y) == pytest.approx((0, 0, -6, 8), abs=0.1)


def test_a_pursuit_has_its_path_and_speed():
    _, (event,) = events_of([fixation(1), pursuit(1, -10j), fixation(1)], "event.pursuit")
    assert (event.amplitude, event.direction, event.peak_velocity) == pytest.approx((10, -90, 10), rel=0.1)


def test_the_table_holds_the_settled_messages():
    gaze = simulate(10)
    result = rtgaze.detect(gaze.t, gaze.x, gaze.y)
    events = of(result.messages, "event.")
    assert result.events["name"].to_list() == [event.topic.removeprefix("event.") for event in events]
    for row, event in zip(result.events.iter_rows(named=True), events, strict=True):
        assert type(event)(**{name: row[name] for name in event.fields()}) == event


def test_in_the_table_a_measure_is_null_if_the_kind_lacks_it_and_nan_if_the_data_cannot_support_it():
    gaze = simulate(movements=[fixation(1), saccade(10), fixation(1)], rate=60)
    events = rtgaze.detect(gaze.t, gaze.x, gaze.y, detector="ivt").events
    assert events["name"].to_list() == ["fixation", "saccade", "fixation"]
    assert events["peak_velocity"].is_nan().to_list() == [None, True, None]


def test_nothing_in_gives_nothing_out():
    result = rtgaze.detect([], [], [])
    assert (result.messages, len(result.labels), len(result.live_labels), len(result.events)) == ([], 0, 0, 0)
