"""Viewing priority as the clip plays."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from rtgaze import log
from rtgaze.clinic.viewing.controls import Controls
from rtgaze.clinic.viewing.looks import COLUMNS, SLOW, Viewing, clip_named
from rtgaze.clinic.viewing.priority import Reference
from rtgaze.follower import Follow, Follower
from rtgaze.messages import Eye, Message
from rtgaze.messages.events import Event
from rtgaze.messages.exams import ViewingPriority
from rtgaze.messages.stream import Marker


class Priority(Follower, frozen=True):
    """Says `priority` for each fixation after a marker `clip NAME`. The controls are given whole."""

    controls: Controls

    def start(self) -> Follow:
        return _Judge(Reference(self.controls)).follow


class _Judge:
    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._clips: list[tuple[float, str]] = []
        self._slow: defaultdict[Eye, list[Event]] = defaultdict(list)
        self._sums: defaultdict[tuple[Eye, float], list[float]] = defaultdict(lambda: [0.0, 0])

    def follow(self, entry: log.Entry, messages: Sequence[Message]) -> list[Message]:
        said: list[Message] = []
        for message in messages:
            if isinstance(message, Marker) and (clip := clip_named(message.text)) is not None:
                # Events come late, so the last ones may still be of the clips before.
                self._clips = [*self._clips[-2:], (message.t, clip)]
            elif isinstance(message, Event):
                if is_slow := _name(message) in SLOW:
                    self._slow[message.eye].append(message)
                if message.truncated or not is_slow:
                    said += self._judge(message, self._slow.pop(message.eye, []))
        return said

    def _judge(self, cause: Event, events: list[Event]) -> Iterator[Message]:
        table = {name: [getattr(event, name, math.nan) for event in events] for name in COLUMNS}
        stops = [*(t for t, _ in self._clips[1:]), math.inf]
        for (start, clip), stop in zip(self._clips, stops, strict=False):
            if clip and events:
                viewing = Viewing.of("", "", clip, table | {"name": list(map(_name, events))}, start, stop)
                sums = self._sums[cause.eye, start]
                found = self._reference.priorities([viewing])[0].tolist() if len(viewing.z) else []
                for onset, offset, z, priority in zip(viewing.onset, viewing.offset, viewing.z, found, strict=True):
                    if not math.isnan(priority):
                        sums[:] = sums[0] + priority, sums[1] + 1
                    place = float(onset + start), float(offset + start), float(z.real), float(z.imag)
                    mean = sums[0] / sums[1] if sums[1] else math.nan
                    yield ViewingPriority(cause.t, cause.eye, clip, *place, priority, mean)


def _name(event: Event) -> str:
    return event.topic.removeprefix("event.")
