import numpy as np
import pytest

import rtgaze
from rtgaze.live.pump import Pump
from tests.drivers.rig import SCREEN, looking, play, played, rigged, served, simulated, staring, together
from tests.helpers import of, topics, until


@pytest.mark.parametrize("form", ["2d", "surface"])
def test_gaze_in_the_image_or_on_a_surface(form):
    gaze = looking(0.5)
    _, heard, status = played("pupil", gaze, form)
    for name in ("x", "y", "left_pupil"):
        np.testing.assert_allclose(heard.samples[name], gaze[name], atol=1e-6)
    assert status.screen == (SCREEN if form == "surface" else None)


def test_2d_gaze_needs_the_cameras_field():
    with simulated("pupil", staring(5), "2d") as capture, pytest.raises(rtgaze.Error, match="camera_degrees=103x54"):
        Pump(capture.source, None, detector="ivt").run()


def test_captures_habits_make_no_saccade_and_are_counted():
    faults = ["bursts", "mixed-topics", "backward-stamps", "junk", "clock-reset", "garbage"]
    _, heard, status = played("pupil", staring(1.6), faults=faults, expected=330)
    assert set(topics(heard.messages, "event.")) == {"event.fixation"} and not of(heard.messages, "onset.saccade")
    assert set(heard.samples["eyes"]) == {1, 2, 3} and np.abs(heard.samples["x"] - 2).max() < 0.6
    assert (status.device["garbage"], status.device["clock_resets"]) == (2, 1)
    assert status.dropped["late"] >= 5


def test_a_blink_is_known_only_by_its_confidence():
    gaze = staring(0.6)
    gaze["left_x"][40:70] = gaze["right_x"][40:70] = np.nan
    assert topics(played("pupil", gaze)[1].messages, "event.") == ["event.fixation", "event.blink", "event.fixation"]


@pytest.mark.parametrize(
    ("form", "fault", "cause"), [("3d", "uncalibrated", "calibrate it"), ("surface", "surface-drop-out", "is not seen")]
)
def test_silence_is_explained(form, fault, cause):
    with served("pupil", staring(60), form, [fault]) as (_, _, heard):
        until(lambda: any(cause in status.error for status in of(heard.messages, "status")))
    assert heard.messages[-1].device["reconnects"] == 0


def test_slow_movement_in_the_scene_camera_is_taken_for_a_turn_of_the_head():
    gaze = staring(1.0)
    for name in ("x", "left_x", "right_x"):
        gaze[name] += 10 * (gaze["t"] - gaze["t"][0])
    cases = {"scene": ("3d", {}), "asked": ("3d", {"pursuit": True}), "surface": ("surface", {})}
    rigs = {name: rigged("pupil", gaze, form, detector="net", **options) for name, (form, options) in cases.items()}
    events = [of(done.result()[1].messages, "event.") for done in together(play, rigs).values()]
    longest = [max(own, key=lambda event: event.duration).topic for own in events]
    assert longest == ["event.fixation", "event.pursuit", "event.pursuit"]
