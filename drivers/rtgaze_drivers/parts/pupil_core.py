"""Pupil Core's gaze as samples, whether it comes over ZMQ or through its LSL relay."""

import math
from collections.abc import Sequence

from rtgaze import log
from rtgaze.errors import UsageError
from rtgaze.files import ReadOptions
from rtgaze.plugins import Positive
from rtgaze.vendors import PUPIL_CONFIDENCE, Camera, pupil_degrees
from rtgaze_drivers.parts.points import LOST, NOWHERE, Eye, Point, around

RECENT = 0.05  # seconds for which a mapping counts as still in use
EASING = 0.5  # seconds over which the difference between two mappings fades

Field = str | tuple[Positive, Positive] | None


class PupilEyes:
    """Capture maps gaze from both eyes or from either, with offsets between the three that are no saccades."""

    def __init__(self, camera_degrees: Field) -> None:
        field = ReadOptions(camera_degrees=camera_degrees).camera_field()
        self._camera = Camera.from_field((1, 1), field) if field else None
        self._shifts: dict[int, tuple[float, float, float]] = {}  # of each mapping: when it was last used, x and y
        self._t, self._point = -math.inf, NOWHERE
        self._half: dict[int, Point] = {log.LEFT: (0, 0), log.RIGHT: (0, 0)}  # from the midpoint to each eye

    def in_scene(self, ray: Sequence[float] | None, norm: Sequence[float]) -> Point:
        """Degrees from the scene camera's axis: of the 3D gaze point, or else of the position in its image."""
        if ray is not None and not math.isnan(ray[0]):
            return direction(ray)
        if math.isnan(norm[0]):
            return NOWHERE
        if self._camera is None:
            raise UsageError(
                "Pupil's 2D gaze is a position in the scene image; "
                "calibrate in 3D, or give the camera's field of view, as in --set camera_degrees=103x54"
            )
        x, y = self._camera.norm_to_degrees(*norm)
        return float(x), float(y)

    def sample(
        self, t: float, eyes: int, confidence: float, point: Point, gazes: Sequence[Point], pupils: Sequence[float]
    ) -> tuple[Eye, Eye]:
        """The left and right eye. `gazes` are their own directions, where Capture gives them."""
        if not confidence >= PUPIL_CONFIDENCE or not math.isfinite(point[0] + point[1]):
            return LOST, LOST
        x, y = point = self._eased(t, eyes, point)
        if eyes == log.BOTH:
            left, right = around(point, *gazes)
            self._half = {log.LEFT: (left[0] - x, left[1] - y), log.RIGHT: (right[0] - x, right[1] - y)}
            return (*left, pupils[0]), (*right, pupils[1])
        x, y = x + self._half[eyes][0], y + self._half[eyes][1]
        return ((x, y, pupils[0]), LOST) if eyes == log.LEFT else (LOST, (x, y, pupils[1]))

    def _eased(self, t: float, eyes: int, point: Point) -> Point:
        used, x, y = self._shifts.get(eyes, (-math.inf, 0.0, 0.0))
        if abs(t - used) < RECENT:
            fade = math.exp(-max(t - used, 0) / EASING)
            x, y = x * fade, y * fade
        elif abs(t - self._t) < RECENT:  # another mapping was in use: go on from where it was
            x, y = self._point[0] - point[0], self._point[1] - point[1]
        else:
            x = y = 0.0
        self._shifts[eyes] = t, x, y
        point = point[0] + x, point[1] + y
        if not 0 < self._t - t < RECENT:  # a late sample says nothing of where gaze is now
            self._t, self._point = t, point
        return point


def direction(ray: Sequence[float] | None) -> Point:
    if ray is None:
        return NOWHERE
    x, y = pupil_degrees(*ray)
    return float(x), float(y)
