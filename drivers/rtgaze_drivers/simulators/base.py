"""What simulators share: pacing, a device's clock, and when faults strike."""

import math
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rtgaze import log
from rtgaze.errors import UsageError
from rtgaze.geometry import Floats, Screen
from rtgaze.live import timers

LOOPBACK = "127.0.0.1"
FAULT_LENGTH = 1.0  # seconds
LATEST_FAULT = 1.0  # seconds into the recording; in a short one, a third of the way
LONGEST_GAP = 1.0  # seconds; a longer pause in the recording is cut to this
DRIFT = 500e-6
SETTLING = 0.2  # seconds from a client's arrival to the first sample

FAULTS = {
    "stall": "falls silent for a second",
    "outage": "goes away for a second, and comes back as if restarted",
    "drift": "its clock runs 500 ppm fast",
}


class Eye(NamedTuple):
    """In the device's own units; NaN if lost."""

    x: float
    y: float
    pupil: float

    @property
    def is_tracked(self) -> bool:
        return not math.isnan(self.x + self.y)


class Simulator(ABC):
    """Plays `samples`, in degrees, once and in real time, from when a client connects. Servers bind loopback only.

    Open it with `rtgaze.open(simulator.source, screen=screen, **simulator.options)`.
    """

    FORMS: ClassVar[tuple[str, ...]] = ("usual",)  # the ways in which such a device can be set up
    FAULTS: ClassVar[dict[str, str]] = FAULTS
    PORT: ClassVar[int] = 0  # the real device's

    source: Any  # its name as a source, or the vendor's object for it

    def __init__(
        self, samples: log.Samples, screen: Screen, form: str | None = None, faults: Collection[str] = (), port: int = 0
    ) -> None:
        self.screen, self.form, self.faults, self.port = screen, form or self.FORMS[0], set(faults), port
        if self.form not in self.FORMS:
            raise UsageError(f"this device has no form {form!r}; use one of {', '.join(self.FORMS)}")
        if unknown := self.faults - self.FAULTS.keys():
            raise UsageError(f"this device has no fault {min(unknown)!r}; use one of {', '.join(self.FAULTS)}")
        self.options: dict[str, Any] = {}
        self.sent = 0
        self.started = math.nan  # the host's time of the first sample
        self.finished = threading.Event()
        self.epoch = 5000.0  # what the device's clock read when it was made
        self.elapsed = 0.0  # seconds of the recording
        samples = samples[np.isfinite(samples["t"])]
        self.t = np.cumsum(np.clip(np.diff(samples["t"], prepend=samples["t"][:1]), 0, LONGEST_GAP))
        self.eyes = int(np.bitwise_or.reduce(samples["eyes"]))  # 0 for one nameless point, which is given as both
        self.rate = 1 / float(np.median(steps)) if len(steps := np.diff(np.unique(self.t))) else 1.0
        self.fault_at = min(LATEST_FAULT, float(self.t.max(initial=0)) / 3)
        self._rows = np.column_stack([self.t, *self._eye(samples, "left_"), *self._eye(samples, "right_")])
        self._born = time.perf_counter()
        self._stop = threading.Event()
        self._player = threading.Thread(target=self._play, daemon=True)

    @abstractmethod
    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """Degrees in the device's units."""

    @abstractmethod
    def up(self) -> None:
        """Switch on."""

    @abstractmethod
    def down(self) -> None:
        """Switch off."""

    @abstractmethod
    def has_client(self) -> bool: ...

    @abstractmethod
    def send(self, host_t: float, left: Eye, right: Eye) -> None:
        """Send a sample that was taken at `host_t`."""

    def strike(self) -> None:  # noqa: B027
        """Make the faults that happen once."""

    def flush(self) -> None:  # noqa: B027
        """Send what has been held back."""

    def clock(self, host_t: float | None = None) -> float:
        """The device's time, in seconds."""
        host_t = time.perf_counter() if host_t is None else host_t
        return self.epoch + (host_t - self._born) * (1 + DRIFT * ("drift" in self.faults))

    def during(self, fault: str) -> bool:
        """Whether this fault was asked for, and its second is now."""
        return fault in self.faults and 0 <= self.elapsed - self.fault_at < FAULT_LENGTH

    def every(self, count: int, fault: str) -> bool:
        """Whether this fault was asked for, and this is one sample in `count`."""
        return fault in self.faults and self.sent % count == count - 1

    def __enter__(self) -> "Simulator":
        timers.sharpen()
        self.up()
        self._player.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop.set()
        self._player.join()
        self.down()

    def _eye(self, samples: log.Samples, side: str) -> tuple[Floats, Floats, Floats]:
        x, y, pupil = (np.where(samples["eyes"], samples[side + name], samples[name]) for name in Eye._fields)
        return *self.place(x, y), np.where(pupil > 0, pupil, 1.0)  # every device gives a tracked eye some size

    def _play(self) -> None:
        try:
            while not self.has_client():
                if self._stop.wait(0.005):
                    return
            # On a whole millisecond of the device's clock, as an EyeLink's samples are.
            self.started = self._born + math.ceil(1e3 * (time.perf_counter() + SETTLING - self._born)) / 1e3
            struck = False
            for row in self._rows:
                self.elapsed, *values = row.tolist()
                if (wait := self.started + self.elapsed - time.perf_counter()) > 0:
                    time.sleep(wait)
                if self._stop.is_set():
                    return
                if not struck and self.elapsed >= self.fault_at:
                    struck = True
                    self._strike()
                if not (self.during("stall") or self.during("outage")) and self.has_client():
                    self.send(self.started + self.elapsed, Eye(*values[:3]), Eye(*values[3:]))
                    self.sent += 1
            self.flush()
        finally:
            self.finished.set()

    def _strike(self) -> None:
        self.strike()
        if "outage" in self.faults:
            self.down()
            self._stop.wait(FAULT_LENGTH)
            self.epoch = 20.0 - (time.perf_counter() - self._born) // 1
            self.up()


def midpoint(left: Eye, right: Eye) -> Eye:
    """Of the eyes that are tracked."""
    if left.is_tracked and right.is_tracked:
        return Eye(*((one + other) / 2 for one, other in zip(left, right, strict=True)))
    return left if left.is_tracked else right
