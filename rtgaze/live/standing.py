"""What an engine has been told that still holds, so that a fresh one can be told the same."""

from collections import Counter
from collections.abc import Sequence

from rtgaze import log
from rtgaze.messages import Message
from rtgaze.messages.stream import Marker, Target


class Standing:
    def __init__(self) -> None:
        self._commands: dict[type, log.Command] = {}
        self._target: list[Target] = []
        self._waiting: Counter[Marker | Target] = Counter()  # for gaze to reach their time

    def told(self, entry: Marker | Target | log.Command) -> None:
        if isinstance(entry, Marker | Target):
            self._waiting[entry] += 1
        elif not isinstance(entry, log.Tick | log.Pause | log.End):
            self._commands.pop(type(entry), None)
            self._commands[type(entry)] = entry

    def heard(self, messages: Sequence[Message]) -> None:
        for message in messages:
            if isinstance(message, Marker | Target):
                self._waiting[message] -= 1
                if self._waiting[message] <= 0:
                    del self._waiting[message]
                if isinstance(message, Target):
                    self._target = [message]

    def entries(self) -> list[log.Entry]:
        return [*self._commands.values(), *self._target, *self._waiting.elements()]
