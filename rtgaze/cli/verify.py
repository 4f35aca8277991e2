"""`rtgaze replay --verify`: compute a recording's messages again, and compare them with those that were sent."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import rtgaze
from rtgaze import log, plugins
from rtgaze.entries import Fields
from rtgaze.errors import Error
from rtgaze.files import mcap
from rtgaze.files.parts.file import File, reading
from rtgaze.live import wire
from rtgaze.live.following import Following
from rtgaze.messages import Message
from rtgaze.messages.status import Status


def verify(paths: list[Path], named: Mapping[str, Any] | None = None) -> None:
    """Print a line for each recording, or raise an `Error` at the first difference. `named` vouches for plug-ins."""
    for path in paths:
        with reading(path):
            file = File(path)
            if not file.head.startswith(mcap.MAGIC):
                raise Error(f"{path} holds no messages to verify; give a file made with --record")
            stored = mcap.Stored(file)
            plugins.refuse_unasked(stored.setup["settings"], named or {})
            print(f"{path}: {_verify(path, stored)}")


def _verify(path: Path, stored: mcap.Stored) -> str:
    following, comparison = Following(stored.setup["settings"]), _Comparison()
    followed: set[str] = set()
    samples, ended, difference = 0, False, ""
    for channel, payload in stored.records():
        if stored.is_damaged or difference:
            break
        if channel == mcap.LOG:
            entry = mcap.to_entry(payload)
            samples += len(entry) if isinstance(entry, np.ndarray) else 0
            ended = isinstance(entry, log.End)
            own, others = following.feed(entry)
            followed.update(message.topic for message in others)
            comparison.expect(own + others)
        elif channel.startswith(mcap.SAID) and (topic := channel.removeprefix(mcap.SAID)) != Status.topic:
            difference = comparison.hear(topic, payload)
    if stored.is_damaged:
        raise Error(f"{path} is damaged after its first {samples} samples, so it cannot be verified; copy it again")
    # Followers trail the engine, so only a log that ran to its end is sure to have their last messages.
    difference = difference or comparison.first_unheard(set() if ended and not stored.faults else followed)
    if difference:
        version = stored.setup["version"]
        cure = "verify on the machine that recorded it" if version == rtgaze.__version__ else f"use rtgaze {version}"
        raise Error(f"{path}: {difference}; {cure}")
    counts = comparison.matched
    verdict = f"all {counts.total()} messages of {len(counts)} topics follow from its {samples} samples"
    return "; ".join([verdict, *stored.faults])


class _Comparison:
    """Topic by topic and bit by bit. A message is always recorded after the entry that caused it."""

    def __init__(self) -> None:
        self.matched: Counter[str] = Counter()
        self._expected: defaultdict[str, deque[Message]] = defaultdict(deque)

    def expect(self, messages: list[Message]) -> None:
        for message in messages:
            self._expected[message.topic].append(message)

    def hear(self, topic: str, payload: bytes) -> str:
        """The difference that a recorded message shows, if any."""
        computed = wire.encode(self._expected[topic].popleft().fields()) if self._expected[topic] else None
        if computed != payload:
            sent = wire.decode(payload)
            if difference := _differing(sent, wire.decode(computed)) if computed else "was sent, but replay lacks it":
                return f"{topic} number {self.matched[topic]}, at t={sent.get('t')}, {difference}"
        self.matched[topic] += 1
        return ""

    def first_unheard(self, excused: set[str]) -> str:
        firsts = [waiting[0] for topic, waiting in self._expected.items() if waiting and topic not in excused]
        if not firsts:
            return ""
        first = min(firsts, key=lambda message: message.t)
        return f"{first.topic} number {self.matched[first.topic]}, at t={first.t}, is in replay but was not sent"


def _differing(sent: Fields, computed: Fields) -> str:
    """A field that a later version has added is no difference."""
    for name, value in sent.items():
        if name not in computed or wire.encode(value) != wire.encode(computed[name]):
            return f"was sent with {name}={value!r:.80}, but replay gives {computed.get(name)!r:.80}"
    return ""
