"""The live loop: source to engine to sockets, on one thread, so that nothing stands between a sample and its onset."""

import math
import secrets
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from os import PathLike
from typing import Any

import numpy as np

from rtgaze import entries, log, plugins
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.live import timers, wire
from rtgaze.live.dispatch import Dispatcher, Output
from rtgaze.live.lsl_out import LslOut
from rtgaze.live.sockets import Sockets
from rtgaze.live.source import open_source
from rtgaze.messages.status import State, Status

READ_TIMEOUT = 0.005  # also the longest that a request waits
OVERDUE = 0.25  # seconds of silence after which the engine is told the time; bursty trackers stay well under it
TICK_PERIOD = 0.05
CHORES_PERIOD = 0.004  # seconds between looks for new subscribers and for changes to report
STATUS_PERIOD = 1.0
SUBSCRIBING = 0.1  # seconds for a first subscriber to finish subscribing


class _Serving(plugins.Options, frozen=True):
    """Checked like any options, since they may come as text: `--set lsl_out=false` must not publish gaze."""

    record: str | None
    keys: str | None
    lsl_out: bool


class Pump:
    """Serves `source` on `publish`, or on any free ports. `options` go to the source or the engine, by name."""

    def __init__(
        self,
        source: object,
        publish: str | None,
        screen: Screen | None = None,
        outputs: Sequence[Output] = (),
        /,
        *,
        record: str | PathLike[str] | None = None,
        keys: str | PathLike[str] | None = None,
        lsl_out: bool = False,
        **options: Any,
    ) -> None:
        serving = plugins.configure(_Serving, {"record": record, "keys": keys, "lsl_out": lsl_out}, "the server")
        self._run = secrets.token_hex(8)
        self._state: State = "waiting"
        self._stopping = False
        self._lock = threading.Lock()  # held by whichever thread is using the dispatcher
        self._samples = 0
        self._last_t = self._heard = self._ticked = math.nan
        self._latency, self._bursts = 0.0, 0
        self._reported: object = None
        self._chores_due = self._report_due = 0.0
        self._complaints: list[str] = []
        with ExitStack() as stack:
            self._sockets = stack.enter_context(closing(Sockets(publish, serving.keys)))
            self._kind, self._source, settings = open_source(source, screen, options)
            stack.callback(self._source.close)
            self._clock = self._source.clock  # as last reported
            outputs = [*outputs, self._sockets]
            if serving.lsl_out:
                outputs.append(stack.enter_context(closing(LslOut(self._source, self._sockets.address.port))))
            self._dispatcher = stack.enter_context(closing(Dispatcher(settings, outputs)))
            if serving.record is not None:
                self._start_recording(serving.record)
            self._cleanup = stack.pop_all()
        self.address = self._sockets.address.events

    @property
    def lost_data(self) -> bool:
        """Whether the recording stopped early, as standard error and the status have said."""
        return bool(self._dispatcher.recorder and not self._dispatcher.recorder.is_running)

    def run(self, wait: bool = False, owned: bool = False) -> None:
        """Serve until the source ends or `stop` is called.

        With `wait`, start only once someone subscribes; with `owned`, once the session that started this pump has.
        """
        try:
            if owned:
                self._await_subscriptions(lambda topics: wire.OWNER in topics)
            elif wait:
                self._await_subscriptions(bool)
                time.sleep(SUBSCRIBING)
            self.start()
            while self.turn(READ_TIMEOUT):
                pass
        except BaseException as error:
            self.finish(error)
            raise
        self.finish()

    def start(self) -> None:
        timers.sharpen()
        self._source.start()
        self._state, self._heard = "streaming", time.perf_counter()

    def turn(self, timeout: float) -> bool:
        """Deal with whatever comes within `timeout`. False once it is time to `finish`."""
        asked = time.perf_counter()  # silence counts up to here: a pump that is held up after this has not listened
        arrived = self._source.read(timeout)
        with self._lock:
            for entry in arrived:
                self._take(entry)
            if asked - self._heard > OVERDUE and self._source.can_stall:
                self._stall(asked)
            self._sockets.answer(self.obey)
            self._dispatcher.relay_followers()
            if self._source.clock is not self._clock:
                self._report()
            elif (now := time.perf_counter()) >= self._chores_due:
                self._chores_due = now + CHORES_PERIOD
                if self._sockets.new_subscriptions() or now >= self._report_due or self._news() != self._reported:
                    self._report()
        return not self._stopping

    def stop(self) -> None:
        """Safe from a signal handler or another thread."""
        self._stopping = True

    def finish(self, error: BaseException | None = None) -> None:
        """Flush, say so, and let go of everything."""
        with self._lock, self._cleanup:
            self._stopping = True
            self._sockets.answer(self.obey)
            self._dispatcher.feed(log.End())
            self._dispatcher.close()
            self._state = "failed" if error else "ended"
            if recorder := self._dispatcher.recorder:
                recorder.close()  # first, so that whoever hears the end finds the file whole
            self._report(str(error) if isinstance(error, Error) else repr(error) if error else "")

    def record(self, path: str | PathLike[str] | None) -> None:
        """Start recording, or stop. Safe from another thread."""
        if path is None:
            self._stop_recording()
        else:
            self._start_recording(path)

    def obey(self, request: dict[str, Any]) -> dict[str, Any]:
        """Carry out a request of the control protocol, on the pump's own thread."""
        host = time.perf_counter()
        fields = {name: value for name, value in request.items() if name != "id"}
        command = fields.get("command")
        if command in ("samples", "tick", "end"):
            raise UsageError(f"only a source can give {command}")
        if command in ("marker", "target") and fields.get("t") is None:
            fields["t"] = self._source.clock.at(host)
        reply: dict[str, Any] = {"t": self._source.clock.at(host), "host": host}
        if command == "standing":
            reply["commands"] = [entries.to_fields(entry) for entry in self._dispatcher.engine.standing()]
        elif command != "time":
            self._dispatcher.feed(entries.from_fields(fields))
        return reply

    def _start_recording(self, path: str | PathLike[str]) -> None:
        if not self._stopping:
            setup = {"source": self._kind, "screen": self._source.screen}
            recorder, engine = self._dispatcher.prepare_recording(path, setup)
            with self._lock:
                if not self._stopping:
                    self._dispatcher.start_recording(recorder, engine)
                    self._chores_due = self._report_due = 0.0
                    return
            recorder.close()
        raise Error("the source is over, so there is nothing to record; open it again")

    def _stop_recording(self) -> None:
        with self._lock:
            recorder, self._dispatcher.recorder = self._dispatcher.recorder, None
            self._chores_due = self._report_due = 0.0
        if recorder:
            recorder.close()
            if recorder.error:
                raise Error(recorder.error)

    def _await_subscriptions(self, suffice: Callable[[set[bytes]], bool]) -> None:
        while not self._stopping:
            with self._lock:
                if suffice(self._sockets.new_subscriptions()):
                    break
                self._sockets.answer(self.obey)
            time.sleep(READ_TIMEOUT)

    def _take(self, entry: log.Entry) -> None:
        if isinstance(entry, log.End):
            self.stop()
            return
        self._dispatcher.feed(entry)
        if isinstance(entry, np.ndarray) and len(entry):
            self._state, self._heard = "streaming", time.perf_counter()
            self._samples += len(entry)
            if math.isfinite(t := entry.item(-1)[0]):
                self._last_t = t
                self._latency += self._source.clock.at(self._heard) - t
                self._bursts += 1
        elif isinstance(entry, log.Pause) and self._source.can_stall:
            self._state = "paused"

    def _stall(self, now: float) -> None:
        """A tick is timed from the last sample, not read off the clock, so the tracker's latency is not a loss."""
        if self._state != "paused":
            self._state = "stalled"
        if not now - self._ticked < TICK_PERIOD:
            self._ticked = now
            t = self._last_t + now - self._heard
            self._dispatcher.feed(log.Tick(t if math.isfinite(t) else self._source.clock.at(now)))

    def _news(self) -> object:
        """What is reported as soon as it changes."""
        return self._state, self._dispatcher.errors

    def _report(self, failure: str = "") -> None:
        now, recorder, errors = time.perf_counter(), self._dispatcher.recorder, self._dispatcher.errors
        self._clock = clock = self._source.clock
        for error in errors:  # nobody may be reading the status
            if error not in self._complaints:
                print(f"rtgaze: {error}", file=sys.stderr, flush=True)
        self._complaints = errors
        silence = [self._source.why_silent()] if self._state == "stalled" else []
        status = Status(
            t=clock.at(now),
            protocol=wire.PROTOCOL,
            run=self._run,
            state=self._state,
            error=failure or ". ".join(errors + silence),
            source=self._kind,  # an address can be a path, with a person's name in it
            detector=self._dispatcher.settings["detector"],
            screen=self._source.screen,
            clock=clock,
            recording=bool(recorder and recorder.is_running and self._state not in ("ended", "failed")),
            samples=self._samples,
            dropped=self._dispatcher.engine.dropped() | self._sockets.dropped(),
            latency_ms=1e3 * self._latency / self._bursts / clock.speed if self._bursts else math.nan,
            device=self._source.status(),
        )
        self._dispatcher.say(status.topic, status.fields())
        self._reported, self._report_due = self._news(), now + STATUS_PERIOD
        self._latency, self._bursts = 0.0, 0
