"""Putting a file's samples and messages in the order that the engine wants."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from rtgaze import log
from rtgaze.geometry import Floats
from rtgaze.messages.stream import Marker, Target

CHUNK = 1 << 14  # samples

EntryT = TypeVar("EntryT")


def messages_first(entries: Iterable[EntryT]) -> Iterator[EntryT]:
    """Hold each array back until the next, since a file may write a message after the samples that it falls among."""
    held: list[EntryT] = []
    for entry in entries:
        if isinstance(entry, Marker | Target):
            yield entry
        else:
            yield from held
            held = [entry] if isinstance(entry, np.ndarray) else []
            if not held:
                yield entry
    yield from held


def woven(blocks: Sequence[log.Samples], markers: Iterable[Marker]) -> Iterator[log.Entry]:
    """The log of blocks that are in memory and on one clock."""
    waiting = sorted(markers, key=lambda marker: marker.t)[::-1]
    for index, block in enumerate(blocks):
        if index:
            yield log.Pause()
        for start in range(0, len(block), CHUNK):
            samples = block[start : start + CHUNK].copy()
            while waiting and waiting[-1].t <= samples["t"][-1]:
                yield waiting.pop()
            yield samples
    yield from reversed(waiting)


def halve_repeats(ms: Floats, before: float = math.nan) -> Floats:
    """At 2000 Hz, EyeLink stamps two samples with each whole millisecond. `before` is the stamp that came last."""
    return np.where(np.diff(ms, prepend=before) == 0, ms + 0.5, ms)
