"""The contract between the pump and whatever gives it gaze."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from rtgaze import plugins
from rtgaze.errors import UsageError
from rtgaze.geometry import Screen
from rtgaze.log import Entry
from rtgaze.messages.status import Clock


class Source(ABC):
    """Turns a device's data into entries of the log, and does nothing more.

    A package offers one through the entry-point group `rtgaze.sources`. In the name `lsl:Tobii`, `lsl` picks the entry
    point and `Tobii` is the address. Samples are in degrees, stamped on the time axis `clock`.

    One that you have made yourself can be given wherever a name can. It keeps its own screen, and is closed for you.
    """

    kind = "custom"  # what the status and a recording call such a one
    Options: ClassVar[type[plugins.Options]] = plugins.Options
    can_stall: ClassVar[bool] = True  # false if silence is part of the data, as in a file
    thread_safe: ClassVar[bool] = True  # false if an adopted device may be used only on its owner's thread

    @classmethod
    def adopts(cls, device: object) -> bool:
        """Whether this is a vendor's object that the source can take in place of an address."""
        return False

    def __init__(self, address: Any, screen: Screen | None, options: Any) -> None:
        """Check what can be checked, and connect. Data should not pile up until `start`."""
        self.screen = screen
        self.clock = Clock()  # by default, `time.perf_counter` itself

    def engine_settings(self, given: dict[str, Any]) -> dict[str, Any]:
        """The user's settings, with any that the source has for those left out."""
        return given

    def start(self) -> None:  # noqa: B027
        """The engine is compiled and ready."""

    @abstractmethod
    def read(self, timeout: float) -> Sequence[Entry]:
        """Whatever has come, as soon as there is any; nothing after `timeout`. A source that is over gives `End`."""

    def status(self) -> dict[str, Any]:
        """Plain values for the `device` field of the status message."""
        return {}

    def why_silent(self) -> str:
        """The likely cause of a stall, and its cure."""
        return "the source is silent; check that the tracker is running"

    def close(self) -> None:  # noqa: B027
        """Let go of the device."""


def find_source(source: object) -> tuple[str, type[Source], Any]:
    """The kind, class and address of a source that is given by name, as a vendor's object, or ready made."""
    if isinstance(source, Source):
        return source.kind, type(source), None
    if isinstance(source, str):
        kind, _, address = source.partition(":")
        return kind, plugins.load("source", kind, {}), address
    for kind in plugins.installed("source"):
        with suppress(UsageError):  # another package's broken source must not hide the right one
            if (cls := plugins.load("source", kind, {})).adopts(source):
                return kind, cls, source
    raise UsageError(f"no source takes a {type(source).__name__}; give a name such as 'lsl', or a tracker's own object")


def open_source(
    source: object, screen: Screen | None, options: Mapping[str, Any]
) -> tuple[str, Source, dict[str, Any]]:
    """Open a source with those of `options` that are its own. Return its kind and the engine's settings too."""
    if isinstance(source, Source):
        return source.kind, source, source.engine_settings(dict(options))
    kind, cls, address = find_source(source)
    own = {key: value for key, value in options.items() if key in cls.Options.__struct_fields__}
    others = {key: value for key, value in options.items() if key not in own}
    opened = cls(address, screen, plugins.configure(cls.Options, own, kind))
    return kind, opened, opened.engine_settings(others)
