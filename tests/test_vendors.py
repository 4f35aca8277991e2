import numpy as np
import pytest

from rtgaze import vendors


def test_eyelink_s_marks_of_loss():
    tracked = vendors.eyelink_tracked(np.array([1, -32768, 1e8, 1, 1, np.nan]), 5, np.array([9, 9, 9, 0, np.nan, 9]))
    assert tracked.tolist() == [True, False, False, False, True, False]


def test_a_fisheye_lens_is_undone():
    angle = np.radians(40)
    camera = vendors.Camera((1000, 1000), (500, 500), (500, 500), (-0.1, 0.02, 0, 0), fisheye=True)
    seen = 500 - 500 * angle * (1 - 0.1 * angle**2 + 0.02 * angle**4)
    assert camera.to_degrees(500, seen) == pytest.approx((0, 40))


def test_channels_follow_the_convention_or_a_known_relay():
    kinds = ("ScreenX", "ScreenY", "pupilsize")
    tobii = [{"eye": eye, "type": kind, "unit": "screencoords"} for eye in ("left", "right") for kind in kinds]
    found = vendors.lsl_channels("Tobii", tobii)
    assert (found.relay, found.units, found.columns["right_y"]) == ("generic", "norm", 4)
    assert vendors.lsl_channels("Phone_Neon Gaze", [{"label": "x"}, {"label": "y"}]).units == "neon"
    assert vendors.lsl_channels("Brain", [{"label": "Cz"}]) is None
