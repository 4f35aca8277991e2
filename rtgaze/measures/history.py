"""Keeping what went into the engine and what came out, so that spans can be cut from it."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec.structs import replace

from rtgaze import log
from rtgaze.measures.span import Baseline, Settings, Span
from rtgaze.messages import Eye, Message
from rtgaze.messages.events import Event, Saccade
from rtgaze.messages.stream import BlockEnd, Target

SAME_TIME, LATEST_TIME, HORIZON = 1e-5, 1e10, 180.0  # the engine's rules for which samples count
LEAD = 1.0  # seconds of the target's past that show whether it was moving when a span began

_TIME, _ONSET, _OFFSET = attrgetter("t"), attrgetter("onset"), attrgetter("offset")


def blocks(entries: Iterable[log.Entry], messages: Sequence[Message]) -> Iterator[tuple[list[log.Samples], list[Any]]]:
    """The samples and the messages, cut where each block ends. The last pair is of the block that is still open."""
    ends = deque(index for index, message in enumerate(messages) if isinstance(message, BlockEnd))
    chunks: list[log.Samples] = []
    start, latest = 0, math.inf if ends else -math.inf
    for entry in entries:
        while ends:
            end: Any = messages[ends[0]]
            if isinstance(entry, np.ndarray) and end.reason == "clock reset":
                # The message bears the stamp of the sample that went back.
                t = entry["t"]
                found = np.flatnonzero((t == end.t) & (t < np.append(latest, t[:-1])))
                if not len(found):
                    break
                chunks.append(entry[: found[0]])
                entry, latest = entry[found[0] :], -math.inf
            elif isinstance(entry, log.Pause) and end.reason == "pause" and (chunks or not start):
                latest = -math.inf
            else:
                break
            yield chunks, list(messages[start : ends[0]])
            chunks, start = [], ends.popleft() + 1
        if isinstance(entry, np.ndarray) and len(entry):
            chunks.append(entry)
            latest = entry["t"][-1]
    yield chunks, list(messages[start:])


class History:
    """One eye's gaze and events, and the target, on one rising time axis."""

    def __init__(self, eye: Eye, settings: Settings) -> None:
        self.eye, self.settings = eye, settings
        self.events: list[Event] = []
        self.targets: list[Target] = []
        self.baseline = Baseline()
        self._latest = -math.inf
        self._gaze = [np.empty((3, 0))]  # t, x and y
        self._dropped = [np.empty(0)]  # when samples came that were out of order

    def add_samples(self, rows: log.Samples, shift: float = 0.0) -> None:
        t, x, y, own = rows["t"] + shift, rows["x"], rows["y"], np.abs(rows["t"]) <= LATEST_TIME
        if self.eye != "combined":
            unnamed = rows["eyes"] == 0
            own &= unnamed | (rows["eyes"] & (log.LEFT if self.eye == "left" else log.RIGHT) > 0)
            x, y = np.where(unnamed, x, rows[f"{self.eye}_x"]), np.where(unnamed, y, rows[f"{self.eye}_y"])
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
