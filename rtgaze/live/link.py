"""How a session reaches its engine."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any

from rtgaze.errors import Error, UsageError
from rtgaze.live.inbox import Inbox
from rtgaze.live.ring import Ring
from rtgaze.messages import Message
from rtgaze.messages.status import Status

OVER = "the source is over, so it takes no requests; open it again"


class Link(ABC):
    address: str
    owned = True  # whether the engine ends with the session
    passive = False  # whether the engine moves only during `receive` and `wait`
    host_offset = 0.0  # the server's `perf_counter` less ours

    def __init__(self, ring: Ring | None) -> None:
        self.ring = ring
        self.inbox = Inbox()
        self.status: Status | None = None
        self.closed = False

    @property
    def is_over(self) -> bool:
        return self.status is None or self.status.state in ("ended", "failed")

    @abstractmethod
    def receive(self) -> None:
        """Bring `inbox` and `status` up to date."""

    @abstractmethod
    def wait(self, seconds: float) -> None:
        """`receive`, once there may be news, and after `seconds` at the latest."""

    @abstractmethod
    def post(self, request: dict[str, Any]) -> None:
        """Send a request of the control protocol. If it is refused, this call or a later one raises."""

    @abstractmethod
    def request(self, request: dict[str, Any]) -> dict[str, Any]:
        """The same, waiting for the reply."""

    @abstractmethod
    def close(self) -> None: ...

    def gaze(self) -> Ring:
        assert self.ring
        return self.ring

    def record(self, path: str | PathLike[str] | None) -> None:
        """Start recording, or stop."""
        raise UsageError("only the owner of an engine can record; use rtgaze.open, or 'rtgaze serve --record FILE'")

    def check(self) -> None:
        """Raise an `Error` if the engine has failed."""
        if self.status and self.status.state == "failed":
            raise Error(self.status.error)

    def _deliver(self, message: Message | None) -> None:
        if isinstance(message, Status):
            self.status = message
        elif message:
            self.inbox.put(message)
