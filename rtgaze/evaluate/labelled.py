"""Recordings with labels to score against."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.npyio import NpzFile

from rtgaze import files
from rtgaze.engine.intake import LATEST_TIME, RESET
from rtgaze.errors import Error
from rtgaze.evaluate.scores import Labels
from rtgaze.geometry import Floats, Screen
from rtgaze.labels import LOST

Place = str | PathLike[str]


class Labelled(NamedTuple):
    t: Floats
    x: Floats
    y: Floats
    truth: Labels  # 0: not labelled
    subject: str


def load(paths: Place | Iterable[Place], screen: Screen | None = None) -> Iterator[Labelled]:
    """Labelled ARFF and npz files, and those in folders."""
    for path in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        members = sorted(filter(_is_recording, path.rglob("*"))) if path.is_dir() else [path]
        if not members:
            raise Error(f"{path} holds no .npz or .arff file; name a folder of labelled recordings")
        for member in members:
            yield _from_npz(member) if member.suffix.lower() == ".npz" else _from_file(member, screen)


def blocks(recordings: Iterable[Labelled]) -> Iterator[Labelled]:
    """The samples that have a time, cut wherever the clock starts again, as the engine cuts them."""
    for recording in recordings:
        timed, subject = np.abs(recording.t) <= LATEST_TIME, recording.subject
        if np.count_nonzero(timed) < len(timed) / 2:
            raise Error(f"in a recording of {subject!r}, most times are NaN or beyond 1e10; give them in seconds")
        columns = [column[timed] for column in (recording.t, recording.x, recording.y, recording.truth)]
        cuts = np.flatnonzero(np.diff(columns[0]) < -RESET) + 1
        for t, x, y, truth in zip(*(np.split(column, cuts) for column in columns), strict=True):
            yield Labelled(t, x, y, truth, subject)


def degraded(recordings: Iterable[Labelled], every: int, noise: float) -> Iterator[Labelled]:
    """As a slower tracker would see them, with seeded white noise of `noise` degrees."""
    random = np.random.default_rng(1)
    for t, x, y, truth, subject in recordings:
        x, y = (axis[::every] + random.normal(0, noise, len(t[::every])) for axis in (x, y))
        yield Labelled(t[::every], x, y, truth[::every], subject)


def _is_recording(path: Path) -> bool:
    """macOS leaves a hidden `._NAME` beside each file that it copies to another kind of disk."""
    return path.suffix.lower() in (".npz", ".arff") and not path.name.startswith(".")


def _from_npz(path: Path) -> Labelled:
    try:
        with path.open("rb") as file, NpzFile(file) as arrays:
            t, x, y, truth = (arrays[name].astype(float) for name in ("t", "x", "y", "label"))
            subject = str(arrays.get("subject", _subject(path)))
    except Exception as error:  # numpy parses each header as Python, and raises whatever that leads to
        why = " ".join(str(error).split())[:100]
        raise Error(f"cannot read {path} ({why}); give an npz file with arrays t, x, y and label") from None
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
