"""A source for a device that keeps its own time, and may go away and come back."""

import math
import operator
import re
import threading
import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, ClassVar

import numpy as np

from rtgaze import detectors, log, plugins
from rtgaze.entries import ROW
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.live.source import Source
from rtgaze_drivers.parts.clock import DeviceClock
from rtgaze_drivers.parts.points import LOST, Eye

GIVE_UP = 2.0  # seconds without a sign of life, after which the connection is made anew
RETRY = 0.2  # seconds between attempts
RETRY_PATIENCE = 1.5  # seconds for each
LARGEST_BURST = 1024  # samples in one read, so that a flood cannot keep the pump from its sockets
LARGEST_MESSAGE = 1 << 20  # bytes

_GIVEN = ["t", "device_t", "eyes", *(eye + name for eye in ("", "left_", "right_") for name in ("x", "y", "pupil"))]
_BLANKS = math.nan, 0
_arrange = operator.itemgetter(
    *(_GIVEN.index(name) if name in _GIVEN else len(_GIVEN) + (log.SAMPLE[name].kind != "f") for name in log.COLUMNS)
)


class DriverOptions(plugins.Options, frozen=True):
    timeout: plugins.Positive = 5.0  # seconds to find the device in


class Driver(Source):
    """A subclass sets itself up and then calls `open`. Its four steps are never called from two threads at once."""

    Options: ClassVar[type[plugins.Options]] = DriverOptions
    SILENT: ClassVar[str]  # the usual cause and cure, when the device is there and sends nothing

    def __init__(self, address: Any, screen: Screen | None, options: DriverOptions) -> None:
        super().__init__(address, screen, options)
        self.device_clock = DeviceClock()
        self.details: dict[str, Any] = {}  # for the status message
        self.counts = Counter(garbage=0, skipped=0, reconnects=0)
        self.problem = ""  # why the device cannot be reached
        self.reconnects = True  # false if the connection is someone else's to mend
        self._patience = options.timeout
        self._rows = bytearray()
        self._entries: list[log.Entry] = []
        self._alive = math.inf
        self._mender: threading.Thread | None = None
        self._closing = threading.Event()

    @abstractmethod
    def connect(self, patience: float) -> None:
        """Reach the device within `patience` seconds, or raise an `Error`. No gaze flows yet."""

    @abstractmethod
    def begin(self) -> None:
        """Make gaze flow."""

    @abstractmethod
    def receive(self, timeout: float) -> None:
        """`add` whatever has come, as soon as there is any. A `UsageError` is final, and anything else an outage."""

    @abstractmethod
    def disconnect(self) -> None:
        """Let go of whatever is held, after any of the other steps or a failure in one."""

    def engine_settings(self, given: dict[str, Any]) -> dict[str, Any]:
        return detectors.for_head_worn(given) if self.details.get("frame") == "scene camera" else given

    def add(
        self, device_t: float, arrival: float, eyes: int, left: Eye = LOST, right: Eye = LOST, point: Eye = LOST
    ) -> None:
        """A sample of these `eyes`, or if that is 0 of one `point`."""
        if math.isfinite(device_t):
            t = self.device_clock.to_host(device_t, arrival)
            self._rows += ROW.pack(*_arrange((t, device_t, eyes, *point, *left, *right, *_BLANKS)))
        else:
            self.counts["garbage"] += 1

    def add_entry(self, entry: log.Entry) -> None:
        self._entries = [*self._take(), entry]

    def is_alive(self) -> None:
        """Note a sign of life other than gaze: the connection is sound, though silent."""
        self._alive = time.perf_counter()

    def open(self) -> None:
        try:
            self.connect(self._patience)
        except BaseException:
            self._let_go()
            raise

    def start(self) -> None:
        try:
            self.begin()
        except Error:
            raise
        except Exception as error:  # it went away while the server waited for a subscriber
            self._lose(error)
        self.is_alive()

    def read(self, timeout: float) -> Sequence[log.Entry]:
        if self._mender:
            self._mender.join(timeout)
            if self._mender.is_alive():
                return ()
            self._mender = None
        try:
            self.receive(timeout)
        except UsageError:
            raise
        except Exception as error:  # vendors' exceptions have no common base
            self._lose(error)
            if not self._mender:
                time.sleep(timeout)
        else:
            if self._rows:
                self._alive, self.problem = time.perf_counter(), ""
            elif self.reconnects and time.perf_counter() - self._alive > GIVE_UP:
                self._lose(Error(self.why_silent()))
        return self._take()

    def why_silent(self) -> str:
        return self.problem or self.SILENT

    def status(self) -> dict[str, Any]:
        clock = self.device_clock
        timing = {"clock_offset": clock.offset, "drift_ppm": clock.drift_ppm, "clock_resets": clock.resets}
        return {**self.details, "connected": not self.problem, **self.counts, **timing}

    def close(self) -> None:
        self._closing.set()
        if self._mender:
            self._mender.join()
        self._let_go()

    def _take(self) -> list[log.Entry]:
        entries, self._entries = self._entries, []
        if self._rows:
            entries.append(np.frombuffer(self._rows, log.SAMPLE))
            self._rows = bytearray()
        return entries

    def _lose(self, error: Exception) -> None:
        self.problem = _describe(error)
        if self.reconnects:
            # On a thread, so that the pump goes on closing events and answering requests.
            self._mender = threading.Thread(target=self._mend, daemon=True)
            self._mender.start()

    def _mend(self) -> None:
        while not self._closing.is_set():
            self._let_go()
            self.device_clock.forget()
            if self._closing.wait(RETRY):
                return
            try:
                self.connect(RETRY_PATIENCE)
                self.begin()
            except Exception as error:
                self.problem = _describe(error)
            else:
                self.counts["reconnects"] += 1
                self._alive, self.problem = time.perf_counter(), ""
                return

    def _let_go(self) -> None:
        with suppress(Exception):  # a device that has gone cannot be told goodbye
            self.disconnect()


def host_and_port(address: str, host: str, port: int) -> tuple[str, int]:
    """`HOST`, `HOST:PORT` or nothing, with these defaults."""
    match = re.fullmatch(r"([\w.-]*)(?::(\d{1,5}))?", address)
    if not match or not 0 < int(match[2] or port) < 65536:
        raise UsageError(f"{address!r} is not a device's address; write HOST or HOST:PORT, as in {host}:{port}")
    return match[1] or host, int(match[2] or port)


def _describe(error: Exception) -> str:
    if isinstance(error, Error):
        return str(error)
    cause = " ".join(str(error).split()) or type(error).__name__
    return f"the connection to the tracker was lost ({cause}); check its cable and its software"
