"""Followers, live: in a process of their own, so that they never delay an onset.

The engine is a pure function of the log, so that process needs only the log: it runs a second engine for itself.
"""

import threading
from collections import deque
from contextlib import suppress
from typing import IO, Any, cast

from rtgaze import entries, follower, log
from rtgaze.engine import Engine
from rtgaze.entries import Fields
from rtgaze.errors import Error
from rtgaze.live import pipes
from rtgaze.messages import Message

LARGEST_BACKLOG = 1_000_000  # entries
PATIENCE = 30.0  # seconds for the followers to catch up at the end
PERIOD = 0.01  # seconds between writes to their pipe: a thread that woke for each sample would hold up the pump

_RESTART = {"command": "restart"}


class Following:
    """An engine and its followers, with their messages apart."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._engine = Engine(**{name: value for name, value in settings.items() if name != "followers"})
        self._followers = [follower.make(*named).start() for named in settings["followers"].items()]

    def feed(self, entry: log.Entry) -> tuple[list[Message], list[Message]]:
        messages = self._engine.feed(entry)
        return messages, [message for follow in self._followers for message in follow(entry, messages)]


class Followers:
    """The pump's side. `said` fills with (restarts before it, topic, fields)."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.said: deque[tuple[int, str, Fields]] = deque()
        self.restarts = 0
        self.error = ""
        self._backlog: deque[Fields] = deque()
        self._closing = threading.Event()
        self._child = pipes.spawn(__name__)
        self._input, self._output = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        pipes.send(self._input, settings)
        if error := next(pipes.receive(self._output), {}).get("error", "the followers' process died as it started"):
            pipes.reap(self._child, PATIENCE)
            raise Error(error)
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    def take(self, entry: Fields) -> None:
        """An entry as it was before the engine had it."""
        if len(self._backlog) > LARGEST_BACKLOG:
            self.error = "the followers fell too far behind and were stopped; ask for fewer or cheaper ones"
            self._child.kill()
        elif not self.error:
            self._backlog.append(entry)

    def restart(self) -> None:
        """End their log here, and begin a new one."""
        self.restarts += 1
        self.take(entries.to_fields(log.End()))
        self.take(_RESTART)

    def close(self) -> None:
        """Wait for what they still have to say."""
        self._closing.set()
        self._threads[1].join(PATIENCE)
        self._child.kill()
        self._child.wait()

    def _write(self) -> None:
        with suppress(OSError), self._input:  # the reading thread reports a death
            closing = False
            while not closing:
                closing = self._closing.wait(PERIOD)
                while self._backlog:
                    self._input.write(pipes.frame(self._backlog.popleft()))
                self._input.flush()
            self._input.write(pipes.GOODBYE)

    def _read(self) -> None:
        with self._output:
            self.said.extend((said["restarts"], said["topic"], said["fields"]) for said in pipes.receive(self._output))
        if self._child.wait() and not self.error:
            self.error = "the followers' process failed; its traceback is on the server's standard error"


def main() -> None:
    inward, outward = pipes.claim_streams()
    requests = pipes.receive(inward)
    if not (settings := next(requests, None)):
        return
    try:
        following, restarts = Following(settings), 0
    except Error as error:
        pipes.send(outward, {"error": str(error)})
        return
    pipes.send(outward, {"error": ""})
    for request in requests:
        if request == _RESTART:
            following, restarts = Following(settings), restarts + 1
            continue
        for message in following.feed(entries.from_fields(request))[1]:
            pipes.send(outward, {"restarts": restarts, "topic": message.topic, "fields": message.fields()})
