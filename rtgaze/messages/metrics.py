"""The rolling summary, and the measures that are added to it by name."""

from typing import Annotated

from rtgaze.messages.base import EyeMessage
from rtgaze.messages.definitions import RIGAS, Measure

PERIOD = 0.25  # seconds of stream time between summaries

_MURRAY = "Murray et al. 2020"


class Metrics(EyeMessage, frozen=True):
    """Measures over the `window` seconds that end at the last multiple of 0.25 s. NaN: nothing to measure."""

    topic = "metrics"
    window: float
    fixation_rate: Annotated[float, Measure("1/s", "fixations a second", RIGAS)]
    saccade_rate: Annotated[float, Measure("1/s", "saccades a second", RIGAS)]
    pursuit_rate: Annotated[float, Measure("1/s", "pursuits a second", _MURRAY)]
    blink_rate: Annotated[float, Measure("1/s", "blinks a second")]
    fixation_duration: float  # these five are means of the events' measures
    saccade_duration: float
    pursuit_duration: float
    blink_duration: float
    saccade_amplitude: float
    fixation_share: Annotated[float, Measure("", "share of settled time in fixations")]
    saccade_share: Annotated[float, Measure("", "share of settled time in saccades and their oscillations")]
    pursuit_share: Annotated[float, Measure("", "share of settled time in pursuits")]
    rate_hz: Annotated[float, Measure("Hz", "the real sampling rate, outside gaps")]
    loss: Annotated[float, Measure("", "share of time without a position")]
    precision: Annotated[float, Measure("°", "root mean square of the steps between samples within fixations")]
    dropped: Annotated[int, Measure("", "late and repeated samples")]
    fixation_count: Annotated[int, Measure("", "number of fixations", RIGAS)]
    saccade_count: Annotated[int, Measure("", "number of saccades", RIGAS)]
    pursuit_count: Annotated[int, Measure("", "number of pursuits", _MURRAY)]
    blink_count: Annotated[int, Measure("", "number of blinks")]
    saccade_fixation_ratio: Annotated[
        float, Measure("", "total duration of saccades / that of fixations", "Goldberg & Kotval 1999")
    ]
    pupil: Annotated[float, Measure("the tracker's", "mean pupil size of fixations, weighted by their duration")]


class Values(EyeMessage, frozen=True):
    """The numbers that were asked for by name, over the window of the `metrics` with the same `t`."""

    topic = "metrics.values"
    window: float
    values: dict[str, float]


class Curve(EyeMessage, frozen=True):
    """One measure that is a function, such as a spectrum: its `values` at the points `at`."""

    topic = "metrics.curve"
    window: float
    name: str
    at: list[float]
    values: list[float]
