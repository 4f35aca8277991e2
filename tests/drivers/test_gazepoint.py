import numpy as np
import pytest

from tests.drivers.rig import played, staring
from tests.helpers import topics


def test_ragged_lines_negative_values_and_a_restart_of_time():
    faults = ["split-lines", "missing-spaces", "acks", "time-restart", "drift"]
    _, heard, status = played("gazepoint", staring(0.6, 150, x=-27), faults=faults)
    assert len(heard.samples) == 90 and heard.samples["x"] == pytest.approx(-27, abs=1e-3)
    assert topics(heard.messages, "event.") == ["event.fixation"]
    assert [status.device[name] for name in ("garbage", "skipped", "clock_resets", "model")] == [0, 0, 1, "simulated"]


def test_garbage_is_counted_and_an_invalid_eye_is_lost():
    gaze = staring(0.3, 60)
    gaze["left_x"][5] = np.nan
    _, heard, status = played("gazepoint", gaze, faults=["garbage"])
    assert (len(heard.samples), status.device["garbage"]) == (18, 2)
    assert np.flatnonzero(np.isnan(heard.samples["left_x"])).tolist() == [5]
