"""Measures by trial and by recording, from a whole log and what the engine said about it."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, get_args

import numpy as np
import polars as pl

from rtgaze import log
from rtgaze.errors import Error, UsageError
from rtgaze.measures.catalogue import Series, catalogue, evaluate, select
from rtgaze.measures.history import RESET, Blocks, History, shifted
from rtgaze.measures.span import Settings
from rtgaze.messages import Eye, Message
from rtgaze.messages.events import Event
from rtgaze.messages.stream import Marker
from rtgaze.plugins import configure

BETWEEN_BLOCKS = 10.0  # seconds put before a block whose clock went back, so that no response is sought across them


class Tables(NamedTuple):
    recording: pl.DataFrame  # a row for each eye: eye, duration, and a column for each measure that is a number
    trials: pl.DataFrame  # a row for each trial and eye: trial, marker, start, stop, and the same
    curves: pl.DataFrame  # a row for each point: trial (null for the recording), eye, measure, at, value


class Trial(NamedTuple):
    marker: str
    start: float
    stop: float
    shift: float  # what was added to the recording's own times


def tables(
    entries: Iterable[log.Entry],
    messages: Sequence[Message],
    names: str | Iterable[str] = "all",
    trials: str | Sequence[str] | None = None,
    **options: Any,
) -> Tables:
    """`entries` are those that the engine was fed, as it left them, and `messages` all that it said, to the end.

    `trials` is `"START"`, `"START,END"` or a pair: patterns that are looked for in markers. `options` are `Settings`.
    """
    names, settings, patterns = select(names), configure(Settings, options, "measures"), read_patterns(trials)
    histories, markers, end = _read(entries, messages, settings)
    found = list(_find_trials(sorted(markers, key=lambda each: each[0].t), end, *patterns)) if patterns else []
    if patterns and not found:
        seen = ", ".join(map(repr, list(dict.fromkeys(marker.text for marker, _ in markers))[:5]))
        cure = f"its markers include {seen}" if seen else "it has no markers, so leave out the trials"
        raise Error(f"no marker of this recording matches {trials!r}; {cure}")
    return _tabulate(histories, names, found)


def _read(
    entries: Iterable[log.Entry], messages: Sequence[Message], settings: Settings
) -> tuple[list[History], list[tuple[Marker, float]], float]:
    """On one rising time axis: each eye's history, the markers with their shifts, and the end of the last event."""
    eyes = {message.eye for message in messages if isinstance(message, Event)} or {"combined"}
    histories = [History(eye, settings) for eye in get_args(Eye) if eye in eyes]
    markers: list[tuple[Marker, float]] = []
    end, shift = -math.inf, 0.0
    for chunks, said in Blocks().pair(entries, messages):
        events = [message for message in said if isinstance(message, Event)]
        if events:
            onset = min(event.onset for event in events)
            shift = shift if onset + shift > end - RESET else math.ceil(end + BETWEEN_BLOCKS - onset)
            end = max(event.offset for event in events) + shift
        markers += [(shifted(message, shift), shift) for message in said if isinstance(message, Marker)]
        for history in histories:
            for message in said:
                history.add_message(message, shift)
            for chunk in chunks:
                history.add_samples(chunk, shift)
    return histories, markers, end


def read_patterns(trials: str | Sequence[str] | None) -> list[re.Pattern[str]]:
    """Text that a marker must begin with, in which `*` stands for anything."""
    parts = [] if trials is None else trials.split(",") if isinstance(trials, str) else list(trials)
    if trials is not None and (len(parts) not in (1, 2) or not all(part.strip() for part in parts)):
        raise UsageError(f"{trials!r} does not say which markers bound a trial; give START or START,END")
    # Each piece is taken at its first place and never tried again, so that matching stays linear.
    pieces = [[re.escape(piece) for piece in part.strip().split("*")] for part in parts]
    return [
        re.compile(head + "".join(f"(?=(.*?{piece}))\\{i}" for i, piece in enumerate(rest, 1)), re.S)
        for head, *rest in pieces
    ]


def _find_trials(
    markers: list[tuple[Marker, float]], end: float, opens: re.Pattern[str], closes: re.Pattern[str] | None = None
) -> Iterator[Trial]:
    """A trial that no marker closes lasts until the next one opens, or the recording ends."""
    trial = None
    for marker, shift in markers:
        closing = closes is not None and closes.match(marker.text)
        opening = opens.match(marker.text) and (not closing or opens == closes)
        if trial and (opening or closing):
            yield trial._replace(stop=marker.t)
            trial = None
        if opening:
            trial = Trial(marker.text, marker.t, max(end, marker.t), shift)
    if trial:
        yield trial


def _tabulate(histories: list[History], names: list[str], trials: list[Trial]) -> Tables:
    columns: dict[str, Any] = {"trial": pl.Int32, "marker": pl.String, "start": float, "stop": float, "eye": pl.String}
    columns |= dict.fromkeys(["duration", *(name for name in names if not catalogue()[name].measure.along)], float)
    rows, keys, series = [], [], list[Series]()
    for number, trial in [(None, Trial("", -math.inf, math.inf, 0.0)), *enumerate(trials, 1)]:
        for history in histories:
            span = history.span(trial.start, trial.stop)
            numbers, curves = evaluate(span, names)
            head = number, trial.marker, trial.start - trial.shift, trial.stop - trial.shift, history.eye, span.duration
            rows.append((*head, *numbers.values()))
            keys += [(number, history.eye, name) for name in curves]
            series += curves.values()
    table = pl.DataFrame(rows, columns, orient="row")
    labels: dict[str, Any] = {"trial": pl.Int32, "eye": pl.Enum(get_args(Eye)), "measure": pl.Enum(list(catalogue()))}
    owners = np.repeat(np.arange(len(keys), dtype=np.uint32), [len(each.at) for each in series])
    points = pl.DataFrame(keys, labels, orient="row")[owners].with_columns(
        at=np.concatenate([[], *(each.at for each in series)]),
        value=np.concatenate([[], *(each.values for each in series)]),
    )
    whole = table.head(len(histories)).drop("trial", "marker", "start", "stop")
    return Tables(whole, table.slice(len(histories)), points)
