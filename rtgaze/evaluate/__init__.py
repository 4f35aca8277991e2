"""Scoring a detector against people's labels, by the protocol of Agtzidis, Startsev & Dorr 2020."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rtgaze.evaluate import scores
from rtgaze.evaluate.labelled import Labelled, degraded, load
from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION, PSO, PURSUIT, SACCADE
from rtgaze.messages.onsets import SaccadeOnset
from rtgaze.offline import detect

__all__ = ["Agreement", "Evaluation", "Labelled", "degraded", "evaluate", "load"]

CLASSES = (FIXATION, SACCADE, PURSUIT)

Pairs = list[tuple[scores.Labels, scores.Labels]]  # true and found, for each recording


@dataclass(frozen=True)
class Agreement:
    """F1 for fixation, saccade (with its oscillation) and pursuit, pooled over recordings."""

    sample_f1: Floats
    event_f1: Floats
    event_f1_iou: Floats
    mean_f1: float  # of the sample and event scores
    kappa: float
    oscillation_f1: float  # by sample


@dataclass(frozen=True)
class Evaluation:
    settled: Agreement
    live: Agreement
    onset_recall: float
    onset_delay_ms: float
    false_alarms_per_minute: float
    minutes: float


def evaluate(recordings: Iterable[Labelled], *, catch_up_is_pursuit: bool = False, **settings: Any) -> Evaluation:
    """Run an engine with `settings` over each recording.

    `catch_up_is_pursuit` is for coders who left catch-up saccades inside pursuit: finding one is then no error.
    """
    settled: Pairs = []
    live: Pairs = []
    delays, alarms, minutes = [], 0, 0.0
    for t, x, y, truth, _ in recordings:
        result = detect(t, x, y, **settings)
        for pairs, found in ((settled, result.labels), (live, result.live_labels)):
            excused = catch_up_is_pursuit & (truth == PURSUIT) & (found == SACCADE)
            pairs.append((truth[truth > 0], np.where(excused, truth, found)[truth > 0]))
        fired = result.times(SaccadeOnset)
        delays += list(scores.onset_delays(t, x, y, truth, fired))
        alarms += scores.false_alarms(t, truth, fired)
        minutes += float(t[-1] - t[0]) / 60
    caught = [delay for delay in delays if not np.isnan(delay)]
    return Evaluation(
        _agreement(settled),
        _agreement(live),
        onset_recall=len(caught) / len(delays) if delays else np.nan,
        onset_delay_ms=1e3 * float(np.mean(caught)) if caught else np.nan,
        false_alarms_per_minute=alarms / minutes if minutes else np.nan,
        minutes=minutes,
    )


def _agreement(pairs: Pairs) -> Agreement:
    merged = [[np.where(labels == PSO, SACCADE, labels) for labels in pair] for pair in pairs]
    counts = np.sum([[scores.agreement(truth, found, label) for label in CLASSES] for truth, found in merged], axis=0)
    by_sample, by_event, by_overlap = scores.f1(counts).T
    present = [score for score in (*by_sample, *by_event) if not np.isnan(score)]
    oscillation = np.sum([scores.agreement(truth, found, PSO)[0] for truth, found in pairs], axis=0)
    table = np.sum([scores.confusion(truth, found) for truth, found in merged], axis=0)
    mean = float(np.mean(present or np.nan))
    return Agreement(by_sample, by_event, by_overlap, mean, scores.kappa(table), float(scores.f1(oscillation)))
