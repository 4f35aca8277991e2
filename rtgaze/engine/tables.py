"""The engine's messages as tables, made straight from the outbox's numbers."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled.outbox import Packed, layout_of
from rtgaze.messages import BY_TOPIC, Message
from rtgaze.messages.events import Event

if TYPE_CHECKING:
    import polars as pl

EVENTS = tuple(cls for cls in BY_TOPIC.values() if issubclass(cls, Event))


def table_of(packed: Packed, cls: type[Message]) -> pl.DataFrame:
    """The messages of one topic."""
    return _table(packed, (cls,)).drop("name")


def events_table(packed: Packed) -> pl.DataFrame:
    """The settled events in the order said, with their kind in `name`. A measure that a kind lacks is null."""
    return _table(packed, EVENTS)


def _table(packed: Packed, classes: tuple[type[Message], ...]) -> pl.DataFrame:
    """All columns are cut from one series, since making a series costs more than a short table's values do."""
    import polars as pl

    names, types, places = _columns(classes)
    starts, kinds = packed.find_any(classes)
    places = places.take(kinds, axis=1)
    values = pl.Series(packed.words.take(places + starts).ravel())
    values = values.zip_with(pl.Series(places.ravel() > 0), _null())
    columns = []
    for index, (name, kind) in enumerate(types.items()):
        column = values.slice(index * len(starts), len(starts))
        if isinstance(kind, pl.Series):
            column = kind[column.cast(pl.get_index_type())]
        elif kind is not float:
            column = column.cast(kind)
        columns.append(column.alias(name))
    return names[kinds].to_frame().hstack(columns)


@cache
def _null() -> pl.Series:
    import polars as pl

    return pl.Series([None], dtype=pl.Float64)


@cache
def _columns(classes: tuple[type[Message], ...]) -> tuple[pl.Series, dict[str, Any], NDArray[np.int8]]:
    """Each class's name, each field's type or choices, and each field's place in each class's words, or 0."""
    import polars as pl

    hints = {name: get_type_hints(cls)[name] for cls in classes for name in cls.__struct_fields__}
    types = {name: pl.Series(get_args(kind)) if get_origin(kind) is Literal else kind for name, kind in hints.items()}
    layouts = [layout_of(cls).names or () for cls in classes]
    places = [[layout.index(name) if name in layout else 0 for layout in layouts] for name in types]
    return pl.Series("name", [cls.topic.removeprefix("event.") for cls in classes]), types, np.array(places, np.int8)
