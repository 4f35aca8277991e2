"""Sources that play a log at its own pace: a file, or the simulator."""

import itertools
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from rtgaze import files, log, offline, plugins
from rtgaze.errors import UsageError
from rtgaze.geometry import Floats, Screen
from rtgaze.live.source import Source
from rtgaze.messages.status import Clock
from rtgaze.messages.stream import Marker, Target
from rtgaze.simulate.tracker import Tracker, observe
from rtgaze.simulate.viewer import free_viewing

LARGEST_BURST = 1024
STEADY = -0.25, 10.0  # a step in time outside this range is skipped over, not waited for
BETWEEN_LOOPS = 0.1


class Playback(Source):
    """Gives each sample when its time has come."""

    can_stall = False

    def play(self, entries: Iterable[log.Entry], speed: float) -> None:
        self._entries = itertools.chain(entries, [log.End()])
        self._speed = speed
        self._samples = log.samples(0)
        self._runs: list[tuple[log.Samples, Floats]] = []
        self._due: Floats = np.empty(0)
        self._last = math.nan
        self._ahead = self._advance()

    def start(self) -> None:
        self.clock = Clock(self.clock.t, time.perf_counter(), self._speed)

    def read(self, timeout: float) -> Sequence[log.Entry]:
        if not self._ahead and not len(self._samples):
            self._ahead = self._advance()
        if self._ahead:
            entries, self._ahead = self._ahead, []
            return entries
        wait = (self._due[0] - self.clock.at(time.perf_counter())) / self._speed
        if wait > 0:
            time.sleep(min(wait, timeout))
        count = self._due[:LARGEST_BURST].searchsorted(self.clock.at(time.perf_counter()), "right")
        burst, self._samples, self._due = self._samples[:count], self._samples[count:], self._due[count:]
        return [burst] if count else []

    def _advance(self) -> list[log.Entry]:
        """Load the next steady run of samples, and return the other entries that come before it."""
        others: list[log.Entry] = []
        while not self._runs:
            entry = next(self._entries, None)
            if entry is None:
                return others
            if not isinstance(entry, np.ndarray):
                others.append(entry)
            elif len(entry):
                steps = np.diff(entry["t"])
                cuts = np.flatnonzero((steps < STEADY[0]) | (steps > STEADY[1])) + 1
                self._runs = [(run, np.fmax.accumulate(run["t"])) for run in reversed(np.split(entry, cuts))]
        self._samples, due = self._runs.pop()
        self._due = np.nan_to_num(due, nan=np.nan_to_num(np.fmin.reduce(due)))
        if not STEADY[0] <= self._due[0] - self._last <= STEADY[1]:
            self.clock = Clock(float(self._due[0]), time.perf_counter(), self._speed)
        self._last = self._due[-1]
        return others


class ReplayOptions(files.ReadOptions, frozen=True):
    speed: plugins.Positive = 1.0
    loop: bool = False


class Replayed(Playback):
    """`replay:FILE`, on the file's own time axis."""

    Options = ReplayOptions

    def __init__(self, address: str, screen: Screen | None, options: ReplayOptions) -> None:
        if not address:
            raise UsageError("replay needs a file; name the source replay:FILE")
        reading, _ = files.split_options(msgspec.structs.asdict(options))
        self._recording = recording = files.read(address, screen=screen, **reading)
        super().__init__(address, recording.screen, options)
        self.play(_looped(recording) if options.loop else recording.log(), options.speed)

    def engine_settings(self, given: dict[str, Any]) -> dict[str, Any]:
        has_own = self._recording.settings or self._recording.head_worn
        return offline.engine_for(self._recording, given).settings if has_own else given


def _looped(recording: files.Recording) -> Iterator[log.Entry]:
    """Over and over, a block each time, with time running on."""
    length = float(np.nanmax(recording.t) - np.nanmin(recording.t)) + BETWEEN_LOOPS
    for shift in itertools.count(0.0, length):
        for entry in recording.log():
            if isinstance(entry, np.ndarray):
                entry["t"] += shift
            elif isinstance(entry, Marker | Target | log.Tick):
                entry = msgspec.structs.replace(entry, t=entry.t + shift)
            if not isinstance(entry, log.End):
                yield entry
        yield log.Pause()


class SimOptions(Tracker, frozen=True):
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    seconds: plugins.Positive | None = None
    speed: plugins.Positive = 1.0


class Simulated(Playback):
    """`sim`: a simulated person looking around, endlessly unless `seconds` is given."""

    Options = SimOptions

    def __init__(self, address: str, screen: Screen | None, options: SimOptions) -> None:
        super().__init__(address, screen, options)
        self._options = options

    def start(self) -> None:
        self.play(self._log(time.perf_counter()), self._options.speed)

    def _log(self, start: float) -> Iterator[log.Entry]:
        viewer, noise = np.random.default_rng(self._options.seed).spawn(2)
        end = self._options.seconds or math.inf
        for piece in observe(free_viewing(viewer), self._options, noise):
            samples = piece.samples[: piece.t.searchsorted(end)]
            samples["t"] += start
            yield samples
            if piece.events[0].offset >= end:
                return
