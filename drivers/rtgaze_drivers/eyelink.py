"""SR Research's EyeLink, through pylink's queue, which unlike its newest sample skips nothing."""

import math
import time
from typing import Any

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.files.parts.frames import NORM
from rtgaze.geometry import Screen
from rtgaze.vendors import EYELINK_HALF_MS, eyelink_tracked
from rtgaze_drivers.parts.clock import DeviceClock
from rtgaze_drivers.parts.driver import Driver, DriverOptions
from rtgaze_drivers.parts.points import LOST, Eye, projector, require_screen

DEFAULT_ADDRESS = "100.1.1.1"
SAMPLE, END_SAMPLES, LOST_DATA = 200, 16, 0x3F  # codes in the queue
IDLE_MODE = 1
NAP = 0.0003  # seconds between looks at the queue; pylink's own waits would freeze every other thread
QUIET = 0.02  # seconds without a sample, after which the tracker is asked whether it is recording
PROBE_PERIOD = 0.5
REPLY_PATIENCE = 0.1
LONGEST_BREAK = 86_400.0  # seconds for which samples may wait in the queue, while an experiment does not ask
MOST_ITEMS = 1 << 16  # in one read: more than the queue holds, so that one call always catches up


class EyeLink(Driver):
    """`eyelink` or `eyelink:ADDRESS`; or the experiment's own `pylink.EyeLink`, which is only listened to."""

    SILENT = "the EyeLink sends no samples; start recording with link samples on, as in startRecording(1, 1, 1, 1)"
    thread_safe = False

    @classmethod
    def adopts(cls, device: object) -> bool:
        return hasattr(device, "getFloatData") and hasattr(device, "trackerTimeUsec")

    def __init__(self, address: Any, screen: Screen | None, options: DriverOptions) -> None:
        super().__init__(address, screen, options)
        self._project, self._px = projector(NORM, screen), require_screen(screen).px
        self.reconnects = isinstance(address, str)
        self._address = address or DEFAULT_ADDRESS if self.reconnects else ""
        self._link: Any = None if self.reconnects else address
        self.device_clock = DeviceClock(belief=LONGEST_BREAK)
        self._paused = False
        self._area: tuple[float, float, float, float] | None = None  # left, top, width and height in its own pixels
        self._heard = self._probe_due = -math.inf
        self.open()

    def connect(self, patience: float) -> None:
        if not self.reconnects:
            return
        pylink = require("pylink", "eyelink")
        try:
            self._link = link = pylink.EyeLink(self._address)
        except RuntimeError as error:
            raise Error(
                f"no EyeLink answers at {self._address} ({str(error).strip()}); "
                "check that the Host PC is running, and that this machine's address is on its subnet"
            ) from None
        link.setOfflineMode()
        link.sendCommand("link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,STATUS")

    def begin(self) -> None:
        self._area, self._probe_due, self._heard = None, -math.inf, time.perf_counter()
        self._link.resetData()
        if self.reconnects and (code := self._link.startRecording(0, 0, 1, 0)):
            raise Error(f"the EyeLink would not start recording (code {code}); leave its setup screen, and try again")

    def receive(self, timeout: float) -> None:
        now = time.perf_counter()
        deadline = now + timeout
        if not self._link.isConnected():  # first, since other calls on a closed link still send
            self.device_clock.forget()
            self._probe_due = -math.inf
            raise Error("the link to the EyeLink is closed; check the cable and the Host PC")
        if now > self._probe_due:
            if (microseconds := self._link.trackerTimeUsec()) >= 0:  # a dummy link has no clock
                self.device_clock.probed(microseconds / 1e6, now, time.perf_counter())
            self._probe_due = now + PROBE_PERIOD
        while not self._drain():
            now = time.perf_counter()
            if now - self._heard > QUIET:
                self._heard = now
                self._check_recording()
            if now >= deadline:
                return
            time.sleep(NAP)

    def disconnect(self) -> None:
        if self.reconnects and self._link:
            link, self._link = self._link, None
            try:
                if link.isConnected():
                    link.stopRecording()
            finally:
                link.close()

    def _drain(self) -> bool:
        link, found = self._link, False
        for _ in range(MOST_ITEMS):
            if not (code := link.getNextData()):
                break
            if code == SAMPLE and (sample := link.getFloatData()) is not None:
                self._add(sample)
                found = True
            elif code == END_SAMPLES:
                self._pause()
            elif code == LOST_DATA:
                self.counts["overflows"] += 1
        return found

    def _add(self, sample: Any) -> None:
        milliseconds = sample.getTime()
        if sample.getFlags() & EYELINK_HALF_MS and milliseconds % 1 == 0:
            milliseconds += 0.5
        left, right = sample.getLeftEye(), sample.getRightEye()
        eyes = log.LEFT * (left is not None) + log.RIGHT * (right is not None)
        self._heard, self._paused = time.perf_counter(), False
        self.add(milliseconds / 1e3, self._heard, eyes or log.BOTH, self._eye(left), self._eye(right))

    def _eye(self, eye: Any) -> Eye:
        if eye is None:
            return LOST
        (x, y), pupil = eye.getGaze(), eye.getPupilSize()
        if not eyelink_tracked(x, y, pupil):
            return LOST
        self._area = left, top, width, height = self._area or self._ask_area()
        return *self._project((x - left) / width, (y - top) / height), pupil

    def _ask_area(self) -> tuple[float, float, float, float]:
        """Asked anew for each recording, since an experiment sets it whenever it likes."""
        self._link.readRequest("screen_pixel_coords")
        deadline = time.perf_counter() + REPLY_PATIENCE
        while not (reply := self._link.readReply()) and time.perf_counter() < deadline:
            time.sleep(NAP)
        try:
            left, top, right, bottom = map(float, (reply or "").replace(",", " ").split())
        except ValueError:
            return 0, 0, *self._px
        self.details["screen_pixel_coords"] = [left, top, right, bottom]
        return (left, top, right - left + 1, bottom - top + 1) if right > left and bottom > top else (0, 0, *self._px)

    def _check_recording(self) -> None:
        if self._link.isRecording() == 0:  # which means that it is
            return
        self._drain()
        self._pause()
        self.is_alive()
        if self.reconnects and self._link.getCurrentMode() == IDLE_MODE:  # not while the operator calibrates
            self.begin()

    def _pause(self) -> None:
        """Between trials an experiment stops recording on purpose, and that is no loss."""
        if not self._paused:
            self._paused, self._area = True, None
            self.add_entry(log.Pause())
