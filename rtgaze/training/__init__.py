"""Fitting a detector to a lab's own labels."""

import os
import pkgutil
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rtgaze import detectors
from rtgaze.errors import Error, UsageError
from rtgaze.evaluate import Evaluation, Labelled, evaluate
from rtgaze.evaluate.labelled import blocks
from rtgaze.extras import require
from rtgaze.labels import FIXATION, SACCADE

# Each takes the recordings, the path to write and a seed. Beside it is the library that it needs.
FITTERS = {
    "irf": ("forest:fit_irf", "sklearn"),
    "ihov": ("forest:fit_ihov", "sklearn"),
    "icnn": ("cnn:fit", "torch"),
    "smoothed": ("smoothing:fit", "numpy"),
    "net": ("net:fine_tune", "torch"),
}
HELD_OUT = 0.25  # of the people


@dataclass(frozen=True)
class Report:
    """How a model fitted without the people `held_out` scored on them. With one person there is no score."""

    people: int
    held_out: list[str]
    score: Evaluation | None


def train(
    name: str, recordings: Iterable[Labelled], path: str | os.PathLike[str], seed: int = 0, **options: Any
) -> Report:
    """Fit on some people and score on the rest; then fit on all, and write a model for `Engine(name, model=path)`.

    `options` are the detector's, as it will be run.
    """
    path = Path(path)
    if name not in FITTERS:
        raise UsageError(f"{name!r} cannot be trained; use one of {', '.join(FITTERS)}")
    if path.exists() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"{path} {'exists' if path.exists() else 'cannot be written'}; choose another name")
    if "model" in options or options.pop("detector", name) != name:
        raise UsageError("training starts afresh, for the detector that it names; leave out model and detector")
    detectors.make(name, **options)
    fitter, library = FITTERS[name]
    require(library, "train")
    fit = pkgutil.resolve_name(f"{__name__}.{fitter}")
    given = options if name == "smoothed" else {}  # only its fit depends on them
    recordings = _usable(list(blocks(recordings)))
    evaluate(recordings, detector="ivt")  # refuses wrong units now, not after a long fit
    people = sorted({recording.subject for recording in recordings})
    count = max(round(HELD_OUT * len(people)), 1) if len(people) > 1 else 0
    held_out, score = sorted(np.random.default_rng(seed).permutation(people)[:count].tolist()), None
    with tempfile.TemporaryDirectory() as folder:
        trial, final = Path(folder, "trial.npz"), Path(folder, "final.npz")
        if held_out:
            fit(_usable([r for r in recordings if r.subject not in held_out]), trial, seed, **given)
            score = evaluate([r for r in recordings if r.subject in held_out], detector=name, model=trial, **options)
        fit(recordings, final, seed, **given)
        try:
            with final.open("rb") as source, path.open("xb") as target:
                shutil.copyfileobj(source, target)
        except OSError as error:
            raise Error(f"cannot write {path} ({error.strerror}); choose another name") from None
    return Report(len(people), held_out, score)


def _usable(recordings: list[Labelled]) -> list[Labelled]:
    for label, word in ((FIXATION, "fixation"), (SACCADE, "saccade")):
        if not any((np.isfinite(r.x + r.y) & (r.truth == label)).any() for r in recordings):
            raise Error(
                f"the people to fit on have no tracked sample labelled {word} ({label}); give more labelled gaze"
            )
    return recordings
