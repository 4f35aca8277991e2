"""How the eye answers a target that steps, and how near it rests to one that stands."""

import cmath
import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from rtgaze.measures.catalogue import Series, defines
from rtgaze.measures.gaze import mean
from rtgaze.measures.span import Span
from rtgaze.measures.stimulus import REST, Step, stimulus_of
from rtgaze.messages.definitions import OWN, SLOW_MOVEMENT, Measure
from rtgaze.messages.events import Blink, Event, Fixation, Loss, Saccade

EARLIEST, LATEST = 0.08, 1.0  # seconds; a sooner saccade was planned before the step
SMALLEST_SHARE = 0.2  # of the step, up to 1°: a smaller saccade is part of fixating
WIDEST_ERROR = 45.0  # degrees of direction
QUANTILES = np.arange(1, 20) / 20
SETTLING = 0.5  # seconds after the target came to rest, before which the eye may not have arrived


class Response(NamedTuple):
    """The first saccade after a step."""

    step: Step
    saccade: Saccade

    @property
    def latency(self) -> float:
        return self.saccade.movement_onset - self.step.t

    @property
    def gain(self) -> float:
        """NaN if the target moved on, as in a step-ramp, since the eye then aims elsewhere."""
        stayed = self.step.until - self.step.t >= REST and not self.saccade.truncated
        return self.saccade.amplitude / abs(self.step.end - self.step.start) if stayed else math.nan

    @property
    def direction_error(self) -> float:
        """Degrees anticlockwise from the step's direction; near ±180 for an antisaccade."""
        heading = cmath.rect(1, math.radians(self.saccade.direction))
        return math.degrees(cmath.phase(heading / (self.step.end - self.step.start)))

    @property
    def anticipated(self) -> bool:
        return self.latency < EARLIEST


def responses(steps: Sequence[Step], events: Sequence[Event], latest: float = LATEST) -> list[Response]:
    """For each step that has one, whichever way it goes. None counts after a blink or loss, which may hide another."""
    found = []
    for index, step in enumerate(steps):
        deadline = min(step.t + latest, steps[index + 1].t if index + 1 < len(steps) else math.inf)
        smallest = min(SMALLEST_SHARE * abs(step.end - step.start), 1.0)
        for place in range(bisect_right(events, step.t, key=attrgetter("offset")), len(events)):
            event = events[place]
            if event.onset >= deadline or isinstance(event, Blink | Loss):
                break
            if isinstance(event, Saccade) and event.amplitude >= smallest:
                found.append(Response(step, event))
                break
    return found


def _timed(unit: str, formula: str, source: str = "Whelan 2008", along: str = "") -> Measure:
    return Measure(unit, formula, source, SLOW_MOVEMENT, along)


def _by_step(found: Iterable[Response], name: str) -> Series:
    return Series(*np.array([(each.step.t, getattr(each, name)) for each in found], float).reshape(-1, 2).T)


@defines(
    saccade_latencies=_timed("s", "from each step to the `movement_onset` that answers it", along="the step's time, s"),
    saccade_latency=_timed("s", "their mean"),
    saccade_latency_sd=_timed("s", "their standard deviation"),
    saccade_latency_median=_timed("s", "their median", "Vullings 2018"),
    saccade_latency_quantiles=_timed("s", "their quantiles", "Vullings 2018", "share, 0.05 to 0.95"),
    saccade_gains=_timed("", "each answer's amplitude / its step's", "Holmqvist et al. 2011", "the step's time, s"),
    saccade_gain=_timed("", "their mean", "Holmqvist et al. 2011"),
)
def answers(span: Span) -> Sequence[Any] | None:
    steps = [step for step in span.shared(stimulus_of).steps if step.t >= span.start]
    found = [
        r for r in responses(steps, span.overlapping) if not r.anticipated and abs(r.direction_error) < WIDEST_ERROR
    ]
    if not found:
        return None
    latencies, gains = _by_step(found, "latency"), _by_step(found, "gain")
    seconds = latencies.values
    spread = seconds.std(ddof=1) if len(found) > 1 else math.nan
    quantiles = Series(QUANTILES, np.quantile(seconds, QUANTILES))
    return latencies, seconds.mean(), spread, np.median(seconds), quantiles, gains, mean(gains.values)


@defines(accuracy=Measure("°", "mean distance of fixations from a target that has stood for 0.5 s, by time", OWN))
def accuracy(span: Span) -> Sequence[float] | None:
    stimulus = span.shared(stimulus_of)
    if not len(stimulus.t):
        return None
    fixations = [event for event in span.overlapping if isinstance(event, Fixation)]
    onset, offset, x, y = np.array([(f.onset, f.offset, f.x, f.y) for f in fixations]).reshape(-1, 4).T
    # Time is cut at every edge, since an eye that fails to move holds one fixation through several targets.
    cuts = np.unique(np.clip([*onset, *offset, *stimulus.t, *(stimulus.t + SETTLING)], span.start, span.stop))
    middles = (cuts[:-1] + cuts[1:]) / 2
    held, shown = (np.searchsorted(starts, middles) - 1 for starts in (onset, stimulus.t))
    counts = (middles < np.append(offset, -np.inf)[held]) & (middles > stimulus.t[shown] + SETTLING)
    return (mean(np.abs((x + 1j * y)[held[counts]] - stimulus.z[shown[counts]]), np.diff(cuts)[counts]),)
