"""Ways to damage a file: as bytes, and inside its compression, checksums and structure, where bytes seldom reach."""

import gzip
import io
import json
import math
import re
import zipfile
from collections.abc import Callable
from random import Random
from typing import Any

import msgspec
import numpy as np
from mcap.reader import make_reader
from mcap.writer import Writer

NUMBERS = 0, 1, -1, 2, 0.5, 1e-9, 1e-320, 255, 10**6, 9e9, 2**31, 2**63, -(2**63), 1e308, -1e308, math.inf, math.nan
VALUES: tuple[Any, ...] = (*NUMBERS, None, True, "", "n/a", "a:b", "\0", [], {}, [[]], [0, 0], [1, 2, 3], {"a": None})
WORDS = [str(number).encode() for number in NUMBERS] + [b"", b"9" * 400, b"9" * 5000, b"1/0", "²٣İ".encode(), b"\xff"]
WORDS += [bytes([mark]) for mark in b"\0\n\r\t ,;.\"'()[]{}#%=-"]


def _toml(table: Any) -> bytes:
    pairs = table.items() if isinstance(table, dict) else ()
    text = "".join(f"{key} = {json.dumps(value, separators=(', ', ' = '))}\n" for key, value in pairs)
    return text.replace("NaN", "nan").replace("Infinity", "inf").encode()


CODECS: dict[str, tuple[Callable[[bytes], Any], Callable[[Any], bytes]]] = {
    "json": (json.loads, msgspec.json.encode),
    "toml": (msgspec.toml.decode, _toml),
    "msgpack": (msgspec.msgpack.decode, msgspec.msgpack.encode),
}


def mutate(data: bytes, rng: Random, name: str) -> bytes:
    if rng.random() < 0.25:
        return _bytes(data, rng)
    if data.startswith(b"\x1f\x8b"):
        return gzip.compress(_bytes(gzip.decompress(data), rng), 1)
    if name.endswith(".npz"):
        return _arrays(data, rng)
    if name.endswith(".mcap"):
        return _records(data, rng)
    if codec := CODECS.get(name.rpartition(".")[2]):
        return codec[1](_value(codec[0](data), rng))
    return _bytes(data, rng)


def _bytes(data: bytes, rng: Random) -> bytes:
    for _ in range(rng.choice((1, 1, 2, 4))):
        at = rng.randint(0, min(len(data), rng.choice((200, 2000, len(data)))))  # headers matter most
        before, after, span = data[:at], data[at:], rng.choice((1, 1, 2, 8, 100))
        word = re.search(rb"-?[\w.]+", after[:200])
        match rng.randrange(8):
            case 0:
                data = before + after[span:] if rng.random() < 0.7 else before
            case 1:
                data = before + rng.randbytes(span) + after[span:]
            case 2:
                data = before + rng.choice(WORDS) + after
            case 3:
                run = rng.choice((after[:span], rng.choice(WORDS)))
                data = before + run * (rng.choice((10, 30_000)) // (len(run) + 1) + 1) + after
            case 4:
                lines = data.split(b"\n")
                lines.insert(rng.randrange(len(lines)), lines.pop(before.count(b"\n")))
                data = b"\n".join(lines)
            case 5 if word and len(word[0]) > 1:
                data = data.replace(word[0], rng.choice(WORDS)[:20])
            case _ if word:
                data = before + after[: word.start()] + rng.choice(WORDS) + after[word.end() :]
    return data


def _value(value: Any, rng: Random) -> Any:
    if isinstance(value, dict | list) and value and rng.random() < 0.9:
        key: Any = rng.choice(list(value)) if isinstance(value, dict) else rng.randrange(len(value))
        if rng.random() < 0.1:
            del value[key]
        else:
            value[key] = _value(value[key], rng)
        return _value(value, rng) if rng.random() < 0.2 else value
    if isinstance(value, bytes):
        return _bytes(value, rng)
    return msgspec.to_builtins(rng.choice(NUMBERS if isinstance(value, int | float) and rng.random() < 0.7 else VALUES))


def _arrays(data: bytes, rng: Random) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        chosen = rng.choice(source.namelist())
        for name in source.namelist():
            member = source.read(name)
            if name == chosen and rng.random() < 0.4:
                member = _bytes(member, rng)
            elif name == chosen:
                array = np.load(io.BytesIO(member))
                array = array if array.dtype.kind == "U" else array.astype(rng.choice(("f8", "f8", "c8", "?", "U4")))
                array.flat[rng.choice((rng.randrange(array.size), slice(None)))] = rng.choice(NUMBERS)
                np.save(saved := io.BytesIO(), rng.choice((array, array, array[None], array.ravel()[1:])))
                member = saved.getvalue()
            archive.writestr(name, member)
    return out.getvalue()


def _records(data: bytes, rng: Random) -> bytes:
    found = make_reader(io.BytesIO(data)).iter_messages(log_time_order=False)
    records = [(channel.topic, message.data) for _, channel, message in found]
    chosen = rng.choice([0, rng.choice([place for place, (topic, _) in enumerate(records) if topic == "log"])])
    writer = Writer(out := io.BytesIO())
    writer.start()
    for place, (topic, payload) in enumerate(records):
        payload = mutate(payload, rng, ".msgpack") if place == chosen else payload
        writer.add_message(writer.register_channel(topic, "msgpack", 0), 0, payload, 0)
    writer.finish()  # type: ignore[no-untyped-call]
    return out.getvalue()
