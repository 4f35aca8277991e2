"""A server's sockets. ZMQ drops by connection, so events and gaze each have their own, and neither ever blocks."""

import ipaddress
import random
from collections import Counter
from collections.abc import Callable
from typing import Any

import msgspec
import zmq

from rtgaze import log
from rtgaze.errors import Error, UsageError
from rtgaze.live import wire

QUEUED_EVENTS, QUEUED_GAZE = 20_000, 4_000  # for each subscriber; beyond that it loses the newest
LINGER_MS = 1000  # how long a closing server waits for slow subscribers
FREE_PORTS = 20_000, 32_000  # below those that systems hand out to outgoing connections
MOST_REQUESTS = 64  # between two samples

# As plain integers: arithmetic on pyzmq's enums costs more than a send.
_EVENTS, _READABLE, _MORE = int(zmq.EVENTS), int(zmq.POLLIN), int(zmq.SNDMORE)


def is_readable(socket: zmq.Socket[bytes]) -> bool:
    return bool(int(socket.get(_EVENTS)) & _READABLE)


class Sockets:
    def __init__(self, address: str | None) -> None:
        """Bind to `address`, or to any free ports on loopback."""
        self.refused = 0
        self._seq: Counter[str] = Counter()
        if address is not None:
            self._bind(_on_loopback(wire.Address.parse(address)))
            return
        for attempts_left in reversed(range(50)):
            try:
                self._bind(wire.Address("127.0.0.1", random.SystemRandom().randrange(*FREE_PORTS)))
                return
            except Error:
                if not attempts_left:
                    raise

    def _bind(self, address: wire.Address) -> None:
        self.address = address
        self._context = zmq.Context()
        self._context.setsockopt(zmq.MAXMSGSIZE, wire.LARGEST_REQUEST)
        self._events, self._gaze, self._control = map(self._context.socket, (zmq.XPUB, zmq.XPUB, zmq.ROUTER))
        self._events.sndhwm, self._gaze.sndhwm = QUEUED_EVENTS, QUEUED_GAZE
        self._events.setsockopt(zmq.XPUB_VERBOSE, 1)  # report every subscriber, not only a topic's first
        try:
            self._events.bind(address.events)
            self._gaze.bind(address.gaze)
            self._control.bind(address.control)
        except zmq.ZMQError as error:
            self._context.destroy(0)
            raise Error(
                f"cannot use ports {address.port} to {address.port + 2} ({zmq.strerror(error.errno or 0)}); "
                "stop what is using them, or choose others with --publish"
            ) from None

    def publish(self, topic: str, fields: dict[str, Any]) -> None:
        socket = self._gaze if topic == "gaze" else self._events
        fields["seq"] = self._seq[topic]
        self._seq[topic] += 1
        payload = wire.encode(fields)
        socket.send(topic.encode(), _MORE)
        socket.send(payload)

    def publish_gaze(self, samples: log.Samples) -> None:
        self.publish("gaze", wire.gaze_fields(samples))

    def has_new_subscriber(self) -> bool:
        found = False
        for socket in (self._events, self._gaze):
            if is_readable(socket):
                found |= socket.recv().startswith(b"\x01")
        return found

    def answer(self, handle: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
        """Reply to waiting requests with what `handle` returns, or with the error that it raises."""
        for _ in range(MOST_REQUESTS):
            if not is_readable(self._control):
                return
            *envelope, payload = self._control.recv_multipart()
            request: dict[str, Any] = {}
            try:
                request = wire.decode(payload)
                reply = {"ok": True, **handle(request)}
            except (Error, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                self.refused += 1
                reply = {"ok": False, "error": str(error)}
            echo = {"id": request["id"]} if isinstance(request.get("id"), int) else {}
            self._control.send_multipart([*envelope, wire.encode(reply | echo)])

    def close(self) -> None:
        self._context.destroy(LINGER_MS)


def _on_loopback(address: wire.Address) -> wire.Address:
    try:
        if ipaddress.ip_address(address.host).is_loopback:
            return address
    except ValueError:
        pass
    raise UsageError(f"gaze is private, and {address.host} is not loopback; publish on 127.0.0.1")
