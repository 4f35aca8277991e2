"""The engine as users hold it."""

import heapq
import itertools
import math
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from rtgaze import detectors, follower, log, plugins
from rtgaze.compiled.outbox import Packed, unpack
from rtgaze.detectors.contract import Detector
from rtgaze.engine.alarms import Alarming, split_alarms
from rtgaze.engine.columns import Side, chunks
from rtgaze.engine.intake import LATEST_TIME, Counts
from rtgaze.engine.machine import Eyes, Machine
from rtgaze.engine.metrics import LONGEST_WINDOW, PERIOD
from rtgaze.engine.triggers import Triggers, WithNames
from rtgaze.errors import UsageError
from rtgaze.messages import Message
from rtgaze.messages.alarms import Limit
from rtgaze.messages.stream import BlockEnd, Marker, Target
from rtgaze.verbs import Verbs

MOST_WAITING = 100_000  # markers and targets that gaze has not reached yet; beyond it the earliest goes out at once

Said = list[Packed | Message]

_write_point = struct.Struct("5d").pack_into  # t, x, y, pupil and raw_x lead a sample
_NAN = math.nan


class _Settings(plugins.Options, frozen=True):
    eyes: Eyes
    window: Annotated[float, msgspec.Meta(ge=PERIOD, le=LONGEST_WINDOW, multiple_of=PERIOD)]
    landing: bool
    alarms: list[Limit]
    followers: dict[str, dict[str, Any]]


def pop_followers(settings: dict[str, Any]) -> dict[str, Any]:
    """Take the followers out of an engine's settings, with `measures` and the alarms on them written out.

    >>> pop_followers({"measures": "k, entropy"})
    {'measures': {'names': ['k', 'entropy']}}
    """
    followers, names = settings.pop("followers", None) or {}, settings.pop("measures", None)
    if not (isinstance(followers, Mapping) and all(isinstance(each, Mapping) for each in followers.values())):
        raise UsageError(f"followers is {followers!r}; map the name of each follower to its options")
    if isinstance(names, str):
        names = names.replace(",", " ").split()
    followers = dict(followers)
    if names:
        followers["measures"] = {**followers.get("measures", {}), "names": names}
    if settings.get("alarms"):
        settings["alarms"], measured = split_alarms(settings["alarms"])
        if measured:
            followers["alarms"] = {"alarms": measured, "options": followers.get("measures", {})}
    return followers


class Engine(Verbs[list[Message]]):
    """Turns gaze into messages. Any chunking of the same input gives the same messages.

    `detector` is a name, a `module:Class` path or a `Detector` class, and `options` set its parameters. Two eyes are
    `"combined"`, or one is chosen (`"left"`, `"right"`), or they are followed `"separate"`. `window` is the span of
    the rolling metrics in seconds. `landing` predicts where each saccade ends. `followers` maps the name of each
    follower to its options, and `measures` is short for the names that the follower `measures` is to report.
    `alarms` are limits on rolling metrics, as for `set_alarms`, or on any such measure.

    >>> engine = Engine("ivt")
    >>> for step in range(60):
    ...     for message in engine.push(step / 100, 0.0 if step < 30 else 8.0, 0.0):
    ...         if message.topic.startswith("onset"):
    ...             print(message.topic, message.t)
    onset.fixation 0.0
    onset.saccade 0.3
    onset.fixation 0.32
    """

    def __init__(
        self,
        detector: str | type[Detector] | None = None,
        *,
        eyes: Eyes = "combined",
        window: float = 10.0,
        landing: bool = False,
        followers: Mapping[str, Mapping[str, Any]] | None = None,
        measures: Iterable[str] | str | None = None,
        alarms: Sequence[Limit | Mapping[str, Any]] = (),
        **options: Any,
    ) -> None:
        given: dict[str, Any] = {"eyes": eyes, "window": window, "landing": landing, "alarms": alarms}
        given |= {"followers": followers, "measures": measures}
        given["followers"] = pop_followers(given)
        own = plugins.configure(_Settings, given, "the engine")
        self.detector = detectors.make(detector, **options)
        name = f"{detector.__module__}:{detector.__qualname__}" if isinstance(detector, type) else detector
        self.settings: dict[str, Any] = {
            "detector": name or detectors.DEFAULT,
            **plugins.plain(self.detector),
            **plugins.plain(own),
        }
        """Plain values from which `Engine(**settings)` makes the same engine."""

        self._followers = [follower.make(*named).start() for named in own.followers.items()]
        self._machine = machine = Machine(self.detector, own.eyes, own.window)
        self._triggers = Triggers(machine, own.landing)
        self._alarms = Alarming(own.alarms, own.window)
        self._is_bare = not (self._followers or self._alarms.active)  # then `push` has a short cut
        if self._followers:
            self._triggers.start_cursor()
        self._waiting: list[tuple[float, int, Message]] = []
        self._arrivals = itertools.count()
        self._ticked = -math.inf
        self._one = log.samples(1)
        self._one_bytes = self._one.view(np.uint8).data
        self._run, self._memory, self._words = machine.run, machine.memory, machine.words.data

    def push(
        self, t: ArrayLike, x: ArrayLike, y: ArrayLike, pupil: ArrayLike = math.nan, eye: Side | None = None
    ) -> list[Message]:
        """Take one sample or arrays of them, in seconds and degrees, and return the new messages.

        For two eyes, give `x`, `y` and `pupil` as (left, right) pairs. If the eyes come apart, name each `eye`.
        """
        if isinstance(t, float) and isinstance(x, float) and eye is None and self._is_bare:
            try:
                _write_point(self._one_bytes, 0, t, x, y, pupil, _NAN)
            except struct.error:
                pass  # the general path says what is wrong
            else:
                taken, used = self._run(self._memory, self._one, 0)
                if taken:
                    return self._triggers.unpack(self._words[:used].tolist()) if used else []
        return as_messages(item for rows in chunks(t, x, y, pupil, eye) for item in self.feed_packed(rows))

    def mark(self, text: str, t: float) -> list[Message]:
        """Put a marker in the stream. It comes out when gaze reaches `t`, so that messages stay in order of time."""
        return self.feed(Marker(float(t), str(text)))

    def target(self, t: float, x: float, y: float) -> list[Message]:
        """Say where the stimulus is from `t` on."""
        return self.feed(Target(float(t), float(x), float(y)))

    def tick(self, t: float) -> list[Message]:
        """Say that time has reached `t` with no sample, so that a silent source becomes a loss."""
        return self.feed(log.Tick(float(t)))

    def pause(self) -> list[Message]:
        """End a recording block. The time until the next sample belongs to no event."""
        return self.feed(log.Pause())

    def flush(self) -> list[Message]:
        """End the stream: settle all labels, and close the open events as truncated."""
        return self.feed(log.End())

    def standing(self) -> list[log.Command]:
        """The commands that would give a new engine the same regions, drift correction, triggers and alarms."""
        return [*self._triggers.standing(), *self._alarms.standing()]

    def prepare(self) -> None:
        """Load the code of the cursor, regions and boundaries now, so that nothing waits for it in mid-stream."""
        self._triggers.prepare()

    def dropped(self) -> dict[str, int]:
        """How many samples were late, repeated a stamp, had no usable time, or had a position out of range."""
        return dict(zip(Counts.__annotations__, self._machine.memory["counts"].item(), strict=True))

    def feed(self, entry: log.Entry) -> list[Message]:
        """Take any entry of the log. Samples get their gaze point, live label and cursor filled in, in place."""
        if self._triggers.cursor is None and isinstance(entry, np.ndarray):
            self._triggers.start_cursor()  # those who push never see their samples again, and need not pay for it
        return as_messages(self.feed_packed(entry))

    def feed_packed(self, entry: log.Entry) -> Said:
        """As `feed`, but without making an object of each message."""
        said = self._take(entry) if isinstance(entry, np.ndarray) else self._obey(entry)
        if self._followers:
            messages = as_messages(said)
            for follow in self._followers:
                said += follow(entry, messages)
        return said

    def _give(self, command: log.Command, confirm: bool = False) -> list[Message]:
        return self.feed(command)

    def _take(self, samples: log.Samples) -> Said:
        if samples.dtype != log.SAMPLE or samples.ndim != 1 or not samples.flags.carray:
            raise UsageError("feed takes a writable, contiguous array made by rtgaze.log.samples; or use push")
        said: Said = []
        start, count = 0, len(samples)
        while start < count:
            stop, used = self._run(self._memory, samples, start)
            said += self._dressed(self._machine.packed(used))
            if stop == start:  # the pipeline will not take this sample until something is done
                t = float(samples["t"][start])
                said += self._release(t) if t >= self._machine.due[0] else self._reset_clock(t)
            start = stop
        return said

    def _obey(self, entry: Marker | Target | log.Command) -> Said:
        if isinstance(entry, Marker | Target | log.Tick) and not abs(entry.t) <= LATEST_TIME:
            raise UsageError(f"{entry.t} is not a usable time; give seconds on the same clock as the samples")
        match entry:
            case Marker() | Target():
                heapq.heappush(self._waiting, (entry.t, next(self._arrivals), entry))
                return self._release(self._now() if len(self._waiting) <= MOST_WAITING else self._waiting[0][0])
            case log.Tick(t):
                self._ticked = t
                return [*self._release(t), *self._dressed(self._machine.tick(t))]
            case log.Pause():
                return self._interrupt("pause")
            case log.End():
                return [*self._end_block(self._now()), *self._release(math.inf)]
            case log.SetAlarms():
                self._is_bare = False
                return [*self._alarms.obey(entry, self._now())]
            case log.CorrectDrift() | log.UndoDrift():
                before, said = self._triggers.drift(), self._triggers.obey(entry, self._now())
                # A step in position would pass for a saccade, were it inside a block.
                ended = self._interrupt("drift") if self._triggers.drift() != before else []
                return [*ended, *said, *self._release(self._now())]
            case log.SetRegions() | log.ArmBoundary() | log.ArmGate() | log.Judge() | log.Disarm():
                return [*self._triggers.obey(entry, self._now()), *self._release(self._now())]
        raise UsageError(f"the engine cannot take {entry!r}; feed it samples, markers, targets or commands")

    def _dressed(self, said: list[Packed]) -> Sequence[Packed | Message]:
        """With regions' names, and with the alarms that its metrics set off."""
        if not (said and self._alarms.active):
            return self._triggers.named(said)
        parts = self._alarms.interleave(said[0])
        return [self._triggers.named([part])[0] if isinstance(part, Packed) else part for part in parts]

    def _now(self) -> float:
        return max(self._machine.latest(), self._ticked)

    def _interrupt(self, reason: Literal["pause", "drift"]) -> Said:
        now = self._now()
        return [*self._end_block(now), BlockEnd(now, reason)] if self._machine.latest() > -math.inf else []

    def _reset_clock(self, t: float) -> Said:
        """What still waits was stamped on the old clock, which gaze will never reach."""
        stranded = [message for _, _, message in sorted(self._waiting)]
        self._waiting.clear()
        return [*stranded, *self._end_block(t), BlockEnd(t, "clock reset")]

    def _end_block(self, t: float) -> Said:
        self._ticked = -math.inf
        said: Said = [*self._machine.close_block(t), *self._triggers.end_block(t), *self._alarms.end_block(t)]
        self._machine.start_block()
        self._set_due()
        return said

    def _release(self, t: float) -> Said:
        """The markers and targets up to `t`, and what the triggers have to say by then."""
        released: list[Message] = []
        while self._waiting and self._waiting[0][0] <= t:
            released.append(heapq.heappop(self._waiting)[2])
        said: Said = [*released, *self._triggers.wake(t, released)]
        self._set_due()
        return said

    def _set_due(self) -> None:
        self._machine.due[0] = min(self._waiting[0][0] if self._waiting else math.inf, self._triggers.due())


def as_messages(said: Iterable[Packed | Message]) -> list[Message]:
    messages: list[Message] = []
    for item in said:
        if isinstance(item, Packed):
            messages += (item.unpack if isinstance(item, WithNames) else unpack)(item.words.tolist())
        else:
            messages.append(item)
    return messages
