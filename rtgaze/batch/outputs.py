"""Streaming one recording through the engine into tables, in memory that does not grow with it."""

import itertools
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
import polars as pl

from rtgaze import log
from rtgaze.batch import sinks
from rtgaze.batch.job import Request
from rtgaze.compiled.outbox import Packed
from rtgaze.engine.engine import Engine, Said, as_messages
from rtgaze.engine.tables import events_table, table_of
from rtgaze.files import Recording
from rtgaze.files.parts.tally import Tally
from rtgaze.measures.history import trimmed
from rtgaze.messages import Message
from rtgaze.messages.metrics import Metrics
from rtgaze.messages.stream import Marker, Target
from rtgaze.messages.triggers import Trial
from rtgaze.offline import Labelling

Row = dict[str, Any]

WORDS = 1 << 20  # of messages, held before they are written
ROWS = 1 << 18  # of samples, written at once
KINDS = "fixation", "saccade", "pursuit", "blink"
TABLES = {Marker: "markers", Target: "targets", Trial: "verdicts"}


def write_outputs(
    recording: Recording, engine: Engine, request: Request, folder: Path, name: str
) -> tuple[Row, list[Row], list[Row]]:
    """Returns what the file holds, and the recording's rows of the study's summary and trials."""
    labelling, tally = Labelling(engine), Tally()
    eyes = {side: side.rstrip("_") or engine.settings["eyes"] for side in labelling.sides}
    if request.format == "bids":
        sink: sinks.Csv = sinks.Bids(folder, name, eyes)
    else:
        sink = sinks.Parquet(folder) if request.format == "parquet" else sinks.Csv(folder)
    fed: list[log.Entry] = []
    everything: Said = []
    with tempfile.TemporaryFile(dir=folder) as spool:
        messages, samples = _Messages(sink, labelling), _Samples(spool, labelling)
        for entry in itertools.chain(recording.log(), [log.End()]):
            tally.add(entry)
            messages.add(said := engine.feed_packed(entry))
            if request.samples and isinstance(entry, np.ndarray):
                samples.add(entry)
            if request.measures:
                fed.append(trimmed(entry, engine.settings["eyes"]))
                everything += said
        messages.flush()
        samples.write(sink)
    info = recording.info(tally)
    about = {key: info[key] for key in ("format", "samples", "lost", "rate_hz", "duration_s", "blocks")}
    about["dropped"] = sum(engine.dropped().values())
    summary = [about | messages.summary(eye) for eye in eyes.values()]
    trials: list[Row] = []
    if request.measures:
        from rtgaze.measures.tables import tables

        found = tables(fed, as_messages(everything), request.measures, request.trials, **request.measuring)
        for table, rows in {"measures": found.recording, "trials": found.trials, "curves": found.curves}.items():
            if len(rows):
                sink.add(table, rows)
        summary = [
            row | measured for row, measured in zip(summary, found.recording.fill_nan(None).to_dicts(), strict=True)
        ]
        trials = found.trials.fill_nan(None).to_dicts()
    sink.close(info)
    return info, summary, trials


class _Messages:
    """Events, metrics, markers and targets have their tables. What else is said, onsets aside, is kept as JSON."""

    def __init__(self, sink: sinks.Csv, labelling: Labelling) -> None:
        self._sink, self._labelling = sink, labelling
        self._packed: list[Packed] = []
        self._others: list[Message] = []
        self._held = 0
        self._totals: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def add(self, said: Said) -> None:
        for item in said:
            if isinstance(item, Packed):
                self._packed.append(item)
                self._held += len(item.words) + 64
            else:
                self._others.append(item)
                self._held += 64
        if self._held > WORDS:
            self.flush()

    def flush(self) -> None:
        packed, others = Packed.join(self._packed), self._others
        self._packed, self._others, self._held = [], [], 0
        self._labelling.add(packed)
        self._sink.add("events", events := events_table(packed))
        self._sink.add("metrics", table_of(packed, Metrics))
        sums = events.group_by("eye", "name").agg(pl.len(), pl.col("duration", "amplitude").fill_nan(None).sum())
        for row in sums.to_dicts():
            self._totals[row.pop("eye"), row.pop("name")].update(row)
        for cls, table in TABLES.items():
            if rows := [message.fields() for message in others if type(message) is cls]:
                self._sink.add(table, pl.DataFrame(rows))
        if rest := [message for message in others if type(message) not in TABLES]:
            fields = [(m.t, m.topic, msgspec.json.encode(m.fields()).decode()) for m in rest]
            self._sink.add("messages", pl.DataFrame(fields, ["t", "topic", "fields"], orient="row"))

    def summary(self, eye: str) -> Row:
        row: Row = {"eye": eye}
        for kind in KINDS:
            total = self._totals[eye, kind]
            means = ("duration", "amplitude") if kind == "saccade" else ("duration",)
            row[f"{kind}s"] = total["len"]
            row |= {f"{kind}_{name}": total[name] / total["len"] if total["len"] else None for name in means}
        return row


class _Samples:
    """A sample's label is known only when its event ends, which may be hours later. So samples wait on disk."""

    def __init__(self, spool: IO[bytes], labelling: Labelling) -> None:
        self._spool, self._labelling, self._counts = spool, labelling, list[int]()
        self._names = [side + name for side in labelling.sides for name in ("x", "y", "pupil")]

    def add(self, fed: log.Samples) -> None:
        self._counts.append(len(fed))
        values = np.array([fed[name] for name in self._names], np.float32)
        if len(self._labelling.sides) > 1:  # where no eye is named, the engine takes the one gaze point for both
            unnamed = fed["eyes"] == 0
            values[:, unnamed] = [fed[name.partition("_")[2]][unnamed] for name in self._names]
        for part in (fed["t"].copy(), values, *self._labelling.live(fed)):
            self._spool.write(part.data)

    def write(self, sink: sinks.Csv) -> None:
        self._spool.seek(0)
        sides, start, held = self._labelling.sides, 0, []
        for index, count in enumerate(self._counts, 1):
            t, values, live, lost = (
                np.frombuffer(self._spool.read(width * count * np.dtype(kind).itemsize), kind).reshape(width, count)
                for width, kind in ((1, "f8"), (len(self._names), "f4"), (len(sides), "u1"), (len(sides), "?"))
            )
            columns = {"t": t[0], **dict(zip(self._names, values, strict=True))}
            for side, settled, early in zip(sides, self._labelling.settled(start, lost), live, strict=True):
                columns |= {f"{side}label": settled, f"{side}live_label": early}
            held.append(pl.DataFrame(columns))
            start += count
            if sum(map(len, held)) >= ROWS or index == len(self._counts):
                sink.add("samples", pl.concat(held, rechunk=True))
                held = []
