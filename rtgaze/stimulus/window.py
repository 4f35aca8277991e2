"""The exam on the screen. A frame is stamped when it is swapped in, or, without OpenGL, when it has been drawn."""

import math
from typing import Any

from PySide6.QtCore import QElapsedTimer, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QKeyEvent, QOpenGLContext, QPainter, QPaintEvent, QRasterWindow, QScreen
from PySide6.QtOpenGL import QOpenGLWindow

from rtgaze.clinic.plan import Frame
from rtgaze.geometry import Screen
from rtgaze.measures.gaze import NOWHERE
from rtgaze.stimulus.conductor import Conductor
from rtgaze.windows import paint_guard

BACKGROUND, INK, FAINT, EYE = "#303030", "#ffffff", "#b4b4b4", "#ffb020"
DOT, PIP = 0.25, 0.06  # radii in degrees; the dark centre gives the eye a point to hold
TEXT, NOTE = 0.04, 0.022  # of the screen's height
SHORTEST_FRAME_MS = 1
READY = "Sit comfortably, and face the screen.\n\nSpace begins the exam, and Esc stops it."
SIMULATED = "SIMULATED: nobody is being measured. The ring is the simulated observer's gaze."


class Stage:
    """What is drawn and told, in either kind of window. An error ends the exam, and waits in `error`."""

    def __init__(self, conductor: Conductor, screen: Screen, display: QScreen, simulated: bool) -> None:
        self.error: Exception | None = None
        self._conductor, self._screen, self._simulated = conductor, screen, simulated
        self._begun = simulated
        self._frame: Frame | None = Frame(NOWHERE, READY, ())
        self._drawn = False
        self.window = _Swapped(self) if QOpenGLContext().create() else _Timed(self, display.refreshRate())
        self.window.setTitle("rtgaze exam")
        self.window.setCursor(Qt.CursorShape.BlankCursor)
        self.window.setScreen(display)
        self.window.setGeometry(display.geometry())
        self.window.showFullScreen()

    def press(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.window.close()
        self._begun |= event.key() == Qt.Key.Key_Space

    def paint(self) -> None:
        with paint_guard(self._fail):
            self._paint()

    def shown(self) -> None:
        with paint_guard(self._fail):
            if self._drawn and self._frame and not self.error:  # a frame that failed was seen by nobody
                self._conductor.drawn(self._frame, self._conductor.session.now())
            else:
                self._conductor.listen()
        self._drawn = False
        if not self._frame:
            QTimer.singleShot(0, self.window.close)

    def _fail(self, error: Exception) -> None:
        self.error = self.error or error
        QTimer.singleShot(0, self.window.close)

    def _paint(self) -> None:
        """A frame that is painted twice before it is shown is still told once, so that no cue is lost."""
        session = self._conductor.session
        if self._begun and not self._drawn:
            self._frame, self._drawn = self._conductor.next_frame(session.now()), True
        with QPainter(self.window) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(0, 0, self.window.width(), self.window.height(), QColor(BACKGROUND))
            if self._frame:
                self._write(painter, self._frame.text, 0.1, 0.8, TEXT, INK)
                self._disc(painter, self._frame.target, DOT, INK)
                self._disc(painter, self._frame.target, PIP, BACKGROUND)
            if self._simulated:  # a person must not see their own gaze, which they would chase
                self._write(painter, SIMULATED, 0.92, 0.06, NOTE, EYE)
                if (gaze := session.latest()) is not None:
                    self._disc(painter, complex(gaze.x, gaze.y), 2 * DOT, EYE, ring=True)
            elif not self._begun:
                self._write(painter, self._readiness(), 0.85, 0.1, NOTE, FAINT)

    def _readiness(self) -> str:
        session = self._conductor.session
        gaze = session.latest()
        if session.status.error or gaze is None:
            return session.status.error or "Waiting for the tracker."
        return "The tracker sees no eye." if math.isnan(gaze.x) else "The tracker sees the eyes."

    def _point(self, z: complex) -> QPointF:
        x, y = self._screen.from_degrees(z.real, z.imag, "norm")
        return QPointF(float(x) * self.window.width(), float(y) * self.window.height())

    def _disc(self, painter: QPainter, z: complex, degrees: float, colour: str, ring: bool = False) -> None:
        if math.isfinite(abs(z)):
            radius = self._point(degrees).x() - self._point(0).x()
            no_pen: Any = Qt.PenStyle.NoPen
            painter.setPen(QColor(colour) if ring else no_pen)
            painter.setBrush(Qt.BrushStyle.NoBrush if ring else QColor(colour))
            painter.drawEllipse(self._point(z), radius, radius)

    def _write(self, painter: QPainter, text: str, top: float, tall: float, size: float, colour: str) -> None:
        width, height, font = self.window.width(), self.window.height(), QFont()
        font.setPixelSize(max(round(size * height), 1))
        painter.setFont(font)
        painter.setPen(QColor(colour))
        box = QRectF(0.05 * width, top * height, 0.9 * width, tall * height)
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)


class _Swapped(QOpenGLWindow):
    def __init__(self, stage: Stage) -> None:
        super().__init__()
        self._stage = stage
        self._clock = QElapsedTimer()
        self._clock.start()
        self.frameSwapped.connect(self._swapped)

    def paintGL(self) -> None:
        self._stage.paint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._stage.press(event)

    def _swapped(self) -> None:
        self.context().functions().glFinish()  # a driver may return from the swap before it has happened
        self._stage.shown()
        # A driver that does not wait for the display would flood the engine with frames.
        QTimer.singleShot(0 if self._clock.restart() > SHORTEST_FRAME_MS else SHORTEST_FRAME_MS, self, self.update)


class _Timed(QRasterWindow):
    def __init__(self, stage: Stage, rate_hz: float) -> None:
        super().__init__()
        self._stage = stage
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer, interval=int(1000 / max(rate_hz, 30)))
        self._timer.timeout.connect(self.update)
        self._timer.start()

    def paintEvent(self, event: QPaintEvent) -> None:
        self._stage.paint()
        QTimer.singleShot(0, self, self._stage.shown)  # once Qt has passed it on to the screen

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._stage.press(event)
