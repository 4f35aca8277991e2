"""All that the window knows of a stream: its samples, and what the engine said about them."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from rtgaze import log
from rtgaze.dashboard.table import Array, Table
from rtgaze.geometry import Floats
from rtgaze.messages import Message
from rtgaze.messages.alarms import ROLLING
from rtgaze.messages.events import Event
from rtgaze.messages.metrics import Metrics, Values
from rtgaze.messages.stream import Target

SIDES = {"left_": log.LEFT, "right_": log.RIGHT}
SIGNALS = (*(side + name for name in ("x", "y", "pupil") for side in ("", *SIDES)), "speed", "label", "right_label")
KINDS = ("fixation", "saccade", "pso", "pursuit", "blink", "loss", "unclassified")
MEASURES = ("x", "y", "amplitude", "direction", "peak_velocity")
NOTED = ("marker", "block", "regions", "alarm", "alarms", "exam")  # families of topics that are kept whole
SPEED_SPAN = 0.006  # seconds over which speed is taken, or a fast tracker's noise would swamp it
MOST_NOTES = 100_000  # of one topic

M = TypeVar("M", bound=Message)
_time = attrgetter("t")


def event_table() -> Table:
    """Its time is each event's onset."""
    return Table(("offset", "label", "kind", "number", *MEASURES))


class History:
    """The last `keep` seconds. Of eyes that are followed separately, `eye` is the one whose events are shown."""

    def __init__(self, keep: float = math.inf) -> None:
        self.keep = keep
        self.version = 0  # grows with every change
        self.origin = self.last = math.nan  # the first time ever, and the newest
        self.interval = math.nan  # between samples
        self.eyes = 0  # those that samples have spoken of
        self.eye = ""
        self.samples = Table(SIGNALS, np.float32)
        self.targets = Table(("x", "y"))
        self.events_of: defaultdict[str, Table] = defaultdict(event_table)
        self._trends: dict[tuple[str, str], Table] = {}
        self._notes: defaultdict[str, list[Any]] = defaultdict(list)
        self._counts: Counter[tuple[str, str]] = Counter()

    @property
    def first(self) -> float:
        return float(self.samples.t[0]) if len(self.samples) else math.nan

    @property
    def events(self) -> Table:
        return self.events_of.get(self.eye) or event_table()

    @property
    def gap(self) -> float:
        """The time between samples beyond which no line joins them."""
        return max(0.05, 3 * self.interval)

    def own(self, name: str) -> Array:
        """The column `x`, `y` or `label` of the gaze that `events` are of."""
        side = f"{self.eye}_" if len(self.events_of) > 1 else ""
        has_its_own = side == "right_" if name == "label" else self.eyes & SIDES.get(side, 0)
        return self.samples[side + name if has_its_own else name]

    def trend(self, name: str) -> tuple[Floats, Array]:
        """The times and values of a rolling metric."""
        for (eye, _), table in self._trends.items():
            if eye == self.eye and name in table.names:
                return table.t, table[name]
        return np.empty(0), np.empty(0)

    def value(self, name: str, at: float) -> float:
        t, values = self.trend(name)
        return float(values[index - 1]) if (index := t.searchsorted(at, "right")) else math.nan

    def metric_names(self) -> list[str]:
        return list(dict.fromkeys([*ROLLING, *(name for table in self._trends.values() for name in table.names)]))

    def notes(self, cls: type[M], start: float = -math.inf, stop: float = math.inf) -> list[M]:
        notes = self._notes[cls.topic]
        return notes[bisect_left(notes, start, key=_time) : bisect_right(notes, stop, key=_time)]

    def latest(self, cls: type[M], at: float) -> M | None:
        notes = self._notes[cls.topic]
        return notes[index - 1] if (index := bisect_right(notes, at, key=_time)) else None

    def add_samples(self, rows: log.Samples) -> None:
        """As the engine has filled them in. Late ones are left out, as it leaves them out."""
        t = np.ascontiguousarray(rows["t"])
        before = self.samples.t[-1] if len(self.samples) else -math.inf
        usable = np.where(np.abs(t) <= log.LATEST, t, np.nan)
        if not (in_order := usable >= np.fmax(np.fmax.accumulate(usable), before)).all():
            rows, t = rows[in_order], t[in_order]
        if not len(t):
            return
        with np.errstate(over="ignore", invalid="ignore"):
            self.samples.extend(t, [np.array(np.nan) if name == "speed" else rows[name] for name in SIGNALS])
            self._hold_eyes(rows["eyes"])
            self._add_speed(len(t))
        self.origin = t[0] if math.isnan(self.origin) else self.origin
        self._reach(t[-1])

    def add_messages(self, messages: Iterable[Message]) -> None:
        newest = math.nan
        for message in messages:
            if isinstance(message, Event):
                self._add_event(message)
            elif isinstance(message, Metrics):
                self._add_trend(message, ROLLING, [getattr(message, name) for name in ROLLING])
                newest = message.t  # they go on while a tracker is silent
            elif isinstance(message, Values):
                self._add_trend(message, tuple(message.values), list(message.values.values()))
            elif isinstance(message, Target):
                self.targets.append(max([message.t, *self.targets.t[-1:]]), (message.x, message.y))
            elif message.topic.partition(".")[0] in NOTED:
                notes = self._notes[message.topic]
                notes.insert(bisect_right(notes, message.t, key=_time), message)
                del notes[:-MOST_NOTES]
            self.version += 1
        if len(self.samples) and newest > self.last:
            self._reach(newest)

    def _add_event(self, event: Event) -> None:
        kind = event.topic.removeprefix("event.")
        self.eye = self.eye or event.eye
        self._counts[event.eye, kind] += 1
        measures = (getattr(event, name, math.nan) for name in MEASURES)
        row = event.offset, event.label, KINDS.index(kind), self._counts[event.eye, kind], *measures
        self.events_of[event.eye].append(event.onset, row)

    def _add_trend(self, message: Metrics | Values, names: tuple[str, ...], row: Sequence[float]) -> None:
        key, self.eye = (message.eye, message.topic), self.eye or message.eye
        if key not in self._trends or self._trends[key].names != names:
            self._trends[key] = Table(names)
        self._trends[key].append(message.t, row)

    def _hold_eyes(self, eyes: Array) -> None:
        """Where the eyes come in rows of their own, each keeps its place through the other's rows."""
        self.eyes |= int(np.bitwise_or.reduce(eyes))
        for side, bit in SIDES.items():
            if self.eyes & bit and not (own := eyes & bit > 0).all():
                places = np.arange(len(self.samples) - len(eyes), len(self.samples))
                source = np.maximum.accumulate(np.where(own, places, max(places[0] - 1, 0)))
                for name in ("x", "y", "pupil"):
                    column = self.samples[side + name]
                    column[places] = column[source]

    def _add_speed(self, count: int) -> None:
        steps = np.diff(self.samples.t[-65:])
        if not len(steps := np.sort(steps[steps > 0])):
            return
        self.interval = float(steps[len(steps) // 2])
        apart = max(round(SPEED_SPAN / self.interval), 2 if self.eyes and steps[0] < self.interval / 2 else 1)
        t, x, y, speed = (column[-count - apart :] for column in (self.samples.t, *self._of("x", "y", "speed")))
        seconds = t[apart:] - t[:-apart]
        seconds[(seconds <= 0) | (seconds > apart * self.interval + self.gap)] = np.nan
        middle = (apart + 1) // 2
        across, up = x[apart:] - x[:-apart], y[apart:] - y[:-apart]
        speed[middle : middle + len(seconds)] = np.sqrt(across * across + up * up) / seconds

    def _of(self, *names: str) -> list[Array]:
        return [self.samples[name] for name in names]

    def _reach(self, t: float) -> None:
        self.last = float(np.fmax(self.last, t))
        self.version += 1
        if (before := self.last - self.keep) > self.first + 1:
            for table in (self.samples, self.targets, *self.events_of.values(), *self._trends.values()):
                table.forget(before)
            for topic, notes in self._notes.items():
                if not topic.startswith("exam.trial"):  # an exam's scores stay until it is over
                    del notes[: max(bisect_left(notes, before, key=_time) - 1, 0)]
