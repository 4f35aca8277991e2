"""A file, run through the engine a slice at a time, so that the window is in use while it loads."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from rtgaze import log
from rtgaze.dashboard.feed import Condition, Feed
from rtgaze.dashboard.history import MEASURES, History, event_table
from rtgaze.dashboard.table import Array, Table
from rtgaze.errors import Error, UsageError
from rtgaze.files import Recording
from rtgaze.geometry import Floats
from rtgaze.measures.history import RESET, Blocks, reached, shifted

if TYPE_CHECKING:
    from rtgaze.engine import Engine

HUMAN, VENDOR = "human", "tracker"  # the names of labels that a file brings
SLICE = 0.1  # seconds of work between frames
BETWEEN_CLOCKS = 1.0  # seconds left where a file's clock starts again


class FileFeed(Feed):
    def __init__(self, recording: Recording, settings: dict[str, Any]) -> None:
        self._recording, self._engine = recording, _engine_for(recording, settings)
        super().__init__(recording.path.name, self._engine.settings["detector"], recording.screen, History())
        self._failure = ""
        self._jobs = deque([self._play(self._engine, self.history)])
        while not len(self.history.samples) and next(self._jobs[0], False):
            pass  # a file that cannot be shown is refused now

    @property
    def drops(self) -> int:
        return sum(self._engine.dropped().values())

    @property
    def is_loading(self) -> bool:
        return bool(self._jobs)

    def comparable(self) -> list[str]:
        from rtgaze import detectors

        brought = {HUMAN: self._recording.read_truth, VENDOR: self._recording.read_vendor_labels}
        return [*(name for name, read in brought.items() if read), *detectors.names()]

    def compare(self, name: str) -> None:
        """Lay another detector's labels, or the file's own, beside the first."""
        if name in (HUMAN, VENDOR):
            if name not in self.comparable():
                raise UsageError(f"{self.name} has no {name} labels; compare with a detector instead")
            self._jobs.append(self._read_labels(name))
        else:
            settings = {"detector": name, "eyes": self._engine.settings["eyes"]}
            self._jobs.append(self._detect(name, _engine_for(self._recording, settings)))
        self.others[name] = event_table()

    def update(self) -> None:
        deadline = time.perf_counter() + SLICE
        while self._jobs and time.perf_counter() < deadline:
            try:
                if not next(self._jobs[0], False):
                    self._jobs.popleft()
                    self.history.version += 1
            except Error as error:
                self._failure = str(error)

    def condition(self) -> Condition:
        if self._failure:
            return Condition("Incomplete", "bad", self._failure)
        return Condition("Loading" if self._jobs else "File", "quiet")

    @property
    def assumptions(self) -> list[str]:
        return self._recording.assumptions

    def _play(self, engine: "Engine", history: History, keep_samples: bool = True) -> Iterator[bool]:
        from rtgaze.engine.engine import as_messages

        for entry in _on_one_clock(self._recording.log()):
            messages = as_messages(engine.feed_packed(entry))  # `feed` would also smooth a cursor
            if keep_samples and isinstance(entry, np.ndarray):
                history.add_samples(entry)
            history.add_messages(messages)
            yield True
        history.add_messages(engine.flush())

    def _detect(self, name: str, engine: "Engine") -> Iterator[bool]:
        yield from self._play(engine, history := History(), keep_samples=False)
        history.eye = self.history.eye
        self._lay(name, history.events)

    def _read_labels(self, name: str) -> Iterator[bool]:
        times = []
        for entry in _on_one_clock(self._recording.log()):
            if isinstance(entry, np.ndarray):
                times.append(entry["t"].copy())
            yield True
        labels = self._recording.truth if name == HUMAN else self._recording.vendor_labels
        if labels is None:
            raise Error(f"{self.name} has no {name} labels; compare with a detector instead")
        self._lay(name, runs_of(reached(np.concatenate(times), self.history.first), labels, self.history.gap))

    def _lay(self, name: str, events: Table) -> None:
        if name in self.others:  # unless it was taken away meanwhile
            self.others[name] = events


def _engine_for(recording: Recording, settings: dict[str, Any]) -> "Engine":
    from rtgaze.offline import engine_for  # with numba, which a window on a stream never needs

    return engine_for(recording, settings)


def runs_of(t: Floats, labels: Array, gap: float) -> Table:
    """Samples' labels as events without measures."""
    steps = np.diff(t, append=t[-1])
    stops = np.flatnonzero(np.append((labels[1:] != labels[:-1]) | (steps[:-1] > gap), True))
    starts = np.append(0, stops[:-1] + 1)
    runs, unknown = event_table(), np.array(np.nan)
    offsets = t[stops] + np.where(steps[stops] > gap, 0, steps[stops])
    runs.extend(t[starts], [offsets, labels[starts], *[unknown] * (2 + len(MEASURES))])
    return runs


def _on_one_clock(entries: Iterable[log.Entry]) -> Iterator[log.Entry]:
    """In small pieces, and with time running on where the file's clock starts again."""
    blocks, shift, last = Blocks(), 0.0, -math.inf
    held: list[log.Entry] = []  # from a pause on: what comes then is on the clock of the next sample
    for entry in entries:
        if not isinstance(entry, np.ndarray):
            if held or isinstance(entry, log.Pause):
                held.append(entry)
            else:
                yield _later(entry, shift)
            continue
        for piece in (piece for piece in blocks.cut([entry]) if piece is not None):
            if len(t := piece["t"][np.abs(piece["t"]) <= log.LATEST]):
                if t[0] + shift < last - RESET:
                    shift = last + BETWEEN_CLOCKS - t[0]
                    yield log.Pause()
                yield from (_later(each, shift) for each in held)
                last, held = t.max() + shift, []
                piece["t"] += shift
            yield piece
    yield from (_later(each, shift) for each in held)


def _later(entry: log.Entry, shift: float) -> log.Entry:
    return shifted(entry, shift) if getattr(entry, "t", None) is not None else entry
