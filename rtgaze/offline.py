"""The engine over data that is all there already."""

from __future__ import annotations

import inspect
import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rtgaze import files, log
from rtgaze.compiled.outbox import Packed
from rtgaze.engine.columns import chunks
from rtgaze.engine.engine import Engine, Said, as_messages
from rtgaze.engine.eyes import HORIZON
from rtgaze.engine.intake import SLOWEST
from rtgaze.errors import Error
from rtgaze.geometry import Floats, Screen
from rtgaze.labels import LOST
from rtgaze.messages import BY_TOPIC, Eye, Message
from rtgaze.messages.events import Event

if TYPE_CHECKING:
    import polars as pl

Labels = NDArray[np.uint8]

_EVENTS = [cls for cls in BY_TOPIC.values() if issubclass(cls, Event)]
_SINGLE, _SEPARATE = [("label", "x")], [("label", "left_x"), ("right_label", "right_x")]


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


def replay(path: str | PathLike[str] | files.Recording, *, screen: Screen | None = None, **settings: Any) -> Result:
    """Run the engine over a file, exactly as it runs live. `settings` are those of `Engine` and of `read`."""
    reading, settings = files.split_options(settings)
    recording = path if isinstance(path, files.Recording) else files.read(path, screen=screen, **reading)
    return Result(engine_for(recording, settings), recording.log())


def engine_for(recording: files.Recording, settings: Mapping[str, Any]) -> Engine:
    """With the settings stored in the recording, where none is given. Another detector starts from its own defaults."""
    stored = recording.settings
    if settings.get("detector") not in (None, stored.get("detector")):
        own = inspect.signature(Engine).parameters
        stored = {name: value for name, value in stored.items() if name in own}
    return Engine(**stored | {name: value for name, value in settings.items() if name != "detector" or value})


class Result:
    """All that an engine said about a whole log.

    Labels are one for each input sample, or a (left, right) pair if the eyes are followed separately.
    """

    def __init__(self, engine: Engine, entries: Iterable[log.Entry]) -> None:
        self.settings = engine.settings
        self._columns = _SEPARATE if engine.settings["eyes"] == "separate" else _SINGLE
        self._said: Said = []
        live, placed = [np.empty((len(self._columns), 0), np.uint8)], [np.empty((len(self._columns), 0), bool)]
        for entry in entries:
            self._said += engine.feed_packed(entry)
            if isinstance(entry, np.ndarray):
                live.append(np.array([entry[label] for label, _ in self._columns]))
                placed.append(np.array([np.abs(entry[x]) <= HORIZON for _, x in self._columns]))
        self._said += engine.feed_packed(log.End())
        self._live = np.concatenate(live, axis=1)
        self._lost = (self._live == LOST) & ~np.concatenate(placed, axis=1)
        self.dropped = engine.dropped()

    @property
    def live_labels(self) -> Labels:
        """What each sample was called when it arrived."""
        return self._live.T if self._columns is _SEPARATE else self._live[0]

    @cached_property
    def labels(self) -> Labels:
        """The label of the settled event that each sample is in, but a sample without a position is always lost."""
        events = self._event_columns(("eye", "sample"))
        labels = np.full_like(self._live, LOST)
        for index, row in enumerate(labels):
            own = events["eye"] == log.LEFT + index if self._columns is _SEPARATE else slice(None)
            if len(starts := events["sample"][own].astype(int)):
                row[starts[0] :] = np.repeat(events["label"][own], np.diff(starts, append=len(row)))
        labels[self._lost] = LOST
        return labels.T if self._columns is _SEPARATE else labels[0]

    @cached_property
    def messages(self) -> list[Message]:
        return as_messages(self._said)

    def times(self, cls: type[Message]) -> Floats:
        """When each of the engine's messages of one class was said."""
        return self._packed.rows(cls)["t"]

    @cached_property
    def events(self) -> pl.DataFrame:
        """The settled events in the order said, with their kind in `name`. A measure that a kind lacks is null."""
        import polars as pl

        tables = [
            pl.from_numpy(self._packed.rows(cls))
            .drop(cls.topic)
            .with_columns(name=pl.lit(cls.topic.removeprefix("event.")), order=pl.Series(self._packed.find(cls)))
            for cls in _EVENTS
        ]
        table = pl.concat(tables, how="diagonal").sort("order").drop("order")
        eye = pl.col("eye").cast(int).replace_strict(dict(enumerate(get_args(Eye))), return_dtype=pl.String)
        table = table.with_columns(eye, pl.col("truncated").cast(bool), pl.col("sample").cast(int))
        return table.select("name", pl.exclude("name"))

    @cached_property
    def _packed(self) -> Packed:
        return Packed.join([item for item in self._said if isinstance(item, Packed)])

    def _event_columns(self, names: Iterable[str]) -> dict[str, NDArray[Any]]:
        """Fields that all events have, and their labels, in the order said."""
        found = [self._packed.find(cls) for cls in _EVENTS]
        order = np.argsort(starts := np.concatenate(found))
        labels = np.repeat(np.array([cls.label for cls in _EVENTS], np.uint8), [len(each) for each in found])
        words = {name: 1 + Event.__struct_fields__.index(name) for name in names}
        return {"label": labels[order]} | {name: self._packed.words[starts[order] + i] for name, i in words.items()}
