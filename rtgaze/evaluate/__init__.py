"""Scoring a detector against people's labels, by the protocol of Agtzidis, Startsev & Dorr 2020."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rtgaze.engine.engine import Engine
from rtgaze.errors import Error, UsageError
from rtgaze.evaluate import scores
from rtgaze.evaluate.labelled import Labelled, blocks, degraded, load
from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION, PSO, PURSUIT, SACCADE, UNCLASSIFIED
from rtgaze.messages.onsets import SaccadeOnset
from rtgaze.offline import detect

__all__ = ["Agreement", "Evaluation", "Labelled", "degraded", "evaluate", "load"]

CLASSES = (FIXATION, SACCADE, PURSUIT)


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
    if Engine(**settings).settings["eyes"] == "separate":
        raise UsageError("labelled gaze is one point at a time; leave out eyes=separate")
    rows: list[scores.Labels] = []  # of the labelled samples: true, settled and live
    delays, alarms, minutes = [], 0, 0.0
    for t, x, y, truth, subject in blocks(recordings):
        try:
            result = detect(t, x, y, **settings)
        except Error as error:
            raise Error(f"in a recording of {subject!r}, {error}") from None
        labels = np.compress(truth > 0, [truth, result.labels, result.live_labels], axis=1).astype(np.uint8)
        rows += [labels, np.full((3, 1), UNCLASSIFIED, np.uint8)]  # so that no event runs on into the next recording
        fired = result.times(SaccadeOnset)
        delays += scores.onset_delays(t, x, y, truth, fired).tolist()
        alarms += scores.false_alarms(t, truth, fired)
        minutes += scores.minutes(t, truth)
    if not any(labels.size for labels in rows[::2]):
        raise Error("there are no labelled samples to score; give recordings with labels from 1 to 5")
    truth, *tiers = np.concatenate(rows, axis=1)
    if catch_up_is_pursuit:
        tiers = [np.where((truth == PURSUIT) & (found == SACCADE), truth, found) for found in tiers]
    caught = [delay for delay in delays if not np.isnan(delay)]
    return Evaluation(
        _agreement(truth, tiers[0]),
        _agreement(truth, tiers[1]),
        onset_recall=len(caught) / len(delays) if delays else np.nan,
        onset_delay_ms=1e3 * float(np.mean(caught)) if caught else np.nan,
        false_alarms_per_minute=alarms / minutes if minutes else np.nan,
        minutes=minutes,
    )


def _agreement(truth: scores.Labels, found: scores.Labels) -> Agreement:
    oscillation = float(scores.f1(scores.agreement(truth, found, PSO)[0]))
    truth, found = (np.where(labels == PSO, SACCADE, labels) for labels in (truth, found))
    by_sample, by_event, by_overlap = scores.f1(np.array([scores.agreement(truth, found, c) for c in CLASSES])).T
    present = [score for score in (*by_sample, *by_event) if not np.isnan(score)]
    table = scores.confusion(truth, found)
    table[UNCLASSIFIED] = 0  # what parts the recordings
    return Agreement(
        by_sample, by_event, by_overlap, float(np.mean(present or np.nan)), scores.kappa(table), oscillation
    )
