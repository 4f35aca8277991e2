from contextlib import closing

import numpy as np
import pytest

from rtgaze.live import wire
from rtgaze_drivers.gazepoint import Gazepoint
from tests.drivers.rig import SCREEN, played, simulated, staring
from tests.helpers import topics


def test_ragged_lines_negative_values_and_a_restart_of_time():
    faults = ["split-lines", "missing-spaces", "acks", "time-restart", "drift"]
    _, heard, status = played("gazepoint", staring(0.6, 150, x=-27), faults=faults)
    assert len(heard.samples) == 90 and heard.samples["x"] == pytest.approx(-27, abs=1e-3)
    assert topics(heard.messages, "event.") == ["event.fixation"]
    assert [status.device[name] for name in ("garbage", "skipped", "clock_resets", "model")] == [0, 0, 1, "simulated"]


def test_a_wild_counter_leaves_the_status_sendable():
    with simulated("gazepoint", staring(1)) as control:
        source = Gazepoint(f":{control.port}", SCREEN, Gazepoint.Options())
        with closing(source):
            for count in (1, 10**30):
                source._read(b'<REC CNT="%d" TIME="1" LPOGV="0" RPOGV="0" />' % count, 0.0)
            assert wire.decode(wire.encode(source.status()))["skipped"]


def test_garbage_is_counted_and_an_invalid_eye_is_lost():
    gaze = staring(0.3, 60)
    gaze["left_x"][5] = np.nan
    _, heard, status = played("gazepoint", gaze, faults=["garbage"])
    assert (len(heard.samples), status.device["garbage"]) == (18, 2)
    assert np.flatnonzero(np.isnan(heard.samples["left_x"])).tolist() == [5]
