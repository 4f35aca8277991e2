"""Where the window's data come from."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

from rtgaze.dashboard.history import History
from rtgaze.dashboard.table import Table
from rtgaze.geometry import Screen


class Condition(NamedTuple):
    word: str
    tone: Literal["good", "quiet", "bad"]
    trouble: str = ""  # its cause and cure
    stale: bool = False  # whether what is drawn may pass for the present, and is not


class Feed(ABC):
    def __init__(self, name: str, detector: str, screen: Screen | None, history: History) -> None:
        self.name, self.detector, self.screen, self.history = name, detector, screen, history
        self.others: dict[str, Table] = {}  # labellings that lie beside the detector's

    @property
    @abstractmethod
    def drops(self) -> int: ...

    @abstractmethod
    def update(self) -> None:
        """Bring `history` up to date, without waiting."""

    @abstractmethod
    def condition(self) -> Condition: ...

    def close(self) -> None:  # noqa: B027
        """Let go of the source."""
