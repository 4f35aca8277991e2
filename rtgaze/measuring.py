"""Measures by trial and by recording, in one call."""

from collections import deque
from collections.abc import Iterable, Sequence
from copy import copy
from os import PathLike
from typing import Any

from rtgaze import files, log
from rtgaze.engine.engine import Engine, as_messages
from rtgaze.geometry import Screen
from rtgaze.measures.catalogue import select
from rtgaze.measures.history import trimmed
from rtgaze.measures.span import Settings
from rtgaze.measures.tables import Tables, read_patterns, tables
from rtgaze.messages import Message
from rtgaze.offline import engine_for
from rtgaze.plugins import configure


def measure(
    source: str | PathLike[str] | files.Recording | Iterable[log.Entry],
    names: str | Iterable[str] = "all",
    *,
    trials: str | Sequence[str] | None = None,
    screen: Screen | None = None,
    **options: Any,
) -> Tables:
    """Run the engine over a file, a recording or log entries, and measure it.

    `options` are the measures' `Settings`, those of `Engine`, and those of `read`.
    """
    own = {name: options.pop(name) for name in Settings.__struct_fields__ if name in options}
    names = select(names)  # a wrong call is refused before the work
    read_patterns(trials)
    configure(Settings, own, "measures")
    if isinstance(source, str | PathLike | files.Recording):
        reading, options = files.split_options(options)
        source = files.read(source, screen=screen, **reading)
    engine = engine_for(source, options) if isinstance(source, files.Recording) else Engine(**options)
    entries: deque[log.Entry] = deque()
    messages: list[Message] = []
    # The engine writes in its samples, and a caller's are not ours to change.
    for entry in source.log() if isinstance(source, files.Recording) else map(copy, source):
        messages += as_messages(engine.feed_packed(entry))
        entries.append(trimmed(entry, engine.settings["eyes"]))
    let_go = (entries.popleft() for _ in range(len(entries)))
    return tables(let_go, messages + engine.flush(), names, trials, **own)
