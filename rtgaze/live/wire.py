"""The wire format, which docs/protocol.md describes for other languages."""

import ipaddress
import re
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rtgaze import log, plugins
from rtgaze.entries import ROW
from rtgaze.errors import UsageError
from rtgaze.messages import BY_TOPIC, Message

PROTOCOL = 1
DEFAULT_ADDRESS = "tcp://127.0.0.1:5590"
LARGEST_REQUEST = 1 << 20  # bytes
OWNER = (
    b"\0owner"  # no topic: the session that started an engine subscribes to it, so that the engine knows it is there
)

encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(dict[str, Any]).decode


class Address(NamedTuple):
    """A server's three sockets, on consecutive ports."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str | int) -> "Address":
        match = re.fullmatch(r"(?:(?:tcp://)?([\w.*-]+):)?(\d{1,5})", str(text))
        if not match or not 0 < int(match[2]) < 65534:
            raise UsageError(f"{text!r} is not an address; give one like {DEFAULT_ADDRESS}, with a port below 65534")
        return cls("127.0.0.1" if match[1] in (None, "localhost") else match[1], int(match[2]))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False

    @property
    def events(self) -> str:
        return f"tcp://{self.host}:{self.port}"

    @property
    def gaze(self) -> str:
        return f"tcp://{self.host}:{self.port + 1}"

    @property
    def control(self) -> str:
        return f"tcp://{self.host}:{self.port + 2}"


def pack(fields: dict[str, Any]) -> bytes:
    """`encode`, for what a user has given: it may hold numpy's numbers, paths, or something that cannot be sent."""
    try:
        return encode(plugins.plain(fields))
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"a value cannot be sent to the engine ({error}); give text, numbers and lists") from None


def to_message(topic: str, fields: dict[str, Any]) -> Message | None:
    """None for a topic whose class is not imported here, such as that of someone else's follower."""
    return msgspec.convert(fields, BY_TOPIC[topic]) if topic in BY_TOPIC else None


def to_json(message: Message) -> str:
    return msgspec.json.encode({"topic": message.topic, **message.fields()}).decode()


def gaze_fields(samples: log.Samples) -> dict[str, Any]:
    return dict(zip(log.COLUMNS, zip(*ROW.iter_unpack(samples.tobytes()), strict=True), strict=True))


def to_samples(fields: dict[str, Any]) -> log.Samples:
    return np.array(list(zip(*(fields[name] for name in log.COLUMNS), strict=True)), log.SAMPLE)
