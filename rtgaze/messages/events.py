"""Settled messages: final, and tiling the time of a block."""

from typing import ClassVar

from rtgaze import labels
from rtgaze.messages.base import EyeMessage


class Event(EyeMessage, frozen=True):
    """A run of one label over `[onset, offset)`."""

    label: ClassVar[int]
    onset: float
    offset: float
    duration: float
    truncated: bool  # cut short by the end of its block
    sample: int  # how many samples were pushed before its first


class Fixation(Event, frozen=True):
    topic = "event.fixation"
    label = labels.FIXATION
    x: float
    y: float
    bcea: float
    pupil: float


class Movement(Event, frozen=True):
    """An event that carries gaze from (`start_x`, `start_y`) to (`x`, `y`)."""

    start_x: float
    start_y: float
    x: float
    y: float
    amplitude: float
    direction: float  # degrees anticlockwise from rightward, -180 to 180
    peak_velocity: float


class Saccade(Movement, frozen=True):
    topic = "event.saccade"
    label = labels.SACCADE


class Oscillation(Movement, frozen=True):
    topic = "event.pso"
    label = labels.PSO


class Pursuit(Movement, frozen=True):
    topic = "event.pursuit"
    label = labels.PURSUIT


class Blink(Event, frozen=True):
    topic = "event.blink"
    label = labels.LOST


class Loss(Event, frozen=True):
    topic = "event.loss"
    label = labels.LOST


class Unclassified(Event, frozen=True):
    """Tracked gaze that the detector gave no name."""

    topic = "event.unclassified"
    label = labels.UNCLASSIFIED
