"""The markers and targets that a fresh engine must be told, to stand where the running one does."""

from collections import Counter
from collections.abc import Sequence

from rtgaze.messages import Message
from rtgaze.messages.stream import Marker, Target


class Pending:
    """The target in force, and whatever is waiting for gaze to reach its time."""

    def __init__(self) -> None:
        self._target: list[Target] = []
        self._waiting: Counter[Marker | Target] = Counter()

    def told(self, entry: Marker | Target) -> None:
        self._waiting[entry] += 1

    def heard(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if isinstance(message, Marker | Target):
                self._waiting[message] -= 1
                if self._waiting[message] <= 0:
                    del self._waiting[message]
                if isinstance(message, Target):
                    self._target = [message]

    def entries(self) -> list[Marker | Target]:
        return [*self._target, *self._waiting.elements()]
