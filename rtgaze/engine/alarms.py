"""Alarms on rolling metrics: the engine's own, and those that a follower measures."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from rtgaze import log, plugins
from rtgaze.compiled.outbox import Packed, unpack
from rtgaze.errors import UsageError
from rtgaze.follower import Follow, Follower
from rtgaze.messages import Eye, Message
from rtgaze.messages.alarms import ROLLING, Alarm, Alarms, Limit, MeasureAlarm
from rtgaze.messages.metrics import PERIOD, Metrics, Values
from rtgaze.messages.stream import BlockEnd

WARM_UP = 2.0  # seconds into a block before which a rate says little


class Watch:
    """Judges values against limits. A value must stay on the other side for the limit's `hold` to change anything."""

    def __init__(self, limits: Sequence[Limit], says: type[Alarm], window: float = math.inf) -> None:
        self.limits, self._says, self._warm_up = tuple(limits), says, min(WARM_UP, window) - PERIOD / 2
        self.raised: dict[tuple[Eye, Limit], None] = {}
        self._turned: dict[tuple[Eye, Limit], float] = {}  # since when

    def judge(self, summary: Metrics | Values, values: Mapping[str, float]) -> Iterator[Alarm]:
        """NaN is no evidence either way."""
        now = summary.t // PERIOD * PERIOD
        for limit in self.limits if summary.window > self._warm_up else ():
            key, value = (summary.eye, limit), values[limit.metric]
            if math.isnan(value) or (passed := limit.is_passed(value)) == (key in self.raised):
                self._turned.pop(key, None)
            elif now - self._turned.setdefault(key, now) >= limit.hold:
                del self._turned[key]
                if passed:
                    self.raised[key] = None
                else:
                    del self.raised[key]
                yield self._says(summary.t, summary.eye, limit.metric, passed, float(value), limit)

    def restart(self, t: float, kept: Sequence[Limit] = ()) -> list[Alarm]:
        """Clear what is raised, but for the limits that are `kept`."""
        ended = [key for key in self.raised if key[1] not in kept]
        self.raised = {key: None for key in self.raised if key[1] in kept}
        self._turned = {key: since for key, since in self._turned.items() if key[1] in kept}
        return [self._says(t, eye, limit.metric, False, math.nan, limit) for eye, limit in ended]


class Alarming:
    """The engine's side. While it is not `active`, the engine passes it by."""

    def __init__(self, limits: Sequence[Limit], window: float) -> None:
        self._watch = Watch(log.SetAlarms(tuple(limits)).alarms, Alarm, window)
        self.active = bool(limits)
        self._was_set = False
        self._stated: object = None

    def standing(self) -> list[log.Command]:
        return [log.SetAlarms(self._watch.limits)] if self._was_set or self._watch.limits else []

    def obey(self, command: log.SetAlarms, now: float) -> list[Message]:
        if unknown := [limit.metric for limit in command.alarms if limit.metric not in ROLLING]:
            cure = f"use one of {', '.join(ROLLING)}; an alarm on a named measure is set in the config file"
            raise UsageError(f"{unknown[0]!r:.80} is none of the engine's rolling metrics; {cure}")
        cleared = self._watch.restart(now, command.alarms)
        self._watch.limits, self.active, self._was_set, self._stated = command.alarms, True, True, None
        return [*cleared, *self._state(now)] if math.isfinite(now) else []

    def end_block(self, t: float) -> list[Message]:
        """The metrics start afresh, and so do their alarms."""
        cleared = self._watch.restart(t)
        return [*cleared, *self._state(t)] if cleared else []

    def interleave(self, packed: Packed) -> Iterator[Packed | Message]:
        """Each alarm goes straight after its `metrics`, so that their order does not depend on chunking."""
        done = 0
        for start in packed.find(Metrics).tolist():
            stop = start + 1 + len(Metrics.__struct_fields__)
            (metrics,) = unpack(packed.words[start:stop].tolist())
            assert isinstance(metrics, Metrics)
            if said := [*self._watch.judge(metrics, metrics.fields()), *self._state(metrics.t)]:
                yield _between(packed, done, stop)
                yield from said
                done = stop
        if done < len(packed.words):
            yield _between(packed, done, len(packed.words))

    def _state(self, t: float) -> list[Message]:
        """On a change, and each second."""
        limits, raised = self._watch.limits, tuple(dict.fromkeys(limit.metric for _, limit in self._watch.raised))
        if not self.active or self._stated == (state := (t // 1, raised)):
            return []
        self._stated, self.active = state, bool(limits)
        return [Alarms(t, limits, raised)]


def _between(packed: Packed, start: int, stop: int) -> Packed:
    first, last = packed.starts.searchsorted([start, stop])
    return Packed(packed.starts[first:last] - start, packed.words[start:stop])


class Measured(Follower, frozen=True):
    """Alarms on measures that are asked for by name. `options` are those of the follower `measures`."""

    alarms: tuple[Limit, ...]
    options: dict[str, Any] = msgspec.field(default_factory=dict)

    def start(self) -> Follow:
        from rtgaze.measures.catalogue import catalogue, select
        from rtgaze.measures.follower import Measures

        names = [limit.metric for limit in log.SetAlarms(self.alarms).alarms]
        for name in names:
            if select([name]) != [name] or catalogue()[name].measure.along:
                raise UsageError(f"{name} is not one number, so it can have no alarm; name a measure that is")
        measure = plugins.configure(Measures, self.options | {"names": names}, "measures").start()
        watch = Watch(self.alarms, MeasureAlarm)

        def follow(entry: log.Entry, messages: Sequence[Message]) -> list[Message]:
            said: list[Message] = []
            # Each of the follower's summaries has the time and the eye of the `metrics` that caused it.
            measured = {(each.t, each.eye): each for each in measure(entry, messages) if isinstance(each, Values)}
            for message in messages:
                if isinstance(message, BlockEnd):
                    said += watch.restart(message.t)
                elif isinstance(message, Metrics) and (values := measured.get((message.t, message.eye))):
                    said += watch.judge(values, values.values)
            return said

        return follow


class _Given(plugins.Options, frozen=True):
    alarms: tuple[Limit, ...]


def split_alarms(alarms: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """As plain values: the limits that the engine can judge, and those that need `Measured`."""
    limits = plugins.configure(_Given, {"alarms": alarms}, "the engine").alarms
    own, others = ([limit for limit in limits if (limit.metric in ROLLING) == is_own] for is_own in (True, False))
    return plugins.plain(own), plugins.plain(others)
