"""Tobii's screen-based trackers, through the Pro SDK."""

import math
import queue
import time
from contextlib import suppress
from typing import Any

import numpy as np

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.files.parts.frames import NORM
from rtgaze.geometry import Screen
from rtgaze_drivers.parts.driver import LARGEST_BURST, Driver, DriverOptions
from rtgaze_drivers.parts.points import LOST, Eye, Point, angles, projector

LEANING = 5.0  # seconds over which the eyes' distance is averaged, so that its noise never looks like movement
NEAREST = 100.0  # millimetres; a nearer eye is a wrong measurement

_NOTIFICATIONS = (
    "CONNECTION_LOST",
    "CONNECTION_RESTORED",
    "DISPLAY_AREA_CHANGED",
    "GAZE_OUTPUT_FREQUENCY_CHANGED",
    "STREAM_BUFFER_OVERFLOW",
)


def import_sdk() -> Any:
    return require("tobii_research", "tobii", " on Python 3.10, the only one that Tobii supports, or use an LSL relay")


class Tobii(Driver):
    """`tobii`, `tobii:SERIAL` or `tobii:URI`; or the experiment's own `tobii_research.EyeTracker`."""

    SILENT = "the Tobii sends no gaze; check its cable, and that it has a display set up in Eye Tracker Manager"

    @classmethod
    def adopts(cls, device: object) -> bool:
        return hasattr(device, "subscribe_to") and hasattr(device, "get_display_area")

    def __init__(self, address: Any, screen: Screen | None, options: DriverOptions) -> None:
        super().__init__(address, screen, options)
        self._sdk = sdk = import_sdk()
        self._address = address
        self._tracker: Any = None if isinstance(address, str) else address
        self._project = projector(NORM, screen) if screen else self._project_as_measured
        self._streams = [getattr(sdk, f"EYETRACKER_NOTIFICATION_{name}") for name in _NOTIFICATIONS]
        self._streams += [sdk.EYETRACKER_STREAM_ERRORS, sdk.EYETRACKER_GAZE_DATA]
        # The SDK calls back with its lock held, and breaks if a callback raises: so only queue.
        self._queue: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._callback = self._queue.put
        self._distance, self._measured, self._measured_t = math.nan, 0, 0.0
        self.open()

    def connect(self, patience: float) -> None:
        try:
            self._tracker = tracker = self._tracker or self._find()
            self.details |= {"model": tracker.model, "rate_hz": float(tracker.get_gaze_output_frequency())}
            self._read_display()
        except Error:
            raise
        except Exception as error:  # the SDK's exceptions have no common base
            raise Error(f"cannot reach the Tobii ({type(error).__name__}); check its cable and its licence") from None
        # Both are the host's clocks, so the difference lasts; the least delayed reading gives it best.
        self._ahead = min(-self._sdk.get_system_time_stamp() / 1e6 + time.perf_counter() for _ in range(10))

    def begin(self) -> None:
        for stream in self._streams:
            self._tracker.subscribe_to(stream, self._callback, as_dictionary=True)

    def receive(self, timeout: float) -> None:
        with suppress(queue.Empty):
            self._read(self._queue.get(timeout=timeout))
            for _ in range(min(self._queue.qsize(), LARGEST_BURST)):
                self._read(self._queue.get_nowait())

    def disconnect(self) -> None:
        for stream in self._streams:
            with suppress(Exception):
                self._tracker.unsubscribe_from(stream, self._callback)  # ours alone, never the experiment's

    def status(self) -> dict[str, Any]:
        return super().status() | {"distance_mm": self._distance}

    def _find(self) -> Any:
        if "://" in self._address:
            return self._sdk.EyeTracker(self._address)
        found = self._sdk.find_all_eyetrackers()
        wanted = [tracker for tracker in found if self._address in ("", tracker.serial_number)]
        if len(wanted) == 1:
            return wanted[0]
        if not found:
            raise Error("no Tobii was found; check that Eye Tracker Manager sees it, or give tobii:URI")
        raise Error(f"name one of the Tobiis that were found: {', '.join(f'tobii:{t.serial_number}' for t in found)}")

    def _read_display(self) -> None:
        area = self._tracker.get_display_area()
        self._size = area.width, area.height
        self.details["screen_mm"] = list(self._size)
        corner = np.array(area.bottom_left)
        normal = np.cross(np.array(area.bottom_right) - corner, np.array(area.top_left) - corner)
        if not (length := np.linalg.norm(normal)) > 0 and self.screen is None:
            raise Error("the Tobii has no display set up; do that in Eye Tracker Manager, or give the screen")
        self._normal: list[float] = (normal / (length or math.nan)).tolist()
        self._depth = float(corner @ self._normal)

    def _read(self, data: dict[str, Any]) -> None:
        if "left_gaze_point_validity" not in data:
            self._note(data)
            return
        try:
            t, arrival = data["device_time_stamp"] / 1e6, data["system_time_stamp"] / 1e6 + self._ahead
            self._measure(data, t)
            self.add(t, arrival, log.BOTH, self._eye(data, "left"), self._eye(data, "right"))
        except (KeyError, TypeError, ValueError):
            self.counts["garbage"] += 1

    def _eye(self, data: dict[str, Any], side: str) -> Eye:
        if not data[f"{side}_gaze_point_validity"]:
            return LOST
        pupil = float(data[f"{side}_pupil_diameter"]) if data[f"{side}_pupil_validity"] else math.nan
        return *self._project(*data[f"{side}_gaze_point_on_display_area"]), pupil

    def _measure(self, data: dict[str, Any], t: float) -> None:
        """Follow the eyes' distance from the screen's plane. The tracker's own z is tilted against it."""
        elapsed, self._measured_t = min(abs(t - self._measured_t), 0.1), t
        for side in ("left", "right"):
            if data[f"{side}_gaze_origin_validity"]:
                (x, y, z), (a, b, c) = data[f"{side}_gaze_origin_in_user_coordinate_system"], self._normal
                if NEAREST < (distance := abs(a * x + b * y + c * z - self._depth)) < math.inf:
                    self._measured += 1
                    before = self._distance if self._measured > 1 else distance
                    self._distance = before + (distance - before) * max(elapsed / 2 / LEANING, 1 / self._measured)

    def _project_as_measured(self, x: float, y: float) -> Point:
        return angles((x - 0.5) * self._size[0], (0.5 - y) * self._size[1], self._distance)

    def _note(self, data: dict[str, Any]) -> None:
        kind = str(data.get("notification_type", ""))
        if kind.endswith("connection_lost"):
            self.problem = "the connection to the Tobii was lost; check its cable"
        elif kind.endswith("connection_restored"):
            self.counts["reconnects"] += 1
            self.problem = ""
            self.device_clock.forget()
        elif kind.endswith("display_area_changed"):
            self._read_display()
        elif kind.endswith("frequency_changed"):
            self.details["rate_hz"] = float(self._tracker.get_gaze_output_frequency())
        elif kind.endswith("buffer_overflow"):
            self.counts["overflows"] += 1
        elif "error" in data:
            self.details["stream_error"] = str(data.get("message") or data["error"])
        else:
            self.counts["garbage"] += 1
