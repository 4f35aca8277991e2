"""Followers, live: in a process of their own, so that they never delay an onset.

The engine is a pure function of the log, so that process needs only the log: it runs a second engine for itself.
"""

import queue
import threading
from collections import deque
from contextlib import suppress
from typing import IO, Any, cast

from rtgaze import follower, log
from rtgaze.engine import Engine
from rtgaze.errors import Error
from rtgaze.live import pipes, wire

LARGEST_BACKLOG = 1_000_000  # entries
PATIENCE = 30.0  # seconds for the followers to catch up at the end


class Followers:
    """The pump's side. `said` fills with (topic, fields)."""

    def __init__(self, settings: dict[str, Any], followers: dict[str, Any]) -> None:
        self.said: deque[tuple[str, dict[str, Any]]] = deque()
        self.error = ""
        self._backlog: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._child = pipes.spawn(__name__)
        self._input, self._output = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        pipes.send(self._input, {"settings": settings, "followers": followers})
        if error := next(pipes.receive(self._output), {}).get("error", "the followers' process died as it started"):
            pipes.reap(self._child, PATIENCE)
            raise Error(error)
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    def take(self, entry: log.Entry) -> None:
        if self._backlog.qsize() > LARGEST_BACKLOG:
            self.error = "the followers fell too far behind and were stopped; ask for fewer or cheaper ones"
            self._child.kill()
        elif not self.error:
            self._backlog.put(pipes.frame(wire.entry_fields(entry)))

    def close(self) -> None:
        """Wait for what they still have to say."""
        self._backlog.put(b"")
        self._threads[1].join(PATIENCE)
        self._child.kill()
        self._child.wait()

    def _write(self) -> None:
        with suppress(OSError), self._input:  # the reading thread reports a death
            for data in iter(self._backlog.get, b""):
                self._input.write(data)
                if self._backlog.empty():
                    self._input.flush()

    def _read(self) -> None:
        with self._output:
            self.said.extend((fields.pop("topic"), fields) for fields in pipes.receive(self._output))
        if self._child.wait() and not self.error:
            self.error = "the followers' process failed; its traceback is on the server's standard error"


def main() -> None:
    inward, outward = pipes.claim_streams()
    requests = pipes.receive(inward)
    with suppress(BrokenPipeError, StopIteration), outward:
        setup = next(requests)
        try:
            engine = Engine(**setup["settings"])
            followers = [follower.make(*named).start() for named in setup["followers"].items()]
        except Error as error:
            pipes.send(outward, {"error": str(error)})
            return
        pipes.send(outward, {"error": ""})
        for entry in map(wire.to_entry, requests):
            messages = engine.feed(entry)
            for follow in followers:
                for message in follow(entry, messages):
                    pipes.send(outward, {"topic": message.topic, **message.fields()})
