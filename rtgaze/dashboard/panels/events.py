"""The settled events, as a table that keeps up with the cursor."""

import math
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QHeaderView, QStyle, QStyledItemDelegate, QTableView

from rtgaze.dashboard.history import KINDS
from rtgaze.dashboard.panels.base import Panel, quiet_table
from rtgaze.dashboard.playhead import WITHIN
from rtgaze.dashboard.state import State
from rtgaze.dashboard.words import clock, number
from rtgaze.windows import paint_guard

HEADINGS = ("onset", " event", "ms", "size °", "peak °/s")
WIDEST = ("00:00.00", "fixation 0000", "0000", "0.000", "peak °/")
NAMES = {"pso": "oscillation"}

_TEXT, _ALIGN = int(Qt.ItemDataRole.DisplayRole), int(Qt.ItemDataRole.TextAlignmentRole)
_SELECTED = QStyle.StateFlag.State_Selected
_SIDES = [(Qt.AlignmentFlag.AlignLeft if name == " event" else Qt.AlignmentFlag.AlignRight) for name in HEADINGS]
_ALIGNED = [int(side | Qt.AlignmentFlag.AlignVCenter) for side in _SIDES]


class _Model(QAbstractTableModel):
    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self.load()

    def load(self) -> None:
        self.beginResetModel()
        events = self._state.history.events
        self.onsets, self._values, self._names = events.t, events.values, events.names  # views that later rows leave be
        self._rows: dict[int, tuple[list[str], str]] = {}
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.onsets)

    def columnCount(self, parent: Any = None) -> int:
        return len(HEADINGS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            return HEADINGS[section] if role == _TEXT else _ALIGNED[section] if role == _ALIGN else None
        return None

    def data(self, index: Any, role: int = _TEXT) -> Any:
        return self.row(index.row())[0][index.column()] if role == _TEXT else None

    def row(self, row: int) -> tuple[list[str], str]:
        if row not in self._rows:
            onset, event = self.onsets[row], dict(zip(self._names, self._values[:, row].tolist(), strict=True))
            kind, theme = KINDS[int(event["kind"])], self._state.theme
            name = f"fixation {event['number']:.0f}" if kind == "fixation" else NAMES.get(kind, kind)
            sizes = ("" if math.isnan(event[key]) else number(event[key]) for key in ("amplitude", "peak_velocity"))
            when, duration = clock(onset - self._state.history.origin, 2), f"{1e3 * (event['offset'] - onset):.0f}"
            ink = theme.labels[int(event["label"])] if kind in ("fixation", "saccade", "pursuit") else theme.quiet
            self._rows[row] = [when, f" {name}", duration, *sizes], ink
        return self._rows[row]


class _Cells(QStyledItemDelegate):
    """Qt's own would ask the model seven questions for each cell, which made this the window's slowest panel."""

    def __init__(self, model: _Model, state: State, parent: QTableView) -> None:
        super().__init__(parent)
        self._model, self._state = model, state

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        with paint_guard():
            (texts, ink), column, box = self._model.row(index.row()), index.column(), option.rect
            theme, is_chosen = self._state.theme, _SELECTED in option.state
            if is_chosen:
                painter.fillRect(box, theme.accent)
            if texts[column]:
                painter.setPen(QColor(theme.panel if is_chosen else ink if column == 1 else theme.ink))
                painter.drawText(box.adjusted(3, 0, -3, 0), _ALIGNED[column], texts[column])


class Events(Panel):
    title = "Events"
    period = 0.5

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.table, self._model = quiet_table(QTableView()), _Model(state)
        self.table.setModel(self._model)
        self.table.setItemDelegate(_Cells(self._model, state, self.table))
        for column, widest in enumerate(WIDEST):
            self.table.setColumnWidth(column, self.fontMetrics().horizontalAdvance(widest + "00"))
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.table.pressed.connect(self._go)
        self.stack(self.table)
        self._loaded: object = None
        self._centred: object = None

    def refresh(self) -> None:
        events, head = self.state.history.events, self.state.playhead
        if (key := (id(events), len(events), events.t[-1:].sum(), self.state.theme)) != self._loaded:
            self._loaded = key
            self._model.load()
        row = events.index(head.cursor)
        if head.is_following:
            self.table.scrollToBottom()
        elif row >= 0:
            index = self._model.index(row, 0)
            scrolled = self.table.verticalScrollBar().value()
            self.table.selectRow(row)
            self.table.verticalScrollBar().setValue(scrolled)
            if (place := (events.t[row], self.table.height())) != self._centred:
                self._centred = place
                self.table.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)

    def _go(self, index: QModelIndex) -> None:
        onset = self._model.onsets[index.row()]
        self._centred = onset, self.table.height()  # it is in sight, so the table need not move
        self.state.playhead.seek(onset + WITHIN)
