"""What the window asks of a panel."""

from typing import Any, ClassVar

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QVBoxLayout, QWidget

from rtgaze.dashboard.drawing import Sheet
from rtgaze.dashboard.state import State
from rtgaze.windows import paint_guard

AXIS_WIDTH = 5.2  # lines of text, left of what runs along time


class Panel(QWidget):
    title: ClassVar[str] = ""
    period: ClassVar[float] = 0.25  # seconds between refreshes; 0 for every frame

    def __init__(self, state: State) -> None:
        super().__init__()
        self.state = state

    def refresh(self) -> None:
        """Catch up with the state."""
        self.update()

    def dress(self) -> None:
        """Take on the state's theme."""

    def stack(self, *widgets: QWidget) -> QVBoxLayout:
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in widgets:
            layout.addWidget(widget)
        return layout

    def draw(self, sheet: Sheet) -> None:
        """For a panel that has no widgets of its own."""

    def paintEvent(self, event: QPaintEvent) -> None:
        with paint_guard(), QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(self.state.theme.panel))
            self.draw(Sheet(painter, QRectF(self.rect())))


class PlotPanel(Panel):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.plots = pg.GraphicsLayoutWidget()
        self.plots.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plots.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.plots.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.plots.ci.setContentsMargins(4, 4, 10, 4)
        self.stack(self.plots)
        self.setMinimumSize(180, 150)

    def dress(self) -> None:
        theme = self.state.theme
        self.plots.setBackground(theme.panel)
        for plot in self.plots.ci.items:
            for axis in map(plot.getAxis, ("left", "bottom")):
                axis.setPen(theme.line)
                axis.setTextPen(theme.quiet)
                axis.setTickFont(self.font())
                axis.label.setFont(self.font())


def quiet_table(table: Any) -> Any:
    """Compact rows, whole ones selected, and keys left to the window."""
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    table.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerItem)
    rows = table.verticalHeader()
    rows.hide()
    rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    rows.setMinimumSectionSize(1)
    rows.setDefaultSectionSize(table.fontMetrics().height() + 5)
    table.horizontalHeader().setHighlightSections(False)
    return table
