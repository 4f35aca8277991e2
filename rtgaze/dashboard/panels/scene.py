"""The screen with gaze on it: as it runs, and in EyeTracer's four views."""

import time
from typing import Any

import numpy as np
from PySide6.QtGui import QColor, QPainter, QPixmap

from rtgaze import labels
from rtgaze.dashboard import backdrop
from rtgaze.dashboard.drawing import CENTRE, RIGHT, Canvas, Sheet, add_plot, set_ticks, steady_range
from rtgaze.dashboard.panels.base import PlotPanel
from rtgaze.dashboard.scanpath import Scanpath, Tracing, fixations, placed
from rtgaze.dashboard.state import VIEWS, State
from rtgaze.dashboard.table import Array
from rtgaze.dashboard.theme import colour

TRAIL = 1.0  # seconds
RECENT = 12  # fixations that are shown with running gaze
MOST_POINTS = 700
BACKDROP_PERIOD = 1.0  # seconds between fresh heat maps
NEEDS = {
    "targets": "This view needs regions: set them on the engine, or add --regions FILE",
    "trace": "This view needs a model: add --model FILE and --regions FILE",
}


class Scene(PlotPanel):
    title = "Screen"
    period = 0

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._plot = add_plot(self.plots, "y (°)", "x (°)")
        self._plot.getAxis("left").setWidth(3 * self.fontMetrics().height())
        self._canvas = Canvas(self._plot, self._draw)
        self._tracing = Tracing(state)
        self._extent: list[Any] = [None, None]
        self._screen: tuple[object, Array] = None, np.empty((0, 2))
        self._framed = self._behind = self._counted = self._still = object()
        self._backdrop, self._backdrop_due = QPixmap(), 0.0
        self.path = Scanpath(*np.empty((5, 0)))
        self.targets: list[str | None] = []
        self.caption = ""

    def refresh(self) -> None:
        state, head = self.state, self.state.playhead
        if state.feed.screen != self._screen[0]:
            screen = state.feed.screen
            self._screen = screen, backdrop.outline_of(screen) if screen else np.empty((0, 2))
        regions, since = state.regions()
        if regions is not self._still:
            self._still = regions
            self._moving = [region for region in regions if region.on_target or any(region.velocity)]
            self._fixed = placed(state, [r for r in regions if not (r.on_target or any(r.velocity))], 0, 0)
            self._centres = {region.name: _centre(outline) for region, outline in self._fixed}
        self._moved = placed(state, self._moving, since, head.cursor)
        self.path, self.targets, self.caption = fixations(state, head.start, head.cursor), [], VIEWS[state.view]
        if state.view == "gaze":
            self.path, self.caption = Scanpath(*(column[-RECENT:] for column in self.path)), ""
        elif state.view == "targets" and regions:
            self.targets = self._nearest(since)
        elif state.view == "trace" and state.scenery.tracer and len(state.history.samples):
            self.path, self.targets, self.caption = self._tracing()
        else:
            self.caption = NEEDS.get(state.view, self.caption)
        if time.perf_counter() > self._backdrop_due and self._counted != (counted := len(state.history.events)):
            self._counted, self._backdrop_due = counted, time.perf_counter() + BACKDROP_PERIOD
            self._measure()
        self._frame()
        self._canvas.update()

    def _nearest(self, since: float) -> list[str | None]:
        found: list[str | None] = []
        names, centres = list(self._centres), np.reshape(list(self._centres.values()), (-1, 2))
        for onset, x, y in zip(self.path.onset, self.path.x, self.path.y, strict=True):
            moving = placed(self.state, self._moving, since, onset)
            distances = np.hypot(*(np.vstack([centres, *(_centre(outline) for _, outline in moving)]) - (x, y)).T)
            found.append(
                [*names, *(region.name for region, _ in moving)][distances.argmin()] if len(distances) else None
            )
        return found

    def _measure(self) -> None:
        """Without a screen, take in the regions and nearly all of the fixations."""
        events = self.state.history.events
        points = np.array([events["x"], events["y"]])
        points = points[:, np.isfinite(points[0])]
        points = np.percentile(points, [1, 99], axis=1) if points.size else np.zeros((1, 2))
        points = np.vstack([points, *(outline for _, outline in self._fixed)])
        self._extent = [steady_range(*each) for each in zip(self._extent, points.T, (20, 12), strict=True)]

    def _frame(self) -> None:
        """A degree is as long across as up."""
        outline, size = self._screen[1], self._plot.vb.size()
        extent = 1.04 * np.array([outline.min(axis=0), outline.max(axis=0)]).T if len(outline) else self._extent
        if self._framed != (key := (np.ravel(extent).tolist(), size)) and size.height() > 1:
            self._framed, pixels = key, np.array([size.width(), size.height()])
            centre, half = np.mean(extent, axis=1), pixels * (np.ptp(extent, axis=1) / pixels).max() / 2
            ranges = np.array([centre - half, centre + half]).T.tolist()
            self._plot.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
            for side, (low, high), length in zip(("bottom", "left"), ranges, pixels, strict=True):
                set_ticks(self._plot.getAxis(side), low, high, length / (2 * self.fontMetrics().height()))

    def _draw(self, sheet: Sheet) -> None:
        state, theme, history = self.state, self.state.theme, self.state.history
        if not len(history.samples) or np.isnan(state.playhead.cursor):
            sheet.notice("Waiting for gaze", theme)
            return
        self._draw_backdrop(sheet)
        if state.show_regions:
            backdrop.draw_regions(sheet, self._moved, theme)
        if state.view == "gaze":
            self._draw_gaze(sheet)
        else:
            self._draw_protocol(sheet)
        if self.caption:
            room, behind = sheet.area.width() - 12, colour(theme.panel, 0.85)
            sheet.text(6, sheet.em / 2, self.caption, theme.ink, room=room, behind=behind)
        if state.heat_map and state.view == "gaze":
            note, low = "heat: time in fixations", sheet.area.bottom() - 0.6 * sheet.em
            sheet.text(sheet.area.right() - 4, low, note, theme.quiet, RIGHT, behind=colour(theme.panel, 0.85))
        if state.is_stale:
            sheet.veil(theme)

    def _draw_backdrop(self, sheet: Sheet) -> None:
        """It changes seldom and is costly, so it is kept as a picture."""
        state, ratio = self.state, self.devicePixelRatioF()
        layers = state.heat_map and self._counted, state.show_regions and id(self._still), id(state.scenery.stimulus)
        if self._behind != (key := (self._framed, state.theme, ratio, id(state.history), state.history.eye, layers)):
            self._behind, self._backdrop = key, QPixmap((sheet.area.size() * ratio).toSize())
            self._backdrop.setDevicePixelRatio(ratio)
            self._backdrop.fill(QColor(state.theme.panel))
            with QPainter(self._backdrop) as painter:
                painter.setFont(self.font())
                own = sheet.on(painter)
                if len(self._screen[1]):
                    backdrop.draw_screen(own, self._screen[1], state.scenery.stimulus, state.theme)
                if state.heat_map:
                    backdrop.draw_heat(own, state.history.events, state.theme)
                if state.show_regions:
                    backdrop.draw_regions(own, self._fixed, state.theme)
        sheet.painter.drawPixmap(0, 0, self._backdrop)

    def _samples(self, sheet: Sheet, start: float, stop: float, most: int) -> tuple[Array, Array, Array]:
        """Pixels and speeds, of rows that stay the same ones as the stretch moves on."""
        samples = self.state.history.samples
        rows = samples.between(start, stop)
        step = int((stop - start) / np.nan_to_num(self.state.history.interval, nan=1) / most) + 1
        rows = slice(rows.start + (samples.forgotten + rows.start) * -1 % step, rows.stop, step)
        x, y = (self.state.history.own(name)[rows].astype(float) for name in "xy")
        return sheet.x(x), sheet.y(y), samples["speed"][rows]

    def _draw_gaze(self, sheet: Sheet) -> None:
        history, theme, cursor = self.state.history, self.state.theme, self.state.playhead.cursor
        x, y = sheet.x(self.path.x), sheet.y(self.path.y)
        sheet.curve(x, y, colour(theme.labels[labels.FIXATION], 0.6))
        sheet.curve(*self._samples(sheet, cursor - TRAIL, cursor, MOST_POINTS)[:2], colour(theme.ink, 0.8))
        self._draw_fixations(sheet, np.linspace(1, 0.45, RECENT)[: len(x)][::-1])
        if (row := history.targets.index(cursor)) >= 0 and np.isfinite(history.targets.values[:, row]).all():
            a, b, arm = sheet.x(history.targets["x"][row]), sheet.y(history.targets["y"][row]), 0.6 * sheet.em
            sheet.marks(a, b, [arm, arm - 1, 1.5], None, QColor(theme.target), square=True)
        row = history.samples.index(cursor)
        if cursor - history.samples.t[row] < history.gap:
            x, y, label = (float(history.own(name)[row]) for name in ("x", "y", "label"))
            if (settled := history.events.index(cursor)) >= 0 and cursor < history.events["offset"][settled]:
                label = history.events["label"][settled]
            x, y = sheet.x(x), sheet.y(y)
            sheet.marks(x, y, 1.1 * sheet.em, None, QColor(theme.ink))
            if not (self.path.offset[-1:] > cursor).any():  # or it would hide that fixation's number
                sheet.marks(x, y, 0.3 * sheet.em, QColor(theme.labels[int(label)]), QColor(theme.ink))

    def _draw_protocol(self, sheet: Sheet) -> None:
        state, theme, path = self.state, self.state.theme, self.path
        start, stop = state.playhead.start, state.playhead.cursor
        if state.view == "trace" and self.targets:
            start, stop = path.onset[0], path.offset[-1]
        sheet.curve(*self._samples(sheet, start, stop, 4 * MOST_POINTS)[:2], colour(theme.quiet, 0.6))
        if state.view == "speed":
            x, y, speed = self._samples(sheet, start, stop, MOST_POINTS)
            radius = sheet.em * (0.06 + 0.3 / (1 + np.nan_to_num(speed, nan=np.inf) / 25))
            sheet.marks(x, y, radius, colour(theme.ink, 0.35))
        elif state.view == "fixations":
            ink = theme.labels[labels.FIXATION]
            sheet.marks(sheet.x(path.x), sheet.y(path.y), self._radii(sheet), colour(ink, 0.55), QColor(ink))
        else:
            self._draw_fixations(sheet, np.full(len(path.x), 0.9))
            if state.view == "trace" and self.targets:
                key = [("● predicted", theme.labels[labels.FIXATION]), ("■ unpredicted", theme.labels[labels.SACCADE])]
                left, low = 6.0, sheet.area.bottom() - sheet.em
                for name, ink in key:
                    left += sheet.text(left, low, name, ink, behind=colour(theme.panel, 0.85)) + 12

    def _radii(self, sheet: Sheet) -> Array:
        """Areas grow with duration."""
        radii: Array = sheet.em * np.sqrt(0.25 + 0.8 * np.minimum(self.path.offset - self.path.onset, 1.5))
        return radii

    def _draw_fixations(self, sheet: Sheet, opacities: Array) -> None:
        theme, path, traced = self.state.theme, self.path, self.state.view == "trace" and bool(self.targets)
        small = self.font()
        small.setPointSizeF(0.82 * small.pointSizeF())
        small.setBold(True)
        sheet.painter.setFont(small)
        targets = self.targets or [None] * len(path.x)
        marks = zip(sheet.x(path.x), sheet.y(path.y), self._radii(sheet), path.number, opacities, targets, strict=True)
        for x, y, radius, number, opacity, target in marks:
            stray = traced and target is None
            ink = theme.labels[labels.SACCADE if stray else labels.FIXATION]
            if target in self._centres:
                a, b = self._centres[target]
                sheet.line(x, y, sheet.x(a), sheet.y(b), QColor(ink), dashed=True)
            sheet.marks(x, y, radius * (0.9 if stray else 1), colour(ink, opacity), colour(theme.panel, 0.8), stray)
            sheet.text(x, y, f"{number % 1000:.0f}", "white", CENTRE)
            if target is not None:
                sheet.text(x + radius + 3, y, target, theme.ink, room=6 * sheet.em)
        sheet.painter.setFont(self.font())


def _centre(outline: Array) -> Array:
    centre: Array = (outline.min(axis=0) + outline.max(axis=0)) / 2
    return centre
