"""All that can be scrolled to, as a bar to scrub along."""

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QMouseEvent

from rtgaze import labels
from rtgaze.dashboard.drawing import RIGHT, Sheet
from rtgaze.dashboard.panels.base import AXIS_WIDTH, Panel
from rtgaze.dashboard.state import State
from rtgaze.dashboard.theme import colour
from rtgaze.dashboard.words import clock
from rtgaze.messages.stream import Marker

MOST_MARKERS = 300


class Overview(Panel):
    """Empty between blocks and grey where gaze was lost, with a tick for each marker."""

    period = 0.1

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self.setToolTip("Drag to scrub. Empty: not recorded. Grey: gaze was lost. Ticks: markers.")

    @property
    def bar(self) -> QRectF:
        em = self.fontMetrics().height()
        return QRectF(AXIS_WIDTH * em + 6, 4, self.width() - (AXIS_WIDTH + 3.6) * em - 12, em + 2)

    def draw(self, sheet: Sheet) -> None:
        history, head, theme, bar = self.state.history, self.state.playhead, self.state.theme, self.bar
        sheet.painter.fillRect(bar, QColor(theme.window))
        first, whole = history.first, history.last - history.first
        if not whole > 0 or np.isnan(head.cursor):
            return

        def across(t: object) -> np.ndarray:
            return np.asarray(bar.left() + np.clip((np.asarray(t) - first) / whole, 0, 1) * bar.width())

        sheet.text(bar.left() - 6, bar.center().y(), clock(first - history.origin), theme.quiet, RIGHT)
        sheet.text(bar.right() + 6, bar.center().y(), clock(history.last - history.origin), theme.quiet)
        edges = np.linspace(first, history.last, max(int(bar.width()), 2))
        rows = history.samples.t.searchsorted(edges - history.gap), history.samples.t.searchsorted(edges + history.gap)
        recorded = np.diff(rows[1][1:] > rows[0][:-1], prepend=False, append=False)
        begins, ends = across(edges[recorded]).reshape(-1, 2).T
        sheet.bands(begins, ends, [QColor(theme.line)] * len(begins), bar.top(), bar.height())
        events = history.events
        lost = events["label"] == labels.LOST
        left, right = across(events.t[lost]), across(events["offset"][lost])
        wide = right - left > 0.5
        grey = [colour(theme.labels[labels.LOST], 0.6)] * int(wide.sum())
        sheet.bands(left[wide], right[wide], grey, bar.top(), bar.height())
        markers = history.notes(Marker)
        x = across([marker.t for marker in markers[:: len(markers) // MOST_MARKERS + 1]])
        sheet.bands(x, x, [QColor(theme.quiet)] * len(x), bar.top(), bar.height() / 3)
        start, stop, cursor = across([head.start, head.stop, head.cursor]).tolist()
        sheet.painter.fillRect(QRectF(start, bar.top(), stop - start, bar.height()), colour(theme.accent, 0.25))
        sheet.painter.fillRect(QRectF(cursor - 1.5, bar.top() - 2, 3, bar.height() + 4), QColor(theme.accent))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        history, head = self.state.history, self.state.playhead
        share = (event.position().x() - self.bar.left()) / self.bar.width()
        head.pan(history.first + min(max(share, 0), 1) * (history.last - history.first) - head.cursor)

    mouseMoveEvent = mousePressEvent
