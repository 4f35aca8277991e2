"""Counts, means and shares of events, and the quality of the data."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rtgaze.measures.catalogue import defines
from rtgaze.measures.gaze import longest_step, mean, ratio
from rtgaze.measures.span import Span, fixation_saccade_pairs
from rtgaze.messages.definitions import Measure, measures_of
from rtgaze.messages.events import Blink, Event, Fixation, Oscillation, Pursuit, Saccade
from rtgaze.messages.metrics import Metrics

KINDS: dict[str, type[Event]] = {
    "fixation": Fixation,
    "saccade": Saccade,
    "pso": Oscillation,
    "pursuit": Pursuit,
    "blink": Blink,
}


def _rolling(*names: str) -> dict[str, Measure]:
    """Measures that the engine also keeps, and which its message defines."""
    return {name: measures_of(Metrics)[name] for name in names}


def _define_mean(prefix: str, kind: type[Event], field: str, measure: Measure) -> None:
    @defines(**{f"{prefix}_{field}": measure})
    def average(span: Span) -> Sequence[float]:
        values = span.column(kind, field)
        if measure.circular:
            return (math.degrees(math.atan2(mean(np.sin(np.radians(values))), mean(np.cos(np.radians(values))))),)
        return (mean(values),)


def _define_count(prefix: str, kind: type[Event]) -> None:
    @defines(**_rolling(f"{prefix}_count", f"{prefix}_rate"))
    def count(span: Span) -> Sequence[float]:
        return len(span.of(kind)), ratio(len(span.of(kind)), span.duration)


for _prefix, _kind in KINDS.items():
    if _kind is not Oscillation:
        _define_count(_prefix, _kind)
    for _field, _measure in measures_of(_kind).items():
        _define_mean(_prefix, _kind, _field, _measure)


@defines(first_fixation_duration=Measure("s", "`duration` of the first fixation", "Inhoff et al. 2000"))
def first_fixation(span: Span) -> Sequence[float]:
    return (next((event.duration for event in span.of(Fixation)), math.nan),)


@defines(
    **_rolling("saccade_fixation_ratio"),
    mean_saccade_fixation_ratio=Measure("", "mean duration of saccades / that of fixations", "Goldberg & Kotval 1999"),
)
def saccade_fixation_ratios(span: Span) -> Sequence[float]:
    saccades, fixations = span.column(Saccade, "duration"), span.column(Fixation, "duration")
    return ratio(saccades.sum(), fixations.sum()), ratio(mean(saccades), mean(fixations))


@defines(
    k_coefficient=Measure(
        "",
        "mean of z(a fixation's duration) − z(the next saccade's amplitude); above 0 is focal, below it ambient",
        "Krejtz et al. 2016",
    )
)
def k_coefficient(span: Span) -> Sequence[float] | None:
    pairs, base = np.array(fixation_saccade_pairs(span.events)), span.baseline
    if not len(pairs):
        return None
    if span.settings.k_baseline:
        means, deviations = np.reshape(span.settings.k_baseline, (2, 2)).T
    elif base.pairs > len(pairs):  # against itself, K is zero whatever the viewer did
        means = np.array([base.duration, base.amplitude]) / base.pairs
        squares = np.array([base.duration_squared, base.amplitude_squared])
        deviations = np.sqrt((squares - base.pairs * means**2) / (base.pairs - 1))
    else:
        return None
    duration, amplitude = (pairs.mean(axis=0) - means) / deviations
    return (duration - amplitude,)


@defines(**_rolling("fixation_share", "saccade_share", "pursuit_share"))
def shares(span: Span) -> Sequence[float]:
    def seconds(*kinds: type[Event]) -> float:
        events = (event for event in span.overlapping if isinstance(event, kinds))
        return math.fsum(min(event.offset, span.stop) - max(event.onset, span.start) for event in events)

    return [ratio(seconds(*kinds), seconds(Event)) for kinds in ([Fixation], [Saccade, Oscillation], [Pursuit])]


@defines(**_rolling("pupil"))
def pupil(span: Span) -> Sequence[float]:
    return (mean(span.column(Fixation, "pupil"), span.column(Fixation, "duration")),)


@defines(**_rolling("rate_hz", "loss", "precision", "dropped"))
def quality(span: Span) -> Sequence[float]:
    tracked = ~np.isnan(span.x)
    return span.rate_hz, _loss(span, tracked), _precision(span, tracked), span.dropped


def _loss(span: Span, tracked: NDArray[np.bool_]) -> float:
    held = np.diff(span.t, append=math.inf)
    held[held > longest_step(span.interval)] = span.interval
    return round(1 - min(ratio(held[tracked].sum(), span.duration), 1), 9)


def _precision(span: Span, tracked: NDArray[np.bool_]) -> float:
    """The step onto a fixation's first sample belongs to the event before."""
    edges = [(math.nextafter(f.onset, math.inf), f.offset) for f in span.overlapping if isinstance(f, Fixation)]
    within = np.zeros(np.count_nonzero(tracked), bool)
    for start, stop in span.t[tracked].searchsorted(edges).tolist():
        within[start:stop] = True
    squares = sum(np.square(np.diff(axis[tracked])).sum(where=within[1:]) for axis in (span.x, span.y))
    return math.sqrt(ratio(squares, int(within[1:].sum())))
