"""Draws a `Board`, large and plain, and keeps it fed."""

import math
import time

from PySide6.QtCore import QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from rtgaze.keyboard.board import Board, Face
from rtgaze.keyboard.feed import Feed
from rtgaze.keyboard.layout import NOTICE, SLOTS, TEXT
from rtgaze.regions import Rectangle
from rtgaze.windows import paint_guard

BACKGROUND, LETTER, CONTROL, OFFER = "#14171c", "#2b313b", "#233a5c", "#1f4a40"
INK, FAINT, PAPER, FOCUS, WARNING = "#ffffff", "#b9c1cc", "#f3f0e8", "#6cc4ff", "#ffc933"
REFRESH_MS, JUDGE_PERIOD = 10, 0.25
SHOWN = 400  # characters; more than the text's box can hold
CENTRED = Qt.AlignmentFlag.AlignCenter
HINTS = {
    "rest": "",
    "words": "Glance at each letter of a word, then at the space.",
    "letters": "Hold your gaze on each letter. To repeat one, look away and back.",
    "symbols": "Hold your gaze on each key. To repeat one, look away and back.",
}
AT_REST = "Resting: nothing is typed.\nHold your gaze on the blue key above.\n\nEsc closes the keyboard."


class Window(QWidget):
    typed = Signal(str)

    def __init__(self, board: Board, feed: Feed) -> None:
        super().__init__()
        self.board, self._feed = board, feed
        self.warning = self.unsaved = ""
        self._judged, self._text = -math.inf, ""
        self._drawn: object = None
        self.setWindowTitle("rtgaze type")
        self._timer = QTimer(self)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(REFRESH_MS)

    def refresh(self) -> None:
        board = self.board
        for entry in self._feed.take():
            board.feed(entry)
        if time.perf_counter() - self._judged > JUDGE_PERIOD:
            self._judged = time.perf_counter()
            self.warning = self._feed.advice() or self.unsaved or board.trouble.advice()
        if board.text.value != self._text:
            self._text = board.text.value
            self.typed.emit("\n".join([*board.text.earlier, self._text]))
        labels = [face._replace(action=None) for face in board.faces().values()]
        look = labels, self._text, self.warning, board.looked_at, dict(board.progress), self._dot()
        if look != self._drawn:
            self._drawn = look
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close()

    def paintEvent(self, event: QPaintEvent) -> None:
        with paint_guard(), QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(self.rect(), QColor(BACKGROUND))
            self._paint_text(painter)
            for name, face in self.board.faces().items():
                self._paint_key(painter, name, face)
            if self.board.mode == "rest":
                self._write(painter, self._box(Rectangle("", 0.5, 0.55, 0.9, 0.4)), AT_REST, 0.045, FAINT)
            if self.warning:
                self._fill(painter, self._box(NOTICE), WARNING)
                self._write(painter, self._box(NOTICE), f"Carer: {self.warning}", 0.036, BACKGROUND)
            elif not self._text or self.board.mode != "words":
                self._write(painter, self._box(NOTICE), HINTS[self.board.mode], 0.032, FAINT)
            if dot := self._dot():
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(FOCUS))
                painter.drawEllipse(QPointF(*dot), self.height() / 100, self.height() / 100)

    def _dot(self) -> tuple[int, int] | None:
        """Shown at rest, to check the calibration by. While typing, a dot that is a little off would lure the eye."""
        if self.board.mode != "rest":
            return None
        x, y = self.board.screen.from_degrees(*self.board.gaze, "norm")
        return (int(x * self.width()), int(y * self.height())) if abs(x) + abs(y) < 3 else None

    def _paint_text(self, painter: QPainter) -> None:
        """Its last three lines."""
        box = self._box(TEXT)
        self._fill(painter, box, PAPER)
        margin = self.height() / 70
        font = self._font(0.044)
        room = box.adjusted(margin, 0, -margin, 0)
        lines = min(3 * QFontMetricsF(font).lineSpacing(), room.height())
        room.adjust(0, (room.height() - lines) / 2, 0, (lines - room.height()) / 2)
        text, flags = self._text[-SHOWN:] + "_", Qt.TextFlag.TextWordWrap.value
        fits = QFontMetricsF(font).boundingRect(room, flags, text).height() <= room.height()
        painter.setFont(font)
        painter.setPen(QColor(BACKGROUND))
        painter.drawText(
            room, flags | (Qt.AlignmentFlag.AlignTop if fits else Qt.AlignmentFlag.AlignBottom).value, text
        )

    def _paint_key(self, painter: QPainter, name: str, face: Face) -> None:
        gap = self.height() / 200
        box = self._box(self.board.keys[name]).adjusted(gap, gap, -gap, -gap)
        offered = name in SLOTS and (self.board.mode == "words" or face.note)
        progress = self.board.progress.get(name, 0) if face.action else 0
        lit = face.on or progress == 1
        self._fill(painter, box, FOCUS if lit else LETTER if len(name) == 1 else OFFER if offered else CONTROL)
        if name == self.board.looked_at:
            painter.setPen(QPen(QColor(FOCUS), gap))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(box, 2 * gap, 2 * gap)
        if 0 < progress < 1:  # it grows from the middle, and so holds the eye there
            inner = QRectF(0, 0, box.width() * progress, box.height() * progress)
            inner.moveCenter(box.center())
            self._fill(painter, inner, "#2f7fc0")
        size = 0.085 if len(face.label) == 1 and name != "space" else 0.04 if box.top() < box.height() else 0.056
        self._write(
            painter, box.translated(0, -2 * gap if face.note else 0), face.label, size, BACKGROUND if lit else INK
        )
        if face.note:
            strip = box.adjusted(0, 0.7 * box.height(), 0, 0)
            self._write(painter, strip, face.note, 0.032, BACKGROUND if lit else FAINT)

    def _box(self, key: Rectangle) -> QRectF:
        width, height = self.width(), self.height()
        return QRectF(
            (key.x - key.width / 2) * width, (key.y - key.height / 2) * height, key.width * width, key.height * height
        )

    def _font(self, size: float) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(max(round(size * self.height()), 1))
        return font

    def _fill(self, painter: QPainter, box: QRectF, colour: str) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        painter.drawRoundedRect(box, self.height() / 100, self.height() / 100)

    def _write(self, painter: QPainter, box: QRectF, text: str, size: float, colour: str) -> None:
        """At `size`, a share of the window's height, or smaller if it must be to fit."""
        needed = QFontMetricsF(self._font(size)).size(0, text).width()
        painter.setFont(self._font(size * min(0.92 * box.width() / max(needed, 1), 1)))
        painter.setPen(QColor(colour))
        painter.drawText(box, CENTRED, text)
