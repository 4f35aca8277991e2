"""The window: its layout, what it remembers, and the loop that keeps its panels fresh."""

import time
from collections.abc import Callable

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QPixmap, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QVBoxLayout, QWidget

from rtgaze.dashboard.controls import Controls
from rtgaze.dashboard.feed import Feed
from rtgaze.dashboard.panels.alarms import AlarmPanel
from rtgaze.dashboard.panels.base import Panel
from rtgaze.dashboard.panels.directions import Directions
from rtgaze.dashboard.panels.events import Events
from rtgaze.dashboard.panels.exam import Exam
from rtgaze.dashboard.panels.main_sequence import MainSequence
from rtgaze.dashboard.panels.overview import Overview
from rtgaze.dashboard.panels.scene import Scene
from rtgaze.dashboard.panels.status import Banner, Status
from rtgaze.dashboard.panels.traces import Traces
from rtgaze.dashboard.panels.trends import Trends
from rtgaze.dashboard.playhead import Playhead
from rtgaze.dashboard.state import Scenery, State
from rtgaze.dashboard.streams import StreamFeed
from rtgaze.dashboard.theme import THEMES, wear
from rtgaze.errors import Error

FRAME = 33  # milliseconds
LAYOUT = 1  # version of the remembered one
Area = Qt.DockWidgetArea


class Window(QMainWindow):
    def __init__(self, feed: Feed, scenery: Scenery, settings: QSettings, theme: str | None = None) -> None:
        super().__init__()
        self.state = state = State(feed, Playhead(feed.history, isinstance(feed, StreamFeed)), scenery)
        self._settings = settings
        self.setWindowTitle(f"{feed.name} – rtgaze")
        self.scene, self.traces, self.overview = Scene(state), Traces(state), Overview(state)
        self.main_sequence, self.directions, self.trends = MainSequence(state), Directions(state), Trends(state)
        self.events, self.alarms, self.exam = Events(state), AlarmPanel(state), Exam(state)
        self.status, self.banner = Status(state), Banner(state)
        self._refreshed: dict[Panel, tuple[float, object]] = dict.fromkeys(
            (value for value in vars(self).values() if isinstance(value, Panel)), (0.0, None)
        )
        self.setCentralWidget(centre := QWidget())
        column = QVBoxLayout(centre)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(self.traces)
        column.addWidget(self.overview)
        self.statusBar().addPermanentWidget(self.status, 1)
        self.statusBar().setSizeGripEnabled(False)
        docked = self.scene, self.main_sequence, self.directions, self.trends, self.events, self.alarms, self.exam
        self.docks = {panel: self._dock(panel) for panel in docked}
        self.controls = Controls(self)
        self._has_exam = self._is_placed = False
        self._recall(theme)
        self._framed = time.perf_counter()
        self.timer = QTimer(self)
        self.timer.timeout.connect(self.frame)
        self.timer.start(FRAME)
        self.frame()
        self.refresh_all()

    def frame(self) -> None:
        """Refresh the panels that move, and of the slow ones only the most overdue, so that frames cost alike."""
        state, head, now = self.state, self.state.playhead, time.perf_counter()
        state.feed.update()
        if head.history is not state.history:
            head.history, head.playing = state.history, True
        state.condition = state.feed.condition()
        head.advance(min(now - self._framed, 0.5))
        self._framed = now
        self.controls.refresh()
        if self._is_placed and not self._has_exam and self.exam.has_begun:
            self._has_exam = True
            self.docks[self.exam].show()
            self.docks[self.exam].raise_()
        # The last term has an idle window catch up each second with whatever else may have changed.
        shown = state.history.version, head.start, head.stop, head.cursor, head.playing, state.is_stale, int(now)
        due = [
            (then + panel.period, panel)
            for panel, (then, drawn) in self._refreshed.items()
            if drawn != shown and then + panel.period <= now and panel.isVisible()
        ]
        slow = sorted((each for each in due if each[1].period), key=lambda each: each[0])
        for _, panel in [each for each in due if not each[1].period] + slow[:1]:
            panel.refresh()
            self._refreshed[panel] = now, shown

    def refresh_all(self) -> None:
        for panel in self._refreshed:
            panel.refresh()

    def attempt(self, action: Callable[[], object]) -> None:
        """Do what the user asked, or say in the banner why not."""
        try:
            action()
        except Error as error:
            self.banner.say(str(error), bad=True)
        self.controls.refresh()
        self.refresh_all()

    def set_theme(self, name: str) -> None:
        self.state.theme = theme = THEMES[name]
        wear(theme, self)
        for panel in self._refreshed:
            panel.dress()

    def arrange(self) -> None:
        """The layout that a new user gets."""
        scene, sequence, directions, trends, events, alarms, exam = self.docks.values()
        self.setCorner(Qt.Corner.TopRightCorner, Area.RightDockWidgetArea)
        for area, docks in (
            (Area.TopDockWidgetArea, (scene, sequence, directions)),
            (Area.RightDockWidgetArea, (trends, events)),
        ):
            for dock in docks:
                dock.setFloating(False)
                self.addDockWidget(area, dock)
                dock.show()
        for dock in (alarms, exam):
            dock.setFloating(False)
            self.tabifyDockWidget(events, dock)
        alarms.show()
        exam.setVisible(self._has_exam)
        events.raise_()
        side = max(round(0.2 * self.width()), 22 * self.fontMetrics().height())
        across, up = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        widths = [round(share * (self.width() - side)) for share in (0.47, 0.29, 0.24)]
        self.resizeDocks([scene, sequence, directions, trends], [*widths, side], across)
        self.resizeDocks([scene, trends, events], [round(share * self.height()) for share in (0.39, 0.45, 0.45)], up)

    def picture(self) -> QPixmap:
        self.refresh_all()
        return self.grab()

    def showEvent(self, event: QShowEvent) -> None:
        if not self._is_placed:
            self._is_placed = True
            self.arrange()
            if self.restoreState(self._bytes("layout"), LAYOUT):
                self.docks[self.exam].hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refreshed = dict.fromkeys(self._refreshed, (0.0, None))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.timer.stop()
        state = self.state
        kept = {"geometry": self.saveGeometry(), "layout": self.saveState(LAYOUT), "theme": state.theme.name}
        for name, value in (kept | {"metrics": " ".join(state.metrics), "heat_map": str(int(state.heat_map))}).items():
            self._settings.setValue(name, value)
        self._settings.sync()

    def _dock(self, panel: Panel) -> QDockWidget:
        dock = QDockWidget(panel.title, self)
        dock.setObjectName(type(panel).__name__)
        dock.setFeatures(dock.features() & ~QDockWidget.DockWidgetFeature.DockWidgetFloatable)
        dock.setWidget(panel)
        return dock

    def _recall(self, theme: str | None) -> None:
        state, stored = self.state, self._settings.value
        state.metrics[:] = str(stored("metrics", " ".join(state.metrics))).split()
        state.heat_map = stored("heat_map") != "0"
        self.set_theme(next(name for name in (theme, str(stored("theme")), state.theme.name) if name in THEMES))
        if not self.restoreGeometry(self._bytes("geometry")):
            room = self.screen().availableGeometry().size()
            self.resize(room if room.height() < 900 else room * 0.85)

    def _bytes(self, name: str) -> QByteArray:
        value = self._settings.value(name)
        return value if isinstance(value, QByteArray) else QByteArray()
