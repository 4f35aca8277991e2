"""Keeping what went into the engine and what came out, so that spans can be cut from it."""

import math
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec.structs import replace

from rtgaze import log
from rtgaze.geometry import Floats
from rtgaze.measures.span import Baseline, Settings, Span
from rtgaze.messages import Eye, Message
from rtgaze.messages.events import Event, Saccade
from rtgaze.messages.stream import BlockEnd, Target
from rtgaze.messages.triggers import Drift

SAME_TIME, RESET, LATEST_TIME, HORIZON = 1e-5, 0.25, 1e10, 180.0  # the engine's rules for which samples count
PIECE = 8192  # samples; no more are looked through again after a clock reset
LEAD = 1.0  # seconds of the target's past that show whether it was moving when a span began

_TIME, _ONSET, _OFFSET = attrgetter("t"), attrgetter("onset"), attrgetter("offset")


class Blocks:
    """Finds in the log where the engine ends a block, which its messages tell only by time."""

    def __init__(self) -> None:
        self._latest = -math.inf

    def cut(self, entries: Iterable[log.Entry]) -> Iterator[log.Samples | None]:
        """The samples in pieces, and None for each `BlockEnd`."""
        for entry in entries:
            if isinstance(entry, log.Pause | log.CorrectDrift | log.UndoDrift) and self._latest > -math.inf:
                self._latest = -math.inf
                yield None
            while isinstance(entry, np.ndarray) and len(entry):
                t = entry["t"][:PIECE]
                latest = reached(t, self._latest)
                resets = np.flatnonzero((t < latest - RESET) & (t >= -LATEST_TIME))
                stop = resets[0] if len(resets) else len(t)
                yield entry[:stop]
                entry, self._latest = entry[stop:], -math.inf if len(resets) else latest[-1]
                if len(resets):
                    yield None

    def pair(
        self, entries: Iterable[log.Entry], messages: Iterable[Message]
    ) -> Iterator[tuple[list[log.Samples], list[Message]]]:
        """The samples and the messages of each block. The last pair is of the block that is still open."""
        chunks: list[log.Samples] = []
        said = iter(messages)
        for piece in self.cut(entries):
            if piece is None:
                yield chunks, list(takewhile(lambda message: not isinstance(message, BlockEnd), said))
                chunks = []
            else:
                chunks.append(piece)
        yield chunks, list(said)


def trimmed(entry: log.Entry, eyes: str) -> log.Entry:
    """A copy of samples that an engine set to `eyes` has taken, with only the columns that a history reads."""
    if not isinstance(entry, np.ndarray):
        return entry
    own = [] if eyes == "combined" else ["eyes", "left_x", "left_y", "right_x", "right_y"]
    names = ["t", "x", "y", *own]
    return entry[names].astype([(name, log.SAMPLE[name]) for name in names])


def reached(t: Floats, latest: float = -math.inf) -> Floats:
    """The latest usable stamp up to each sample."""
    return np.maximum.accumulate(np.where((t > latest) & (np.abs(t) <= LATEST_TIME), t, latest))


class History:
    """One eye's gaze and events, and the target, on one rising time axis."""

    def __init__(self, eye: Eye, settings: Settings) -> None:
        self.eye, self.settings = eye, settings
        self.events: list[Event] = []
        self.targets: list[Target] = []
        self.baseline = Baseline()
        self.drift = Drift(0.0, 0.0, 0.0)  # the engine takes it off the gaze point, but not off each eye's columns
        self._latest = -math.inf
        self._gaze = [np.empty((3, 0))]  # t, x and y
        self._dropped = [np.empty(0)]  # when samples came that were out of order

    def add_samples(self, rows: log.Samples, shift: float = 0.0) -> None:
        t, x, y, own = rows["t"] + shift, rows["x"], rows["y"], np.abs(rows["t"]) <= LATEST_TIME
        if self.eye != "combined":
            unnamed = rows["eyes"] == 0
            own &= unnamed | (rows["eyes"] & (log.LEFT if self.eye == "left" else log.RIGHT) > 0)
            x = np.where(unnamed, x, rows[f"{self.eye}_x"] - self.drift.x)
            y = np.where(unnamed, y, rows[f"{self.eye}_y"] - self.drift.y)
        gaze = np.array([t, x, y]).compress(own, axis=1)
        gaze[1:, ~((np.abs(gaze[1]) <= HORIZON) & (np.abs(gaze[2]) <= HORIZON))] = math.nan
        latest = np.maximum.accumulate(np.append(self._latest, gaze[0]))
        in_order = np.diff(latest) >= SAME_TIME
        self._gaze.append(gaze.compress(in_order, axis=1))
        self._dropped.append(latest[1:][~in_order])
        self._latest = latest[-1]

    def add_message(self, message: Message, shift: float = 0.0) -> None:
        if isinstance(message, Target):
            insort(self.targets, shifted(message, shift), key=_TIME)
        elif isinstance(message, Drift):
            self.drift = message
        elif isinstance(message, Event) and message.eye == self.eye:
            self.events.append(shifted(message, shift))
            if isinstance(message, Saccade):
                self.baseline = self.baseline.plus(self.events[-2:])

    def span(self, start: float, stop: float, duration: float | None = None, *, as_settled: bool = False) -> Span:
        """An event counts where it began or, `as_settled`, when it was said, as in the rolling metrics."""
        self._join()
        events, when = self.events, _TIME if as_settled else _ONSET
        counted = events[bisect_left(events, start, key=when) : bisect_left(events, stop, key=when)]
        overlapping = events[bisect_right(events, start, key=_OFFSET) : bisect_left(events, stop, key=_ONSET)]
        if duration is None:
            duration = math.fsum(min(event.offset, stop) - max(event.onset, start) for event in overlapping)
        t, x, y = self._gaze[0][:, slice(*np.searchsorted(self._gaze[0][0], (start, stop)))]
        targets = self.targets[self._first_target(start) : bisect_left(self.targets, stop, key=_TIME)]
        dropped = int(np.diff(np.searchsorted(self._dropped[0], (start, stop)))[0])
        return Span(
            start, stop, duration, t, x, y, counted, overlapping, targets, dropped, self.baseline, self.settings
        )

    def anew(self, keep_target: bool) -> "History":
        """For the next block."""
        history = History(self.eye, self.settings)
        history.drift, history.targets = self.drift, self.targets[-1:] if keep_target else []
        return history

    def forget(self, before: float) -> None:
        """Keep only what spans that start at `before` or later need."""
        self._join()
        self._gaze[0] = self._gaze[0][:, np.searchsorted(self._gaze[0][0], before) :]
        self._dropped[0] = self._dropped[0][np.searchsorted(self._dropped[0], before) :]
        del self.events[: max(bisect_left(self.events, before, key=_TIME) - 1, 0)]
        del self.targets[: self._first_target(before)]

    def _first_target(self, start: float) -> int:
        return max(bisect_left(self.targets, start - LEAD, key=_TIME) - 1, 0)

    def _join(self) -> None:
        if len(self._gaze) > 1:
            self._gaze, self._dropped = [np.concatenate(self._gaze, axis=1)], [np.concatenate(self._dropped)]


def shifted(message: Any, shift: float) -> Any:
    if not shift:
        return message
    times = (name for name in ("t", "onset", "offset", "movement_onset") if hasattr(message, name))
    return replace(message, **{name: getattr(message, name) + shift for name in times})
