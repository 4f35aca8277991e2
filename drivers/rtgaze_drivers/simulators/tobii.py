"""Tobii's runtime, in place of the SDK's native library, so that the SDK's own Python code runs over it."""

import math
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any, ClassVar
from unittest import mock

from rtgaze.geometry import Floats
from rtgaze_drivers.simulators.base import FAULTS, Eye, Simulator
from rtgaze_drivers.tobii import import_sdk

GAZE, NOTIFICATIONS = 1, 5  # the native library's numbers for its streams
TILT = math.radians(20)  # of the tracker against the screen
SYSTEM_EPOCH = 123.456  # the SDK's clock less the host's


class TobiiRuntime(Simulator):
    """`source` is a real `tobii_research.EyeTracker`. Callbacks come from another thread, and race its calls."""

    FAULTS: ClassVar[dict[str, str]] = FAULTS | {
        "one-eye": "the left eye is lost for a second",
        "rate-change": "the rate halves",
    }

    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self.screen.from_degrees(x, y, "norm")

    def __enter__(self) -> Simulator:
        self._sdk = import_sdk()
        interop = import_module("tobiiresearch.interop.interop")
        self._patch = mock.patch.object(interop, "tobii_research_interop", self)
        self._patch.start()
        self._callbacks: dict[int, Callable[[dict[str, Any]], None]] = {}
        self._divisor = 1
        names = "address", "device_name", "serial_number", "model", "firmware_version", "runtime_version"
        data = dict.fromkeys(names, "simulated") | {"device_capabilities": (), "core_eyetracker": id(self)}
        self.source = self._sdk.EyeTracker(interop.TobiiProEyeTrackerData(data))
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self._patch.stop()

    def up(self) -> None:
        self._notify(self._sdk.EYETRACKER_NOTIFICATION_CONNECTION_RESTORED)

    def down(self) -> None:
        self._notify(self._sdk.EYETRACKER_NOTIFICATION_CONNECTION_LOST)

    def has_client(self) -> bool:
        return GAZE in self._callbacks

    def strike(self) -> None:
        if "rate-change" in self.faults:
            self._divisor = 2
            self._notify(self._sdk.EYETRACKER_NOTIFICATION_GAZE_OUTPUT_FREQUENCY_CHANGED)

    def send(self, host_t: float, left: Eye, right: Eye) -> None:
        data: dict[str, Any] = {
            "device_time_stamp": round(1e6 * self.clock(host_t)),
            "system_time_stamp": _system(host_t),
        }
        for side, eye, across in (("left", left, -31.0), ("right", right, 31.0)):
            valid = int(eye.is_tracked and not (side == "left" and self.during("one-eye")))
            x, y, pupil = eye if valid else (math.nan,) * 3
            origin = self._in_user_system(across, 0, self.screen.distance_mm) if valid else (math.nan,) * 3
            fields = {"gaze_point_on_display_area": (x, y), "gaze_point_in_user_coordinate_system": (math.nan,) * 3}
            fields |= {"gaze_origin_in_user_coordinate_system": origin}
            data |= {f"{side}_{name}": value for name, value in fields.items()} | {f"{side}_pupil_diameter": pupil}
            data |= {f"{side}_{name}_validity": valid for name in ("gaze_point", "pupil", "gaze_origin")}
        if not self.sent % self._divisor and (callback := self._callbacks.get(GAZE)):
            callback(data)

    def call_function(self, name: str, arguments: tuple[Any, ...], done: Callable[[tuple[Any, ...]], None]) -> int:
        """The native library's one entry."""
        result: Any = None
        if name == "subscribe_to":
            self._callbacks[arguments[0]] = arguments[2]
        elif name == "unsubscribe_from":
            self._callbacks.pop(arguments[0], None)
        elif name == "get_system_time_stamp":
            result = _system(time.perf_counter())
        elif name == "get_gaze_output_frequency":
            result = round(self.rate / self._divisor)
        elif name == "get_display_area":
            across, up = (size / 2 for size in self.screen.mm)
            corners = {"top_left": (-across, up), "top_right": (across, up), "bottom_left": (-across, -up)}
            result = {name: self._in_user_system(x, y, 0) for name, (x, y) in corners.items()}
        done((0, result))
        return 0

    def _in_user_system(self, right: float, up: float, out: float) -> tuple[float, ...]:
        """From millimetres about the screen's centre. The tracker is under the screen, and looks up."""
        up += self.screen.mm[1] / 2 + 20
        return right, up * math.cos(TILT) - out * math.sin(TILT), up * math.sin(TILT) + out * math.cos(TILT)

    def _notify(self, kind: str) -> None:
        if callback := self._callbacks.get(NOTIFICATIONS):
            callback({"notification_type": kind, "system_time_stamp": _system(time.perf_counter())})


def _system(host_t: float) -> int:
    return round(1e6 * (host_t + SYSTEM_EPOCH))
