"""Plots whose axes are pyqtgraph's, and whose marks are drawn in one pass. Text is always plain."""

import math
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QTransform
from PySide6.QtWidgets import QLabel

from rtgaze.dashboard.table import Array
from rtgaze.dashboard.theme import Theme, colour
from rtgaze.windows import paint_guard

FAR = 1e5  # pixels; Qt is slow to clip, or overflows on, what lies farther
DENSE = 23  # device pixels in a line of text, from which a hairline is too faint
LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0


class Sheet:
    """A painter that works in pixels, and the way there from a plot's units."""

    def __init__(self, painter: QPainter, area: QRectF, transform: QTransform | None = None) -> None:
        self.painter, self.area, self._transform = painter, area, transform or QTransform()
        self.em = painter.fontMetrics().height()

    def on(self, painter: QPainter) -> "Sheet":
        return Sheet(painter, self.area, self._transform)

    def x(self, x: Any) -> Any:
        return x * self._transform.m11() + self._transform.dx()

    def y(self, y: Any) -> Any:
        return y * self._transform.m22() + self._transform.dy()

    def curve(self, x: Array, y: Array, ink: QColor, joined: Array | None = None) -> None:
        """Through pixels, and broken where one is NaN or not `joined` to the next."""
        known = np.abs(x) + np.abs(y) < FAR
        onward = known & np.append(known[1:], False) & (True if joined is None else joined)
        # A point in the same half pixel as the last adds only cost.
        cells = np.rint(2 * x) + 4 * FAR * np.rint(2 * y)
        known[1:] &= ~((cells[1:] == cells[:-1]) & onward[1:] & onward[:-1])
        x, y, ends = x[known], y[known], np.flatnonzero(~onward[known]) + 1
        runs = (slice(start, stop) for start, stop in pairwise([0, *ends.tolist()]) if stop > start + 1)
        painter, ratio = self.painter, self.painter.device().devicePixelRatioF()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(ink, 0))
        for run in runs:
            painter.drawPolyline(line := pg.functions.arrayToQPolygonF(x[run], y[run]))
            # Qt strokes a hairline many times as fast as a wider line, so on a dense display several lie side by side.
            if ratio * self.em >= DENSE:
                painter.drawPolyline(line.translated(1 / ratio, 0))
                painter.drawPolyline(line.translated(0, 1 / ratio))

    def line(self, x0: float, y0: float, x1: float, y1: float, ink: QColor, dashed: bool = False) -> None:
        self.painter.setRenderHint(QPainter.RenderHint.Antialiasing, bool(x0 != x1 and y0 != y1))
        self.painter.setPen(QPen(ink, 1, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine))
        self.painter.drawLine(QPointF(x0, y0), QPointF(x1, y1))

    def marks(
        self, x: Any, y: Any, radius: Any, fill: QColor | None, edge: QColor | None = None, square: bool = False
    ) -> None:
        painter = self.painter
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(edge, 1) if edge else Qt.PenStyle.NoPen)
        painter.setBrush(fill or Qt.BrushStyle.NoBrush)
        draw = painter.drawRect if square else painter.drawEllipse
        for a, b, r in np.column_stack(np.broadcast_arrays(x, y, radius)).tolist():
            if abs(a) + abs(b) < FAR:
                draw(QRectF(a - r, b - r, 2 * r, 2 * r))

    def bands(self, left: Array, right: Array, inks: Iterable[QColor], top: float, height: float) -> None:
        """Each at least a pixel wide."""
        left, right = (np.rint(edge.clip(self.area.left(), self.area.right())) for edge in (left, right))
        fill, top, height = self.painter.fillRect, round(top), round(height)
        for x, width, ink in zip(left.astype(int).tolist(), (right - left).astype(int).tolist(), inks, strict=True):
            fill(x, top, width or 1, height, ink)

    def width(self, text: str) -> int:
        return self.painter.fontMetrics().horizontalAdvance(text)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        ink: str,
        align: float = LEFT,
        room: float = 0,
        behind: QColor | None = None,
    ) -> float:
        """One line, centred on the height `y` and cut short to `room`. Returns its width."""
        if room:
            line = " ".join(text[:400].split())
            text = self.painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideRight, int(room))
        width = self.width(text)
        box = QRectF(x - align * width - 3, y - self.em / 2, width + 6, self.em)
        if behind:
            self.painter.fillRect(box, behind)
        self.painter.setPen(QColor(ink))
        self.painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
        return width

    def key(self, x: float, y: float, entries: Iterable[tuple[str, str]], ink: str, align: float = RIGHT) -> None:
        """A legend of names and their colours, in a row."""
        swatch, entries = 0.6 * self.em, list(entries)
        x -= align * sum(self.width(name) + swatch + self.em for name, _ in entries)
        for name, fill in entries:
            self.painter.fillRect(QRectF(x, y - swatch / 2, swatch, swatch), QColor(fill))
            x += self.text(x + swatch + 4, y, name, ink) + swatch + self.em

    def notice(self, text: str, theme: Theme) -> None:
        """In the middle, in place of what cannot be drawn."""
        self.painter.setPen(QColor(theme.quiet))
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        self.painter.drawText(self.area.adjusted(self.em, 0, -self.em, 0), flags, text)

    def veil(self, theme: Theme) -> None:
        self.painter.fillRect(self.area, colour(theme.panel, 0.7))


class Canvas(pg.GraphicsObject):  # type: ignore[misc]
    """Covers a plot, and has `draw` paint it."""

    def __init__(self, plot: Any, draw: Callable[[Sheet], None]) -> None:
        super().__init__()
        self._box, self._draw = plot.vb, draw
        self.setParentItem(plot.vb)
        plot.vb.sigResized.connect(lambda: self.prepareGeometryChange())

    def boundingRect(self) -> QRectF:
        area: QRectF = self._box.rect()
        return area

    def paint(self, painter: QPainter, _: Any, widget: Any = None) -> None:
        with paint_guard():
            area, ((left, right), (low, high)) = self.boundingRect(), self._box.viewRange()
            across, up = area.width() / (right - left), -area.height() / (high - low)
            self._draw(Sheet(painter, area, QTransform(across, 0, 0, up, -left * across, -high * up)))


def add_plot(layout: Any, left: str = "", bottom: str = "", **options: Any) -> Any:
    """One that the mouse does not move, with these axis labels."""
    plot = layout.addPlot(enableMenu=False, **options)
    plot.setMouseEnabled(False, False)
    plot.hideButtons()
    plot.disableAutoRange()
    for side, label in (("left", left), ("bottom", bottom)):
        axis = plot.getAxis(side)
        axis.setCacheMode(axis.CacheMode.DeviceCoordinateCache)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=0, maxTextLevel=0, tickLength=4, tickAlpha=255)
        axis.setLabel(label or None)
    plot.getAxis("bottom").setHeight(2.6 * layout.fontMetrics().height() if bottom else None)
    return plot


def set_ticks(axis: Any, low: float, high: float, most: float) -> None:
    step = round_up((high - low) / max(most, 2))
    while len(values := np.arange(math.ceil(low / step), math.floor(high / step) + 1) * step) < 2:
        step = round_up(0.4 * step)  # one number is no scale
    axis.setTicks([[(value, f"{value + 0:g}".replace("-", "−")) for value in values.round(9).tolist()]])


def round_up(size: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(size))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= size * (1 - 1e-9))


def steady_range(now: tuple[float, float] | None, values: Array, least: float) -> tuple[float, float]:
    """A range that holds the values, and is the one in use for as long as that fits them fairly."""
    known = values[np.isfinite(values)]
    if not len(known):
        return now or (-least / 2, least / 2)
    low, high = float(known.min()), float(known.max())
    size = max(high - low, least)
    if now and now[0] <= low - size / 30 and high + size / 30 <= now[1] and now[1] - now[0] < 2.5 * size:
        return now
    return (low + high) / 2 - 0.65 * size, (low + high) / 2 + 0.65 * size


def plain_label(text: str = "") -> QLabel:
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    return label
