"""An EyeLink's link, as pylink shows it. The protocol beneath is SR Research's secret, so this is an object."""

import math
from collections import deque
from typing import Any, ClassVar

from rtgaze import log
from rtgaze.extras import require
from rtgaze.geometry import Floats
from rtgaze.vendors import EYELINK_HALF_MS
from rtgaze_drivers.simulators.base import FAULTS, Eye, Simulator

QUEUE = 4000  # items
WRAP = 2**32  # milliseconds
OWN_PIXELS = 1024, 768


class EyeLinkHost(Simulator):
    """`source` stands for a `pylink.EyeLink` that is recording, and gives pylink's real data objects."""

    FORMS = "flagged", "fractional"  # how the later of two samples in a millisecond is told apart
    FAULTS: ClassVar[dict[str, str]] = FAULTS | {
        "one-eye": "only the right eye is recorded",
        "ms-wrap": "the 32-bit clock wraps",
        "events": "the parser's events follow their samples, among codes that mean nothing",
        "overflow": "a tenth of a second gives way to a lost-data item",
        "start-fails": "startRecording returns an error",
        "between-trials": "the experiment stops recording for a second",
        "own-pixels": "screen_pixel_coords is not the screen's size",
    }

    source: "Link" = None  # type: ignore[assignment]

    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        self.px = OWN_PIXELS if "own-pixels" in self.faults else self.screen.px
        across, down = self.screen.from_degrees(x, y, "norm")
        return across * self.px[0], down * self.px[1]

    def up(self) -> None:
        self.pylink = require("pylink", "eyelink")
        self.source = self.source or Link(self)
        self.is_on = True

    def down(self) -> None:
        self.is_on = False

    def connect(self, address: str) -> "Link":
        """What `pylink.EyeLink` does."""
        if not self.is_on:
            raise RuntimeError(f"Could not connect to tracker at {address}")
        self.source = Link(self)
        self.source.recording = False
        return self.source

    def has_client(self) -> bool:
        return self.source.recording and self.source.is_read

    def strike(self) -> None:
        if "ms-wrap" in self.faults:
            self.epoch += WRAP / 1e3 - math.floor(1e3 * self.clock(self.started + self.elapsed)) / 1e3
        if "overflow" in self.faults:
            self.source.queue.append((self.pylink.LOSTDATAEVENT, None))
        if "between-trials" in self.faults:
            self.source.queue.append((self.pylink.ENDSAMPLES, None))

    def send(self, host_t: float, left: Eye, right: Eye) -> None:
        if self.during("between-trials") or (self.during("overflow") and self.elapsed < self.fault_at + 0.1):
            return
        pylink, eyes = self.pylink, log.RIGHT if "one-eye" in self.faults else self.eyes or log.BOTH
        whole, half = divmod(round(2e3 * self.clock(host_t)), 2)
        t = whole % WRAP + (half / 2 if self.form == "fractional" else 0.0)
        flags = pylink.SAMPLE_LEFT * (eyes & log.LEFT) | pylink.SAMPLE_RIGHT * (eyes >> 1) | EYELINK_HALF_MS * half
        missing = Eye(pylink.MISSING_DATA, pylink.MISSING_DATA, 0)
        x, y, pupil = zip(*(eye if eye.is_tracked else missing for eye in (left, right)), strict=True)
        unused = [(0, 0)] * 4, [35, 35, 0, 0, 0, 0, (0,) * 8, *[None] * 16]
        self.source.newest = pylink.Sample(t, pylink.SAMPLE_TYPE, flags, *unused[0], pupil, x, y, *unused[1])
        self.source.queue.append((pylink.SAMPLE_TYPE, self.source.newest))
        if self.every(100, "events"):
            ends = [(0, 0, 0, 0)] * 5
            event = pylink.EndSaccadeEvent((t - 30, pylink.ENDSACC, 1, 0, t - 60, t - 30), [*ends, (0, 0, 0)], ends * 2)
            self.source.queue.extend([(pylink.ENDSACC, event), (pylink.BREAKPARSE, None), (77, None)])


class Link:
    """The part of `pylink.EyeLink` that concerns data."""

    def __init__(self, host: EyeLinkHost) -> None:
        self._host = host
        self.queue: deque[tuple[int, Any]] = deque(maxlen=QUEUE)
        self.newest: Any = None
        self.recording, self.is_read = True, False
        self._item: Any = None
        self._reply = ""
        self._closed = False

    def isConnected(self) -> int:
        return int(not self._closed)  # a link that breaks is found out by the next call that uses it

    def isRecording(self) -> int:
        return 0 if self._check().recording and not self._host.during("between-trials") else -1

    def getCurrentMode(self) -> int:
        return 4 if self._check().recording else 1

    def startRecording(self, *switches: int) -> int:
        self.recording = "start-fails" not in self._check()._host.faults
        return 0 if self.recording else -1

    def stopRecording(self) -> None:
        self._check().recording = False

    setOfflineMode = stopRecording

    def sendCommand(self, text: str) -> int:
        self._check()
        return 0

    def readRequest(self, name: str) -> None:
        width, height = self._check()._host.px
        self._reply = f"0.00, 0.00, {width - 1:.2f}, {height - 1:.2f}" if name == "screen_pixel_coords" else ""

    def readReply(self) -> str:
        return self._reply

    def trackerTimeUsec(self) -> float:
        return 1e6 * self._check()._host.clock() % (1e3 * WRAP)

    def resetData(self) -> None:
        self._check().queue.clear()

    def getNextData(self) -> int:
        self._check().is_read = True
        code, self._item = self.queue.popleft() if self.queue else (0, self._item)
        return code

    def getFloatData(self) -> Any:
        return self._item

    def getNewestSample(self) -> Any:
        """The same one again, until another comes."""
        return self.newest

    def close(self) -> None:
        self._closed, self.recording = True, False

    def _check(self) -> "Link":
        if self._closed or not self._host.is_on:
            raise RuntimeError("link terminated")
        return self
