"""Rolling metrics: the value of each at the cursor, and its course up to there."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QContextMenuEvent
from PySide6.QtWidgets import QMenu

from rtgaze.dashboard.drawing import RIGHT, Sheet
from rtgaze.dashboard.panels.base import Panel
from rtgaze.dashboard.state import State
from rtgaze.dashboard.theme import colour
from rtgaze.dashboard.words import DASH, number, quantity

LONGEST, SHORTEST = 120.0, 10.0  # seconds of trend


class Trends(Panel):
    title = "Rolling metrics"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.setMinimumSize(220, 120)
        self.setToolTip("Right-click to choose the metrics.")

    def draw(self, sheet: Sheet) -> None:
        state, history, theme, em = self.state, self.state.history, self.state.theme, sheet.em
        limits, raised = state.alarms()
        names = list(dict.fromkeys([*limits, *state.metrics]))
        stop = state.playhead.cursor
        span = float(np.clip(np.nan_to_num(stop - history.first), SHORTEST, LONGEST))
        room = sheet.area.height() - 1.5 * em
        height = float(np.clip(room / max(len(names), 1), 1.3 * em, 6 * em))
        is_tall = height >= 2.4 * em
        left, right = (9.8 if is_tall else 14) * em, sheet.area.right() - (3.4 * em if is_tall else 8)
        for index, name in enumerate(names[: int(room / height + 1e-6)]):
            top, kind = index * height, quantity(name)
            middle, ink = top + height / 2, theme.bad if name in raised else theme.ink
            if name in raised:
                sheet.painter.fillRect(QRectF(0, top, sheet.area.width(), height), colour(theme.bad, 0.16))
            sheet.line(8, top + height, sheet.area.right() - 8, top + height, colour(theme.line, 0.6))
            title = ("▲ " if name in raised else "") + kind.title
            sheet.text(8, middle - is_tall * 0.6 * em, title, theme.quiet, room=9.2 * em)
            value = DASH if state.is_stale else kind.text(history.value(name, state.moment))
            if is_tall:
                self._large(sheet, 8, middle + 0.55 * em, value, ink)
            else:
                sheet.text(left - 8, middle, value, ink, RIGHT)
            marks = (
                [limit for limit in (limits[name].above, limits[name].below) if limit is not None]
                if name in limits
                else []
            )
            box = QRectF(left, top + 0.18 * height, right - left, 0.64 * height)
            self._trend(sheet, box, name, stop, span, marks, is_tall)
        foot = min(len(names) * height, room) + 0.75 * em
        sheet.text(left, foot, f"−{span:.0f} s", theme.quiet)
        sheet.text(right, foot, "now" if state.playhead.is_following else "cursor", theme.quiet, RIGHT)
        if len(history.events_of) > 1:
            sheet.text(8, foot, f"{history.eye} eye", theme.quiet)

    def _large(self, sheet: Sheet, x: float, y: float, text: str, ink: str) -> None:
        font = self.font()
        font.setPointSizeF(1.3 * font.pointSizeF())
        font.setBold(True)
        sheet.painter.setFont(font)
        Sheet(sheet.painter, sheet.area).text(x, y, text, ink)
        sheet.painter.setFont(self.font())

    def _trend(
        self, sheet: Sheet, box: QRectF, name: str, stop: float, span: float, limits: list[float], scaled: bool
    ) -> None:
        """From zero, unless it goes below, so that a steady value looks steady."""
        theme, (t, values) = self.state.theme, self.state.history.trend(name)
        rows = slice(*t.searchsorted([stop - span, stop], "right"))
        t, values = t[rows], values[rows]
        if box.width() < sheet.em or not len(known := values[np.isfinite(values)]):
            return
        low, high = min(0, known.min(), *limits), max(0, known.max(), *limits)
        scale = box.height() / ((high - low) or 1)
        x, y = box.right() + (t - stop) / span * box.width(), box.bottom() - (values - low) * scale
        for limit in limits:
            level = box.bottom() - (limit - low) * scale
            sheet.line(box.left(), level, box.right(), level, QColor(theme.bad), dashed=True)
        ink = QColor(theme.quiet if self.state.is_stale else theme.accent)
        steps = np.diff(t, append=t[-1])
        sheet.curve(x, y, ink, steps <= 3 * np.median(steps))
        sheet.marks(x[-1], y[-1], 2, ink)
        for level, value in ((box.bottom() - 2, low), (box.top() + 2, high))[: 2 * scaled - (scaled and low == high)]:
            sheet.text(box.right() + 6, level, number(value * quantity(name).scale), theme.quiet)

    def menu(self) -> QMenu:
        menu, chosen = QMenu(self), self.state.metrics
        for name in self.state.history.metric_names():
            action = menu.addAction(quantity(name).title)
            action.setCheckable(True)
            action.setChecked(name in chosen)
            action.toggled.connect(lambda on, name=name: chosen.append(name) if on else chosen.remove(name))
        menu.triggered.connect(lambda: self.update())
        return menu

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().exec(event.globalPos())
