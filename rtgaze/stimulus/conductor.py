"""From a plan's frames to a session, and from its messages to whoever watches."""

import itertools
from collections.abc import Callable

from rtgaze.clinic.plan import Frame, Plan
from rtgaze.errors import Error
from rtgaze.live.session import Session
from rtgaze.messages import Message

FRAME_RATE = 60  # of an exam that is not shown
KEPT = "exam.", "marker"


class Conductor:
    """`delay` is the time from a frame's swap to its light on the screen. `hear` is called with each score."""

    def __init__(self, plan: Plan, session: Session, hear: Callable[[Message], None], delay: float = 0.0) -> None:
        self.plan, self.session = plan, session
        self.messages: list[Message] = []
        self.finished = False
        self._hear, self._delay = hear, delay

    def next_frame(self, t: float) -> Frame | None:
        frame = self.plan.frame(t)
        self.finished = frame is None
        return frame

    def drawn(self, frame: Frame, t: float) -> None:
        for entry in frame.entries(t + self._delay):
            self.session.send(entry)
        self.listen()
        if self.session.status.state == "ended":
            raise Error("the source ended before the exam did; check the tracker, and run the exam again")

    def listen(self) -> None:
        for message in self.session.poll():
            if message.topic.startswith(KEPT):
                self.messages.append(message)
                self._hear(message)

    def run_unseen(self) -> None:
        """As fast as the engine goes, for a simulated observer, who needs no screen.

        Time starts at 0, since the clock's rounding would move samples between frames, and a seed would not repeat.
        """
        for count in itertools.count():
            t = count / FRAME_RATE
            if not (frame := self.next_frame(t)):
                return
            self.drawn(frame, t)
            if count % FRAME_RATE == 0:
                self.session.request("time")  # or frames would pile up in the socket
