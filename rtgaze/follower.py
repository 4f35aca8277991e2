"""The contract for costly work that must never delay an onset."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rtgaze import plugins
from rtgaze.log import Entry
from rtgaze.messages import Message

Follow = Callable[[Entry, Sequence[Message]], Sequence[Message]]

_BUILT_IN = {
    "measures": "rtgaze.measures.follower:Measures",
    "alarms": "rtgaze.engine.alarms:Measured",
    "words": "rtgaze.tracing.follower:Words",
    "exam": "rtgaze.clinic.follower:Exam",
    "priority": "rtgaze.clinic.viewing.follower:Priority",
}


class Follower(plugins.Options, frozen=True):
    """A pure function of the log and the engine's messages, with topics of its own. Its fields are its options.

    It runs inline in replay and in another process live, so what it says must not depend on how samples are chunked.
    """

    def start(self) -> Follow:
        """A fresh function to be called with each entry and the messages that the engine gave for it.

        Samples arrive with their gaze point and live label filled in, in a buffer that is used again: copy what is
        to be kept. The last entry is `End`.
        """
        raise NotImplementedError


def make(name: str, options: Mapping[str, Any]) -> Follower:
    follower: Follower = plugins.configure(plugins.load("follower", name, _BUILT_IN), options, name)
    return follower
