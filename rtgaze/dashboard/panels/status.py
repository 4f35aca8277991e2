"""The status bar, and the banner that says what is wrong."""

import html
import math
import time

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from rtgaze.dashboard.drawing import CENTRE, RIGHT, Sheet
from rtgaze.dashboard.panels.alarms import describe
from rtgaze.dashboard.panels.base import Panel
from rtgaze.dashboard.recordings import FileFeed
from rtgaze.dashboard.state import State
from rtgaze.dashboard.streams import StreamFeed
from rtgaze.dashboard.words import DASH, clock, number, quantity, sentence

NOTICE = 8.0  # seconds
READINGS = {"rate_hz": "rate", "loss": "loss", "precision": "precision"}


class Status(Panel):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.setFixedHeight(self.fontMetrics().height() + 12)

    def readings(self) -> dict[str, str]:
        """Of a stream, always the present ones, wherever the cursor is."""
        state, feed = self.state, self.state.feed
        live, stale = isinstance(feed, StreamFeed), state.condition.stale
        moment = math.inf if live else state.moment
        found = {
            title: DASH if stale else quantity(name).text(state.history.value(name, moment))
            for name, title in READINGS.items()
        }
        if isinstance(feed, StreamFeed):
            latency = feed.status.latency_ms
            found["latency"] = DASH if stale or math.isnan(latency) else f"{number(latency)} ms"
        return found | {"drops": str(feed.drops)}

    def recording(self) -> str:
        feed = self.state.feed
        if not isinstance(feed, StreamFeed):
            return ""
        if not feed.is_heard and feed.status.state != "ended":
            return "recording unknown" if feed.status.recording else "not recording"
        return "● RECORDING" if feed.status.recording else "not recording"

    def draw(self, sheet: Sheet) -> None:
        state, theme, em, y = self.state, self.state.theme, sheet.em, sheet.area.center().y()
        sheet.painter.fillRect(sheet.area, QColor(theme.window))
        x, right = 6.0, sheet.area.right() - 8
        sheet.painter.fillRect(QRectF(x, 4, 7 * em, em + 4), QColor(getattr(theme, state.condition.tone)))
        sheet.text(x + 3.5 * em, y, state.condition.word, theme.panel, CENTRE)
        x += 8 * em
        for title, value in self.readings().items():
            width = sheet.text(x, y, title, theme.quiet) + em / 3
            x += width + max(sheet.text(x + width, y, value, theme.ink), 3.4 * em) + em
        if recording := self.recording():
            right -= sheet.text(right, y, recording, theme.bad if "●" in recording else theme.quiet, RIGHT) + 1.5 * em
        if right - x > 4 * em:
            sheet.text(right, y, f"{state.feed.name} · {state.feed.detector}", theme.quiet, RIGHT, room=right - x)


class Banner(Panel):
    """It has a place of its own, so that nothing jumps when it speaks. The gravest news comes first."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.setFixedHeight(self.fontMetrics().height() + 10)
        self._notice, self._until = ("", False), 0.0

    def say(self, text: str, bad: bool = False) -> None:
        self._notice, self._until = (sentence(text), bad), time.perf_counter() + NOTICE
        self.update()

    def news(self) -> tuple[str, bool]:
        state, head, condition = self.state, self.state.playhead, self.state.condition
        limits, raised = state.alarms(math.inf if head.live else None)
        parts = [(f"{condition.word}: {condition.trouble}", condition.tone != "quiet")] * bool(condition.trouble)
        if raised:
            parts.append(("▲ Alarm: " + ", ".join(describe(limits[name]) for name in raised), True))
        if time.perf_counter() < self._until:
            parts.append(self._notice)
        if parts:
            return "   ·   ".join(text for text, _ in parts), any(bad for _, bad in parts)
        if head.live and not head.playing:
            return (
                f"Paused, {clock(state.history.last - head.cursor)} behind. The stream goes on; Space returns to it.",
                False,
            )
        notes = state.feed.assumptions if isinstance(state.feed, FileFeed) else []
        return "Assumed: " + "; ".join(notes) if notes else "", False

    def refresh(self) -> None:
        text = self.news()[0]
        self.setToolTip(text and f"<p>{html.escape(text)}")
        self.update()

    def draw(self, sheet: Sheet) -> None:
        (text, bad), theme = self.news(), self.state.theme
        sheet.painter.fillRect(sheet.area, QColor(theme.bad if bad else theme.window))
        sheet.text(8, sheet.area.center().y(), text, theme.panel if bad else theme.quiet, room=sheet.area.width() - 16)
