"""What is true of a tracker's data whether it comes from a file or from the device."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rtgaze.geometry import Floats, ray_to_degrees

EYELINK_MISSING = 32767  # the link marks loss with -32768, and EDF files with 1e8
EYELINK_HALF_MS = 0x0002  # the flag on the later of two samples that share a millisecond
PUPIL_CONFIDENCE = 0.6  # Pupil Core marks no loss: below this, a position is a blink or a bad fit


def eyelink_tracked(x: Any, y: Any, pupil: Any = math.nan) -> Any:
    """Whether an eye has a position. A pupil of NaN, as when it was not recorded, says nothing."""
    return (abs(x) < EYELINK_MISSING) & (abs(y) < EYELINK_MISSING) & (pupil != 0)  # no numpy call, for single samples


def pupil_degrees(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> tuple[Floats, Floats]:
    """Pupil Core's `gaze_point_3d` as degrees from the scene camera's axis.

    Where the eyes' lines diverge, the point lies behind the camera, on the same line through it.
    """
    side = np.sign(z)
    return ray_to_degrees(side * np.asarray(x), -side * np.asarray(y), np.abs(z))


@dataclass(frozen=True)
class Camera:
    """A scene camera, with OpenCV's models of a lens. Pixels count from the top left.

    >>> [round(float(degrees), 1) for degrees in NEON_CAMERA.to_degrees(1600, 600)]
    [51.5, 0.0]
    """

    px: tuple[float, float]
    focal: tuple[float, float]
    centre: tuple[float, float]
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_matrix(cls, px: Sequence[float], matrix: ArrayLike, distortion: ArrayLike, fisheye: bool) -> "Camera":
        (fx, _, cx), (_, fy, cy), _ = np.reshape(matrix, (3, 3)).tolist()
        return cls((px[0], px[1]), (fx, fy), (cx, cy), tuple(np.ravel(distortion).tolist()), fisheye)

    @classmethod
    def from_field(cls, px: tuple[float, float], degrees: tuple[float, float]) -> "Camera":
        """From its field of view alone, taking each pixel to span the same angle."""
        focal = px[0] / math.radians(degrees[0]), px[1] / math.radians(degrees[1])
        return cls(px, focal, (px[0] / 2, px[1] / 2), fisheye=True)

    def to_degrees(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """Degrees from the camera's axis, x right and y up."""
        seen_x = (np.asarray(x, float) - self.centre[0]) / self.focal[0]
        seen_y = (np.asarray(y, float) - self.centre[1]) / self.focal[1]
        right, down = seen_x, seen_y
        k = (*self.distortion, *[0.0] * 8)
        with np.errstate(all="ignore"):
            for _ in range(30 if self.distortion else 0):  # the lens's formula has no inverse in closed form
                r2 = right * right + down * down
                if self.fisheye:
                    gain = 1 + r2 * (k[0] + r2 * (k[1] + r2 * (k[2] + r2 * k[3])))
                    right, down = seen_x / gain, seen_y / gain
                else:
                    gain = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])))
                    shift_x = 2 * k[2] * right * down + k[3] * (r2 + 2 * right * right)
                    shift_y = 2 * k[3] * right * down + k[2] * (r2 + 2 * down * down)
                    right, down = (seen_x - shift_x) / gain, (seen_y - shift_y) / gain
        return (np.degrees(right), np.degrees(0 - down)) if self.fisheye else ray_to_degrees(right, -down, 1.0)

    def norm_to_degrees(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """The same for Pupil Core's `norm_pos`: 0 to 1 from the bottom left."""
        return self.to_degrees(np.asarray(x, float) * self.px[0], (1 - np.asarray(y, float)) * self.px[1])


NEON_CAMERA = Camera.from_field((1600, 1200), (103, 77))  # nominal; each module's own is in its recordings


class Channels(NamedTuple):
    """Where the gaze is in an LSL stream, live or in an XDF file."""

    relay: str  # the program that sent it, or "generic"
    columns: dict[str, int]  # a column of the log's samples, `z` or `confidence`: its channel, from 0
    units: str | None  # "px", "norm", "norm-up", "degrees", "neon" (pixels of NEON_CAMERA), "ray" (pupil_degrees)


_EYE_COLUMNS = [f"{eye}_{name}" for eye in ("left", "right") for name in ("x", "y", "pupil")]
_TITTA = "x.position_on_display_area.gaze_point", "y.position_on_display_area.gaze_point", "diameter.pupil"
_TITTA_LABELS = [f"{name}.{eye}_eye" for eye in ("left", "right") for name in _TITTA]
_EYELINK_LABELS = [f"{eye}{name}" for eye in ("left", "right") for name in ("eyex", "eyey", "pupilarea")]
_RELAYS: list[tuple[str, dict[str, str], str]] = [  # relays stray from the convention, so each is known by its labels
    ("pupil", {axis: f"gaze_point_3d_{axis}" for axis in "xyz"} | {"confidence": "confidence"}, "ray"),
    ("titta", dict(zip(_EYE_COLUMNS, _TITTA_LABELS, strict=True)), "norm"),
    ("eyelink", dict(zip(_EYE_COLUMNS, _EYELINK_LABELS, strict=True)) | {"device_t": "eyelink_timestamp"}, "px"),
    ("gazepoint", {"x": "bpogx", "y": "bpogy", "confidence": "bpogv"}, "norm"),
    ("gazepoint", {"x": "fpogx", "y": "fpogy", "confidence": "fpogv"}, "norm"),
]
_TYPES = {"screenx": "x", "screeny": "y", "diameter": "pupil", "pupilsize": "pupil", "confidence": "confidence"}
_UNITS = {"pixels": "px", "pixel": "px", "px": "px", "degrees": "degrees", "deg": "degrees", "screencoords": "norm"}


def lsl_channels(name: str, channels: Sequence[Mapping[str, str]]) -> Channels | None:
    """Find the gaze in a stream from each channel's `label`, `eye`, `type` and `unit`. None if it has none.

    `units` is None where the stream does not settle them. A sample is lost if its `confidence` is below
    PUPIL_CONFIDENCE. The `eyelink` relay gives an untracked eye as 0, 0, and its `device_t` in milliseconds.
    """
    fields = [{key: each.get(key, "").lower() for key in ("label", "eye", "type", "unit")} for each in channels]
    labels = [each["label"] for each in fields]
    for relay, wanted, units in _RELAYS:
        if set(wanted.values()) <= set(labels):
            return Channels(relay, {column: labels.index(label) for column, label in wanted.items()}, units)
    if name.lower().endswith("neon gaze"):
        pupils = [index for index, label in enumerate(labels) if label.startswith("pupildiameter")]
        return Channels("neon", {"x": 0, "y": 1} | dict(zip(_EYE_COLUMNS[2::3], pupils, strict=False)), "neon")
    columns: dict[str, int] = {}
    for index, each in enumerate(fields):
        words = re.split(r"[^a-z]+", each["label"])
        eye = next((f"{side}_" for side in ("left", "right") if side in (each["eye"], *words)), "")
        named = [word for word in words if word not in ("left", "right", "gaze", "")]
        if kind := _TYPES.get(each["type"]) or (named[0] if named in (["x"], ["y"], ["pupil"]) else None):
            columns.setdefault(eye + kind, index)
    eyes = [eye for eye in ("left_", "right_") if {f"{eye}x", f"{eye}y"} <= columns.keys()] or [""]
    if not {f"{eyes[0]}x", f"{eyes[0]}y"} <= columns.keys():
        return None
    kept = {eye + kind for eye in eyes for kind in ("x", "y", "pupil")} | {"confidence"}
    unit = fields[columns[f"{eyes[0]}x"]]["unit"]
    return Channels("generic", {column: index for column, index in columns.items() if column in kept}, _UNITS.get(unit))
