"""What a measure is taken from: one eye's gaze, its events and the target, over a window, a trial or a recording."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from rtgaze.geometry import Floats
from rtgaze.measures.gaze import Signal, during, longest_step, usual_interval
from rtgaze.messages.events import Blink, Event, Fixation, Loss, Oscillation, Saccade
from rtgaze.messages.stream import Target
from rtgaze.plugins import NonNegative, Options, Positive

T = TypeVar("T")
EventT = TypeVar("EventT", bound=Event)


class Settings(Options, frozen=True):
    """The choices that the measures' sources leave open."""

    segment: Annotated[float, msgspec.Meta(ge=0.1, le=600)] = 1.0  # seconds in each of Welch's segments
    shortest_bar: NonNegative = 0.1  # degrees; shorter-lived features of a persistence diagram are noise
    k_baseline: tuple[Positive, Positive, Positive, Positive] | None = None  # mean and SD of duration, and of amplitude


class Baseline(NamedTuple):
    """Sums over fixations that a saccade follows, from which the K coefficient takes its means and deviations."""

    pairs: float = 0.0
    duration: float = 0.0
    duration_squared: float = 0.0
    amplitude: float = 0.0
    amplitude_squared: float = 0.0

    def plus(self, events: Sequence[Event]) -> Baseline:
        total = self
        for duration, amplitude in fixation_saccade_pairs(events):
            terms = 1, duration, duration**2, amplitude, amplitude**2
            total = Baseline(*(a + b for a, b in zip(total, terms, strict=True)))
        return total


def fixation_saccade_pairs(events: Sequence[Event]) -> list[tuple[float, float]]:
    """The duration of each fixation that ends in a saccade, and that saccade's amplitude."""
    return [
        (a.duration, b.amplitude)
        for a, b in pairwise(events)
        if isinstance(a, Fixation) and isinstance(b, Saccade) and a.offset == b.onset
    ]


@dataclass
class Span:
    start: float
    stop: float
    duration: float  # less the time between blocks
    t: Floats  # rising strictly
    x: Floats  # NaN where gaze is lost
    y: Floats
    events: Sequence[Event]  # those that count in this span
    overlapping: Sequence[Event]  # those that cover any of its time
    targets: Sequence[Target] = ()  # in order of time, from a little before the start
    dropped: int = 0
    baseline: Baseline = field(default_factory=Baseline)
    settings: Settings = field(default_factory=Settings)
    _shared: dict[Any, Any] = field(default_factory=dict)

    def shared(self, function: Callable[[Span], T]) -> T:
        """`function(self)`, worked out once for all the measures that need it."""
        if function not in self._shared:
            self._shared[function] = function(self)
        result: T = self._shared[function]
        return result

    def of(self, kind: type[EventT]) -> list[EventT]:
        if kind not in self._shared:
            self._shared[kind] = [event for event in self.events if isinstance(event, kind)]
        return list(self._shared[kind])

    def column(self, kind: type[Event], name: str) -> Floats:
        return np.fromiter(map(attrgetter(name), self.of(kind)), float)

    @cached_property
    def interval(self) -> float:
        return usual_interval(self.t)

    @property
    def rate_hz(self) -> float:
        return 1 / self.interval

    @cached_property
    def signal(self) -> Signal:
        """Gaze on an even grid, without the sweeps of the lid, and with a gap between blocks."""
        shut = during(self.t, (event for event in self.overlapping if isinstance(event, Blink | Loss)))
        gap = longest_step(self.interval)
        for event, following in pairwise(self.overlapping):
            if event.truncated and following.onset - event.offset < gap:
                shut[slice(*np.searchsorted(self.t, (following.onset - gap, following.onset)))] = True
        return Signal.of(self.t, np.where(shut, math.nan, self.x), self.y, self.interval)

    @property
    def fast_events(self) -> list[Event]:
        return [event for event in self.overlapping if isinstance(event, Saccade | Oscillation)]
