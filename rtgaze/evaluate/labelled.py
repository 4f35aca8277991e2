"""Recordings with labels to score against."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rtgaze import files
from rtgaze.errors import Error
from rtgaze.evaluate.scores import Labels
from rtgaze.geometry import Floats, Screen
from rtgaze.labels import LOST


class Labelled(NamedTuple):
    t: Floats
    x: Floats
    y: Floats
    truth: Labels  # 0: not labelled
    subject: str


def load(paths: Iterable[Path], screen: Screen | None = None) -> Iterator[Labelled]:
    """Labelled ARFF and npz files, and those in folders."""
    for path in paths:
        members = (
            sorted(p for p in path.rglob("*") if p.suffix.lower() in (".npz", ".arff")) if path.is_dir() else [path]
        )
        if not members:
            raise Error(f"{path} holds no .npz or .arff file; name a folder of labelled recordings")
        for member in members:
            yield _from_npz(member) if member.suffix.lower() == ".npz" else _from_file(member, screen)


def degraded(recordings: Iterable[Labelled], every: int, noise: float) -> Iterator[Labelled]:
    """As a slower tracker would see them, with seeded white noise of `noise` degrees."""
    random = np.random.default_rng(1)
    for t, x, y, truth, subject in recordings:
        x, y = (axis[::every] + random.normal(0, noise, len(t[::every])) for axis in (x, y))
        yield Labelled(t[::every], x, y, truth[::every], subject)


def _from_npz(path: Path) -> Labelled:
    try:
        with np.load(path) as arrays:
            t, x, y, truth = (arrays[name].astype(float) for name in ("t", "x", "y", "label"))
            subject = str(arrays.get("subject", _subject(path)))
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise Error(f"cannot read {path} ({error}); give an npz file with arrays t, x, y and label") from None
    if not (
        t.ndim == 1
        and t.size
        and t.shape == x.shape == y.shape == truth.shape
        and np.isin(truth, range(LOST + 1)).all()
    ):
        raise Error(
            f"{path} is not labelled gaze; t, x, y and label must be equally long, with labels from 0 to {LOST}"
        )
    return Labelled(t, x, y, truth.astype(np.uint8), subject)


def _from_file(path: Path, screen: Screen | None) -> Labelled:
    recording = files.read(path, screen=screen)
    if recording.truth is None:
        raise Error(f"{path} has no labels; give an ARFF file with a column of labels, or an npz file")
    return Labelled(recording.t, recording.x, recording.y, recording.truth, _subject(path))


def _subject(path: Path) -> str:
    """Public sets name a file for its person and then its stimulus, as `AAF_beach.arff`."""
    return path.stem.partition("_")[0]
