"""Peak velocity against amplitude."""

import numpy as np
from PySide6.QtGui import QColor

from rtgaze import labels
from rtgaze.dashboard.drawing import Canvas, Sheet, add_plot
from rtgaze.dashboard.panels.base import PlotPanel
from rtgaze.dashboard.state import State
from rtgaze.dashboard.table import Array
from rtgaze.dashboard.theme import colour
from rtgaze.messages.definitions import SACCADE_VELOCITY

AMPLITUDES, VELOCITIES = (0.3, 1, 3, 10, 30), (10, 30, 100, 300, 1000)
MOST_POINTS = 300


class MainSequence(PlotPanel):
    """Saccades in view are solid, and a sample of all others is faint."""

    title = "Main sequence"
    period = 0.5

    def __init__(self, state: State) -> None:
        super().__init__(state)
        plot = add_plot(self.plots, "peak velocity (°/s)", "amplitude (°)")
        plot.setRange(xRange=np.log10([0.15, 50]), yRange=np.log10([8, 1400]), padding=0)
        for side, ticks in (("bottom", AMPLITUDES), ("left", VELOCITIES)):
            plot.getAxis(side).setTicks([[(np.log10(tick), f"{tick:g}") for tick in ticks]])
        plot.getAxis("left").setWidth(3.6 * self.fontMetrics().height())
        self._canvas = Canvas(plot, self._draw)
        self.points: dict[str, tuple[Array, Array]] = {}  # of each eye: all, and those in view

    def refresh(self) -> None:
        head, self.points = self.state.playhead, {}
        for eye, events in self.state.history.events_of.items():
            rows = np.flatnonzero((events["label"] == labels.SACCADE) & (events["peak_velocity"] > 0))
            points = np.log10(np.array([events["amplitude"][rows], events["peak_velocity"][rows]]).clip(1e-3))
            in_view = (events.t[rows] >= head.start) & (events.t[rows] <= head.stop)
            sampled = events["number"][rows] % 2 ** (len(rows) // MOST_POINTS).bit_length() == 0
            self.points[eye] = points[:, sampled & ~in_view], points[:, in_view]
        self._canvas.update()

    def _draw(self, sheet: Sheet) -> None:
        theme, area = self.state.theme, sheet.area
        if not any(part.size for parts in self.points.values() for part in parts):
            slow = self.state.history.interval * SACCADE_VELOCITY > 1
            sheet.notice(f"Peak velocity needs {SACCADE_VELOCITY} Hz or more" if slow else "No saccades yet", theme)
            return
        for x, y in zip(sheet.x(np.log10(AMPLITUDES)), sheet.y(np.log10(VELOCITIES)), strict=True):
            sheet.line(x, 0, x, area.bottom(), colour(theme.line, 0.6))
            sheet.line(0, y, area.right(), y, colour(theme.line, 0.6))
        inks = dict.fromkeys(self.points, theme.labels[labels.SACCADE])
        if len(inks) > 1:
            inks |= {"left": theme.ink, "right": theme.right}
        for eye, (others, in_view) in self.points.items():
            sheet.marks(sheet.x(others[0]), sheet.y(others[1]), 0.13 * sheet.em, colour(theme.quiet, 0.45))
            sheet.marks(sheet.x(in_view[0]), sheet.y(in_view[1]), 0.2 * sheet.em, QColor(inks[eye]))
        own = list(inks.items()) if len(inks) > 1 else [("in view", *inks.values())]
        sheet.key(area.right(), area.bottom() - sheet.em, [*own, ("others", theme.quiet)], theme.quiet)
        if self.state.is_stale:
            sheet.veil(theme)
