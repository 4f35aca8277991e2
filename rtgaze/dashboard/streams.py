"""A running engine, seen as any client sees it."""

import math
import time

import numpy as np

from rtgaze import log
from rtgaze.dashboard.feed import Condition, Feed
from rtgaze.dashboard.history import History
from rtgaze.errors import Error
from rtgaze.geometry import Screen
from rtgaze.live.session import Session
from rtgaze.measures.history import RESET
from rtgaze.messages import Message
from rtgaze.messages.alarms import Alarms
from rtgaze.messages.triggers import Regions

KEEP = 600.0  # seconds that can be scrolled back
STALE = 0.6  # seconds without a sample
GONE = 2.5  # seconds without a status, which is due each second


class StreamFeed(Feed):
    def __init__(self, session: Session, name: str, screen: Screen | None = None) -> None:
        self.session, self.status = session, session.status
        super().__init__(name, self.status.detector, screen or self.status.screen, History(KEEP))
        self._sampled = self._heard = time.perf_counter()
        self._failure = self._run = ""

    @property
    def drops(self) -> int:
        """What the engine left out, and what did not reach this window."""
        return sum(self.status.dropped.values()) + sum(self.session.missed.values())

    @property
    def is_heard(self) -> bool:
        return time.perf_counter() - self._heard < GONE and not self._failure

    def heard(self) -> Session:
        """The session, unless what is sent to it would be lost, or reach a later server."""
        if not self.is_heard or self.status.state == "ended":
            raise Error("the engine is not running, so nothing was sent; try again when it is")
        return self.session

    def update(self) -> None:
        now, messages = time.perf_counter(), []
        try:
            messages = self.session.poll()
            if (status := self.session.status) is not self.status:
                self.status, self.detector, self.screen = status, status.detector, status.screen or self.screen
                self._heard, self._failure = now, ""
            if status.run != self._run and status.state == "streaming":
                self._run = status.run
                messages = [*self._standing(), *messages]
        except Error as error:
            self._failure = str(error)
        samples = self.session.samples()
        if len(samples := samples[np.abs(samples["t"]) <= log.LATEST]):
            self._sampled = now
            resets = np.flatnonzero(np.diff(samples["t"], prepend=self.history.samples.t[-1:].sum()) < -RESET)
            if len(resets) and (resets[-1] or len(self.history.samples)):
                # What went before has no place on the new time axis.
                self.history, self._run, samples = History(KEEP), "", samples[resets[-1] :]
                messages = [message for message in messages if message.t <= samples["t"][-1] + RESET]
            self.history.add_samples(samples)
        self.history.add_messages(messages)

    def _standing(self) -> list[Message]:
        """Regions may have been set before this window came. An earlier server's are gone, as are its alarms."""
        t = float(np.nan_to_num(self.history.last, nan=-math.inf))
        found = (command for command in self.session.standing() if isinstance(command, log.SetRegions))
        given = next(found, log.SetRegions(()))
        return [Regions(t, given.regions, given.t or self.status.t), Alarms(t, (), ())]

    def condition(self) -> Condition:
        status, silence = self.status, time.perf_counter() - self._sampled
        if self._failure:
            return Condition("Failed", "bad", self._failure, silence > STALE)
        if status.state == "ended":
            return Condition("Ended", "quiet", "the source is over", True)
        if silence <= STALE and len(self.history.samples):
            return Condition("Live", "good", status.error)
        if not self.is_heard:
            trouble = f"the server has been silent for {silence:.0f} s; the window carries on when it is back"
            return Condition("No server", "bad", trouble, True)
        if status.state == "paused":
            return Condition("Source paused", "quiet", "the tracker is between recordings", True)
        if status.state == "waiting" or silence <= STALE:
            return Condition("Waiting", "quiet", stale=True)
        return Condition("No data", "bad", status.error or f"no sample has come for {silence:.0f} s", True)

    def close(self) -> None:
        try:
            if self.session.can_record and self.status.recording and self.is_heard:
                self.session.stop_recording()  # which raises if the file lacks anything
        finally:
            self.session.close()
