"""The live loop: source to engine to sockets, on one thread, so that nothing stands between a sample and its onset."""

import math
import secrets
import time
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from rtgaze import log
from rtgaze.engine import Engine
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.live import wire
from rtgaze.live.following import Followers
from rtgaze.live.ring import Ring
from rtgaze.live.sockets import Sockets
from rtgaze.live.source import open_source
from rtgaze.messages.status import Clock, State, Status

READ_TIMEOUT = 0.005  # also the longest that a request waits
OVERDUE = 0.25  # seconds of silence after which the engine is told the time; bursty trackers stay well under it
TICK_PERIOD = 0.05
STATUS_PERIOD = 1.0
SUBSCRIBING = 0.1  # seconds for a first subscriber to finish subscribing


class Pump:
    """Serves `source` on `publish`, or on any free ports. `options` go to the source or the engine, by name."""

    def __init__(
        self, source: str, publish: str | None, screen: Screen | None = None, ring: Ring | None = None, **options: Any
    ) -> None:
        with ExitStack() as stack:
            self._sockets = stack.enter_context(closing(Sockets(publish)))
            self._source, settings = open_source(source, screen, options)
            stack.callback(self._source.close)
            followers = settings.pop("followers", None)
            self._engine = Engine(**settings)
            self._followers = Followers(self._engine.settings, followers) if followers else None
            self._cleanup = stack.pop_all()
        self.address = self._sockets.address.events
        self._name, self._ring, self._run = source, ring, secrets.token_hex(8)
        self._state: State = "waiting"
        self._stopping = False
        self._samples = 0
        self._last_t = self._heard = self._ticked = math.nan
        self._latency, self._bursts = 0.0, 0
        self._reported: tuple[State, Clock] | None = None
        self._report_due = 0.0

    def run(self, wait: bool = False) -> None:
        """Serve until the source ends or `stop` is called. With `wait`, start only once someone subscribes."""
        with self._cleanup:
            try:
                if wait:
                    self._await_subscriber()
                self._source.start()
                self._state, self._heard = "streaming", time.perf_counter()
                while not self._stopping:
                    self._turn()
            except BaseException as error:
                self._finish("failed", str(error) if isinstance(error, Error) else repr(error))
                raise
            self._finish("ended", "")

    def stop(self) -> None:
        """Safe from a signal handler or another thread."""
        self._stopping = True

    def _await_subscriber(self) -> None:
        while not (self._stopping or self._sockets.has_new_subscriber()):
            self._sockets.answer(self._obey)
            time.sleep(READ_TIMEOUT)
        time.sleep(SUBSCRIBING)

    def _turn(self) -> None:
        for entry in self._source.read(READ_TIMEOUT):
            if isinstance(entry, log.End):
                self.stop()
            else:
                self._feed(entry)
        now = time.perf_counter()
        if self._source.can_stall and now - self._heard > OVERDUE:
            self._stall(now)
        self._sockets.answer(self._obey)
        self._publish_followers()
        changed = self._reported != (self._state, self._source.clock)
        if self._sockets.has_new_subscriber() or changed or now >= self._report_due:
            self._report()

    def _feed(self, entry: log.Entry) -> None:
        for message in self._engine.feed(entry):
            self._sockets.publish(message.topic, message.fields())
        if isinstance(entry, np.ndarray) and len(entry):
            if self._ring:
                self._ring.write(entry)
            self._sockets.publish_gaze(entry)
            self._state, self._heard = "streaming", time.perf_counter()
            self._samples += len(entry)
            if math.isfinite(t := entry["t"].item(-1)):
                self._last_t = t
                self._latency += self._source.clock.at(self._heard) - t
                self._bursts += 1
        if self._followers:
            self._followers.take(entry)

    def _stall(self, now: float) -> None:
        """A tick is timed from the last sample, not read off the clock, so the tracker's latency is not a loss."""
        self._state = "stalled"
        if self._samples and not now - self._ticked < TICK_PERIOD:
            self._ticked = now
            self._feed(log.Tick(self._last_t + now - self._heard))

    def _obey(self, request: dict[str, Any]) -> dict[str, Any]:
        host = time.perf_counter()
        fields = {name: value for name, value in request.items() if name != "id"}
        command = fields.get("command")
        if command in ("samples", "tick", "end"):
            raise UsageError(f"only a source can give {command}")
        if command in ("marker", "target") and fields.get("t") is None:
            fields["t"] = self._source.clock.at(host)
        if command != "time":
            self._feed(wire.to_entry(fields))
        return {"t": self._source.clock.at(host), "host": host}

    def _publish_followers(self) -> None:
        while self._followers and self._followers.said:
            self._sockets.publish(*self._followers.said.popleft())

    def _finish(self, state: State, error: str) -> None:
        self._sockets.answer(self._obey)
        self._feed(log.End())
        if self._followers:
            self._followers.close()
            self._publish_followers()
        self._state = state
        self._report(error)

    def _report(self, error: str = "") -> None:
        now, clock = time.perf_counter(), self._source.clock
        status = Status(
            t=clock.at(now),
            protocol=wire.PROTOCOL,
            run=self._run,
            state=self._state,
            error=error or (self._followers.error if self._followers else ""),
            source=self._name.partition(":")[0],  # an address can be a path, with a person's name in it
            detector=self._engine.settings["detector"],
            screen=self._source.screen,
            clock=clock,
            samples=self._samples,
            dropped=self._engine.dropped() | {"requests": self._sockets.refused},
            latency_ms=1e3 * self._latency / self._bursts / clock.speed if self._bursts else math.nan,
            device=self._source.status(),
        )
        self._sockets.publish(status.topic, status.fields())
        self._reported, self._report_due = (self._state, clock), now + STATUS_PERIOD
        self._latency, self._bursts = 0.0, 0
