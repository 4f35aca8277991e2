import numpy as np
import pytest

from rtgaze import Error, Screen

SCREEN = Screen(px=(1920, 1080), mm=(530, 298), distance_mm=600)
CORNER = {"px": (192, 108), "norm": (0.1, 0.1), "norm-up": (0.1, 0.9), "centred": (-768, 432)}


@pytest.mark.parametrize("units", CORNER)
def test_every_convention_gives_one_point_and_back(units):
    x, y = SCREEN.to_degrees(*CORNER[units], units)
    assert x < 0 < y
    assert (x, y) == pytest.approx(SCREEN.to_degrees(192, 108))
    assert SCREEN.from_degrees(x, y, units) == pytest.approx(CORNER[units])


def test_a_hundred_pixels_are_fewer_degrees_at_the_edge():
    x, _ = SCREEN.to_degrees([910, 1010, 1820, 1920], 540)
    assert np.diff(x)[::2] == pytest.approx([2.64, 2.24], abs=0.005)


@pytest.mark.parametrize("eye", [(0, 0), (80, -150)])
def test_distance_from_the_centre_is_the_angle_between_the_rays(eye):
    screen = Screen((1920, 1080), (530, 298), 600, eye_mm=eye)
    centre, corner = np.array([[0, 0, 600], [265, 149, 600]]) - [*eye, 0]
    angle = np.degrees(np.arccos(centre @ corner / np.linalg.norm(centre) / np.linalg.norm(corner)))
    assert screen.to_degrees(960, 540) == pytest.approx((0, 0), abs=1e-9)
    assert np.hypot(*screen.to_degrees(1920, 0)) == pytest.approx(angle)
    assert screen.from_degrees(*screen.to_degrees(1920, 0)) == pytest.approx((1920, 0), abs=1e-6)


def test_what_is_lost_or_behind_the_head_is_nan():
    assert np.isnan(SCREEN.to_degrees([np.nan, np.inf], [0, 0])[0]).all()
    assert np.isnan(SCREEN.from_degrees(120, 0)).all()


@pytest.mark.parametrize("wrong", [{"px": 1920}, {"mm": (0, 1)}, {"distance_mm": np.nan}, {"px": (1, 2, 3)}])
def test_impossible_geometry_is_refused(wrong):
    with pytest.raises(Error, match=r"(?i)screen"):
        Screen(**{"px": (1920, 1080), "mm": (530, 298), "distance_mm": 600} | wrong)
