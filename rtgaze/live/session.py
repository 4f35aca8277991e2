"""The client of a running engine."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Protocol

import zmq

from rtgaze import log
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.live import wire
from rtgaze.live.controls import Controls
from rtgaze.live.inbox import MOST_UNREAD, Inbox
from rtgaze.live.mirror import mirror
from rtgaze.live.ring import Reader, Ring
from rtgaze.live.sockets import is_readable
from rtgaze.messages import BY_TOPIC, Message
from rtgaze.messages.status import Status
from rtgaze.messages.stream import Marker, Target

STALE_ONSET = 0.1  # seconds after which `wait` no longer takes an onset for news
RESYNC = 10.0  # seconds between readings of another machine's clock
NAP = 0.1  # the longest single wait, so that Ctrl-C and a dead engine are noticed


class OwnEngine(Protocol):
    def check(self) -> None:
        """Raise an `Error` if it has died."""

    def stop(self) -> None:
        """Make it flush, and wait until it has."""


def connect(address: str = wire.DEFAULT_ADDRESS, *, timeout: float = 5.0) -> "Session":
    """A session on a server that is already running. It carries on if the server restarts."""
    return Session(address, timeout=timeout)


class Session(Controls):
    """Made by `rtgaze.open` or `rtgaze.connect`. Use it from one thread."""

    def __init__(
        self, address: str, *, timeout: float = 5.0, ring: Ring | None = None, engine: OwnEngine | None = None
    ) -> None:
        self._address = wire.Address.parse(address)
        self.address = self._address.events
        self._timeout, self._ring, self._engine = timeout, ring, engine
        self._context = zmq.Context()
        self._events = self._socket(zmq.SUB, self._address.events)
        self._control = self._socket(zmq.DEALER, self._address.control)
        self._inbox, self._ids = Inbox(), itertools.count()
        self._status: Status | None = None
        self._reader: Reader | None = Reader(ring) if ring else None
        self._host_offset, self._resync_due = 0.0, math.inf
        try:
            deadline = time.perf_counter() + timeout
            while self._status is None:
                if not self._receive_until(deadline):
                    raise Error(f"no server answers at {self.address}; start one with 'rtgaze serve SOURCE'")
        except BaseException:
            self.close()
            raise

    @property
    def status(self) -> Status:
        """The server's last word on itself."""
        self._receive()
        assert self._status
        return self._status

    @property
    def screen(self) -> Screen | None:
        return self.status.screen

    @property
    def missed(self) -> Counter[str]:
        """By topic, the messages that this client was too slow for; under `samples`, those lost to `samples()`."""
        return self._inbox.missed + Counter(samples=self._reader.lost if self._reader else 0)

    def now(self) -> float:
        """The time on the source's axis, which samples and messages are stamped on."""
        host = time.perf_counter()
        return self.status.clock.at(host + self._host_offset)

    def latest(self) -> Any:
        """The newest sample, with `t`, `x`, `y`, `pupil`, `label` and each eye's values; None before the first."""
        try:
            return (self._ring or self._gaze()).latest()
        except ValueError:
            raise UsageError(_CLOSED) from None

    def samples(self) -> log.Samples:
        """Every sample since the last call, as a structured array."""
        self._require_open()
        self._reader = self._reader or Reader(self._gaze())
        return self._reader.read()

    def poll(self) -> list[Message]:
        """The unread messages, without waiting. After `close`, the last ones."""
        self._receive()
        messages = self._inbox.take_all()
        if not messages:
            self._raise_failure()
        return messages

    def wait(self, topic: str = "", timeout: float | None = None, *, since: float | None = None) -> Message | None:
        """The first unread message whose topic starts with `topic`; None after `timeout`, or if the source is over.

        Messages from before the time `since` are passed over, and stay for `poll` as all others do. For `onset` topics
        it is by default a tenth of a second ago, since an old onset is nothing to react to.
        """
        if not any(known.startswith(topic) for known in BY_TOPIC.keys() - {"status"}):
            raise UsageError(f"no topic starts with {topic!r}; use one of {', '.join(sorted(BY_TOPIC))}")
        if since is None:
            since = self.now() - STALE_ONSET * self.status.clock.speed if topic.startswith("onset") else -math.inf
        deadline = time.perf_counter() + (math.inf if timeout is None else timeout)
        while True:
            self._receive()
            if message := self._inbox.take(topic, since):
                return message
            self._raise_failure()
            may_restart = self._engine is None and timeout is not None
            if self._context.closed or (self._is_over() and not may_restart) or not self._receive_until(deadline):
                return None

    def __iter__(self) -> Iterator[Message]:
        """Each message as it comes, until the source is over."""
        return iter(self.wait, None)

    def send(self, entry: Marker | Target | log.Command) -> None:
        """Put an entry in the engine's log, without waiting. If the server refuses it, a later call raises."""
        self._post(wire.entry_fields(entry))

    def request(self, command: str, **fields: Any) -> dict[str, Any]:
        """Send a command of the control protocol, and wait for the reply."""
        number = next(self._ids)
        self._post({"command": command, **fields, "id": number})
        while self._control.poll(int(1e3 * self._timeout)):
            if (reply := self._reply()).get("id") == number:
                return reply
        raise Error(f"the server at {self.address} does not answer; check that it is still running")

    def close(self) -> None:
        """Leave. An engine of the session's own is flushed and stopped first."""
        if self._context.closed:
            return
        try:
            if self._engine:
                self._finish_engine(self._engine)
        finally:
            self._events.close()
            self._control.close(linger=200)  # for a last marker
            self._context.term()
            if self._ring:
                self._ring.close()

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _finish_engine(self, engine: OwnEngine) -> None:
        self._timeout = NAP * 5
        with suppress(Error):  # closing must go on, and `poll` still tells of a failure
            self._receive()
            if not self._is_over():
                self.request("time")  # once it answers, it has had every marker
        engine.stop()
        deadline = time.perf_counter() + self._timeout
        while not self._is_over() and self._receive_until(deadline):
            pass

    def _socket(self, kind: int, address: str) -> zmq.Socket[bytes]:
        socket = self._context.socket(kind)
        socket.linger, socket.rcvhwm, socket.sndhwm = 0, MOST_UNREAD, MOST_UNREAD
        if kind == zmq.SUB:
            socket.subscribe(b"")
        socket.connect(address)
        return socket

    def _gaze(self) -> Ring:
        self._require_open()
        self._ring = self._ring or mirror(self._socket(zmq.SUB, self._address.gaze), self._inbox)
        return self._ring

    def _post(self, request: dict[str, Any]) -> None:
        self._require_open()
        if len(payload := wire.encode(request)) > wire.LARGEST_REQUEST:
            raise UsageError(f"a request of {len(payload)} bytes is too long; keep it under 1 MB")
        try:
            self._control.send_multipart([b"", payload], zmq.NOBLOCK)
        except zmq.Again:
            raise Error(f"the server at {self.address} takes no requests; check that it is still running") from None

    def _reply(self) -> dict[str, Any]:
        reply: dict[str, Any] = wire.decode(self._control.recv_multipart()[-1])
        if not reply["ok"]:
            raise Error(reply["error"])
        return reply

    def _receive_until(self, deadline: float) -> bool:
        """Wait a little for messages; false if it is too late."""
        left = deadline - time.perf_counter()
        if left <= 0:
            return False
        if left < 0.001:  # finer than ZMQ can wait
            time.sleep(left)
        elif self._events.poll(int(1e3 * min(left, NAP))):
            self._receive()
        return True

    def _receive(self) -> None:
        if self._context.closed:
            return
        while is_readable(self._events):
            topic, fields = self._events.recv().decode(), wire.decode(self._events.recv())
            self._inbox.count(topic, fields["seq"])
            if topic == Status.topic and fields["protocol"] != wire.PROTOCOL:
                raise Error(f"the server speaks protocol {fields['protocol']}; install the same rtgaze on both sides")
            message = wire.to_message(topic, fields)
            if isinstance(message, Status):
                if not self._engine and (self._status is None or message.run != self._status.run):
                    self._resync_due = 0.0
                self._status = message
            elif message:
                self._inbox.put(message)
        while is_readable(self._control):
            self._reply()
        if not self._is_over() and time.perf_counter() >= self._resync_due:
            self._synchronise()

    def _synchronise(self) -> None:
        """Find the server's `perf_counter` from ours. A request may wait there, but a reply never does."""
        self._resync_due = time.perf_counter() + RESYNC
        lowest, highest = -math.inf, math.inf
        for _ in range(3):
            sent, number = time.perf_counter(), next(self._ids)
            self._post({"command": "time", "id": number})
            if not self._control.poll(int(1e3 * NAP)) or (reply := self._reply()).get("id") != number:
                return
            lowest, highest = max(lowest, reply["host"] - time.perf_counter()), min(highest, reply["host"] - sent)
        self._host_offset = lowest
        if lowest <= 0 <= highest and self._address.host.startswith("127."):
            self._host_offset, self._resync_due = 0.0, math.inf

    def _is_over(self) -> bool:
        return self._status is None or self._status.state in ("ended", "failed")

    def _raise_failure(self) -> None:
        if self._status and self._status.state == "failed":
            raise Error(self._status.error)
        if self._engine:
            self._engine.check()

    def _require_open(self) -> None:
        if self._context.closed:
            raise UsageError(_CLOSED)


_CLOSED = "this session is closed; use it inside its 'with' block"
