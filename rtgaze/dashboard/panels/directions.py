"""A polar plot of saccades."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor

from rtgaze import labels
from rtgaze.dashboard.drawing import CENTRE, RIGHT, Sheet, round_up
from rtgaze.dashboard.panels.base import Panel
from rtgaze.dashboard.state import State
from rtgaze.dashboard.theme import colour

SECTORS = 16
MOST_RINGS = 4


class Directions(Panel):
    """A dot for each saccade in view, at its direction and amplitude, over a rose whose areas count all saccades."""

    title = "Saccade directions"
    period = 0.5

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.setMinimumSize(150, 150)

    def draw(self, sheet: Sheet) -> None:
        events, head, theme, em = self.state.history.events, self.state.playhead, self.state.theme, sheet.em
        rows = np.flatnonzero((events["label"] == labels.SACCADE) & np.isfinite(events["direction"]))
        direction, amplitude, t = events["direction"][rows], events["amplitude"][rows], events.t[rows]
        x, y = sheet.area.center().x(), sheet.area.center().y() - 0.6 * em
        radius = max(min(x - 2.6 * em, y - 1.4 * em), em)
        in_view = (t >= head.start) & (t <= head.stop)
        largest = max(amplitude[in_view].max(initial=0), 1)
        ring = round_up(largest / MOST_RINGS)
        rings = int(np.ceil(largest / ring))

        counts = np.bincount(np.rint(direction / 360 * SECTORS).astype(int) % SECTORS, minlength=SECTORS)
        sheet.marks(x, y, radius * np.arange(1, rings + 1) / rings, None, QColor(theme.line))
        sheet.painter.setPen(Qt.PenStyle.NoPen)
        sheet.painter.setBrush(colour(theme.quiet, 0.25))
        for sector, reach in enumerate((radius * np.sqrt(counts / max(counts.max(), 1))).tolist()):
            angle = 16 * 360 // SECTORS  # Qt counts sixteenths of a degree
            box = QRectF(x - reach, y - reach, 2 * reach, 2 * reach)
            sheet.painter.drawPie(box, sector * angle - angle // 2 + 12, angle - 24)
        sheet.line(x - radius, y, x + radius, y, QColor(theme.line))
        sheet.line(x, y - radius, x, y + radius, QColor(theme.line))
        sheet.text(x + radius + 4, y, "right", theme.quiet)
        sheet.text(x - radius - 4, y, "left", theme.quiet, RIGHT)
        sheet.text(x, y - radius - 0.6 * em, "up", theme.quiet, CENTRE)
        sheet.text(x, y + radius + 0.6 * em, "down", theme.quiet, CENTRE)
        for count in range(1, rings + 1):
            reach = 0.707 * radius * count / rings
            sheet.text(x + reach + 2, y - reach - em / 3, f"{ring * count:g}°", theme.quiet)

        ends = amplitude[in_view] * np.exp(1j * np.radians(direction[in_view])) * radius / (rings * ring)
        sheet.marks(x + ends.real, y - ends.imag, 0.2 * em, QColor(theme.labels[labels.SACCADE]))
        separate = len(self.state.history.events_of) > 1
        key = [
            (f"{self.state.history.eye} eye" if separate else "in view", theme.labels[labels.SACCADE]),
            (f"all {len(rows)}, by count", theme.quiet),
        ]
        sheet.key(x + em / 2, sheet.area.bottom() - 0.8 * em, key, theme.quiet, CENTRE)
        if self.state.is_stale:
            sheet.veil(theme)
