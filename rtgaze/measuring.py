"""Measures by trial and by recording, in one call."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any

import numpy as np

from rtgaze import files, log
from rtgaze.engine import Engine
from rtgaze.geometry import Screen
from rtgaze.measures.catalogue import select
from rtgaze.measures.span import Settings
from rtgaze.measures.tables import Tables, read_patterns, tables
from rtgaze.messages import Message


def measure(
    source: str | PathLike[str] | files.Recording | Iterable[log.Entry],
    names: str | Iterable[str] = "all",
    *,
    trials: str | Sequence[str] | None = None,
    screen: Screen | None = None,
    **options: Any,
) -> Tables:
    """Run the engine over a file, a recording or log entries, and measure it.

    `options` are the measures' `Settings` and those of `Engine`.
    """
    names = select(names)
    read_patterns(trials)  # refuse a wrong call before the work
    own = {name: options.pop(name) for name in Settings.__struct_fields__ if name in options}
    engine = Engine(**options)
    if isinstance(source, str | PathLike):
        source = files.read(source, screen=screen)
    entries: list[log.Entry] = []
    messages: list[Message] = []
    for entry in source.log() if isinstance(source, files.Recording) else source:
        entries.append(entry.copy() if isinstance(entry, np.ndarray) else entry)  # a source may use its buffer again
        messages += engine.feed(entries[-1])
    return tables(entries, messages + engine.flush(), names, trials, **own)
