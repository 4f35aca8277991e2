"""All that the user can do: the tool bar, its menus and their keys."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QMessageBox, QSizePolicy, QToolButton

from rtgaze.dashboard.backdrop import read_stimulus
from rtgaze.dashboard.drawing import plain_label
from rtgaze.dashboard.pictures import save_picture
from rtgaze.dashboard.recordings import FileFeed
from rtgaze.dashboard.state import VIEWS
from rtgaze.dashboard.streams import StreamFeed
from rtgaze.dashboard.words import clock
from rtgaze.errors import UsageError

if TYPE_CHECKING:
    from rtgaze.dashboard.window import Window

SLOWEST, FASTEST = 1 / 64, 64
NOT_OURS = "a client may not name a file, so cannot record; start the server with 'rtgaze serve --record FILE'"


class Controls:
    def __init__(self, window: "Window") -> None:
        self._window, self._state = window, window.state
        self.actions: dict[str, QAction] = {}
        self._checks: dict[QAction, Callable[[], bool]] = {}
        self._marks = 0
        feed, head = window.state.feed, window.state.playhead
        self._bar = bar = window.addToolBar("Controls")
        bar.setObjectName("controls")
        bar.setMovable(False)
        bar.toggleViewAction().setVisible(False)
        bar.addAction(self._action("Play or pause", "Space", head.toggle))
        self._play = bar.widgetForAction(self.actions["Play or pause"])
        self._play.setFixedWidth(bar.fontMetrics().horizontalAdvance("Go live") + 30)
        bar.addAction(self._action("Previous event", "Left", partial(head.step, -1), short="‹"))
        bar.addAction(self._action("Next event", "Right", partial(head.step, 1), short="›"))
        self._clock = plain_label()
        self._clock.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._clock.setFixedWidth(bar.fontMetrics().horizontalAdvance("000:00.000"))
        bar.addWidget(self._clock)
        if isinstance(feed, StreamFeed):
            self._for_stream(feed)
        elif isinstance(feed, FileFeed):
            self._for_file(feed)
        bar.addSeparator()
        self._menus()
        bar.addWidget(window.banner)
        window.banner.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def refresh(self) -> None:
        head = self._state.playhead
        self.actions["Play or pause"].setIconText("Pause" if head.playing else "Go live" if head.live else "Play")
        self._clock.setText(clock(head.cursor - head.history.origin, 0 if head.is_following else 3))
        for action, is_on in self._checks.items():
            action.setChecked(is_on())
        if isinstance(feed := self._state.feed, StreamFeed):
            self.actions["Record"].setIconText(
                "■ Stop" if feed.status.recording and feed.session.can_record else "● Record"
            )
        else:
            self._speed.setText(f"{head.speed:.3g}×")

    def _for_stream(self, feed: StreamFeed) -> None:
        bar, window = self._bar, self._window
        bar.addSeparator()
        bar.addAction(self._action("Record", "Ctrl+R", partial(self._record, feed), lambda: feed.status.recording))
        self.marker = QLineEdit(placeholderText="marker text", maxLength=500)
        self.marker.setFixedWidth(7 * bar.fontMetrics().height())
        self.marker.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        bar.addWidget(self.marker)
        bar.addAction(mark := self._action("Add a marker", "M", partial(self._mark, feed), short="Mark"))
        self.marker.returnPressed.connect(mark.trigger)
        window.alarms.changed.connect(lambda wanted: window.attempt(lambda: feed.heard().set_alarms(wanted())))

    def _for_file(self, feed: FileFeed) -> None:
        bar, head = self._bar, self._state.playhead

        def hasten(factor: float) -> None:
            head.speed = min(max(head.speed * factor, SLOWEST), FASTEST)

        def compare(name: str) -> None:
            if feed.others.pop(name, None) is None:
                feed.compare(name)

        self._speed = plain_label()
        self._speed.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._speed.setFixedWidth(bar.fontMetrics().horizontalAdvance("0.0000×"))
        bar.addAction(self._action("Slower", "[", partial(hasten, 0.5), short="−"))
        bar.addWidget(self._speed)
        bar.addAction(self._action("Faster", "]", partial(hasten, 2), short="+"))
        bar.addSeparator()
        menu = self._menu("Compare")
        for name in feed.comparable():
            menu.addAction(self._action(name, "", partial(compare, name), partial(feed.others.__contains__, name)))

    def _menus(self) -> None:
        window, state, head = self._window, self._state, self._state.playhead

        def flip(name: str) -> None:
            setattr(state, name, not getattr(state, name))

        menu = self._menu("Screen")
        for digit, (name, title) in enumerate(VIEWS.items(), 1):
            is_on = partial(lambda name: state.view == name, name)
            menu.addAction(self._action(title, str(digit), partial(setattr, state, "view", name), is_on))
        menu.addSeparator()
        menu.addAction(self._action("Heat map", "H", partial(flip, "heat_map"), lambda: state.heat_map))
        menu.addAction(self._action("Regions", "G", partial(flip, "show_regions"), lambda: state.show_regions))
        menu.addAction(self._action("Stimulus…", "", self._choose_stimulus))

        menu = self._menu("View")
        action: Callable[[], object]
        for title, key, action in (
            ("Zoom in", "Up", partial(head.zoom, 0.5)),
            ("Zoom out", "Down", partial(head.zoom, 2)),
            ("Scroll back", "PgUp", lambda: head.pan(-0.8 * head.span)),
            ("Scroll on", "PgDown", lambda: head.pan(0.8 * head.span)),
            ("To the start", "Home", lambda: head.seek(head.history.first)),
            ("To the end", "End", lambda: head.seek(head.history.last)),
            ("Other eye's events", "E", self._other_eye),
        ):
            menu.addAction(self._action(title, key, action))
        menu.addSeparator()
        menu.addActions([dock.toggleViewAction() for dock in window.docks.values()])
        menu.addAction(self._action("Reset the layout", "", window.arrange))
        menu.addSeparator()
        for title, key, action in (
            ("Light or dark", "T", lambda: window.set_theme("light" if state.theme.name == "dark" else "dark")),
            (
                "Full screen",
                "F11",
                lambda: window.setWindowState(window.windowState() ^ Qt.WindowState.WindowFullScreen),
            ),
            ("Export a picture…", "Ctrl+E", self._export),
            ("Keys", "F1", self._list_keys),
            ("Quit", "Ctrl+Q", window.close),
        ):
            menu.addAction(self._action(title, key, action))

    def _action(
        self, title: str, key: str, do: Callable[[], object], is_on: Callable[[], bool] | None = None, short: str = ""
    ) -> QAction:
        action = self.actions[title] = QAction(title, self._window, checkable=bool(is_on))
        action.setShortcut(QKeySequence(key))
        action.setIconText(short)
        action.setToolTip(f"{title} ({key})")
        action.triggered.connect(lambda: self._window.attempt(do))
        self._window.addAction(action)
        if is_on:
            self._checks[action] = is_on
        return action

    def _menu(self, title: str) -> QMenu:
        button, menu = QToolButton(), QMenu(self._window)
        button.setText(f"{title} ▾")
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.setMenu(menu)
        self._bar.addWidget(button)
        return menu

    def _record(self, feed: StreamFeed) -> None:
        if not feed.session.can_record:
            raise UsageError(NOT_OURS)
        if feed.status.recording:
            feed.session.stop_recording()
            self._window.banner.say("the recording is saved")
        elif path := self._new_file("Record to", "mcap"):
            feed.session.start_recording(path)
            self._window.banner.say(f"recording to {path}")
        feed.update()

    def _mark(self, feed: StreamFeed) -> None:
        feed.heard().mark(self.marker.text() or f"mark {self._marks + 1}")
        self._marks += 1
        self.marker.home(False)
        self.marker.clearFocus()

    def _export(self) -> None:
        picture = self._window.picture()  # as it was when asked for
        if path := self._new_file("Export a picture", "png"):
            save_picture(picture, path)
            self._window.banner.say(f"saved {path}")

    def _choose_stimulus(self) -> None:
        if name := QFileDialog.getOpenFileName(self._window, "Stimulus", "", "Pictures (*.png *.jpg *.jpeg *.bmp)")[0]:
            self._state.scenery.stimulus = read_stimulus(Path(name), self._state.feed.screen)

    def _new_file(self, title: str, suffix: str) -> Path | None:
        """Qt is not to offer to replace one, since nothing is ever overwritten."""
        offered, option = time.strftime(f"gaze-%Y%m%d-%H%M%S.{suffix}"), QFileDialog.Option.DontConfirmOverwrite
        name = QFileDialog.getSaveFileName(self._window, title, offered, f"*.{suffix}", options=option)[0]
        return Path(name if name.lower().endswith(f".{suffix}") else f"{name}.{suffix}") if name else None

    def _other_eye(self) -> None:
        history = self._state.history
        if len(history.events_of) < 2:
            raise UsageError("the engine follows one gaze point; for each eye's events, add --eyes separate")
        history.eye = next(eye for eye in history.events_of if eye != history.eye)

    def _list_keys(self) -> None:
        keys = ((action.shortcut().toString(), title) for title, action in self.actions.items())
        rows = "".join(f"<tr><td align=right><b>{key}</b>&nbsp;&nbsp;<td>{title}" for key, title in keys if key)
        mouse = "<p>On the traces: click to go there, drag to scroll, and turn the wheel to zoom."
        QMessageBox(QMessageBox.Icon.NoIcon, "Keys", f"<table>{rows}</table>{mouse}", parent=self._window).open()
