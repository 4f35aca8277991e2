"""What a server says about itself. It is on the wire only, and no part of replay."""

from typing import Any, Literal, NamedTuple

from rtgaze.geometry import Screen
from rtgaze.messages.base import Message

State = Literal["waiting", "streaming", "paused", "stalled", "ended", "failed"]


class Clock(NamedTuple):
    """A source's time axis: it read `t` when the server's clock read `host`, and runs `speed` times as fast."""

    t: float = 0.0
    host: float = 0.0
    speed: float = 1.0

    def at(self, host: float) -> float:
        return self.t + (host - self.host) * self.speed


class Status(Message, frozen=True):
    topic = "status"
    protocol: int
    run: str  # differs after a restart
    state: State
    error: str  # why it failed, or what has gone wrong while it carries on
    source: str
    detector: str
    screen: Screen | None
    clock: Clock
    recording: bool
    samples: int
    dropped: dict[str, int]
    latency_ms: float  # from a sample's stamp to its publication, on average since the last status
    device: dict[str, Any]  # whatever the source has to tell
