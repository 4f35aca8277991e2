"""Start and end events from the engine's live labels.

Scripts rely on each event ending before the next starts, and nothing can be taken back. So neither onsets, which may be
cancelled, nor settled events, which come after the next onset, would do. As on an EyeLink, a change must last a little.
"""

import math
from collections import deque
from typing import NamedTuple

from rtgaze import labels
from rtgaze_drivers.pylink import tracker
from rtgaze_drivers.pylink.tracker import EyeEvent, SampleData

SPEED_SPAN = 4.0  # milliseconds over which speed is taken
UPDATE_PERIOD = 50.0


class Kind(NamedTuple):
    start: type[EyeEvent]
    end: type[EyeEvent]
    wait: float  # milliseconds for which its label must last


FIXATION = Kind(tracker.StartFixationEvent, tracker.EndFixationEvent, 12.0)
SACCADE = Kind(tracker.StartSaccadeEvent, tracker.EndSaccadeEvent, 3.9)
BLINK = Kind(tracker.StartBlinkEvent, tracker.EndBlinkEvent, 3.9)

_KINDS = {labels.SACCADE: SACCADE, labels.PSO: SACCADE, labels.LOST: BLINK}  # an EyeLink calls pursuit a fixation


class _Span:
    def __init__(self, first: SampleData) -> None:
        self.first = self.last = first
        self._sums, self._count, self._peak = [0.0] * 4, 0, 0.0

    def add(self, point: SampleData, counts: bool) -> None:
        if not counts:
            self.last = self.last._replace(t=point.t)
            return
        self.last, self._count, self._peak = point, self._count + 1, max(self._peak, point.speed)
        self._sums = [total + value for total, value in zip(self._sums, point[2:], strict=True)]

    def event(self, cls: type[EyeEvent], eye: int) -> EyeEvent:
        means = [total / self._count for total in self._sums] if self._count else self.first[2:]
        return cls(eye, self.first, self.last, SampleData(self.first.display, self.first.t, *means), self._peak)


class Parser:
    """For one eye: 0 the left, 1 the right."""

    def __init__(self, eye: int) -> None:
        self._eye = eye
        self._kind = self._next = BLINK
        self._span: _Span | None = None
        self._update: _Span | None = None
        self._doubtful: list[SampleData] = []  # of the kind `_next`, which has not lasted long enough yet
        self._recent: deque[SampleData] = deque()

    def take(self, point: SampleData, label: int) -> list[EyeEvent]:
        kind = BLINK if math.isnan(point.x) else _KINDS.get(label, FIXATION)
        events: list[EyeEvent] = []
        if kind is not self._next:
            events += self._absorb()
        self._next = kind
        self._doubtful.append(self._with_speed(point))
        if self._span is None or (kind is not self._kind and point.t - self._span.last.t >= kind.wait):
            first = self._doubtful[0]
            if self._span:
                if self._kind is SACCADE and kind is FIXATION:  # it ends where it has landed
                    self._span.last = first._replace(t=self._span.last.t)
                elif self._kind is FIXATION and kind is SACCADE:  # and starts where it set out from
                    first = self._span.last._replace(t=first.t, speed=first.speed)
                events.append(self._span.event(self._kind.end, self._eye))
            self._kind, self._span, self._update = kind, _Span(first), None
            events.append(self._span.event(kind.start, self._eye))
        return events + self._absorb() if kind is self._kind else events

    def _absorb(self) -> list[EyeEvent]:
        events = []
        for point in self._doubtful:
            assert self._span
            counts = self._kind is BLINK or not math.isnan(point.x)
            self._span.add(point, counts)
            if self._kind is FIXATION and counts:
                self._update = self._update or _Span(point)
                self._update.add(point, counts)
                if point.t - self._update.first.t >= UPDATE_PERIOD:
                    events.append(self._update.event(tracker.FixUpdateEvent, self._eye))
                    self._update = None
        self._doubtful.clear()
        return events

    def _with_speed(self, point: SampleData) -> SampleData:
        recent = self._recent
        if math.isnan(point.x) or (recent and not point.t > recent[-1].t):
            recent.clear()
            return point
        recent.append(point)
        while len(recent) > 2 and point.t - recent[1].t >= SPEED_SPAN:
            recent.popleft()
        moved, elapsed = math.hypot(point.x - recent[0].x, point.y - recent[0].y), point.t - recent[0].t
        return point._replace(speed=1e3 * moved / elapsed) if elapsed else point
