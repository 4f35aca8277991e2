"""The client of a running engine."""

import atexit
import math
import os
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from os import PathLike
from typing import Any

from rtgaze import entries, log
from rtgaze.errors import UsageError
from rtgaze.geometry import Screen
from rtgaze.live import timers, wire
from rtgaze.live.controls import Controls
from rtgaze.live.link import Link
from rtgaze.live.remote import Remote
from rtgaze.live.ring import Reader, Ring
from rtgaze.messages import BY_TOPIC, Message
from rtgaze.messages.status import Status
from rtgaze.messages.stream import Marker, Target

STALE_ONSET = 0.1  # seconds after which `wait` no longer takes an onset for news
NAP = 0.1  # the longest single wait, so that Ctrl-C and a dead engine are noticed


def connect(
    address: str = wire.DEFAULT_ADDRESS, *, keys: str | PathLike[str] | None = None, timeout: float = 5.0
) -> "Session":
    """A session on a server that is already running. It carries on if the server restarts.

    `keys` is the folder that holds `client.key_secret` and `server.key`, if the server has keys.
    """
    return Session(Remote(address, keys, timeout))


@cache
def check_topic(prefix: str) -> None:
    """Raise unless a session can give a message whose topic starts so."""
    topics = BY_TOPIC.keys() - {Status.topic}
    if not any(topic.startswith(prefix) for topic in topics):
        raise UsageError(f"no topic starts with {prefix!r}; use one of {', '.join(sorted(topics))}")


class Session(Controls):
    """Made by `rtgaze.open` or `rtgaze.connect`. Use it from one thread."""

    def __init__(self, link: Link) -> None:
        self.address = link.address
        self._link = link
        self._reader = Reader(link.ring) if link.ring else None
        self._closed, self._process = False, os.getpid()
        self._ring = None if link.passive else link.ring  # one that is known to be up to date
        self._written, self._check_due = -1, 0.0
        timers.sharpen()
        if link.owned:  # so that a script that quits, or fails, still leaves a whole recording
            atexit.register(self.close)

    @property
    def status(self) -> Status:
        """The server's last word on itself."""
        self._link.receive()
        assert self._link.status
        return self._link.status

    @property
    def screen(self) -> Screen | None:
        return self.status.screen

    @property
    def can_record(self) -> bool:
        """Whether the engine is this session's own, as after `rtgaze.open`."""
        return self._link.owned

    @property
    def missed(self) -> Counter[str]:
        """By topic, the messages that this client was too slow for; under `samples`, those lost to `samples()`."""
        return self._link.inbox.missed + Counter(samples=self._reader.lost if self._reader else 0)

    def now(self) -> float:
        """The time on the source's axis, which samples and messages are stamped on."""
        host = time.perf_counter()
        return self.status.clock.at(host + self._link.host_offset)

    def latest(self) -> Any:
        """The newest sample, with `t`, `x`, `y`, `pupil`, `label` and each eye's values; None before the first."""
        ring = self._ring or self._gaze()
        if time.perf_counter() > self._check_due:
            self._check_if_silent(ring)
        return ring.latest()

    def samples(self) -> log.Samples:
        """Every sample since the last call, as a structured array."""
        ring = self._gaze()
        self._reader = self._reader or Reader(ring)
        if not len(samples := self._reader.read()) and time.perf_counter() > self._check_due:
            self._check_if_silent(ring)
        return samples

    def poll(self) -> list[Message]:
        """The unread messages, without waiting. After `close`, the last ones."""
        self._link.receive()
        messages = self._link.inbox.take_all()
        if not messages:
            self._link.check()
        return messages

    def wait(self, topic: str = "", timeout: float | None = None, *, since: float | None = None) -> Message | None:
        """The first unread message whose topic starts with `topic`; None after `timeout`, or if the source is over.

        Messages from before the time `since` are passed over, and stay for `poll` as all others do. For `onset` topics
        it is by default a tenth of a second ago, since an old onset is nothing to react to.
        """
        check_topic(topic)
        link, called, clock = self._link, time.perf_counter(), self.status.clock
        if since is None:
            since = clock.at(called + link.host_offset - STALE_ONSET) if topic.startswith("onset") else -math.inf
        deadline = called + (math.inf if timeout is None else timeout)
        may_restart = not link.owned and timeout is not None
        while True:
            if message := link.inbox.take(topic, since):
                return message
            link.check()
            left = deadline - time.perf_counter()
            if self._closed or (link.is_over and not may_restart) or left <= 0:
                return None
            link.wait(min(left, NAP))

    def __iter__(self) -> Iterator[Message]:
        """Each message as it comes, until the source is over."""
        return iter(self.wait, None)

    def send(self, entry: Marker | Target | log.Command) -> None:
        """Put an entry in the engine's log, without waiting. If the server refuses it, a later call raises."""
        self._open().post(entries.to_fields(entry))

    def request(self, command: str, **fields: Any) -> dict[str, Any]:
        """Send a command of the control protocol, and wait for the reply."""
        return self._open().request({"command": command, **fields})

    def standing(self) -> list[log.Entry]:
        """The commands behind the regions, triggers and corrections in force, for a client that joins late."""
        return [entries.from_fields(fields) for fields in self.request("standing")["commands"]]

    def start_recording(self, path: str | PathLike[str]) -> None:
        """Record to a new `.mcap` file from now on. A new block begins, so that the file replays by itself."""
        self._open().record(path)

    def stop_recording(self) -> None:
        """Finish the file, if there is one; raise if it lacks anything. The stream goes on undisturbed."""
        self._open().record(None)

    def close(self) -> None:
        """Leave. An engine of the session's own is flushed and stopped first."""
        if not self._closed and os.getpid() == self._process:  # a forked copy would hang on the sockets
            self._closed, self._ring = True, None
            atexit.unregister(self.close)
            try:
                self._link.close()
            finally:
                if self._link.ring:
                    self._link.ring.close()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _gaze(self) -> Ring:
        link = self._open()
        if link.passive:
            link.receive()
        else:
            self._ring = link.gaze()
        return link.gaze()

    def _check_if_silent(self, ring: Ring) -> None:
        """A loop that only reads gaze must also learn that its engine has failed."""
        written, self._written, self._check_due = self._written, ring.written, time.perf_counter() + NAP
        if written == self._written:
            self._link.receive()
            self._link.check()

    def _open(self) -> Link:
        if self._closed:
            raise UsageError("this session is closed; use it inside its 'with' block")
        return self._link
