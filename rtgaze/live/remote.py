"""A session's sockets."""

import itertools
import math
import time
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from os import PathLike
from typing import Any

import msgspec
import zmq

from rtgaze.entries import UNREADABLE
from rtgaze.errors import Error, UsageError
from rtgaze.live import keys as curve
from rtgaze.live import wire
from rtgaze.live.inbox import MOST_UNREAD
from rtgaze.live.link import OVER, Link
from rtgaze.live.mirror import mirror
from rtgaze.live.ring import Ring
from rtgaze.live.sockets import is_readable
from rtgaze.messages.status import Status

RESYNC = 10.0  # seconds between readings of another machine's clock
QUICK_REPLY = 0.1  # seconds; a slower one says little about that clock
FIRST_REPLY = 1.0  # but is better than none
LAST_WORDS = 0.5  # seconds to wait for those of an engine that has stopped


class _Done(msgspec.Struct):
    t: float
    host: float


class _Refusal(msgspec.Struct):
    error: str


class Remote(Link):
    """To any server."""

    owned = False

    def __init__(self, address: str, keys: curve.Folder | None, timeout: float, ring: Ring | None = None) -> None:
        super().__init__(ring)
        self._address = wire.Address.parse(address)
        self.address = self._address.events
        if keys is None and not self._address.is_loopback:
            raise UsageError(f"a server beyond loopback, as {self._address.host} is, needs keys; give their folder")
        self._timeout, self._ids, self._resync_due = timeout, itertools.count(), math.inf
        self._patience = QUICK_REPLY
        self._context = zmq.Context()
        try:
            if keys is not None:
                curve.identify(self._context, keys)
            self._events = self._socket(zmq.SUB, self._address.events)
            self._control = self._socket(zmq.DEALER, self._address.control)
            deadline = time.perf_counter() + timeout
            while self.status is None:
                if time.perf_counter() > deadline:
                    cure = "start one with 'rtgaze serve SOURCE', and check that both sides have the same keys, if any"
                    raise Error(f"no server answers at {self.address}; {cure}")
                self.wait(0.02)
        except BaseException:
            self._context.destroy(0)
            raise

    def receive(self) -> None:
        if self.closed:
            return
        self._hear_all()
        while is_readable(self._control):
            self._reply()
        if not self.is_over and time.perf_counter() >= self._resync_due:
            self._synchronise()

    def wait(self, seconds: float) -> None:
        if seconds < 0.001:  # finer than ZMQ can wait
            time.sleep(seconds)
        else:
            self._events.poll(int(1e3 * seconds))
        self.receive()

    def post(self, request: dict[str, Any]) -> None:
        if self.owned:  # another's server may be restarted, and will then have the request
            self.check()
        if len(payload := wire.pack(request)) > wire.LARGEST_REQUEST:
            raise UsageError(f"a request of {len(payload)} bytes is too long; keep it under 1 MB")
        try:
            self._control.send_multipart([b"", payload], zmq.NOBLOCK)
        except zmq.Again:
            raise Error(f"the server at {self.address} takes no requests; check that it is still running") from None

    def request(self, request: dict[str, Any]) -> dict[str, Any]:
        if reply := self._ask(request, self._timeout):
            return reply
        if self.owned and self.is_over:
            raise Error(OVER)
        raise Error(f"the server at {self.address} does not answer; check that it is still running")

    def gaze(self) -> Ring:
        self.ring = self.ring or mirror(self._socket(zmq.SUB, self._address.gaze), self.inbox)
        return self.ring

    def close(self) -> None:
        self.closed = True
        self._events.close()
        self._control.close(linger=0 if self.is_over else 200)  # for a last marker
        self._context.term()

    def _socket(self, kind: int, address: str) -> zmq.Socket[bytes]:
        socket = self._context.socket(kind)
        socket.linger, socket.rcvhwm, socket.sndhwm = 0, MOST_UNREAD, MOST_UNREAD
        # A pulled cable ends no connection. Our own probes would not do: a server that is busy is not gone.
        socket.tcp_keepalive, socket.tcp_keepalive_idle, socket.tcp_keepalive_intvl = 1, 5, 1
        if kind == zmq.SUB:
            socket.subscribe(b"")
            if self.owned:
                socket.subscribe(wire.OWNER)
        socket.connect(address)
        return socket

    def _hear_all(self) -> None:
        while is_readable(self._events):
            try:
                topic, payload = self._events.recv_multipart()
                self._hear(topic.decode(), wire.decode(payload))
            except (*UNREADABLE, KeyError, TypeError):
                self.inbox.missed["garbage"] += 1

    def _hear(self, topic: str, fields: dict[str, Any]) -> None:
        self.inbox.count(topic, fields["seq"])
        if topic == Status.topic:
            if fields["protocol"] != wire.PROTOCOL:
                raise Error(f"the server speaks protocol {fields['protocol']}; install the same rtgaze on both sides")
            if not self.owned and (self.status is None or fields["run"] != self.status.run):
                self._resync_due, self._patience = 0.0, FIRST_REPLY
        self._deliver(wire.to_message(topic, fields))

    def _ask(self, request: dict[str, Any], timeout: float) -> dict[str, Any] | None:
        number, deadline = next(self._ids), time.perf_counter() + timeout
        self.post(request | {"id": number})
        while time.perf_counter() < deadline:  # in short waits, since on Windows Ctrl-C does not end one
            if self._control.poll(int(1e3 * QUICK_REPLY)):
                if (reply := self._reply()).get("id") == number:
                    return reply
            elif self.owned:
                self._hear_all()
                self.check()
                if self.is_over:
                    break
        return None

    def _reply(self) -> dict[str, Any]:
        """Empty if it makes no sense."""
        try:
            reply: dict[str, Any] = wire.decode(self._control.recv_multipart()[-1])
            known = msgspec.convert(reply, _Done if reply.get("ok") is True else _Refusal)
        except UNREADABLE:
            self.inbox.missed["garbage"] += 1
            return {}
        if isinstance(known, _Refusal):
            raise Error(known.error)
        return reply

    def _synchronise(self) -> None:
        """Find the server's `perf_counter` from ours. A request may wait there, but a reply never does."""
        self._resync_due = time.perf_counter() + 1  # unless this succeeds
        lowest, patience, self._patience = -math.inf, self._patience, QUICK_REPLY
        for _ in range(3):
            sent = time.perf_counter()
            if not (reply := self._ask({"command": "time"}, patience)):
                break
            lowest = max(lowest, reply["host"] - time.perf_counter())
            if lowest <= 0 <= reply["host"] - sent and self._address.is_loopback:  # it is our own clock
                self.host_offset, self._resync_due = 0.0, math.inf
                return
        else:
            self._resync_due = time.perf_counter() + RESYNC
        if math.isfinite(lowest):
            self.host_offset = lowest


class Owned(Remote):
    """To a server that the session started, and shares a ring with."""

    owned = True

    def __init__(self, address: str, keys: curve.Folder | None, ring: Ring) -> None:
        super().__init__(address, keys, 30.0, ring)

    @abstractmethod
    def _record(self, path: str | PathLike[str] | None) -> None: ...

    @abstractmethod
    def _stop(self) -> None:
        """Make the engine flush, and wait until it has."""

    def record(self, path: str | PathLike[str] | None) -> None:
        self._catch_up()
        self._record(path)
        self._await(lambda: self.status is not None and self.status.recording == (path is not None), 10 * LAST_WORDS)

    def close(self) -> None:
        try:
            with suppress(Error):  # closing must go on, and `poll` still tells of a failure
                self._catch_up()
            self._stop()
            self._await(lambda: False, LAST_WORDS)
        finally:
            super().close()

    def _catch_up(self) -> None:
        """Once the engine answers, it has had every earlier marker."""
        self.receive()
        if not self.is_over:
            self._ask({"command": "time"}, 4 * LAST_WORDS)

    def _await(self, condition: Callable[[], bool], patience: float) -> None:
        deadline = time.perf_counter() + patience
        while not (condition() or self.is_over) and time.perf_counter() < deadline:
            self.wait(0.02)
