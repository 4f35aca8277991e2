import numpy as np

from rtgaze import log
from rtgaze.follower import Follower
from rtgaze.messages import Message


class Tally(Message, frozen=True):
    topic = "tally"
    saccades: int
    samples: int


class Counting(Follower, frozen=True):
    """Counts saccades, and at the end samples."""

    def start(self):
        counts = {"saccades": 0, "samples": 0}

        def follow(entry, messages):
            counts["samples"] += len(entry) if isinstance(entry, np.ndarray) else 0
            said = []
            for message in messages:
                if message.topic == "event.saccade":
                    counts["saccades"] += 1
                    said.append(Tally(message.t, counts["saccades"], 0))
            return [*said, Tally(0.0, **counts)] if isinstance(entry, log.End) else said

        return follow
