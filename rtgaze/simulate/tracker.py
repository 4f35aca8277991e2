"""What a simulated tracker makes of an eye's movements."""

import math
from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtgaze import log
from rtgaze.geometry import Floats
from rtgaze.plugins import Options
from rtgaze.simulate.movements import Movement, Points

VERGENCE = 0.4  # degrees between the two eyes' gaze
PUPIL_MM = 3.5


class Tracker(Options, frozen=True):
    rate: Annotated[float, msgspec.Meta(ge=10, le=10_000)] = 500.0
    noise: Annotated[float, msgspec.Meta(ge=0, le=10)] = 0.02  # standard deviation on each axis
    loss: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0  # chance that an eye is lost in a sample
    jitter: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0  # how far into its interval a sample may slip
    binocular: bool = False


class TrueEvent(NamedTuple):
    label: int
    onset: float
    offset: float
    start: complex
    end: complex


class Simulation(NamedTuple):
    """Simulated samples, with the truth behind them."""

    samples: log.Samples
    labels: NDArray[np.uint8]
    gaze: Points  # free of noise
    events: list[TrueEvent]

    @property
    def t(self) -> Floats:
        return self.samples["t"]

    @property
    def x(self) -> Floats:
        return self.samples["x"]

    @property
    def y(self) -> Floats:
        return self.samples["y"]


def observe(movements: Iterable[Movement], tracker: Tracker, random: np.random.Generator) -> Iterator[Simulation]:
    """A piece for each movement, from time 0 and the centre."""
    onset, position = 0.0, 0j
    for movement in movements:
        event = TrueEvent(movement.label, onset, onset + movement.duration, position, position + movement.displacement)
        frames = np.arange(math.ceil(onset * tracker.rate), math.ceil(event.offset * tracker.rate))
        t = np.minimum((frames + tracker.jitter * random.random(len(frames))) / tracker.rate, event.offset)
        gaze = position + movement.path(t - onset)
        yield Simulation(_measure(t, gaze, tracker, random), np.full(len(t), event.label, np.uint8), gaze, [event])
        onset, position = event.offset, event.end


def _measure(t: Floats, gaze: Points, tracker: Tracker, random: np.random.Generator) -> log.Samples:
    samples = log.samples(len(t), t=t, eyes=log.BOTH if tracker.binocular else 0)
    eyes = {"left_": -VERGENCE / 2, "right_": VERGENCE / 2} if tracker.binocular else {"": 0.0}
    for prefix, offset in eyes.items():
        seen = gaze + offset + random.normal(0, tracker.noise, (len(t), 2)) @ [1, 1j]
        seen[random.random(len(t)) < tracker.loss] = complex(np.nan, np.nan)
        samples[prefix + "x"], samples[prefix + "y"] = seen.real, seen.imag
        samples[prefix + "pupil"] = np.where(np.isnan(seen), np.nan, PUPIL_MM + 0.2 * np.sin(t))
    if tracker.binocular:
        for name in ("x", "y", "pupil"):
            samples[name] = (samples["left_" + name] + samples["right_" + name]) / 2
    return samples
