"""The programs that relay a tracker to LSL, each with its own channels and habits."""

import math
import secrets
from typing import Any, ClassVar

from rtgaze.extras import require
from rtgaze.geometry import Floats
from rtgaze.live.lsl_out import lsl_ahead
from rtgaze_drivers.simulators.base import FAULTS, Eye, Simulator, midpoint
from rtgaze_drivers.simulators.neon import through_nominal_camera
from rtgaze_drivers.simulators.pupil import in_image, ray

Channel = tuple[str, str, str, str]  # label, eye, type and unit
_SIDES = "left", "right"
_NAN = [math.nan]


def _plain(labels: str, kind: str = "", unit: str = "", eye: str = "") -> list[Channel]:
    return [(label, eye, kind, unit) for label in labels.split()]


def _triple(label: str) -> str:
    return " ".join(label.format(axis) for axis in "xyz") + " "


def _convention(unit: str, pupil: str) -> list[Channel]:
    kinds = ("x", "ScreenX", unit), ("y", "ScreenY", unit), ("pupil", pupil, "mm")
    return [(f"{side}_{name}", side, kind, unit) for side in _SIDES for name, kind, unit in kinds]


def _titta(side: str) -> list[Channel]:
    groups = {
        "gaze_point": "x.position_on_display_area y.position_on_display_area " + _triple("{}.position_in_user"),
        "pupil": "diameter",
        "gaze_origin": _triple("{}.position_in_user"),
        "eye_openness": "diameter",
    }
    names = [f"{name}.{group}" for group, own in groups.items() for name in f"{own} valid available".split()]
    return [(f"{name}.{side}_eye", side, "", "") for name in names]


_NEON_EYE = "PupilDiameter " + _triple("EyeballCenter{}") + _triple("OpticalAxis{}")
_PUPIL = "confidence norm_pos_x norm_pos_y " + _triple("gaze_point_3d_{}")
_PUPIL += "".join(map(_triple, ["eye_center0_3d_{}", "eye_center1_3d_{}", "gaze_normal0_{}", "gaze_normal1_{}"]))
_EYELINK = "leftEyeX leftEyeY rightEyeX rightEyeY leftPupilArea rightPupilArea pixelsPerDegreeX pixelsPerDegreeY"

# Of each relay: its stream's name, type, format and nominal rate (None for the true one), and its channels.
_RELAYS: dict[str, tuple[str, str, str, float | None, list[Channel]]] = {
    "xdf": ("simulated", "Gaze", "double64", None, _convention("pixels", "Diameter")),
    "pupil": (
        "pupil_capture",
        "Gaze",
        "double64",
        0,
        _plain(_PUPIL + "diameter0_2d diameter1_2d diameter0_3d diameter1_3d"),
    ),
    "neon": (
        "simulated_Neon Gaze",
        "Gaze",
        "float32",
        200,
        _plain("x y") + [c for s in _SIDES for c in _plain(_NEON_EYE, eye=s)],
    ),
    "tobii": ("Tobii", "Gaze", "float32", 600, _convention("screencoords", "pupilsize")),
    "titta": ("Tobii_gaze", "Gaze", "double64", None, _titta("left") + _titta("right")),
    "eyelink": (
        "EyeLink",
        "Gaze",
        "double64",
        500,
        _plain(f"{_EYELINK} eyelink_timestamp LSL_timestamp", "eyetracking"),
    ),
    "gazepoint": (
        "GazepointEyeTracker",
        "gaze",
        "float32",
        60,
        _plain("FPOGX FPOGY FPOGS FPOGD FPOGID FPOGV", unit="percent"),
    ),
}


class LslRelay(Simulator):
    """Unlike the others, it can be found from the network, as every LSL stream can, unless `lsl_api.cfg` says not."""

    FORMS = tuple(_RELAYS)
    FAULTS: ClassVar[dict[str, str]] = {fault: FAULTS[fault] for fault in ("stall", "outage")} | {
        "no-metadata": "the channels are not described",
        "wrong-rate": "the nominal rate is a third of the real one",
        "no-source-id": "the stream has no source id, so liblsl cannot recover it",
        "other-clock": "the stamps are the tracker's own, hours from LSL's clock",
    }

    _source_id = ""

    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        if self.form in ("pupil", "neon"):
            return through_nominal_camera(x, y) if self.form == "neon" else (x, y)
        return self.screen.from_degrees(x, y, "px" if self.form in ("xdf", "eyelink") else "norm")

    def up(self) -> None:
        self._pylsl = pylsl = require("pylsl", "lsl")
        name, kind, number, rate, channels = _RELAYS[self.form]
        rate = (self.rate if rate is None else rate) / (3 if "wrong-rate" in self.faults else 1)
        self._source_id = self._source_id or f"simulated-{secrets.token_hex(4)}"
        source_id = "" if "no-source-id" in self.faults else self._source_id
        info = pylsl.StreamInfo(name, kind, len(channels) + (self.form == "titta"), rate, number, source_id)
        if "no-metadata" not in self.faults:
            described = info.desc().append_child("channels")
            for values in channels:
                channel = described.append_child("channel")
                for key, value in zip(("label", "eye", "type", "unit"), values, strict=True):
                    channel.append_child_value(key, value)
        self._outlet: Any = pylsl.StreamOutlet(info, chunk_size=1)
        self._ahead = lsl_ahead(pylsl) + 20_000 * ("other-clock" in self.faults)
        self.source = f"lsl:{source_id or name}"

    def down(self) -> None:
        self._outlet = None

    def has_client(self) -> bool:
        return bool(self._outlet.have_consumers())

    def send(self, host_t: float, left: Eye, right: Eye) -> None:
        on_arrival = self.form == "eyelink"
        stamp = self._pylsl.local_clock() if on_arrival else host_t + self._ahead
        self._outlet.push_sample(self._values(self.clock(host_t), stamp, left, right), stamp)

    def _values(self, t: float, stamp: float, left: Eye, right: Eye) -> list[float]:
        point = midpoint(left, right)
        left, right = (eye if eye.is_tracked else Eye(*_NAN * 3) for eye in (left, right))
        match self.form:
            case "pupil":
                confidence, point = (0.98, point) if point.is_tracked else (0.1, Eye(33, -21, 1))
                rays = [*ray(point, 500), *[0.0] * 6, *ray(right), *ray(left)]
                return [confidence, *in_image(point), *rays, *[right.pupil, left.pupil] * 2]
            case "neon":
                return [point.x, point.y, left.pupil, *[0.0] * 6, right.pupil, *[0.0] * 6]
            case "titta":
                rows = [
                    [e.x, e.y, *_NAN * 3, *[e.is_tracked, 1], e.pupil, e.is_tracked, 1, *_NAN * 8]
                    for e in (left, right)
                ]
                return [*rows[0], *rows[1], t]
            case "eyelink":
                left, right = (eye if eye.is_tracked else Eye(-32768, -32768, 0) for eye in (left, right))
                left, right = (Eye(0, 0, 0) if self.eyes == other else e for e, other in ((left, 2), (right, 1)))
                return [*left[:2], *right[:2], left.pupil, right.pupil, 35, 35, round(2e3 * t) / 2, stamp]
            case "gazepoint":
                return [point.x, point.y, t, 0.1, 1, 1] if point.is_tracked else [0.0] * 6
        return [*left, *right]
