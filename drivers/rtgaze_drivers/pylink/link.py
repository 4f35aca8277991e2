"""`pylink.EyeLink`, over an rtgaze session."""

import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import rtgaze
from rtgaze import log
from rtgaze.errors import Error
from rtgaze.live.session import Session
from rtgaze_drivers.pylink import constants as c
from rtgaze_drivers.pylink.queue import Queue
from rtgaze_drivers.pylink.tracker import Display, Sample

FIRST_SAMPLE = 1.0  # seconds to wait for it, where a script needs to know the eyes

# Calls that set up an EyeLink's own hardware, parser or screen. They do nothing, and return 0 for success.
_IDLE = re.compile(
    r"set[A-Z]\w*|draw[A-Z]\w*|(en|dis)ableAutoCalibration|(bitmap|image|bitmapSaveAnd)Backdrop|clearScreen|echo"
    r"|doTrackerSetup|exitCalibration|startSetup|acceptTrigger|(do|start|apply)DriftCorrect|getCalibrationResult"
    r"|(break|escape)Pressed|sendKeybutton|flushKeybuttons|getkey|getButtonStates|readKeyQueue|pumpMessages|inSetup"
    r"|commandResult|waitForModeReady|getRecordingStatus|quietMode|dummy_open|open|terminalBreak"
)


class LinkError(Error, RuntimeError):
    """Scripts catch RuntimeError."""


class EyeLink:
    """The source is that of `use`; or `address`, unless it is a tracker's IP address; or else a running server.

    With None and no source it is a dummy that gives no data, as pylink's is.
    """

    chosen: ClassVar[tuple[object, dict[str, Any]] | None] = None
    current: ClassVar["EyeLink | None"] = None

    def __init__(self, address: str | None = "100.1.1.1", **options: Any) -> None:
        source, options = (self.chosen[0], self.chosen[1] | options) if self.chosen else (address, options)
        self._recording, self._closed = False, False
        self._item: Any = None
        self._reply = ""
        self._file: Path | None = None
        self._session: Session | None = None
        self._queue: Queue | None = None
        try:
            if source is not None:
                self._session = _open(source, options)
                self._queue = Queue(self._session, options.get("screen"))
        except Error as error:
            self.close()
            raise LinkError(str(error)) from None
        EyeLink.current = self

    def __getattr__(self, name: str) -> Callable[..., int]:
        if not _IDLE.fullmatch(name):
            raise AttributeError(f"rtgaze's EyeLink has no {name}; see docs/devices.md for what it has")
        return lambda *arguments, **named: 0

    @property
    def session(self) -> Session | None:
        """For what pylink has no word for: pursuit, regions, boundaries, metrics."""
        return self._session

    def isConnected(self) -> int:
        return 0 if self._closed else 1 if self._session else -1

    def getDummyMode(self) -> bool:
        return self.isConnected() < 0

    def close(self) -> None:
        if self._session:
            self._session.close()
        self._session, self._queue, self._closed, self._recording = None, None, True, False

    def getTrackerVersion(self) -> int:
        return 3

    def getTrackerVersionString(self) -> str:
        return "EYELINK CL 5.15"

    def getCurrentMode(self) -> int:
        return c.IN_RECORD_MODE if self._recording else c.IN_IDLE_MODE

    def getLastButtonPress(self) -> tuple[int, float]:
        return 0, 0.0

    def getCalibrationMessage(self) -> str:
        return "calibrated in the tracker's own software"

    def trackerTime(self) -> float:
        return self._queue.now() if self._queue else 1e3 * time.perf_counter()

    def trackerTimeUsec(self) -> float:
        return 1e3 * self.trackerTime()

    def getSampleRate(self) -> int:
        metrics = self._session and self._session.wait("metrics", FIRST_SAMPLE, since=self._session.now() - 1)
        return round(rate) if (rate := getattr(metrics, "rate_hz", 0)) > 0 else 0

    def sendCommand(self, text: str) -> int:
        self._require_open()
        name, *values = re.findall(r"[^\s=,]+", text) or [""]
        if self._queue and name == "link_event_filter":
            self._queue.event_filter = {value.upper() for value in values}
        elif self._queue and name == "screen_pixel_coords":
            try:
                left, top, right, bottom = map(float, values)
            except ValueError:
                raise LinkError(f"{text!r} is not four numbers; write screen_pixel_coords = 0 0 1919 1079") from None
            self._queue.display = Display(self._queue.display.screen, left, top, right - left + 1, bottom - top + 1)
        return 0

    def setLinkEventFilter(self, words: str) -> int:
        return self.sendCommand(f"link_event_filter = {words}")

    def readRequest(self, name: str) -> int:
        self._reply = str(self.getSampleRate()) if name == "sample_rate" else "0"
        if self._queue and name == "screen_pixel_coords":
            _, left, top, width, height = self._queue.display
            self._reply = f"{left:.2f}, {top:.2f}, {left + width - 1:.2f}, {top + height - 1:.2f}"
        return 0

    def readReply(self) -> str:
        return self._reply

    def sendMessage(self, text: str, offset: float = 0) -> int:
        """A marker, `offset` milliseconds ago."""
        self._require_open()
        if self._session:
            self._session.mark(text, self._session.now() - offset / 1e3)
        return 0

    def startRecording(self, file_samples: int, file_events: int, link_samples: int, link_events: int, /) -> int:
        self._require_open()
        self._recording = True
        self.resetData()
        return self.dataSwitch(c.RECORD_LINK_SAMPLES * bool(link_samples) | c.RECORD_LINK_EVENTS * bool(link_events))

    def stopRecording(self) -> None:
        self._recording = False
        self.dataSwitch(0)

    setOfflineMode = stopRecording

    def isRecording(self) -> int:
        """0 while all is well."""
        over = self._session and self._session.status.state in ("ended", "failed")
        return c.TRIAL_OK if self._recording and not over else c.TRIAL_ERROR

    def dataSwitch(self, flags: int) -> int:
        if queue := self._queue:
            queue.fill()
            queue.wants_samples = bool(flags & c.RECORD_LINK_SAMPLES)
            queue.wants_events = bool(flags & c.RECORD_LINK_EVENTS)
        return 0

    def resetData(self, *ignored: object) -> int:
        if self._queue:
            self._queue.reset()
        return 0

    def waitForBlockStart(self, timeout: float, samples: int, events: int) -> int:
        return int(not self._queue or bool(self._queue.await_sample(max(timeout / 1e3, FIRST_SAMPLE))))

    def eyeAvailable(self) -> int:
        """0 left, 1 right, 2 both, -1 not known yet."""
        if self._queue:
            self._queue.await_sample(FIRST_SAMPLE * self._recording)
        return (self._queue.eyes if self._queue else log.BOTH) - 1

    def getNewestSample(self) -> Sample | None:
        return self._queue.newest() if self._queue and self._recording else None

    def getNextData(self) -> int:
        if not self._queue or not self._has_data():
            return 0
        self._item = self._queue.items.popleft()
        return int(self._item.getType())

    def getFloatData(self) -> Any:
        return self._item

    getLastData = getFloatData

    def waitForData(self, timeout: float, samples: int, events: int) -> int:
        deadline = time.perf_counter() + timeout / 1e3
        while not (found := self._has_data()) and time.perf_counter() < deadline:
            time.sleep(0.0005)
        return int(found)

    def waitForNextData(self, timeout: float = 1000) -> list[Any]:
        self.waitForData(timeout, 1, 1)
        return list(self)

    def __iter__(self) -> Iterator[Any]:
        return (self._item for _ in iter(self.getNextData, 0))

    def openDataFile(self, name: str) -> int:
        """No EDF file can be written, so the script's data go to an rtgaze recording of much the same name."""
        self.closeDataFile()
        if not self._session or self._session.status.recording:
            return 0
        if not self._session.can_record:
            raise LinkError(f"nothing would be stored in place of {name}; start the server with --record FILE.mcap")
        path = Path(f"{Path(name).stem}-{time.strftime('%Y%m%d-%H%M%S')}.mcap").absolute()
        try:
            self._session.start_recording(path)
        except Error as error:
            raise LinkError(str(error)) from None
        self._file = path
        return 0

    def closeDataFile(self) -> int:
        if self._session and self._file:
            self._session.stop_recording()
        return 0

    def receiveDataFile(self, source: str, destination: str) -> int:
        """Move the recording to `destination`, ending in .mcap, and return its size."""
        if not self._file:
            return 0
        self.closeDataFile()
        if destination and not (wanted := Path(destination).with_suffix(".mcap")).exists():
            with suppress(OSError):  # it then stays where it is
                self._file = Path(shutil.move(self._file, wanted))
        print(f"rtgaze: the recording is {self._file}", file=sys.stderr)
        return self._file.stat().st_size

    def _has_data(self) -> bool:
        if self._queue and not self._queue.items:
            self._queue.fill()
        return bool(self._queue and self._queue.items)

    def _require_open(self) -> None:
        if self._closed:
            raise LinkError("the link is closed; make a new EyeLink")


def _open(source: object, options: dict[str, Any]) -> Session:
    if isinstance(source, str) and re.fullmatch(r"[\d.]*", source):  # a real tracker's address, which is never dialled
        return rtgaze.connect(keys=options.get("keys"))
    if isinstance(source, str) and source.startswith("tcp://"):
        return rtgaze.connect(source, keys=options.get("keys"))
    return rtgaze.open(source, **options)
