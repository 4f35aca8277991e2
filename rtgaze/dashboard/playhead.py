"""Which stretch of a history is shown, and the moment within it."""

import math

import numpy as np

from rtgaze.dashboard.history import History

SHORTEST, LONGEST = 0.1, 120.0  # seconds across the traces
AHEAD = 0.25  # share of the stretch that shows what is to come, while a file plays
WITHIN = 1e-4  # seconds past an onset, to be inside its event


class Playhead:
    """Playing, it follows a stream's newest sample or runs through a file at `speed`."""

    def __init__(self, history: History, live: bool, span: float = 10.0) -> None:
        self.history, self.live = history, live
        self.playing = live
        self.speed = 1.0
        self.wanted_span = span
        self.cursor = self.stop = math.nan
        self._moved = False

    @property
    def span(self) -> float:
        whole = math.inf if self.live else self.history.last - self.history.first
        return max(min(self.wanted_span, whole), SHORTEST)

    @property
    def start(self) -> float:
        return self.stop - self.span

    @property
    def is_following(self) -> bool:
        return self.live and self.playing

    def advance(self, seconds: float) -> None:
        history = self.history
        if not len(history.samples):
            return
        if self.is_following or math.isnan(self.cursor):
            self.cursor = self.stop = history.last
        if self.playing and not self.live:
            self.cursor += self.speed * seconds
            t, row = history.samples.t, history.samples.index(self.cursor)
            if row + 1 < len(t) and t[row + 1] - self.cursor > 1:  # nobody wants to sit through a pause
                self.cursor = t[row + 1]
            self.stop = max(self.stop, self.cursor + AHEAD * self.span)
            self.playing = self.cursor < history.last
        elif not (self.live or self._moved):  # a file opens on its first stretch, with all of it drawn
            self.cursor = self.stop = self._opening() + self.span
        self._confine()

    def toggle(self) -> None:
        playing = not self.playing
        if playing and not self.live and (not self._moved or self.cursor >= self.history.last):
            self.seek(self.history.first)
        self.playing = playing

    def seek(self, t: float) -> None:
        """The stretch moves only if it must."""
        if not self.start <= t <= self.stop:
            self.stop = t + self.span / 2
        self._move(t)

    def pan(self, seconds: float) -> None:
        self.stop += seconds
        self._move(self.cursor + seconds)

    def zoom(self, factor: float) -> None:
        """About the cursor."""
        ahead = (self.stop - self.cursor) / self.span
        self.wanted_span = min(max(self.span * factor, SHORTEST), LONGEST)
        self.stop = self.cursor + ahead * self.span
        self._confine()

    def step(self, count: int) -> None:
        """To the onset of a later event, or an earlier one."""
        if events := self.history.events:
            self.seek(events.t[min(max(events.index(self.cursor) + count, 0), len(events) - 1)] + WITHIN)
            self.playing = False

    def _opening(self) -> float:
        """Files often begin with a scrap of gaze, and then a long pause."""
        t = self.history.samples.t
        rows = np.arange(0, len(t), len(t) // 1000 + 1)
        filled = (t.searchsorted(t[rows] + self.span) - rows) * self.history.interval > self.span / 5
        return float(t[t.searchsorted(t[rows[filled.argmax()]] - self.span / 2)])

    def _move(self, t: float) -> None:
        self.cursor, self._moved = t, True
        self.playing = self.playing and not self.live
        self._confine()

    def _confine(self) -> None:
        first, last = self.history.first, self.history.last
        self.cursor = float(min(max(self.cursor, first), last))
        self.stop = float(max(min(self.stop, last), first + self.span))
