"""Single positions in degrees. numpy takes longer over one number than the rest of the pump over a whole sample."""

import math
from collections.abc import Callable

import numpy as np

from rtgaze.errors import UsageError
from rtgaze.files.parts.frames import Frame
from rtgaze.geometry import Screen, degrees_to_ray

Point = tuple[float, float]
Eye = tuple[float, float, float]  # x, y and pupil
Project = Callable[[float, float], Point]

NOWHERE = math.nan, math.nan
LOST = math.nan, math.nan, math.nan

_CORNERS = np.array([[0.0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]])


def angles(right: float, up: float, ahead: float) -> Point:
    """`geometry.ray_to_degrees` for one ray."""
    off_axis = math.hypot(right, up) or 1e-300
    scale = math.degrees(math.atan2(off_axis, ahead)) / off_axis
    return right * scale, up * scale


def projector(frame: Frame, screen: Screen | None) -> Project:
    """What `frame.converter(screen)` does, for one position."""
    if frame.units == "deg":
        up = float(frame.converter(screen)(np.array(0.0), np.array(1.0))[1])
        return lambda x, y: (x, up * y)
    convert = frame.converter(require_screen(screen))
    # A point's ray is linear in the point, so the rays of four points settle it.
    corners = _CORNERS * np.array([[size := 1.0 if frame.units in ("norm", "height") else 100.0], [size], [1]])
    rays = np.array(degrees_to_ray(*convert(corners[0], corners[1])))
    lengths = np.linalg.solve(rays[:, :3], rays[:, 3]) / np.linalg.solve(corners[:, :3], corners[:, 3])
    (a, b, c), (d, e, f), (g, h, i) = ((rays[:, :3] * lengths) @ np.linalg.inv(corners[:, :3])).tolist()
    return lambda x, y: angles(a * x + b * y + c, d * x + e * y + f, g * x + h * y + i)


def require_screen(screen: Screen | None) -> Screen:
    if screen is None:
        raise UsageError(
            "this tracker gives positions on a screen, and degrees need its geometry; "
            "add --screen, --size-mm and --distance-mm, or screen=rtgaze.Screen(...)"
        )
    return screen


def around(point: Point, left: Point, right: Point) -> tuple[Point, Point]:
    """Two eyes, as far apart as `left` and `right`, whose midpoint is a tracker's own best estimate `point`."""
    half_x, half_y = (left[0] - right[0]) / 2, (left[1] - right[1]) / 2
    if math.isnan(half_x + half_y):
        return point, point
    return (point[0] + half_x, point[1] + half_y), (point[0] - half_x, point[1] - half_y)


def mean_pupil(left: float, right: float) -> float:
    return right if math.isnan(left) else left if math.isnan(right) else (left + right) / 2
