"""`import rtgaze_drivers.pylink as pylink` runs an EyeLink script on any source. It needs nothing of SR Research's."""

import time
from typing import Any

from rtgaze_drivers.pylink import tracker as tracker
from rtgaze_drivers.pylink.constants import *  # noqa: F403
from rtgaze_drivers.pylink.link import EyeLink as EyeLink
from rtgaze_drivers.pylink.tracker import (  # noqa: F401
    EndBlinkEvent,
    EndFixationEvent,
    EndSaccadeEvent,
    FixUpdateEvent,
    LostDataEvent,
    Sample,
    StartBlinkEvent,
    StartFixationEvent,
    StartSaccadeEvent,
)

__version__ = "2.1.0.0"  # some scripts choose their calls by it

_LOADED = time.perf_counter()


def use(source: object, **options: Any) -> None:
    """Make each later `EyeLink` open this source, with the options of `rtgaze.open`; or join a server at tcp://..."""
    EyeLink.chosen = source, options


def getEYELINK() -> EyeLink | None:
    return EyeLink.current


def currentDoubleUsec() -> float:
    return 1e6 * (time.perf_counter() - _LOADED)


def currentUsec() -> int:
    return int(currentDoubleUsec())


def currentTime() -> int:
    return currentUsec() // 1000


def msecDelay(milliseconds: float) -> None:
    time.sleep(max(milliseconds, 0) / 1e3)


pumpDelay = msecDelay


class EyeLinkCustomDisplay:
    """A base for scripts' calibration displays, which are never shown: calibrate in the tracker's own software."""


class KeyInput:
    def __init__(self, key: int, state: int = 0) -> None:
        self.key, self.state = key, state


def _nothing(*arguments: object, **named: object) -> None:
    pass


openGraphics = openGraphicsEx = closeGraphics = beginRealTimeMode = endRealTimeMode = flushGetkeyQueue = _nothing
setCalibrationColors = setCalibrationSounds = setDriftCorrectSounds = setTargetSize = setCameraPosition = _nothing
