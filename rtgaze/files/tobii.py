"""Tobii's tables: Pro Lab, Studio, and what labs' own scripts save from the SDK."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

import numpy as np

from rtgaze import labels
from rtgaze.files.parts.dialect import Dialect, Names, per_eye
from rtgaze.files.parts.file import File
from rtgaze.files.parts.frames import DEGREES, NORM
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.tables import find, read_table
from rtgaze.files.recording import Recording
from rtgaze.geometry import Floats, Screen, ray_to_degrees

if TYPE_CHECKING:
    import polars as pl

SIDES = "left_", "right_"
LEAST_SPREAD = 1e-5  # of the display; positions any closer together do not show its size


def _columns(rows: pl.DataFrame, *roles: str) -> Floats:
    """A row for each eye and sample that has all of these roles."""
    sides = [side for side in SIDES if all(side + role in rows for role in roles)]
    parts = [rows.select(side + role for role in roles).to_numpy() for side in sides]
    values = np.concatenate([np.empty((0, len(roles))), *parts])
    return values.compress(np.isfinite(values).all(axis=1), axis=0)


def _between_eyes(rows: pl.DataFrame) -> Floats | None:
    names = ([f"{side}eye_{axis}" for axis in "xyz"] for side in SIDES)
    eyes = [rows.select(each).fill_nan(None).drop_nulls().to_numpy() for each in names if set(each) <= {*rows.columns}]
    medians = [np.median(eye, axis=0) for eye in eyes if len(eye)]
    return np.asarray(np.mean(medians, axis=0)) if medians else None


def _pro_lab_screen(rows: pl.DataFrame) -> Screen | None:
    """Pixels and millimetres both count from the top left of the display, so their ratio is a pixel's size."""
    sums, eye = np.abs(_columns(rows, "x", "y", "mm_x", "mm_y")).sum(axis=0), _between_eyes(rows)
    if eye is None or not sums.all() or not {"width", "height"} <= {*rows.columns}:
        return None
    px = rows.select("width", "height").to_numpy()[0]
    width, height = px * sums[2:] / sums[:2]
    if not min(width, height, eye[2]) > 0:
        return None
    return Screen((px[0], px[1]), (width, height), eye[2], (eye[0] - width / 2, height / 2 - eye[1]))


def _sdk_screen(rows: pl.DataFrame) -> Screen | None:
    """Gaze is given both as a share of the display and in space, which fixes where the display is."""
    points, eye = _columns(rows, "x", "y", "mm_x", "mm_y", "mm_z"), _between_eyes(rows)
    if eye is None or len(points) < 3 or np.linalg.eigvalsh(np.cov(points[:, :2].T))[0] < LEAST_SPREAD**2:
        return None
    shares = np.column_stack([points[:, :2] - 0.5, np.ones(len(points))])
    across, down, centre = np.linalg.lstsq(shares, points[:, 2:])[0]
    width, height = float(np.linalg.norm(across)), float(np.linalg.norm(down))
    if not min(width, height) > 0:
        return None
    right, up = across / width, -down / height
    x, y, distance = np.array([right, up, np.cross(right, up)]) @ (eye - centre)
    return Screen((width, height), (width, height), abs(distance), (x, y))  # its pixels are unknown, and unused


def _usable_code(code: Floats) -> np.ndarray:
    """Of the old validity codes, 0 and 1 are sure of the eye, 2 and 3 are not, and 4 is lost."""
    return code < 2


_UNIT = "(?: ms| us)?"
_MOVEMENTS = {"fixation": labels.FIXATION, "saccade": labels.SACCADE, "eyesnotfound": labels.LOST}
_PRO_LAB_ROWS: dict[str, Names] = {
    # The recording's own stamps may be rounded to milliseconds, but events have no other.
    "t": ("recording timestamp us", f"eyetracker timestamp{_UNIT}", f"(?:recording|computer) timestamp{_UNIT}"),
    "event_t": (f"recording timestamp{_UNIT}", f"computer timestamp{_UNIT}"),
    "kind": ("sensor", "validity left", "validity right"),
    "marker": "event(?: value)?",
    "trial": "participant name|recording name",
    "vendor_label": "eye movement type",
    **per_eye("left", "right", pupil="pupil diameter @(?: mm)?"),
}
_PX = "(?: dacs ?px| px)?"
PRO_LAB = Dialect(
    "tobii_prolab",
    {
        **_PRO_LAB_ROWS,
        **{axis: f"gaze point {axis}{_PX}" for axis in "xy"},
        **{size: f"recording resolution {size}(?: px)?" for size in ("width", "height")},
        **per_eye(
            "left",
            "right",
            valid="validity @",
            **{axis: f"gaze point @ {axis}{_PX}" for axis in "xy"},
            **{f"mm_{axis}": f"gaze point @ {axis} dacs ?mm" for axis in "xy"},
            **{f"eye_{axis}": f"eye position @ {axis}(?: dacs ?mm)?" for axis in "xyz"},
        ),
    },
    sample_kind="eye tracker|valid|invalid",
    labels=_MOVEMENTS,
    screen=_pro_lab_screen,
)
GLASSES = Dialect(
    "tobii_prolab",
    {**_PRO_LAB_ROWS, **{axis: f"gaze point 3d {axis}(?: hucs ?mm| mm)?" for axis in "xyz"}},
    DEGREES,
    needs=("z",),
    sample_kind=PRO_LAB.sample_kind,
    labels=_MOVEMENTS,
    direction=lambda left, up, ahead: ray_to_degrees(-left, up, ahead),
)
STUDIO = Dialect(
    "tobii_studio",
    {
        "t": ("microsecondtimestamp", "eyetrackertimestamp", "recordingtimestamp", "timestamp"),
        "event_t": ("recordingtimestamp", "timestamp"),
        "kind": "validity(?:left|right)",
        "marker": "event|descriptor|(?:studio|external|mouse|keypress)event(?:data|value)?",
        "trial": "participantname|recordingname",
        "vendor_label": "gazeeventtype",
        **{axis: f"gazepoint{axis}(?: adcspx)?" for axis in "xy"},
        **per_eye(
            "left",
            "right",
            **{axis: f"gazepoint{axis}@|gazepoint@{axis} adcspx" for axis in "xy"},
            pupil="pupil@",
            valid="validity@",
        ),
    },
    needs=("kind",),
    tracked=_usable_code,
    lost_at=(0,),
    sample_kind=r"\d(?:[.,]0*)?",
    labels=_MOVEMENTS,
    ragged=True,
)
_SPACE = {"mm": "point", "eye": "origin"}
SDK = Dialect(
    "tobii_sdk",
    {
        "t": ("device time stamp", "system time stamp"),  # spreadsheets round the longer system stamp
        "marker": "msg|message|marker|event|trigger",
        **per_eye(
            "left",
            "right",
            **{axis: f"@ gaze point on display area(?: {axis})?" for axis in "xy"},
            **{
                f"{role}_{axis}": f"@ gaze {name} in user coordinate(?:s| system)(?: {axis})?"
                for role, name in _SPACE.items()
                for axis in "xyz"
            },
            pupil="@ pupil diameter",
            valid="@ gaze point valid(?:ity)?",
        ),
    },
    NORM,
    "us",
    items={f"{s}{role}{axis}": i for s in SIDES for role in ("", "mm_", "eye_") for i, axis in enumerate("xyz")},
    screen=_sdk_screen,
)
OLD_SDK = Dialect(
    "tobii_sdk",
    {
        "t": ("tettime", "(?:eyetracker|remote)? ?time ?stamp", "rttime", "time"),
        "marker": "currentobject|event",
        "trial": "trialid",
        **per_eye(
            "left",
            "right",
            **{axis: f"{axis} ?gaze ?pos ?@ ?eye|@ ?(?:eye ?)?gaze ?point ?2d ?{axis}" for axis in "xy"},
            pupil="diameter ?pupil ?@ ?eye|@ ?(?:eye ?)?pupil(?: ?diameter)?",
            valid="validity ?@ ?eye|@ ?(?:eye ?)?validity",
        ),
    },
    NORM,
    tracked=_usable_code,
    lost_at=(-1,),
)


def read(file: File, options: ReadOptions) -> Recording | None:
    found = find(file, options, (GLASSES, PRO_LAB, STUDIO, SDK, OLD_SDK))
    if not found:
        return None
    table, dialect = found
    recording = read_table(table, dialect)
    recording.assumptions.append(f"time is from {table.names[dialect.places(table.names)['t'][0]]!r}")
    if size := re.search(r"(?i)recording resolution\W+(\d+) ?x ?(\d+)", table.preamble):
        recording.screen_px = float(size[1]), float(size[2])
    return recording
