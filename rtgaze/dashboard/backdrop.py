"""What lies behind gaze in the scene: the screen, a stimulus, a heat map and regions."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from rtgaze import labels
from rtgaze.dashboard.drawing import Sheet
from rtgaze.dashboard.table import Array, Table
from rtgaze.dashboard.theme import Theme, colour
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.regions import Rectangle, Region, in_degrees

BLUR = 1.0  # degrees
CELLS = 96  # across the heat map
WIDEST = 1600  # pixels kept of a stimulus
MOST_NAMES = 150


def outline_of(screen: Screen) -> Array:
    """Straight edges bend when they are seen in degrees."""
    return np.array(in_degrees(Rectangle("screen", 0.5, 0.5, 1, 1), "norm", screen).outline())


def read_stimulus(path: Path, screen: Screen | None) -> QImage:
    """The picture, centred and as large as fits the screen, redrawn in degrees over the box around `outline_of`."""
    if screen is None:
        raise UsageError("a stimulus needs the screen's geometry; add --screen, --size-mm and --distance-mm")
    if (image := QImage(str(path))).isNull():
        raise Error(f"cannot read {path} as a picture; give a PNG or JPEG file")
    image = image.scaledToWidth(min(image.width(), WIDEST), Qt.TransformationMode.SmoothTransformation)
    image.convertTo(QImage.Format.Format_ARGB32_Premultiplied)
    pixels = np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1)
    outline = outline_of(screen)
    (left, low), (right, high) = outline.min(axis=0), outline.max(axis=0)
    rows = round(WIDEST * (high - low) / (right - left))
    x, y = screen.from_degrees(np.linspace(left, right, WIDEST), np.linspace(high, low, rows)[:, None], "centred")
    scale = max(image.width() / screen.px[0], image.height() / screen.px[1])
    column, row = np.floor(image.width() / 2 + x * scale), np.floor(image.height() / 2 - y * scale)
    inside = (column >= 0) & (column < image.width()) & (row >= 0) & (row < image.height())
    warped = np.zeros(inside.shape, np.uint32)
    warped[inside] = pixels[row[inside].astype(int), column[inside].astype(int)]
    return QImage(warped.data, WIDEST, rows, image.format()).copy()


def draw_screen(sheet: Sheet, outline: Array, stimulus: QImage | None, theme: Theme) -> None:
    corners = _polygon(sheet, outline)
    sheet.painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    sheet.painter.setPen(QPen(colour(theme.quiet, 0.6), 1))
    sheet.painter.setBrush(colour(theme.window, 0.6))
    sheet.painter.drawPolygon(corners)
    if stimulus:
        sheet.painter.setOpacity(0.75)
        sheet.painter.drawImage(corners.boundingRect(), stimulus)
        sheet.painter.setOpacity(1)


def draw_heat(sheet: Sheet, events: Table, theme: Theme) -> None:
    """Time spent in fixations, over all that is kept."""
    area, rows = sheet.area, np.flatnonzero((events["label"] == labels.FIXATION) & np.isfinite(events["x"]))
    cell = area.width() / CELLS
    shape = max(round(area.height() / cell), 1), CELLS
    places, seconds = (sheet.y(events["y"][rows]), sheet.x(events["x"][rows])), events["offset"][rows] - events.t[rows]
    heat = np.histogram2d(*places, shape, ((0, area.height()), (0, area.width())), weights=seconds)[0]
    if not heat.any():
        return
    spread = max(BLUR * (sheet.x(1) - sheet.x(0)) / cell, 1)
    down, across = (np.exp(-0.5 * (np.subtract.outer(np.arange(n), np.arange(n)) / spread) ** 2) for n in shape)
    heat = down @ heat @ across
    heat /= heat.max()
    ramp = np.linspace(0, 1, 256)
    inks = pg.colormap.get("inferno").map(0.3 + 0.65 * (ramp if theme.name == "dark" else 1 - ramp))
    inks[:, 3] = 170 * ramp**0.6
    pixels = np.ascontiguousarray(inks[(255 * heat).astype(int)])
    sheet.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    sheet.painter.drawImage(area, QImage(pixels.data, shape[1], shape[0], QImage.Format.Format_RGBA8888))


def draw_regions(sheet: Sheet, placed: Iterable[tuple[Region, Array]], theme: Theme) -> None:
    for index, (region, outline) in enumerate(placed):
        corners = _polygon(sheet, outline)
        sheet.painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        sheet.painter.setPen(QPen(QColor(theme.quiet), 1))
        sheet.painter.setBrush(colour(theme.quiet, 0.08))
        sheet.painter.drawPolygon(corners)
        box: QRectF = corners.boundingRect()
        if index < MOST_NAMES and box.width() > sheet.em:
            sheet.text(box.left() + 3, box.top() + sheet.em / 2, region.name, theme.quiet, room=box.width() - 4)


def _polygon(sheet: Sheet, outline: Array) -> QPolygonF:
    return QPolygonF(list(map(QPointF, sheet.x(outline[:, 0]).tolist(), sheet.y(outline[:, 1]).tolist())))
