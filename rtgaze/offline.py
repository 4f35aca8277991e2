"""The engine over data that is all there already."""

from __future__ import annotations

import inspect
import math
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtgaze import detectors, files, log, plugins
from rtgaze.compiled.outbox import Packed
from rtgaze.engine.columns import chunks
from rtgaze.engine.engine import Engine, Said, as_messages
from rtgaze.engine.eyes import HORIZON
from rtgaze.engine.intake import SLOWEST
from rtgaze.engine.tables import EVENTS, events_table
from rtgaze.errors import Error
from rtgaze.geometry import Floats, Screen
from rtgaze.labels import LOST
from rtgaze.messages import Message
from rtgaze.messages.events import Event

if TYPE_CHECKING:
    import polars as pl

Labels = NDArray[np.uint8]


def detect(t: ArrayLike, x: ArrayLike, y: ArrayLike, *, pupil: ArrayLike = math.nan, **settings: Any) -> Result:
    """Push everything, in seconds and degrees, and flush. `settings` are those of `Engine`."""
    result = Result(Engine(**settings), chunks(t, x, y, pupil, None))
    steps = np.diff(np.asarray(t, float).reshape(-1)[:1000])
    if np.count_nonzero(steps > 2.5 * SLOWEST) > max(len(steps) / 2, 5):
        raise Error(f"samples are typically {np.nanmedian(steps):g} apart; give times in seconds, at 10 Hz or more")
    if result.dropped["out_of_range"] > len(result.live_labels) / 2:
        raise Error("most positions are beyond 180 degrees; if they are pixels, convert them with Screen.to_degrees")
    if result.dropped["bad_time"] > len(result.live_labels) / 2:
        raise Error("most times are NaN or beyond 1e10; give them in seconds")
    return result


def replay(path: str | PathLike[str] | files.Recording, /, *, screen: Screen | None = None, **settings: Any) -> Result:
    """Run the engine over a file, exactly as it runs live. `settings` are those of `Engine` and of `read`."""
    reading, settings = files.split_options(settings)
    recording = files.read(path, screen=screen, **reading)
    return Result(engine_for(recording, settings), recording.log())


def engine_for(recording: files.Recording, settings: Mapping[str, Any]) -> Engine:
    """With the settings stored in the recording, where none is given. Another detector starts from its own defaults."""
    stored = recording.settings
    if settings.get("detector") not in (None, stored.get("detector")):
        own = inspect.signature(Engine).parameters
        stored = {name: value for name, value in stored.items() if name in own}
    chosen = stored | {name: value for name, value in settings.items() if name != "detector" or value}
    plugins.refuse_unasked(chosen, settings)
    return Engine(**detectors.for_head_worn(chosen) if recording.head_worn else chosen)


class Result:
    """All that an engine said about a whole log.

    Labels are one for each input sample, or a (left, right) pair if the eyes are followed separately.
    """

    def __init__(self, engine: Engine, entries: Iterable[log.Entry]) -> None:
        self.settings = engine.settings
        self._labelling = labelling = Labelling(engine)
        self._said: Said = []
        parts = [labelling.live(log.samples(0))]
        for entry in entries:
            self._said += engine.feed_packed(entry)
            if isinstance(entry, np.ndarray):
                parts.append(labelling.live(entry))
        self._said += engine.feed_packed(log.End())
        self._live, self._lost = (np.concatenate(each, axis=1) for each in zip(*parts, strict=True))
        self.dropped = engine.dropped()

    @property
    def live_labels(self) -> Labels:
        """What each sample was called when it arrived."""
        return self._live.T if len(self._live) > 1 else self._live[0]

    @cached_property
    def labels(self) -> Labels:
        """The label of the settled event that each sample is in, but a sample without a position is always lost."""
        self._labelling.add(self._packed)
        labels = self._labelling.settled(0, self._lost)
        return labels.T if len(labels) > 1 else labels[0]

    @cached_property
    def messages(self) -> list[Message]:
        return as_messages(self._said)

    def times(self, cls: type[Message]) -> Floats:
        """When each of the engine's messages of one class was said."""
        return self._packed.rows(cls)["t"]

    @cached_property
    def events(self) -> pl.DataFrame:
        """The settled events in the order said, with their kind in `name`. A measure that a kind lacks is null."""
        return events_table(self._packed)

    @cached_property
    def _packed(self) -> Packed:
        return Packed.join([item for item in self._said if isinstance(item, Packed)])


class Labelling:
    """Samples' labels, with a row for each eye that the engine follows. It keeps only where each event starts."""

    def __init__(self, engine: Engine) -> None:
        separate = engine.settings["eyes"] == "separate"
        self.sides = {"left_": "label", "right_": "right_label"} if separate else {"": "label"}
        self._runs = [(array("q", [0]), bytearray([LOST])) for _ in self.sides]

    def live(self, fed: log.Samples) -> tuple[Labels, NDArray[np.bool_]]:
        """The live labels of samples that the engine has taken, and which are lost for want of a position."""
        live = np.array([fed[label] for label in self.sides.values()])
        lost = live == LOST
        for row, side in zip(lost, self.sides, strict=True):
            if len(suspects := row.nonzero()[0]):
                x = np.where(fed["eyes"][suspects], fed[side + "x"][suspects], fed["x"][suspects])
                row[suspects] = ~(np.abs(x) <= HORIZON)
        return live, lost

    def add(self, packed: Packed) -> None:
        starts, which = packed.find_any(EVENTS)
        labels = np.array([cls.label for cls in EVENTS], np.uint8)[which]
        eyes, rows = (packed.words[starts + 1 + Event.__struct_fields__.index(name)] for name in ("eye", "sample"))
        for index, (firsts, kinds) in enumerate(self._runs):
            own = eyes == log.LEFT + index if len(self._runs) > 1 else slice(None)
            firsts.frombytes(rows[own].astype(np.int64).tobytes())
            kinds.extend(labels[own].tobytes())

    def settled(self, start: int, lost: NDArray[np.bool_]) -> Labels:
        """For the samples from row `start` on, once all events are added."""
        labels, stop = np.empty(lost.shape, np.uint8), start + lost.shape[1]
        for row, (firsts, kinds) in zip(labels, self._runs, strict=True):
            runs = slice(bisect_right(firsts, start) - 1, bisect_right(firsts, stop))
            row[:] = np.repeat(
                np.frombuffer(kinds[runs], np.uint8), np.diff(np.maximum(firsts[runs], start), append=stop)
            )
        labels[lost] = LOST
        return labels
