"""The only place where pixels meet degrees."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtgaze.errors import UsageError

Floats = NDArray[np.float64]
Units = Literal["px", "centred", "norm", "norm-up"]


def ray_to_degrees(right: ArrayLike, up: ArrayLike, ahead: ArrayLike) -> tuple[Floats, Floats]:
    """Map a gaze direction to (x, y) whose length is its true angle from the axis.

    Distances on this map (azimuthal equidistant) are exact along lines through the centre, and at most 3% too long
    across them out to 25 degrees.
    """
    right, up = np.asarray(right, float), np.asarray(up, float)
    with np.errstate(invalid="ignore", over="ignore"):
        off_axis = np.maximum(np.sqrt(right * right + up * up), 1e-300)
        scale = np.degrees(np.arctan2(off_axis, ahead)) / off_axis
        return right * scale, up * scale


def degrees_to_ray(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The unit vector (right, up, ahead) of a gaze position."""
    x, y = np.radians(x), np.radians(y)
    angle = np.hypot(x, y)
    scale = np.sinc(angle / np.pi)
    return x * scale, y * scale, np.cos(angle)


@dataclass(frozen=True)
class Screen:
    """A flat display and the eye in front of it.

    `eye_mm` is how far right of and above the screen's centre the eye is. Positions on the screen come in four units:

    - `px`: pixels from the top left, y down;
    - `centred`: pixels from the centre, y up, as PsychoPy's `pix`;
    - `norm`: 0 to 1 from the top left, as Tobii's;
    - `norm-up`: 0 to 1 from the bottom left, as Pupil's.

    >>> screen = Screen(px=(1920, 1080), mm=(530, 298), distance_mm=600)
    >>> round(float(screen.to_degrees(1060, 540)[0]), 2)
    2.63
    """

    px: tuple[float, float]
    mm: tuple[float, float]
    distance_mm: float
    eye_mm: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        try:
            for name in ("px", "mm", "eye_mm"):
                across, up = getattr(self, name)
                object.__setattr__(self, name, (float(across), float(up)))
            object.__setattr__(self, "distance_mm", float(self.distance_mm))
        except (TypeError, ValueError, OverflowError):
            raise UsageError("Screen takes pairs, as in px=(1920, 1080), mm=(531, 299), distance_mm=600") from None
        sizes = (*self.px, *self.mm, self.distance_mm)
        if not (min(sizes) > 0 and math.isfinite(sum(sizes) + sum(self.eye_mm))):
            raise UsageError(f"a screen's sizes and distance must be finite and above zero; mend {self}")

    def to_degrees(self, x: ArrayLike, y: ArrayLike, units: Units = "px") -> tuple[Floats, Floats]:
        """Degrees of visual angle from the screen's centre, x right and y up."""
        (x0, y0), (x_mm, y_mm) = self._frame(units)
        right, up = (np.asarray(x, float) - x0) * x_mm, (np.asarray(y, float) - y0) * y_mm
        if not any(self.eye_mm):
            return ray_to_degrees(right, up, self.distance_mm)
        ray = np.broadcast_arrays(right - self.eye_mm[0], up - self.eye_mm[1], self.distance_mm)
        return ray_to_degrees(*np.tensordot(self._axes, ray, 1))

    def from_degrees(self, x: ArrayLike, y: ArrayLike, units: Units = "px") -> tuple[Floats, Floats]:
        """Where gaze meets the screen's plane; NaN if it points away from it."""
        (x0, y0), (x_mm, y_mm) = self._frame(units)
        right, up, ahead = np.tensordot(self._axes.T, np.broadcast_arrays(*degrees_to_ray(x, y)), 1)
        reach = self.distance_mm / np.where(ahead > 0, ahead, np.nan)
        return x0 + (right * reach + self.eye_mm[0]) / x_mm, y0 + (up * reach + self.eye_mm[1]) / y_mm

    def _frame(self, units: Units) -> tuple[tuple[float, float], tuple[float, float]]:
        """The screen's centre in `units`, and the millimetres rightward and upward in one of them."""
        (columns, rows), (width, height) = self.px, self.mm
        match units:
            case "px":
                return (columns / 2, rows / 2), (width / columns, -height / rows)
            case "centred":
                return (0, 0), (width / columns, height / rows)
            case "norm":
                return (0.5, 0.5), (width, -height)
            case "norm-up":
                return (0.5, 0.5), (width, height)
        raise UsageError(f"unknown units {units!r}; use one of {', '.join(get_args(Units))}")

    @cached_property
    def _axes(self) -> Floats:
        """Rows: right, up and ahead for an eye that looks at the centre."""
        ahead = np.array([-self.eye_mm[0], -self.eye_mm[1], self.distance_mm])
        right = np.array([ahead[2], 0, -ahead[0]])
        axes = np.array([right, np.cross(ahead, right), ahead])
        return np.asarray(axes / np.linalg.norm(axes, axis=1, keepdims=True))
