"""Measures by name over the rolling window, as a follower."""

import math
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np

from rtgaze import log
from rtgaze.follower import Follow, Follower
from rtgaze.measures.catalogue import evaluate, select
from rtgaze.measures.history import Blocks, History, reached
from rtgaze.measures.span import Settings
from rtgaze.messages import Eye, Message
from rtgaze.messages.metrics import PERIOD, Curve, Metrics, Values
from rtgaze.plugins import NonNegative, Positive, configure

REPORTS_A_WINDOW = 40  # so that the work for each second of gaze does not grow with the window
ROUNDING = 1e-6  # seconds; a window is a sum of many steps


class Measures(Follower, frozen=True):
    """`names` are measures, families or `all`. They are said at most `every` so many seconds."""

    names: list[str] | str = "events"
    every: NonNegative | None = None
    segment: Positive | None = None
    shortest_bar: NonNegative | None = None
    k_baseline: tuple[float, float, float, float] | None = None

    def start(self) -> Follow:
        given = {name: value for name in Settings.__struct_fields__ if (value := getattr(self, name)) is not None}
        return _Rolling(select(self.names), self.every, configure(Settings, given, "measures")).follow


class _Rolling:
    def __init__(self, names: list[str], every: float | None, settings: Settings) -> None:
        self._names, self._every = names, every
        self._blocks = Blocks()
        # Which eyes the engine follows shows only in its messages.
        self._histories = {eye: History(eye, settings) for eye in get_args(Eye)}
        self._said = dict.fromkeys(self._histories, -math.inf)
        self._waiting = bytearray()  # samples that no history has yet

    def follow(self, entry: log.Entry, messages: Sequence[Message]) -> list[Message]:
        said: list[Message] = []
        for index, (chunks, own) in enumerate(self._blocks.pair([entry], messages)):
            if index:
                same_clock = isinstance(entry, log.Command)
                self._histories = {eye: history.anew(same_clock) for eye, history in self._histories.items()}
                self._said, self._waiting = dict.fromkeys(self._histories, -math.inf), bytearray()
            for chunk in chunks:
                self._waiting += chunk.tobytes()
            said += self._take(own)
        return said

    def _take(self, messages: Sequence[Message]) -> Iterator[Message]:
        rows, times, taken = None, np.empty(0), 0
        for message in messages:
            if not isinstance(message, Metrics):
                for history in self._histories.values():
                    history.add_message(message)
            if not (isinstance(message, Metrics) and self._is_due(message)):
                continue
            if rows is None:
                rows = np.frombuffer(bytes(self._waiting), log.SAMPLE)
                times = reached(rows["t"])
            # Only up to the sample that caused the message, however many more came in the same chunk.
            stop = max(int(np.searchsorted(times, message.t)), taken)
            for history in self._followed(message.eye):
                history.add_samples(rows[taken:stop])
            taken = stop
            yield from self._report(message)
        del self._waiting[: taken * log.SAMPLE.itemsize]

    def _followed(self, eye: Eye) -> list[History]:
        return [history for name, history in self._histories.items() if (name == "combined") == (eye == "combined")]

    def _is_due(self, metrics: Metrics) -> bool:
        every = metrics.window / REPORTS_A_WINDOW if self._every is None else self._every
        return _end_of(metrics) - self._said[metrics.eye] >= every - ROUNDING

    def _report(self, metrics: Metrics) -> Iterator[Message]:
        stop = _end_of(metrics)
        start = stop - metrics.window - ROUNDING
        self._said[metrics.eye] = stop
        span = self._histories[metrics.eye].span(start, stop, metrics.window, as_settled=True)
        kept = {name: float(getattr(metrics, name)) for name in self._names if name in Metrics.__struct_fields__}
        numbers, curves = evaluate(span, (name for name in self._names if name not in kept))
        if values := kept | numbers:
            yield Values(metrics.t, metrics.eye, metrics.window, values)
        for name, curve in curves.items():
            yield Curve(metrics.t, metrics.eye, metrics.window, name, curve.at.tolist(), curve.values.tolist())
        for eye, history in self._histories.items():
            if eye == metrics.eye or self._said[eye] == -math.inf:  # the other eye's window may have begun earlier
                history.forget(start - 1)


def _end_of(metrics: Metrics) -> float:
    return math.floor(metrics.t / PERIOD) * PERIOD
