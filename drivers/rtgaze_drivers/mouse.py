"""The pointer as gaze, for building an experiment without a tracker."""

import os
import sys
import time
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from rtgaze import log, plugins
from rtgaze.errors import Error, UsageError
from rtgaze.extras import require
from rtgaze.files.parts.frames import NORM
from rtgaze.geometry import Screen
from rtgaze.live.source import Source
from rtgaze_drivers.parts.points import projector


class MouseOptions(plugins.Options, frozen=True):
    # Most mice report at 125 Hz. Sampled faster, one movement would look like many.
    rate: Annotated[float, msgspec.Meta(ge=10, le=1000)] = 60.0


class Mouse(Source):
    """`mouse`, or `mouse:N` for monitor N, counted from 1. Off that monitor, gaze is lost."""

    Options = MouseOptions

    def __init__(self, address: str, screen: Screen | None, options: MouseOptions) -> None:
        super().__init__(address, screen, options)
        self._project, self._period = projector(NORM, screen), 1 / options.rate
        if sys.platform == "linux" and not {"DISPLAY", "QT_QPA_PLATFORM"} & os.environ.keys():  # Qt would abort
            raise Error("there is no X display to read the pointer from; run this on a desktop, or use the source sim")
        os.environ.setdefault("QT_MAC_DISABLE_FOREGROUND_APPLICATION_TRANSFORM", "1")  # or it takes the keyboard
        qt = require("PySide6.QtGui", "mouse")
        self._application = qt.QGuiApplication.instance() or qt.QGuiApplication([])
        monitors = self._application.screens()
        if address not in ("", *map(str, range(1, len(monitors) + 1))):
            raise UsageError(f"there is no monitor {address!r}; use mouse:1 to mouse:{len(monitors)}")
        self._area, self._pointer = monitors[int(address or 1) - 1].geometry(), qt.QCursor.pos
        self._due = 0.0

    def read(self, timeout: float) -> Sequence[log.Entry]:
        time.sleep(min(max(self._due - time.perf_counter(), 0), timeout))
        if (now := time.perf_counter()) < self._due:
            return ()
        self._due = max(self._due + self._period, now + self._period / 2)
        self._application.processEvents()
        at, area = self._pointer(), self._area
        if not area.contains(at):
            return [log.samples(1, t=now)]
        x, y = self._project((at.x() - area.x()) / area.width(), (at.y() - area.y()) / area.height())
        return [log.samples(1, t=now, x=x, y=y)]

    def status(self) -> dict[str, Any]:
        return {"monitor_px": [self._area.width(), self._area.height()]}
