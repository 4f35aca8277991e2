"""An EyeLink's one queue of samples and events, filled from a session."""

import time
from collections import deque
from typing import Any

from rtgaze import log
from rtgaze.errors import UsageError
from rtgaze.geometry import Screen
from rtgaze.live.ring import Sample as Row
from rtgaze.live.session import Session
from rtgaze_drivers.pylink import constants as c
from rtgaze_drivers.pylink.parser import Parser
from rtgaze_drivers.pylink.tracker import Display, LostDataEvent, Sample, SampleData

MOST_UNREAD = 8192  # samples; older ones give way to a lost-data item
SIMULATED_SCREEN = Screen((1920, 1080), (531, 299), 600)  # what the simulated viewer looks at, unless told otherwise

_FILTER_WORDS = {
    **dict.fromkeys((c.STARTFIX, c.ENDFIX), "FIXATION"),
    **dict.fromkeys((c.STARTSACC, c.ENDSACC), "SACCADE"),
    **dict.fromkeys((c.STARTBLINK, c.ENDBLINK), "BLINK"),
    c.FIXUPDATE: "FIXUPDATE",
}


class Queue:
    def __init__(self, session: Session, screen: Screen | None) -> None:
        self._session = session
        screen = screen or session.screen or (SIMULATED_SCREEN if session.status.source == "sim" else None)
        if screen is None:
            raise UsageError(
                "an EyeLink script needs pixels, and this source has no screen; "
                "serve it with --screen, --size-mm and --distance-mm, or give screen= to pylink.use"
            )
        self.display = Display(screen, 0, 0, *screen.px)
        self.event_filter = {"LEFT", "RIGHT", "FIXATION", "SACCADE", "BLINK"}
        self.wants_samples = self.wants_events = False
        self.items: deque[Any] = deque()
        self.eyes = 0  # all that have been seen
        self._origin = session.now() - 10  # scripts take a time of zero for "not yet"
        self._newest: tuple[Any, Sample | None] = None, None
        self.reset()

    def now(self) -> float:
        return 1e3 * (self._session.now() - self._origin)

    def reset(self) -> None:
        self._session.samples()
        self.items.clear()
        self._parsers = Parser(0), Parser(1)

    def newest(self) -> Sample | None:
        row = self._session.latest()
        if row is not None and row.t != self._newest[0]:
            self._newest = row.t, Sample(*self._eyes(row))
        return self._newest[1]

    def await_sample(self, seconds: float) -> Sample | None:
        deadline = time.perf_counter() + seconds
        while not (sample := self.newest()) and time.perf_counter() < deadline:
            time.sleep(0.001)
        return sample

    def fill(self) -> None:
        samples = self._session.samples()
        if not (self.wants_samples or self.wants_events):
            return
        if len(samples) > MOST_UNREAD:
            self.items.append(LostDataEvent())
        row: Any
        for row in map(Row._make, samples[-MOST_UNREAD:].tolist()):
            eyes = self._eyes(row)
            if self.wants_samples:
                self.items.append(Sample(*eyes))
            labels = row.label, row.right_label or row.label
            for side, parser, eye, label in zip(("LEFT", "RIGHT"), self._parsers, eyes, labels, strict=True):
                if eye and self.wants_events and side in self.event_filter:
                    self.items += [e for e in parser.take(eye, label) if _FILTER_WORDS[e.TYPE] in self.event_filter]

    def _eyes(self, row: Any) -> tuple[SampleData | None, SampleData | None]:
        """A tracker that names no eye passes for the right one."""
        display, t = self.display, 1e3 * (row.t - self._origin)
        self.eyes |= row.eyes or log.RIGHT
        if not row.eyes:
            return None, SampleData(display, t, row.x, row.y, row.pupil)
        left = SampleData(display, t, row.left_x, row.left_y, row.left_pupil) if row.eyes & log.LEFT else None
        right = SampleData(display, t, row.right_x, row.right_y, row.right_pupil) if row.eyes & log.RIGHT else None
        return left, right
