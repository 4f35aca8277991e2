"""Settled messages: final, and tiling the time of a block. Each measure of one event is defined here."""

from typing import Annotated, ClassVar

from rtgaze import labels
from rtgaze.messages.base import EyeMessage
from rtgaze.messages.definitions import OWN, RIGAS, SACCADE_ACCELERATION, SACCADE_VELOCITY, SLOW_MOVEMENT, Measure

_FOULSHAM, _LUDWIG = "Foulsham et al. 2008", "Ludwig & Gilchrist 2002"
_GAMMA, _MAHANAMA = "Van Opstal & Van Gisbergen 1987", "Mahanama et al. 2022"


def _path(unit: str, formula: str, source: str = RIGAS, circular: bool = False) -> Measure:
    return Measure(unit, formula, source, SACCADE_VELOCITY, circular=circular)


def _profile(unit: str, formula: str, source: str = RIGAS) -> Measure:
    return Measure(unit, formula, source, SACCADE_ACCELERATION)


class Event(EyeMessage, frozen=True):
    """A run of one label over `[onset, offset)`."""

    label: ClassVar[int]
    onset: float
    offset: float
    duration: Annotated[float, Measure("s", "`offset` − `onset`", RIGAS)]
    truncated: bool  # cut short by the end of its block
    sample: int  # how many samples were pushed before its first


class Fixation(Event, frozen=True):
    topic = "event.fixation"
    label = labels.FIXATION
    x: Annotated[float, Measure("°", "centroid: the mean x of its samples", RIGAS)]
    y: Annotated[float, Measure("°", "centroid: the mean y of its samples", RIGAS)]
    bcea: Annotated[float, Measure("°²", "−2π ln(1 − 0.68) σx σy √(1 − ρ²)", "Crossland et al. 2004")]
    pupil: Annotated[float, Measure("the tracker's", "mean pupil size")]
    drift_displacement: Annotated[float, Measure("°", "from its first sample to its last", RIGAS)]
    drift_distance: Annotated[float, Measure("°", "sum of the steps between its samples", RIGAS, SLOW_MOVEMENT)]
    drift_velocity: Annotated[float, Measure("°/s", "`drift_displacement` / `duration`", RIGAS)]
    mean_velocity: Annotated[float, Measure("°/s", "mean speed of those steps, over time", RIGAS, SLOW_MOVEMENT)]


class Movement(Event, frozen=True):
    """An event that carries gaze from (`start_x`, `start_y`) to (`x`, `y`)."""

    start_x: float
    start_y: float
    x: float
    y: float
    amplitude: Annotated[float, Measure("°", "A: length of the chord from start to end", RIGAS)]
    direction: Annotated[float, Measure("°", "of the chord, anticlockwise from rightward", _FOULSHAM, circular=True)]
    peak_velocity: float
    mean_velocity: float


class Saccade(Movement, frozen=True):
    """Measured between the edges that its velocity shows, which need not be those of its labels."""

    topic = "event.saccade"
    label = labels.SACCADE
    peak_velocity: Annotated[float, _path("°/s", "V: the highest speed, interpolated between samples")]
    mean_velocity: Annotated[float, _path("°/s", "`travel_distance` / T")]
    movement_onset: float  # when the eye left its start
    movement_time: Annotated[float, _path("s", "T: from start to end", OWN)]
    travel_distance: Annotated[float, _path("°", "speed integrated from start to end; at least A")]
    efficiency: Annotated[float, _path("", "A / `travel_distance`")]
    successive_deviation: Annotated[
        float, Measure("°", "`direction` less the last saccade's; NaN across a loss", _FOULSHAM, circular=True)
    ]
    initial_direction: Annotated[float, _path("°", "from the start to where gaze is 20 ms later", _LUDWIG, True)]
    initial_deviation: Annotated[float, _path("°", "`initial_direction` − `direction`", _LUDWIG, True)]
    maximum_curvature: Annotated[float, _path("°", "the largest offset h from the chord, positive leftward", _LUDWIG)]
    area_curvature: Annotated[float, _path("°", "∫h ds / A, with s along the chord", _LUDWIG)]
    quadratic_curvature: Annotated[float, _path("°", "a of h = as² + bs + c, with s scaled to [−1, 1]", _LUDWIG)]
    cubic_curvature: Annotated[float, _path("°", "a of h = as³ + bs² + cs + d, likewise", _LUDWIG)]
    peak_acceleration: Annotated[float, _profile("°/s²", "fastest rise in speed before its peak")]
    peak_deceleration: Annotated[float, _profile("°/s²", "fastest fall in speed after its peak")]
    mean_acceleration: Annotated[float, _profile("°/s²", "mean absolute change of speed before its peak")]
    mean_deceleration: Annotated[float, _profile("°/s²", "mean absolute change of speed after its peak")]
    acceleration_profile: Annotated[float, _profile("°/s²", "mean absolute change of speed from start to end")]
    acceleration_ratio: Annotated[float, _profile("", "time before the peak of speed / time after it")]
    gamma_shape: Annotated[float, _profile("", "γ = mean² / variance of time since the start, by speed", _GAMMA)]
    skewness: Annotated[float, _profile("", "2 / √γ", _GAMMA)]
    amplitude_duration_ratio: Annotated[float, _path("°/s", "A / T")]
    peak_amplitude_ratio: Annotated[float, _path("1/s", "V / A")]
    peak_duration_ratio: Annotated[float, _path("°/s²", "V / T")]
    peak_mean_ratio: Annotated[float, _path("", "Q = V / `mean_velocity`")]


class Oscillation(Movement, frozen=True):
    topic = "event.pso"
    label = labels.PSO
    peak_velocity: Annotated[float, _path("°/s", "the highest speed over 6 ms", OWN)]
    mean_velocity: Annotated[float, _path("°/s", "the mean speed over 6 ms", OWN)]


class Pursuit(Movement, frozen=True):
    topic = "event.pursuit"
    label = labels.PURSUIT
    peak_velocity: Annotated[float, Measure("°/s", "the highest speed over 100 ms", _MAHANAMA)]
    mean_velocity: Annotated[float, Measure("°/s", "the mean speed over 100 ms, or over all if shorter", _MAHANAMA)]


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
