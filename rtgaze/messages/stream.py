"""Messages about the stream and the experiment, not about an eye."""

from typing import Literal

from rtgaze.messages.base import Message


class Marker(Message, frozen=True):
    """A note from the experiment. It is both an input and, once gaze has reached its time, an output."""

    topic = "marker"
    text: str


class Target(Message, frozen=True):
    """Where the stimulus is from `t` on, in degrees; NaN when there is none. An input and an output, as a marker."""

    topic = "target"
    x: float
    y: float


class BlockEnd(Message, frozen=True):
    """All events are closed, and what follows is a new block with fresh filters."""

    topic = "block"
    reason: Literal["pause", "clock reset", "drift"]
