"""How kernels say things: a message is written as plain numbers, and becomes an object only when asked for."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from rtgaze.compiled.kernels import Struct, array, kernel
from rtgaze.compiled.track import CAPACITY
from rtgaze.geometry import Floats
from rtgaze.messages import Message
from rtgaze.messages.definitions import measures_of

FULL = 1 << 14  # words after which the engine stops to have the outbox emptied
_WIDEST = 96  # words in one message
_WORDS = 2 * FULL + CAPACITY * 2 * _WIDEST  # closing a block may turn each unsettled point of both eyes into messages

_BY_CODE: dict[float, type[Message]] = {}


class Outbox(Struct):
    """Each message is its topic's code, then its fields in order. A choice among strings is stored as its index."""

    count: int
    used: int
    starts: NDArray[np.int32] = array(np.int32, _WORDS // 2)
    words: Floats = array(float, _WORDS)


@intrinsic
def _overlay(typing_context: Any, words: Any, record_class: Any) -> Any:
    """The start of an array, seen as a record."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(words)(context, builder, arguments[0]).data
        return builder.bitcast(data, context.get_value_type(signature.return_type))

    return record_class.dtype(words, record_class), generate


def poster(*classes: type[Message]) -> Callable[..., Any]:
    """A kernel `post(outbox, t, which=0)` that starts a message and returns it to be filled in by name.

    `which` chooses among `classes`, which have the same fields. Those that are not filled in stay NaN.
    """
    codes, layout = tuple(map(code_of, classes)), layout_of(classes[0])
    width = layout.itemsize // 8
    assert width <= _WIDEST and len({cls.__struct_fields__ for cls in classes}) == 1
    _BY_CODE.update(zip(codes, classes, strict=True))

    def post(outbox: Outbox, t: float, which: int = 0) -> Any:
        start = _reserve(outbox, codes[which], width, t)
        return _overlay(outbox.words[start:], layout)

    return kernel(post)


@cache
def code_of(cls: type[Message]) -> float:
    """The same in every process, as cached kernels need."""
    return float(zlib.crc32(cls.topic.encode()))


def layout_of(cls: type[Message]) -> np.dtype[np.void]:
    # The code's field is named for the topic, or numba would take a short layout for the supertype of a longer one.
    return np.dtype([(name, "f8") for name in (cls.topic, *cls.__struct_fields__)], align=True)


@kernel
def _reserve(outbox: Outbox, code: float, width: int, t: float) -> int:
    start = outbox.used
    for word in range(start + 2, start + width):
        outbox.words[word] = np.nan
    outbox.words[start], outbox.words[start + 1] = code, t
    outbox.starts[outbox.count] = start
    outbox.count += 1
    outbox.used += width
    return start


def lowest_rates(cls: type[Message]) -> Floats:
    """For each word of a message, the lowest sampling rate that supports it."""
    rates = {name: measure.lowest_rate for name, measure in measures_of(cls).items()}
    return np.array([rates.get(name, 0) for name in layout_of(cls).names or ()], float)


@kernel
def withhold(outbox: Outbox, rates: Floats, interval: float) -> None:
    """Blank the measures of the last message that need samples closer than `interval`, by its `lowest_rates`."""
    start = outbox.used - len(rates)
    for word in range(len(rates)):
        if rates[word] * interval > 1:
            outbox.words[start + word] = np.nan


class Packed(NamedTuple):
    """Messages as they left the outbox."""

    starts: NDArray[np.integer[Any]]
    words: Floats

    @staticmethod
    def join(parts: Sequence["Packed"]) -> "Packed":
        offsets = np.cumsum([0, *(len(part.words) for part in parts)])
        starts = [part.starts + offset for part, offset in zip(parts, offsets, strict=False)]
        return Packed(np.concatenate([np.empty(0, int), *starts]), np.concatenate([[], *(p.words for p in parts)]))

    def find(self, cls: type[Message]) -> NDArray[np.integer[Any]]:
        """Where the messages of one topic start."""
        return self.starts.compress(self.words[self.starts] == code_of(cls))

    def find_any(self, classes: tuple[type[Message], ...]) -> tuple[NDArray[np.integer[Any]], NDArray[np.intp]]:
        """Where the messages of these topics start, in the order said, and the index of each one's class."""
        matches = self.words.take(self.starts) == np.array([code_of(cls) for cls in classes])[:, None]
        found = np.flatnonzero(matches.any(axis=0))
        return self.starts.take(found), matches.take(found, axis=1).argmax(axis=0)

    def rows(self, cls: type[Message]) -> NDArray[np.void]:
        """The messages of one topic, as records of floats."""
        layout = layout_of(cls)
        return self.words[self.find(cls)[:, None] + np.arange(layout.itemsize // 8)].view(layout)[:, 0]


def unpack(words: list[Any]) -> list[Message]:
    messages, start = [], 0
    while start < len(words):
        cls, width, conversions = _decoding(words[start])
        values = words[start + 1 : start + width]
        for index, convert in conversions:
            values[index] = convert(values[index])
        messages.append(cls(*values))
        start += width
    return messages


@cache
def _decoding(code: float) -> tuple[type[Message], int, Sequence[tuple[int, Callable[[Any], Any]]]]:
    """A topic's class, its width, and how to restore each field that is not a float."""
    cls = _BY_CODE[code]
    hints = get_type_hints(cls)
    types = [hints[name] for name in cls.__struct_fields__]
    conversions = [
        (index, dict(enumerate(get_args(kind))).__getitem__ if get_origin(kind) is Literal else kind)
        for index, kind in enumerate(types)
        if kind is not float
    ]
    return cls, len(types) + 1, conversions
