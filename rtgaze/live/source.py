"""The contract between the pump and whatever gives it gaze."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from rtgaze import plugins
from rtgaze.geometry import Screen
from rtgaze.log import Entry
from rtgaze.messages.status import Clock


class Source(ABC):
    """Turns a device's data into entries of the log, and does nothing more.

    A package offers one through the entry-point group `rtgaze.sources`. In the name `lsl:Tobii`, `lsl` picks the entry
    point and `Tobii` is the address. Samples are in degrees, stamped on the time axis `clock`.
    """

    Options: ClassVar[type[plugins.Options]] = plugins.Options
    can_stall: ClassVar[bool] = True  # false if silence is part of the data, as in a file

    def __init__(self, address: str, screen: Screen | None, options: Any) -> None:
        """Check what can be checked, and connect. Data should not pile up until `start`."""
        self.screen = screen
        self.clock = Clock()  # by default, `time.perf_counter` itself

    def start(self) -> None:  # noqa: B027
        """The engine is compiled and ready."""

    @abstractmethod
    def read(self, timeout: float) -> Sequence[Entry]:
        """Whatever has come, as soon as there is any; nothing after `timeout`. A source that is over gives `End`."""

    def status(self) -> dict[str, Any]:
        """Plain values for the `device` field of the status message."""
        return {}

    def close(self) -> None:  # noqa: B027
        """Let go of the device."""


def open_source(name: str, screen: Screen | None, options: Mapping[str, Any]) -> tuple[Source, dict[str, Any]]:
    """Open a source with those of `options` that are its own, and return the others too."""
    kind, _, address = name.partition(":")
    cls: type[Source] = plugins.load("source", kind, {})
    own = {key: value for key, value in options.items() if key in cls.Options.__struct_fields__}
    others = {key: value for key, value in options.items() if key not in own}
    return cls(address, screen, plugins.configure(cls.Options, own, kind)), others
