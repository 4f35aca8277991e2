"""Everything downstream of a source: the engine, its followers, the recorder, and wherever messages go."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Protocol

import numpy as np

from rtgaze import entries, log
from rtgaze.engine.engine import Engine, pop_followers
from rtgaze.entries import Fields
from rtgaze.errors import UsageError
from rtgaze.live.following import Followers
from rtgaze.live.pending import Pending
from rtgaze.live.recorder import Recorder
from rtgaze.messages.stream import Marker, Target


class Output(Protocol):
    """It must never block, and must not change what it is given."""

    def publish(self, topic: str, fields: Fields) -> None: ...

    def publish_gaze(self, samples: log.Samples) -> None: ...


class Dispatcher:
    def __init__(self, settings: dict[str, Any], outputs: Sequence[Output]) -> None:
        followers = pop_followers(settings)
        self.engine = Engine(**settings)
        self.engine.prepare()
        Engine(**settings).feed(
            log.samples(1, t=0, x=0, y=0)
        )  # a first call takes milliseconds, which no sample should
        self.settings: dict[str, Any] = self.engine.settings | {"followers": followers}
        self.recorder: Recorder | None = None
        self._followers = Followers(self.settings) if followers else None
        self._outputs = outputs
        self._pending = Pending()
        self._used = False

    @property
    def errors(self) -> list[str]:
        return [part.error for part in (self.recorder, self._followers) if part and part.error]

    def feed(self, entry: log.Entry) -> None:
        unfilled = entries.to_fields(entry) if self.recorder or self._followers else None
        messages = self.engine.feed(entry)
        for message in messages:
            fields = message.fields()
            for output in self._outputs:
                output.publish(message.topic, fields)
        if isinstance(entry, np.ndarray) and len(entry):
            for output in self._outputs:
                output.publish_gaze(entry)
        elif isinstance(entry, Marker | Target):
            self._pending.told(entry)
        if messages:
            self._pending.heard(messages)
        if self.recorder:
            self.recorder.take(unfilled, messages)
        if self._followers and unfilled:
            self._followers.take(unfilled)
        self._used = True

    def say(self, topic: str, fields: Fields, recorded: bool = True) -> None:
        """Send a message that is not the engine's."""
        for output in self._outputs:
            output.publish(topic, fields)
        if self.recorder and recorded:
            self.recorder.take(None, [(topic, fields)])

    def relay_followers(self) -> None:
        while self._followers and self._followers.said:
            restarts, topic, fields = self._followers.said.popleft()
            self.say(topic, fields, recorded=restarts == self._followers.restarts)

    def prepare_recording(self, path: str | PathLike[str], setup: Fields) -> tuple[Recorder, Engine]:
        """The slow part of starting one, which may run beside `feed`."""
        if self.recorder:
            raise UsageError("a recording is already running; stop it first")
        engine = Engine(**self.engine.settings)
        engine.prepare()
        return Recorder(path, {"settings": self.settings, **setup}), engine

    def start_recording(self, recorder: Recorder, fresh: Engine) -> None:
        """Replay starts from a fresh engine, so we must too, or the recording would not verify."""
        if self._used:
            self.feed(log.Pause())
            if self._followers:
                self._followers.restart()
        standing: list[log.Entry] = [*self.engine.standing(), *self._pending.entries()]
        self.engine, self.recorder, self._pending = fresh, recorder, Pending()
        for entry in standing:
            self.feed(entry)

    def close(self) -> None:
        """Wait for the followers' last words."""
        if self._followers:
            self._followers.close()
            self.relay_followers()
