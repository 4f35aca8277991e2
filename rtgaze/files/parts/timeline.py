"""Putting a file's samples and messages in the order that the engine wants."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import numpy as np

from rtgaze import log
from rtgaze.files.parts.runs import joined, mean_of_eyes
from rtgaze.geometry import Floats
from rtgaze.messages.stream import Marker, Target

CHUNK = 1 << 14  # samples, which stay in the processor's cache from step to step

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


def in_chunks(blocks: Sequence[log.Samples]) -> Iterator[log.Entry]:
    """The log of blocks that are in memory."""
    for index, block in enumerate(block for block in blocks if len(block)):
        if index:
            yield log.Pause()
        yield from (joined([block[start : start + CHUNK]]) for start in range(0, len(block), CHUNK))


def with_markers(entries: Iterable[EntryT], markers: Iterable[Marker]) -> Iterator[EntryT | Marker]:
    """Weave in markers that were stored apart, on the same clock."""
    waiting = sorted((marker for marker in markers if math.isfinite(marker.t)), key=lambda marker: marker.t)[::-1]
    for entry in entries:
        if waiting and isinstance(entry, np.ndarray) and len(entry):
            latest = entry["t"].max()
            while waiting and waiting[-1].t <= latest:
                yield waiting.pop()
        yield entry
    yield from reversed(waiting)


def with_pupil(entries: Iterable[EntryT], *eyes: tuple[Floats, Floats]) -> Iterator[EntryT]:
    """Fill in pupil sizes that were stored apart, as each eye's times and sizes."""
    for entry in entries:
        if isinstance(entry, np.ndarray) and eyes:
            entry["pupil"] = mean_of_eyes([np.interp(entry["t"], t, size, np.nan, np.nan) for t, size in eyes])
        yield entry


def halve_repeats(ms: Floats, before: float = math.nan) -> Floats:
    """At 2000 Hz, EyeLink stamps two samples with each whole millisecond. `before` is the stamp that came last."""
    return np.where(np.diff(ms, prepend=before) == 0, ms + 0.5, ms)
