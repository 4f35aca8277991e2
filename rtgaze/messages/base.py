"""What all messages share."""

from typing import Any, ClassVar, Literal

import msgspec

Eye = Literal["combined", "left", "right"]

BY_TOPIC: dict[str, type["Message"]] = {}


class Message(msgspec.Struct, frozen=True, eq=False):
    """Something that the engine says. `t` is the stamp of the sample or tick that caused it."""

    topic: ClassVar[str]
    t: float

    def __init_subclass__(cls) -> None:
        if "topic" in vars(cls):
            BY_TOPIC[cls.topic] = cls

    def fields(self) -> dict[str, Any]:
        """The message as it goes on the wire, less its topic."""
        return msgspec.structs.asdict(self)

    # Compared as bytes, since a measure that is NaN both live and in replay is the same measure.
    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and msgspec.msgpack.encode(other) == msgspec.msgpack.encode(self)

    def __hash__(self) -> int:
        return hash((self.topic, self.t))


class EyeMessage(Message, frozen=True):
    """A message about one eye's gaze, or about both combined."""

    eye: Eye
