"""The same fixation, saccade and pursuit events from any tracker, live and in replay."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rtgaze.errors import Error

if TYPE_CHECKING:
    from rtgaze import detectors
    from rtgaze.engine import Engine
    from rtgaze.files import read
    from rtgaze.geometry import Screen
    from rtgaze.live.launch import open
    from rtgaze.live.session import Session, connect
    from rtgaze.measuring import measure
    from rtgaze.offline import detect, replay
    from rtgaze.regions import Circle, Polygon, Rectangle
    from rtgaze.triggers.summary import summarise_regions

__version__ = "0.1.0"
__all__ = [
    "Circle",
    "Engine",
    "Error",
    "Polygon",
    "Rectangle",
    "Screen",
    "Session",
    "connect",
    "detect",
    "detectors",
    "measure",
    "open",
    "read",
    "replay",
    "summarise_regions",
]

# Each name loads on first use, so that a client of a running server never pays for numba.
_HOMES = {
    "Circle": "regions",
    "Engine": "engine",
    "Polygon": "regions",
    "Rectangle": "regions",
    "Screen": "geometry",
    "Session": "live.session",
    "connect": "live.session",
    "detect": "offline",
    "measure": "measuring",
    "open": "live.launch",
    "read": "files",
    "replay": "offline",
    "summarise_regions": "triggers.summary",
}


def __getattr__(name: str) -> Any:
    if name == "detectors":
        return import_module("rtgaze.detectors")
    if name not in _HOMES:
        raise AttributeError(f"module 'rtgaze' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"rtgaze.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
