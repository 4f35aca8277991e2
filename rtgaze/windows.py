"""Starting Qt and keeping it alive, for any of the windows."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from rtgaze.errors import Error
from rtgaze.extras import require

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_reported: set[tuple[type, object, int]] = set()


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
        gc.freeze()  # a full collection would otherwise go through all that was imported, and drop several frames
        stack.callback(gc.unfreeze)
        application().exec()


def _report_once(error: Exception) -> None:
    """A fault in painting comes back with every frame, and would flood the terminal."""
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    if (place := (type(error), frame.f_code, line)) not in _reported:
        _reported.add(place)
        sys.excepthook(type(error), error, error.__traceback__)


@contextmanager
def paint_guard(failed: Callable[[Exception], object] = _report_once) -> Iterator[None]:
    """Goes round all of a paint handler, since an exception that reaches Qt in mid-paint can crash the process.

        def paintEvent(self, event):
            with paint_guard(), QPainter(self) as painter:  # in this order, so that the painter is ended first
                ...

    The frame is left unfinished, the traceback is printed once, and the window carries on. A window that must not
    carry on passes `failed`, which is given the exception instead: keep it, close the window with
    `QTimer.singleShot(0, window.close)` and never in mid-paint, and raise it after `run`.
    """
    try:
        yield
    except Exception as error:
        failed(error)
