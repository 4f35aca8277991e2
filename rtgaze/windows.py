"""Starting Qt, for any of the windows."""

import os
import signal
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from rtgaze.errors import Error
from rtgaze.extras import require

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication


def application() -> "QApplication":
    # Qt would abort the process, so this is asked first.
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise Error("there is no display to open a window on; run it from a desktop")
    qt = require("PySide6.QtWidgets", "gui")
    # It would also abort if the display did not answer, unless it has something to fall back on.
    may_fail = sys.platform == "linux" and not os.environ.get("QT_QPA_PLATFORM")
    platforms = "wayland;" * bool(os.environ.get("WAYLAND_DISPLAY")) + "xcb;minimal"
    found: QApplication = qt.QApplication.instance() or qt.QApplication(
        ["rtgaze", *["-platform", platforms] * may_fail]
    )
    if may_fail and found.platformName() == "minimal":
        raise Error("Qt cannot use the display; check DISPLAY, and that libxcb-cursor0 is installed")
    return found


def run(window: Any) -> None:
    """Until the window is closed. A signal closes it too, so that what it holds is saved."""
    with ExitStack() as stack:
        for stop in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, stop, signal.signal(stop, lambda *_: window.close()))
        application().exec()
