"""A server's sockets. ZMQ drops by connection, so events and gaze each have their own, and neither ever blocks."""

import random
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import zmq

from rtgaze import log
from rtgaze.entries import UNREADABLE
from rtgaze.errors import Error, UsageError
from rtgaze.live import keys as curve
from rtgaze.live import wire

QUEUED_EVENTS, QUEUED_GAZE = 20_000, 4_000  # for each subscriber; beyond that it loses the newest
LINGER_MS = 1000  # how long a closing server waits for slow subscribers
FREE_PORTS = 20_000, 32_000  # below those that systems hand out to outgoing connections
MOST_REQUESTS = 64  # between two samples
LARGEST_FRAME = 32 * wire.LARGEST_REQUEST  # ZMQ hangs up on a larger one, unread and so uncounted

# As plain integers: arithmetic on pyzmq's enums costs more than a send.
_EVENTS, _READABLE, _MORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.SNDMORE)
_WATCHED = zmq.EVENT_ACCEPTED, zmq.EVENT_HANDSHAKE_SUCCEEDED, zmq.EVENT_DISCONNECTED

# The compiled methods themselves: pyzmq's wrappers around them cost as much again.
_get, _send = zmq.backend.Socket.get, zmq.backend.Socket.send


def is_readable(socket: zmq.Socket[bytes]) -> bool:
    return bool(int(_get(socket, _EVENTS)) & _READABLE)


class Sockets:
    def __init__(self, address: str | None, keys: curve.Folder | None = None) -> None:
        """Bind to `address`, or to any free ports on loopback."""
        self._refused = 0
        self._seq: Counter[str] = Counter()
        self._connections: Counter[int] = Counter()
        if address is not None:
            parsed = wire.Address.parse(address)
            if keys is None and not parsed.is_loopback:
                raise UsageError(
                    f"gaze is private, and {parsed.host} is not loopback; "
                    "publish on 127.0.0.1, or make keys with 'rtgaze keys FOLDER' and add --keys FOLDER"
                )
            self._bind(parsed, keys)
            return
        for attempts_left in reversed(range(50)):
            try:
                self._bind(wire.Address("127.0.0.1", random.SystemRandom().randrange(*FREE_PORTS)), keys)
                return
            except Error:
                if not attempts_left:
                    raise

    def _bind(self, address: wire.Address, keys: curve.Folder | None) -> None:
        self.address = address._replace(host="127.0.0.1") if address.host in ("*", "0.0.0.0") else address
        with ExitStack() as stack:
            context = zmq.Context()
            stack.callback(context.term)
            context.linger = 0
            monitors = [stack.enter_context(context.socket(zmq.PAIR)) for _ in range(3)]
            if keys is not None:
                curve.guard(context, keys)
            context.setsockopt(zmq.MAXMSGSIZE, LARGEST_FRAME)
            context.setsockopt(zmq.RCVHWM, MOST_REQUESTS)
            # Even without keys: with no domain, ZMQ takes any bytes for its oldest protocol.
            context.setsockopt(zmq.ZAP_DOMAIN, curve.DOMAIN.encode())
            sockets = [stack.enter_context(context.socket(kind)) for kind in (zmq.XPUB, zmq.XPUB, zmq.ROUTER)]
            self._events, self._gaze, self._control = sockets
            self._events.sndhwm, self._gaze.sndhwm = QUEUED_EVENTS, QUEUED_GAZE
            self._events.setsockopt(zmq.XPUB_VERBOSE, 1)  # report every subscriber, not only a topic's first
            places = address.events, address.gaze, address.control
            for socket, monitor, place in zip(sockets, monitors, places, strict=True):
                socket.linger, monitor.rcvhwm = LINGER_MS, 0  # a full monitor would block the socket
                socket.monitor(f"inproc://{place}", sum(_WATCHED))
                stack.callback(socket.monitor, None)
                monitor.connect(f"inproc://{place}")
                try:
                    socket.bind(place)
                except zmq.ZMQError as error:
                    raise Error(
                        f"cannot use ports {address.port} to {address.port + 2} ({zmq.strerror(error.errno or 0)}); "
                        "stop what is using them, or choose others with --publish"
                    ) from None
            self._monitors, self.close = monitors, stack.pop_all().close

    def publish(self, topic: str, fields: dict[str, Any]) -> None:
        self._send(self._events, topic, dict(fields))

    def publish_gaze(self, samples: log.Samples) -> None:
        self._send(self._gaze, "gaze", wire.gaze_fields(samples))

    def _send(self, socket: zmq.Socket[bytes], topic: str, fields: dict[str, Any]) -> None:
        fields["seq"] = seq = self._seq[topic]
        payload = wire.encode(fields)
        _send(socket, topic.encode(), _MORE)
        _send(socket, payload)
        self._seq[topic] = seq + 1

    def new_subscriptions(self) -> set[bytes]:
        found = set()
        for socket in (self._events, self._gaze):
            for _ in range(MOST_REQUESTS):
                if not is_readable(socket):
                    break
                said = socket.recv(copy=False).buffer
                if len(said) > wire.LARGEST_REQUEST or bytes(said[:1]) not in (b"\x00", b"\x01"):
                    self._refused += 1
                elif said[0] == 1:
                    found.add(bytes(said[1:]))
        return found

    def answer(self, handle: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Reply to waiting requests with what `handle` returns, or with the error that it raises."""
        for _ in range(MOST_REQUESTS):
            if not is_readable(self._control):
                return
            *envelope, payload = self._control.recv_multipart(copy=False)
            request: dict[str, Any] = {}
            try:
                if len(payload) + sum(map(len, envelope[1:])) > wire.LARGEST_REQUEST:
                    envelope = envelope[:1] + [frame for frame in envelope[1:2] if not len(frame)]
                    raise UsageError("the request is too long; keep it under 1 MB")
                request = wire.decode(payload.buffer)
                reply = {"ok": True, **handle(request)}
            except (Error, *UNREADABLE) as error:
                self._refused += 1
                reply = {"ok": False, "error": str(error)}
            echo = {"id": request["id"]} if isinstance(request.get("id"), int) else {}
            self._control.send_multipart([*envelope, wire.encode(reply | echo)])

    def dropped(self) -> dict[str, int]:
        """Messages that made no sense, and connections that ended without a handshake: not ZMQ, or the wrong key."""
        for monitor in self._monitors:
            while is_readable(monitor):
                self._connections[int.from_bytes(monitor.recv_multipart()[0][:2], "little")] += 1
        accepted, greeted, ended = (self._connections[event] for event in _WATCHED)
        return {"requests": self._refused, "connections": min(accepted - greeted, ended)}
