"""Live messages: they use no future sample, and may be cancelled."""

from typing import Literal

from rtgaze.messages.base import EyeMessage

OnsetTopic = Literal["onset.fixation", "onset.saccade", "onset.pursuit", "onset.blink", "onset.loss"]


class Onset(EyeMessage, frozen=True):
    """Something began at `onset`, and was noticed at `t`. (`x`, `y`) is the newest known position."""

    onset: float
    x: float
    y: float
    p: float  # confidence; NaN if the detector has none


class FixationOnset(Onset, frozen=True):
    topic = "onset.fixation"


class SaccadeOnset(Onset, frozen=True):
    topic = "onset.saccade"


class PursuitOnset(Onset, frozen=True):
    topic = "onset.pursuit"


class BlinkOnset(Onset, frozen=True):
    topic = "onset.blink"


class LossOnset(Onset, frozen=True):
    """The source fell silent, or the eye has been lost for longer than a blink."""

    topic = "onset.loss"


class Cancel(EyeMessage, frozen=True):
    """The message of topic `which` with this `onset` proved wrong: no settled event will bear it out."""

    topic = "onset.cancel"
    which: OnsetTopic
    onset: float
