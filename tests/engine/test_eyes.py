import numpy as np
import pytest

import rtgaze
from rtgaze.labels import FIXATION, LOST
from rtgaze.simulate import simulate
from tests.helpers import of, topics


@pytest.fixture
def apart():
    """A still gaze whose two eyes are a degree apart."""
    t = np.arange(750) / 250
    return t, np.tile([-0.5, 0.5], (len(t), 1)), np.zeros((len(t), 2))


@pytest.mark.parametrize(
    ("left_lost", "right_lost"),
    [
        (slice(200, 400), slice(0)),
        (slice(0), slice(0, 300)),
        (slice(300, None), slice(0, 300)),
        (slice(100, None, 2), slice(101, None, 2)),
    ],
    ids=["one drops out", "one comes late", "they swap", "they flicker"],
)
def test_a_change_of_eye_is_no_movement(apart, left_lost, right_lost):
    t, x, y = apart
    x[left_lost, 0] = x[right_lost, 1] = np.nan
    messages = rtgaze.detect(t, x, y).messages
    assert topics(messages, "onset.") + topics(messages, "event.") == ["onset.fixation", "event.fixation"]


def test_eyes_in_separate_unaligned_streams_are_paired_by_time():
    engine, messages = rtgaze.Engine(), []
    for step in range(500):
        messages += engine.push(step * 0.008, -0.5, 0.0, eye="left")
        messages += engine.push(step * 0.008 + 0.003, 0.5, 0.0, eye="right")
    (event,) = of(messages + engine.flush(), "event.")
    assert (event.topic, event.x) == ("event.fixation", pytest.approx(0, abs=0.1))


@pytest.mark.parametrize(("eyes", "x"), [("combined", 0), ("left", -0.5), ("right", 0.5)])
def test_eyes_are_combined_or_chosen(apart, eyes, x):
    (event,) = of(rtgaze.detect(*apart, pupil=apart[1] + 3, eyes=eyes).messages, "event.")
    assert (event.eye, event.x, event.pupil) == (eyes, x, pytest.approx(3 + x))


def test_separate_eyes_equal_each_on_its_own():
    rows = simulate(4, binocular=True, loss=0.02).samples
    x, y = (np.column_stack([rows[f"left_{axis}"], rows[f"right_{axis}"]]) for axis in "xy")
    both = rtgaze.detect(rows["t"], x, y, eyes="separate")
    for column, eye in enumerate(("left", "right")):
        alone = rtgaze.detect(rows["t"], x, y, eyes=eye)
        assert [message for message in both.messages if message.eye == eye] == alone.messages
        assert np.array_equal(both.labels[:, column], alone.labels)
        assert np.array_equal(both.live_labels[:, column], alone.live_labels)


def test_an_eye_whose_stream_stops_is_lost_while_the_other_goes_on():
    engine, t = rtgaze.Engine(eyes="separate"), np.arange(100) / 100
    engine.push(t, np.zeros((100, 2)), np.zeros((100, 2)))
    messages = engine.push(t + 1, 0 * t, 0 * t, eye="left")
    assert [(m.topic, m.eye) for m in of(messages, "onset.")] == [("onset.loss", "right")]


def test_gaze_is_lost_only_when_both_eyes_are(apart):
    t, x, y = apart
    x[100:200, 0] = x[150:250, 1] = np.nan
    labels = rtgaze.detect(t, x, y).labels
    assert (labels[[120, 170, 230]] == [FIXATION, LOST, FIXATION]).all()


def test_gaze_that_names_no_eye_is_labelled_for_each_as_it_is_for_both():
    gaze = simulate(60)
    combined, separate = (rtgaze.detect(gaze.t, gaze.x, gaze.y, eyes=eyes).labels for eyes in ("combined", "separate"))
    assert (separate == combined[:, None]).all()
