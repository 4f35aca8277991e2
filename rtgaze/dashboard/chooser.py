"""What `rtgaze view` offers when it is given nothing. It lists names, and opens only what is picked."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QPushButton,
    QVBoxLayout,
)

from rtgaze import plugins
from rtgaze.dashboard.drawing import plain_label
from rtgaze.dashboard.feed import Feed
from rtgaze.dashboard.words import sentence
from rtgaze.errors import Error
from rtgaze.live.wire import DEFAULT_ADDRESS

TITLES = {
    "sim": "Simulated gaze",
    DEFAULT_ADDRESS: "A running rtgaze server",
    "eyelink": "EyeLink",
    "tobii": "Tobii",
    "pupil": "Pupil Core",
    "neon": "Neon",
    "gazepoint": "Gazepoint",
    "lsl": "An LSL stream",
    "mouse": "The mouse",
}


class Chooser(QDialog):
    def __init__(self, open_feed: Callable[[str], Feed]) -> None:
        super().__init__()
        self.setWindowTitle("rtgaze")
        self.feed: Feed | None = None
        self._open_feed = open_feed
        offered = {DEFAULT_ADDRESS, *plugins.installed("source")} - {"replay"}
        self.names = sorted(offered, key=lambda name: (*TITLES, *sorted(offered)).index(name))
        self.sources, self.name, self.trouble = QListWidget(), QLineEdit(), plain_label()
        self.sources.addItems([TITLES.get(name, name) for name in self.names])
        self.sources.setSpacing(3)
        self.sources.currentRowChanged.connect(lambda row: self.name.setText(self.names[row]))
        self.sources.setCurrentRow(0)
        self.trouble.setWordWrap(True)
        self.file, self.watch = QPushButton("Open a file…"), QPushButton("Watch", default=True)
        self.file.clicked.connect(lambda: self._try(QFileDialog.getOpenFileName(self, "Open a recording")[0]))
        self.watch.clicked.connect(lambda: self._try(self.name.text().strip()))
        self.sources.itemDoubleClicked.connect(self.watch.click)
        column, buttons = QVBoxLayout(self), QHBoxLayout()
        hint = plain_label("Add an address if it needs one, as in neon:HOST")
        for widget in (plain_label("What would you like to watch?"), self.sources, hint, self.name, self.trouble):
            column.addWidget(widget)
        buttons.addWidget(self.file)
        buttons.addStretch()
        buttons.addWidget(self.watch)
        column.addLayout(buttons)
        self.resize(28 * self.fontMetrics().height(), 27 * self.fontMetrics().height())

    def _try(self, name: str) -> None:
        if not name:
            return
        self.trouble.setText("Opening…")
        self.trouble.repaint()
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            self.feed = self._open_feed(name)
            self.accept()
        except Error as error:
            self.trouble.setText(sentence(f"{error}."))
        finally:
            QApplication.restoreOverrideCursor()
