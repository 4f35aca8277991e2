"""The wire format, which docs/protocol.md describes for other languages."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rtgaze import log
from rtgaze.errors import UsageError
from rtgaze.messages import BY_TOPIC, Message
from rtgaze.messages.stream import Marker, Target

PROTOCOL = 1
DEFAULT_ADDRESS = "tcp://127.0.0.1:5590"
LARGEST_REQUEST = 1 << 20  # bytes

encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(dict[str, Any]).decode


class Address(NamedTuple):
    """A server's three sockets, on consecutive ports."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = re.fullmatch(r"(?:(?:tcp://)?([\w.*-]+):)?(\d{1,5})", text)
        if not match or not 0 < int(match[2]) < 65534:
            raise UsageError(f"{text!r} is not an address; give one like {DEFAULT_ADDRESS}, with a port below 65534")
        return cls("127.0.0.1" if match[1] in (None, "localhost") else match[1], int(match[2]))

    @property
    def events(self) -> str:
        return f"tcp://{self.host}:{self.port}"

    @property
    def gaze(self) -> str:
        return f"tcp://{self.host}:{self.port + 1}"

    @property
    def control(self) -> str:
        return f"tcp://{self.host}:{self.port + 2}"


def to_message(topic: str, fields: dict[str, Any]) -> Message | None:
    """None for a topic whose class is not imported here, such as that of someone else's follower."""
    return msgspec.convert(fields, BY_TOPIC[topic]) if topic in BY_TOPIC else None


def to_json(message: Message) -> str:
    return msgspec.json.encode({"topic": message.topic, **message.fields()}).decode()


def gaze_fields(samples: log.Samples) -> dict[str, Any]:
    return dict(zip(log.COLUMNS, zip(*samples.tolist(), strict=True), strict=True))


def to_samples(fields: dict[str, Any]) -> log.Samples:
    return np.array(list(zip(*(fields[name] for name in log.COLUMNS), strict=True)), log.SAMPLE)


def entry_fields(entry: log.Entry) -> dict[str, Any]:
    """An entry of the log as a map, named by its `command`."""
    if isinstance(entry, np.ndarray):
        return {"command": "samples", "rows": entry.tobytes()}
    if isinstance(entry, Message):
        return {"command": entry.topic, **entry.fields()}
    fields: dict[str, Any] = msgspec.to_builtins(entry)
    return fields


def to_entry(fields: dict[str, Any]) -> log.Entry:
    name = fields.get("command")
    if name == "samples":
        return np.frombuffer(bytearray(fields["rows"]), log.SAMPLE)
    kinds = dict(_kinds())
    if not isinstance(name, str) or name not in kinds:
        raise UsageError(f"there is no command {name!r}; see docs/protocol.md for those there are")
    try:
        entry: log.Entry = msgspec.convert(fields, kinds[name])
    except msgspec.ValidationError as error:
        raise UsageError(f"wrong fields for {name}: {error}") from None
    return entry


def _kinds(base: type[log.Command] = log.Command) -> Iterator[tuple[Any, Any]]:
    if base is log.Command:
        yield from ((cls.topic, cls) for cls in (Marker, Target))
    for cls in base.__subclasses__():
        yield cls.__struct_config__.tag, cls
        yield from _kinds(cls)
