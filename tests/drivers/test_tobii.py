"""Over the SDK's real Python layer, which exists for Python 3.10 alone."""

import numpy as np
import pytest

import rtgaze
from rtgaze_drivers.tobii import Tobii
from tests.drivers.rig import SCREEN, looking, played, served, simulated, staring
from tests.helpers import topics, until

sdk = pytest.importorskip("tobii_research")


def test_the_screen_and_the_distance_come_from_the_device():
    gaze = looking(0.5)
    _, heard, status = played("tobii", gaze, screen=None)
    np.testing.assert_allclose(heard.samples["left_x"], gaze["left_x"], atol=1e-6)
    np.testing.assert_allclose(heard.samples["right_y"], gaze["right_y"], atol=1e-6)
    assert (status.device["screen_mm"], status.device["distance_mm"]) == (pytest.approx([531, 299]), pytest.approx(600))
    assert status.screen is None  # it does not know its pixels


def test_an_eye_that_drops_out_and_a_change_of_rate_make_no_saccade():
    with served("tobii", staring(60), faults=["one-eye", "rate-change"]) as (runtime, session, heard):
        until(lambda: runtime.elapsed > 2.3 and session.status.device["rate_hz"] == 100)
    assert np.isnan(heard.samples["left_x"]).sum() == 100
    assert set(topics(heard.messages, "onset.")) == {"onset.fixation"}


def test_the_experiment_keeps_its_tracker_and_its_callback():
    theirs = []
    with simulated("tobii", looking(60, 1000)) as runtime:
        runtime.source.subscribe_to(sdk.EYETRACKER_GAZE_DATA, theirs.append)
        for _ in range(3):  # each unsubscribes while callbacks are running
            with rtgaze.open(runtime.source, screen=SCREEN, detector="ivt") as gaze:
                assert until(gaze.latest).t == pytest.approx(gaze.now(), abs=0.5)
        count = len(theirs)
        until(lambda: len(theirs) > count)
        runtime.source.unsubscribe_from(sdk.EYETRACKER_GAZE_DATA)
    assert isinstance(theirs[0], sdk.GazeData)  # which checks the simulator's data


def test_a_tracker_is_chosen_among_those_found(monkeypatch):
    with simulated("tobii", staring(1)) as runtime:
        found = []
        monkeypatch.setattr(sdk, "find_all_eyetrackers", lambda: found)  # the real one would search the network
        with pytest.raises(rtgaze.Error, match="no Tobii was found"):
            Tobii("", None, Tobii.Options())
        found.append(runtime.source)
        assert Tobii("", None, Tobii.Options()).status()["model"] == "simulated"
        with pytest.raises(rtgaze.Error, match="tobii:simulated"):
            Tobii("another", None, Tobii.Options())
