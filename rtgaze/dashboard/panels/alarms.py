"""The engine's alarms: their limits, a way to set them, and when each was raised."""

import math

from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QGridLayout,
    QHeaderView,
    QPushButton,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from rtgaze.dashboard.panels.base import Panel, quiet_table
from rtgaze.dashboard.state import State
from rtgaze.dashboard.streams import StreamFeed
from rtgaze.dashboard.words import clock, quantity
from rtgaze.messages.alarms import ROLLING, Alarm, Limit, MeasureAlarm

SIDES = ("above", "below")
MOST_SHOWN = 200


class AlarmPanel(Panel):
    title = "Alarms"
    changed = Signal(object)  # the limits that are wanted, as a function, since making one may fail

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.table = quiet_table(QTableWidget(0, 2))
        self.table.horizontalHeader().hide()
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.table.cellPressed.connect(self._choose)
        self.chosen, self.side, self.level = QComboBox(), QComboBox(), QDoubleSpinBox()
        self.set, self.remove = QPushButton("Set"), QPushButton("Remove")
        for name in sorted(ROLLING, key=lambda name: quantity(name).title):
            self.chosen.addItem(quantity(name).title, name)
        self.side.addItems(SIDES)
        self.level.setRange(-1e6, 1e6)
        self.level.setValue(20)
        self.level.setMinimumWidth(60)
        self.chosen.setMinimumWidth(100)
        self.chosen.currentIndexChanged.connect(lambda: self.level.setSuffix(" " + quantity(self._name).unit))
        self.chosen.setCurrentIndex(self.chosen.findData("loss"))
        self.set.clicked.connect(lambda: self.changed.emit(self._with_limit))
        self.remove.clicked.connect(lambda: self.changed.emit(self._others))
        self._form = QWidget()
        grid = QGridLayout(self._form)
        grid.setContentsMargins(6, 4, 6, 4)
        grid.addWidget(self.chosen, 0, 0, 1, 2)
        grid.addWidget(self.side, 0, 2)
        for column, widget in enumerate((self.level, self.set, self.remove)):
            grid.addWidget(widget, 1, column)
        self.stack(self._form, self.table)
        self._rows: list[tuple[str, str, str, str | float]] = []

    @property
    def _name(self) -> str:
        return str(self.chosen.currentData())

    def refresh(self) -> None:
        state, theme, history = self.state, self.state.theme, self.state.history
        self._form.setVisible(isinstance(state.feed, StreamFeed))
        limits, raised = state.alarms(math.inf)
        rows: list[tuple[str, str, str, str | float]] = [
            (describe(limit), *(("▲ raised", theme.bad) if name in raised else ("armed", theme.good)), name)
            for name, limit in limits.items()
        ] or [("No alarm is set", "", theme.quiet, "")]
        said = history.notes(Alarm)[-MOST_SHOWN:] + history.notes(MeasureAlarm)[-MOST_SHOWN:]
        for alarm in sorted(said, key=lambda alarm: -alarm.t):
            kind, eye = quantity(alarm.metric), "" if alarm.eye == "combined" else f", {alarm.eye}"
            text = f"{clock(alarm.t - history.origin)}  {kind.title}{eye} {kind.text(alarm.value)}"
            rows.append((text, "raised" if alarm.raised else "cleared", theme.quiet, alarm.t))
        if rows != self._rows:
            self._rows = rows
            self.table.setRowCount(len(rows))
            for row, (text, word, ink, _) in enumerate(rows):
                for column, each in enumerate((f" {text}", f"{word} ")):
                    self.table.setItem(row, column, item := QTableWidgetItem(each))
                    item.setForeground(QColor(ink if column or ink == theme.quiet else theme.ink))

    def _choose(self, row: int) -> None:
        if not isinstance(place := self._rows[row][3], str):
            self.state.playhead.seek(place)
        elif (index := self.chosen.findData(place)) >= 0:
            self.chosen.setCurrentIndex(index)

    def _others(self) -> list[Limit]:
        limits = self.state.alarms(math.inf)[0]
        return [limit for name, limit in limits.items() if name != self._name and name in ROLLING]

    def _with_limit(self) -> list[Limit]:
        """A metric keeps its limit on the other side."""
        old = self.state.alarms(math.inf)[0].get(self._name)
        fields = {name: getattr(old, name) for name in (*SIDES, "hold")} if old else {}
        fields[self.side.currentText()] = self.level.value() / quantity(self._name).scale
        return [*self._others(), Limit(self._name, **fields)]


def describe(limit: Limit) -> str:
    """
    >>> describe(Limit("loss", above=0.2))
    'Data loss above 20.0 %'
    """
    kind = quantity(limit.metric)
    sides = (f"{side} {kind.text(level)}" for side in SIDES if (level := getattr(limit, side)) is not None)
    return f"{kind.title} {' or '.join(sides)}"
