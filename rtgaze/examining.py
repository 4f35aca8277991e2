"""Scoring recorded exams, and fitting norms to them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from rtgaze import files, log, offline
from rtgaze.clinic.cues import Begin, Figure, Open, check_format, read_cue
from rtgaze.clinic.inferred import with_cues
from rtgaze.clinic.norms import FEATURES, Norms, fit_norms
from rtgaze.clinic.plan import EXAMS
from rtgaze.clinic.stored import read_norms
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Floats, Screen
from rtgaze.messages import Message
from rtgaze.messages.exams import OutlierScore, TrialScores
from rtgaze.messages.stream import Marker

NormsSource = Norms | str | PathLike[str] | None


@dataclass
class Sitting:
    """One person's exam."""

    begin: Begin
    trials: list[TrialScores]
    running: list[OutlierScore]
    figures: list[Figure | None]  # of its Lissajous trials
    norms: Norms | None

    @staticmethod
    def of(messages: Iterable[Message], norms: Norms | None) -> "Sitting":
        """From what the engine and the follower `exam` said."""
        messages = list(messages)
        cues = [read_cue(message.text) for message in messages if isinstance(message, Marker)]
        begins = [cue for cue in cues if isinstance(cue, Begin)]
        if len(begins) != 1:
            raise Error("it holds several exams; record each by itself" if begins else "the exam was never begun")
        check_format(begins[0])
        return Sitting(
            begins[0],
            [message for message in messages if isinstance(message, TrialScores)],
            [message for message in messages if isinstance(message, OutlierScore)],
            [cue.figure for cue in cues if isinstance(cue, Open) and cue.kind == "lissajous"],
            norms,
        )

    @property
    def features(self) -> Floats:
        """The person's: the mean over the eyes and the Lissajous trials that have them."""
        rows = np.array([[getattr(m, name) for name in FEATURES] for m in self.running if m.final]).reshape(-1, 3)
        rows = rows[np.isfinite(rows).all(axis=1)]
        return rows.mean(axis=0) if len(rows) else np.full(len(FEATURES), math.nan)

    @property
    def outlier_score(self) -> float:
        return float(self.norms.score(self.features)) if self.norms else math.nan

    @property
    def why_no_features(self) -> str:
        if np.isfinite(self.features).all():
            return ""
        return next((m.withheld for m in self.running if m.final), "it has no Lissajous trial")


def pursuit_norms(source: NormsSource) -> Norms | None:
    found = read_norms(source) if isinstance(source, str | PathLike) else source
    if found is not None and not isinstance(found, Norms):
        raise UsageError(f"{source} holds controls for free viewing; give norms that were fitted to pursuit exams")
    return found


def check_norms(norms: Norms | None, figures: Iterable[Figure | None], simulated: bool) -> None:
    for figure in figures if norms else ():
        assert norms
        if misfit := norms.misfit(figure):
            raise Error(f"{misfit}; run the figure that they were fitted to, or fit new norms")
        if norms.simulated and not simulated:
            raise Error("the norms are from simulated controls, and say nothing of a person; fit your own lab's")


def is_exam(entries: Iterable[log.Entry]) -> bool:
    return _begin(entries) is not None


def _begin(entries: Iterable[log.Entry]) -> Begin | None:
    cues = (read_cue(entry.text) for entry in entries if isinstance(entry, Marker))
    return next((cue for cue in cues if isinstance(cue, Begin)), None)


def _cued(entries: list[log.Entry], name: str | None) -> list[log.Entry]:
    """With its own cues, or else with those that the target shows for the exam `name`."""
    if begin := _begin(entries):
        if name not in (None, begin.name, *EXAMS.get(begin.name, ())):
            raise UsageError(f"it is a recording of the exam {begin.name}, not of {name}; name that one")
        return entries
    if name is None:
        raise Error("it is not a recording of 'rtgaze exam'; say which exam it was with --exam, such as lissajous")
    return with_cues(entries, name)


def score(
    source: str | PathLike[str] | files.Recording,
    name: str | None = None,
    *,
    norms: NormsSource = None,
    screen: Screen | None = None,
    **options: Any,
) -> Sitting:
    """Score a recording as it was scored live: against `norms`, or else those that it holds.

    `name` is needed for a file that `rtgaze exam` did not record. `options` are those of `Engine` and of `read`.
    """
    reading, settings = files.split_options(options)
    recording = files.read(source, screen=screen, **reading)
    return replay_exam(recording, list(recording.log()), name, norms, settings)[0]


def replay_exam(
    recording: files.Recording,
    entries: list[log.Entry],
    name: str | None,
    norms: NormsSource,
    settings: Mapping[str, Any],
) -> tuple[Sitting, list[log.Entry], offline.Result]:
    """From the recording's log: the scores, what the engine was fed, and all that it said."""
    live = recording.settings.get("followers", {}).get("exam")
    norms = pursuit_norms(norms) or msgspec.convert((live or {}).get("norms"), Norms | None)
    eyes = "separate" if live is None else recording.settings.get("eyes", "separate")
    engine = offline.engine_for(recording, {"eyes": eyes, **settings, "followers": {"exam": {"norms": norms}}})
    try:
        result = offline.Result(engine, fed := _cued(entries, name))
        sitting = Sitting.of(result.messages, norms)
        check_norms(norms, sitting.figures, sitting.begin.simulated is not None)
    except Error as error:
        path = str(recording.path)
        raise type(error)(str(error) if path in str(error) else f"{path}: {error}") from None
    return sitting, fed, result


def fit(controls: Mapping[str, Sitting]) -> Norms:
    """From each control's sitting, by name. Those without features are left out."""
    usable = {name: sitting for name, sitting in controls.items() if not sitting.why_no_features}
    shown = [(name, figure) for name, sitting in usable.items() for figure in sitting.figures if figure]
    if not shown:
        raise Error("no control has a Lissajous trial that can be scored; record the exam pursuit or lissajous")
    first, figure = shown[0]
    for name, other in shown:
        if not figure.matches(other):
            raise Error(f"{name} saw another stimulus ({other}) than {first} ({figure}); fit norms to one of them")
    simulated = any(sitting.begin.simulated is not None for sitting in usable.values())
    return fit_norms([sitting.features for sitting in usable.values()], figure, simulated)
