"""Detectors by name. Each module here holds one, as `DETECTOR`; what they share is in `parts`."""

from __future__ import annotations

import pkgutil
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from rtgaze import plugins
from rtgaze.errors import UsageError

if TYPE_CHECKING:
    from rtgaze.detectors.contract import Detector

DEFAULT = "net"

BUILT_IN = {
    module.name: f"{__name__}.{module.name}:DETECTOR"
    for module in pkgutil.iter_modules(__path__)
    if module.name not in ("contract", "parts")
}


def names() -> list[str]:
    """The built-in detectors, and those that other packages register as `rtgaze.detectors` entry points."""
    return sorted({*BUILT_IN, *plugins.installed("detector")})


def make(detector: str | type[Detector] | None = None, **options: Any) -> Detector:
    """A detector from its name, `module:Class` path or class, with checked options."""
    from rtgaze.detectors.contract import Detector

    detector = detector or DEFAULT
    cls = plugins.load("detector", detector, BUILT_IN) if isinstance(detector, str) else detector
    if not (isinstance(cls, type) and issubclass(cls, Detector)):
        raise UsageError(f"{detector!r} is not a detector; give a name or a subclass of Detector")
    return plugins.configure(cls, options, detector if isinstance(detector, str) else cls.__name__)


def for_head_worn(settings: Mapping[str, Any]) -> dict[str, Any]:
    """An engine's settings, for gaze in a scene camera.

    There an eye that holds still on the world moves against each turn of the head, which looks just like pursuit and
    is far commoner. So the default detector calls it fixation, unless it is asked not to.
    """
    return {"pursuit": False, **settings} if (settings.get("detector") or DEFAULT) == "net" else dict(settings)


def lookahead(detector: str | type[Detector] | None = None, **options: Any) -> float:
    """Seconds until that detector's labels are final."""
    return make(detector, **options).lookahead()
