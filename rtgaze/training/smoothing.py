"""Counting the two matrices of `smoothed`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rtgaze import plugins
from rtgaze.detectors.parts.grid import TICK
from rtgaze.detectors.parts.models import save_model
from rtgaze.detectors.smoothed import Smoothed
from rtgaze.evaluate import Labelled
from rtgaze.evaluate.scores import confusion
from rtgaze.labels import FIXATION, PSO
from rtgaze.offline import detect

UNSEEN = 0.01  # ticks credited to every pair, so that none is impossible


def fit(recordings: Sequence[Labelled], path: Path, seed: int, **options: Any) -> None:
    smoothed = plugins.configure(Smoothed, options, "smoothed")
    transitions, emissions = np.full((2, PSO, PSO), UNSEEN)
    kept = np.s_[FIXATION : PSO + 1, FIXATION : PSO + 1]
    for t, x, y, truth, _ in recordings:
        found = detect(t, x, y, detector=smoothed.base, **smoothed.base_options).labels
        ticks = np.nanmedian(np.diff(t)) / TICK if len(t) > 1 else 0  # in one sample
        pairs = confusion(truth[:-1], truth[1:])[kept]
        transitions += np.where(np.eye(PSO), ticks * pairs, pairs)
        emissions += ticks * confusion(truth, found)[kept]
    counts = {"transitions": transitions, "emissions": emissions}
    save_model(
        path, smoothed.kind(), {name: table / table.sum(axis=1, keepdims=True) for name, table in counts.items()}
    )
