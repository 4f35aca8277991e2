from typing import get_args

import numpy as np
import pytest

import rtgaze
from rtgaze.files.parts.frames import Frame
from rtgaze.files.parts.options import Origin
from rtgaze_drivers.parts.driver import host_and_port
from rtgaze_drivers.parts.points import projector

SCREEN = rtgaze.Screen((1920, 1080), (531, 299), 600, eye_mm=(40, -75))


@pytest.mark.parametrize("origin", get_args(Origin))
@pytest.mark.parametrize(("units", "reach"), [("px", 3000), ("norm", 2), ("height", 2), ("mm", 700), ("cm", 70)])
def test_one_position_is_converted_as_a_file_would_be(units, reach, origin):
    x, y = np.random.default_rng(0).uniform(-reach, reach, (2, 50))
    x[:3], y[:3] = [0, np.nan, 0.5], [0, 1, 0.5]
    frame = Frame(units, origin)
    found = list(map(projector(frame, SCREEN), x.tolist(), y.tolist()))
    np.testing.assert_allclose(np.transpose(found), frame.converter(SCREEN)(x, y), rtol=0, atol=1e-9)


def test_addresses():
    assert [host_and_port(text, "a", 1) for text in ("", "b", "b:2", ":2")] == [("a", 1), ("b", 1), ("b", 2), ("a", 2)]
    for text in ("b:x", "b:70000", "tcp://b:2"):
        with pytest.raises(rtgaze.Error, match="HOST:PORT"):
            host_and_port(text, "a", 1)
