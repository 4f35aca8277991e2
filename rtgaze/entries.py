"""Entries of the log as plain maps, named by their `command`: on the control socket, in pipes and in recordings."""

import struct
from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from rtgaze import log
from rtgaze.errors import UsageError
from rtgaze.messages import Message
from rtgaze.messages.stream import Marker, Target

Fields = dict[str, Any]

UNREADABLE = msgspec.DecodeError, ValueError, RecursionError  # what msgspec raises for bad msgpack, JSON or TOML

_FORMAT = "".join(log.SAMPLE[name].char for name in log.COLUMNS)
ROW = struct.Struct(f"{_FORMAT}{log.SAMPLE.itemsize - struct.calcsize(_FORMAT)}x")  # quicker than numpy on one sample

_BLANK = log.samples(1)
_known: dict[str, Any] = {cls.topic: cls for cls in (Marker, Target)}


def to_fields(entry: log.Entry) -> Fields:
    """A copy that the engine's filling in cannot change. Samples are raw `rows`, which only this version can read."""
    if isinstance(entry, np.ndarray):
        return {"command": "samples", "rows": entry.tobytes()}
    if isinstance(entry, Message):
        return {"command": entry.topic, **entry.fields()}
    fields: Fields = msgspec.to_builtins(entry)
    return fields


def from_fields(fields: Fields) -> log.Entry:
    name = fields.get("command")
    if name == "samples":
        return np.frombuffer(bytearray(fields["rows"]), log.SAMPLE)
    if isinstance(name, str) and name not in _known:
        _known.update(_commands(log.Command))
    if not isinstance(name, str) or name not in _known:
        raise UsageError(f"there is no command {name!r:.80}; see docs/protocol.md for those there are")
    try:
        entry: log.Entry = msgspec.convert(fields, _known[name])
    except msgspec.ValidationError as error:
        raise UsageError(f"wrong fields for {name}: {error}") from None
    return entry


def to_columns(samples: log.Samples) -> dict[str, tuple[str, bytes]]:
    """The type and bytes of each column that says anything: a form that outlives changes to `log.SAMPLE`."""
    columns = {name: samples[name].tobytes() for name in log.COLUMNS}
    return {
        name: (log.SAMPLE[name].str, data)
        for name, data in columns.items()
        if name == "t" or data != _BLANK[name].tobytes() * len(samples)
    }


def from_columns(columns: dict[str, tuple[str, bytes]]) -> dict[str, Any]:
    """Arrays for `log.samples`."""
    return {name: np.frombuffer(data, kind) for name, (kind, data) in columns.items() if name in log.COLUMNS}


def _commands(base: type[log.Command]) -> Iterator[tuple[Any, Any]]:
    for cls in base.__subclasses__():
        yield cls.__struct_config__.tag, cls
        yield from _commands(cls)
