"""What a stream's channels mean: by the relay that sent it, by the XDF convention, or as the user says."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from rtgaze import log
from rtgaze.errors import UsageError
from rtgaze.files import ReadOptions
from rtgaze.files.parts.frames import DEGREES, NORM, PIXELS, Frame
from rtgaze.files.parts.options import Origin, Unit
from rtgaze.geometry import Screen
from rtgaze.vendors import NEON_CAMERA, PUPIL_CONFIDENCE, eyelink_tracked, lsl_channels
from rtgaze_drivers.parts.driver import DriverOptions
from rtgaze_drivers.parts.points import LOST, Eye, Point, Project, mean_pupil, projector
from rtgaze_drivers.parts.pupil_core import Field, PupilEyes, direction

Values = Sequence[float]
Lost = Sequence[float | None]
Sample = tuple[int, Eye, Eye, Eye]  # the eyes, the left, the right, and the point if there are no eyes

USUALLY_LOST = 0, -1  # what x and y both hold when gaze is lost, as files of unknown origin are read too

_FRAMES = {"px": PIXELS, "norm": NORM, "norm-up": Frame("norm", "bottom-left"), "degrees": DEGREES}
_SIDES = {"left_": log.LEFT, "right_": log.RIGHT}


class LslOptions(DriverOptions, frozen=True):
    columns: str | dict[str, str | int] | None = None  # as for a table: "x=1,y=2" or "left_x=LABEL,..."
    units: Unit | None = None
    origin: Origin | None = None
    lost_value: float | None = None  # what x and y both hold when gaze is lost
    camera_degrees: Field = None
    markers: str | None = None  # names of marker streams, with commas between; or "*" for all


class Layout:
    """`read` makes a sample of one row of values."""

    def __init__(self, name: str, channels: list[dict[str, str]], screen: Screen | None, options: LslOptions) -> None:
        self._labels = [channel["label"] for channel in channels]
        known = None if options.columns else lsl_channels(name, channels)
        if not known and not options.columns:
            listed = ", ".join(self._labels) if all(self._labels) else f"{len(channels)} without labels"
            raise UsageError(
                f"cannot tell which channels of {name!r} are gaze ({listed}); "
                "name them, as in --set columns=x=1,y=2 --set units=px"
            )
        self.relay, self._columns, units = known or ("manual", self._mapped(options), None)
        self.device_t = self._columns.get("device_t")  # a channel of milliseconds, if the stamps are only arrivals
        self.on_screen = units not in ("ray", "neon")
        self.read: Callable[[Values, float], Sample]
        if units == "ray":
            self.units, self.read = "scene camera", self._pupil_core(PupilEyes(options.camera_degrees))
        elif units == "neon":
            self.units, self.read = "scene camera", self._plain(_through_neon, [options.lost_value])
        else:
            frame = _frame(name, units, options)
            is_unknown = self.relay in ("generic", "manual") and frame.units != "deg" and options.lost_value is None
            lost_at = USUALLY_LOST if is_unknown else [options.lost_value]
            self.units, self.read = str(frame), self._plain(projector(frame, screen), lost_at)

    def _mapped(self, options: LslOptions) -> dict[str, int]:
        columns = {}
        for role, channel in ReadOptions(columns=options.columns).roles().items():
            if not role.endswith(("x", "y", "pupil", "valid")) or role.startswith("target"):
                raise UsageError(f"a stream has no use for the column {role}; leave it out")
            if channel not in self._labels and not (channel.isdigit() and 0 < int(channel) <= len(self._labels)):
                raise UsageError(f"the stream has no channel {channel!r}; give a label, or 1 to {len(self._labels)}")
            columns[role] = self._labels.index(channel) if channel in self._labels else int(channel) - 1
        if not any({f"{side}x", f"{side}y"} <= columns.keys() for side in ("", *_SIDES)):
            raise UsageError("the columns lack a position; give x and y, or left_x and left_y, or right_x and right_y")
        return columns

    def _plain(self, project: Project, lost_at: Lost) -> Callable[[Values, float], Sample]:
        sides = [side for side in _SIDES if {f"{side}x", f"{side}y"} <= self._columns.keys()]
        eyes = sum(_SIDES[side] for side in sides)
        left, right, point = (self._eye(side, side in (sides or [""]), project, lost_at) for side in (*_SIDES, ""))
        if self.relay == "eyelink":
            first, second = ((self._columns[f"{side}x"], self._columns[f"{side}y"]) for side in _SIDES)

            def read(values: Values, t: float) -> Sample:
                """An eye that is not being recorded is at 0, 0."""
                absent = [values[x] == values[y] == 0 for x, y in (first, second)]
                present = log.BOTH - log.LEFT * absent[0] - log.RIGHT * absent[1]
                return present or eyes, LOST if absent[0] else left(values), LOST if absent[1] else right(values), LOST

        elif eyes:

            def read(values: Values, t: float) -> Sample:
                return eyes, left(values), right(values), LOST

        else:

            def read(values: Values, t: float) -> Sample:
                one, other, gaze = left(values), right(values), point(values)
                return 0, one, other, (*gaze[:2], mean_pupil(one[2], other[2])) if math.isnan(gaze[2]) else gaze

        return read

    def _eye(self, side: str, placed: bool, project: Project, lost_at: Lost) -> Callable[[Values], Eye]:
        columns, is_eyelink = self._columns, self.relay == "eyelink"
        size = columns.get(f"{side}pupil", columns.get("pupil") if placed else None)
        if not placed:
            return (lambda values: LOST) if size is None else lambda values: (math.nan, math.nan, values[size])
        across, up = columns[f"{side}x"], columns[f"{side}y"]
        valid = columns.get(f"{side}valid", columns.get("valid", columns.get("confidence")))

        def read(values: Values) -> Eye:
            x, y, pupil = values[across], values[up], math.nan if size is None else values[size]
            if (valid is not None and not values[valid] >= PUPIL_CONFIDENCE) or (x == y and x in lost_at):
                return LOST
            if (is_eyelink or abs(x) > 3e4) and not eyelink_tracked(x, y, pupil):  # other relays borrow its markers
                return LOST
            return *project(x, y), pupil

        return read

    def _pupil_core(self, eyes: PupilEyes) -> Callable[[Values, float], Sample]:
        places = {label: index for index, label in enumerate(self._labels)}

        def pick(*labels: str) -> Callable[[Values], list[float]]:
            indices = [places.get(label) for label in labels]
            return lambda values: [math.nan if index is None else values[index] for index in indices]

        ray, norm = pick(*(f"gaze_point_3d_{axis}" for axis in "xyz")), pick("norm_pos_x", "norm_pos_y")
        normals = [pick(*(f"gaze_normal{eye}_{axis}" for axis in "xyz")) for eye in (1, 0)]  # left, right
        in_px, in_mm = (pick(f"diameter1_{kind}", f"diameter0_{kind}") for kind in ("2d", "3d"))
        confidence = self._columns["confidence"]

        def read(values: Values, t: float) -> Sample:
            pupils = [px if math.isnan(mm) else mm for px, mm in zip(in_px(values), in_mm(values), strict=True)]
            seen = log.LEFT * (not math.isnan(pupils[0])) + log.RIGHT * (not math.isnan(pupils[1])) or log.BOTH
            point, gazes = eyes.in_scene(ray(values), norm(values)), [direction(each(values)) for each in normals]
            return seen, *eyes.sample(t, seen, values[confidence], point, gazes, pupils), LOST

        return read


def describe_channels(info: Any) -> list[dict[str, str]]:
    """One for each channel, though relays describe too few, or none."""
    channel, channels = info.desc().child("channels").child("channel"), []
    for _ in range(info.channel_count()):
        channels.append({key: channel.child_value(key) for key in ("label", "eye", "type", "unit")})
        channel = channel.next_sibling()
    return channels


def _frame(name: str, units: str | None, options: LslOptions) -> Frame:
    if options.units:
        return Frame(options.units, options.origin or ("top-left" if options.units in ("px", "norm") else "centre"))
    if units is None:
        raise UsageError(
            f"the stream {name!r} does not settle its units and origin; "
            "add --set units=px, norm or deg, and --set origin=top-left, bottom-left or centre"
        )
    return _FRAMES[units]._replace(origin=options.origin) if options.origin else _FRAMES[units]


def _through_neon(x: float, y: float) -> Point:
    right, up = NEON_CAMERA.to_degrees(x, y)
    return float(right), float(up)
