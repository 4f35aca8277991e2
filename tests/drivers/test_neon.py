"""Through Pupil Labs' real client."""

import numpy as np
import pytest

from tests.drivers.rig import looking, played, served, staring
from tests.helpers import of, topics


@pytest.mark.parametrize(
    ("form", "faults"), [("gaze", ["old-app"]), ("dual", []), ("both", []), ("eye-state", []), ("eyelids", [])]
)
def test_each_payload(form, faults):
    gaze = looking(0.3).copy()
    for name in ("left_x", "right_x", "x"):
        gaze[name][20:40] = np.nan
    _, heard, status = played("neon", gaze, form, faults)
    np.testing.assert_allclose(heard.samples["x"], gaze["x"], atol=1e-3)
    assert np.isfinite(heard.samples["left_x"][0]) == (form in ("dual", "both"))
    assert np.isfinite(heard.samples["pupil"][0]) == (form in ("eye-state", "eyelids"))
    assert (status.screen, status.device["camera"]) == (None, "nominal" if faults else "calibrated")


def test_a_rough_network_and_a_wrapping_stamp_leave_one_fixation():
    faults = ["packet-loss", "reordering", "rtp-wrap", "garbage"]
    _, heard, status = played("neon", staring(1.5), faults=faults, expected=288)
    assert topics(heard.messages, "event.") == ["event.fixation"]
    assert of(heard.messages, "event.")[0].duration == pytest.approx(1.5, abs=0.05)
    assert status.dropped["late"] >= 4 and status.device["clock_resets"] == 2
    assert (status.device["garbage"], status.device["reconnects"]) == (1, 0)


def test_a_late_report_is_waited_for_and_glasses_that_are_off_are_a_loss():
    with served("neon", staring(60), faults=["late-report", "not-worn"]) as (_, session, _):
        assert session.wait("event.loss", timeout=30).duration == pytest.approx(1, abs=0.1)
        assert session.status.device["reconnects"] == 0
