"""The trials of a recording that has a target but none of rtgaze's cues."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from rtgaze import log
from rtgaze.clinic.cues import FORMAT, Begin, Close, Figure, Open
from rtgaze.clinic.plan import HOLD, kinds_of
from rtgaze.errors import Error
from rtgaze.measures.history import RESET
from rtgaze.measures.stimulus import REST, Motion, Stimulus, read_stimulus
from rtgaze.measures.tracking import find_sinusoid, rejoined
from rtgaze.messages.exams import Kind
from rtgaze.messages.stream import Marker, Target

LEAD = 0.4  # seconds of a trial before the target does anything
SHORTEST_FIXATION, ARRIVAL = 5.0, 1.0  # seconds that the target stands, and the first of them that are left out
BETWEEN_BLOCKS = 2.0

_Found = tuple[float, float, Kind, Figure | None]  # when the target starts, and when the trial ends


def with_cues(entries: Iterable[log.Entry], name: str) -> list[log.Entry]:
    """The log on one rising time axis, with the cues that the exam would have given."""
    kinds, entries = kinds_of(name), list(_rising(entries))
    targets = sorted((entry for entry in entries if isinstance(entry, Target)), key=lambda target: target.t)
    if not targets:
        raise Error(
            "it does not say where the target was; add columns target_x and target_y, or name them by --columns"
        )
    times = np.concatenate([entry["t"] for entry in entries if isinstance(entry, np.ndarray)])
    reached, end = float(np.nanmin(times)), float(np.nanmax(times))
    found = list(_trials(read_stimulus(targets), kinds, end))
    if not found:
        raise Error(f"its target makes no {' or '.join(kinds)} trial; name the exam that was run")
    cues = [Marker(reached, Begin(FORMAT, name, len(found)).text)]
    for number, (start, stop, kind, figure) in enumerate(found, 1):
        following = found[number][0] if number < len(found) else math.inf
        opens, reached = max(start - LEAD, reached), min(stop, end, following - min(LEAD, (following - start) / 4))
        reached = min(stop, end) if figure else reached
        cues += [Marker(opens, Open(number, kind, figure).text), Marker(reached, Close().text)]
    return [*cues, *entries]


def _trials(stimulus: Stimulus, kinds: Sequence[Kind], end: float) -> Iterator[_Found]:
    if "fixation" in kinds:
        for start, stop, z in zip(stimulus.t, [*stimulus.t[1:], end], stimulus.z, strict=True):
            if np.isfinite(z) and stop - start >= SHORTEST_FIXATION:
                yield float(start + ARRIVAL + LEAD), float(stop), "fixation", None
    elif kinds[0] in ("saccade", "antisaccade"):
        for step in stimulus.steps:
            # In an antisaccade task, the way back to the centre is no trial.
            if step.until - step.t >= REST and (kinds[0] == "saccade" or abs(step.end) > abs(step.start)):
                yield step.t, min(step.until, step.t + HOLD), kinds[0], None
    else:
        for motion in rejoined(stimulus.motions):
            kind, figure = _describe(motion)
            if kind in kinds:
                yield float(motion.t[0]), float(motion.t[-1]), kind, figure


def _describe(motion: Motion) -> tuple[Kind, Figure | None]:
    t, axes = motion.t - motion.t[0], []
    for position in (motion.z.real, motion.z.imag):
        omega, swing = find_sinusoid(t, position)
        if math.isfinite(omega):
            centre = np.mean(position - (swing * np.exp(1j * omega * t)).imag)
            axes.append(map(float, (abs(swing), omega / math.tau, np.angle(swing, deg=True), centre)))
    if len(axes) < 2:
        return "sinusoid" if axes else "step-ramp", None
    amplitude, frequency, phase, centre = zip(*axes, strict=True)
    return "lissajous", Figure(amplitude, frequency, phase, centre, float(t[-1]))


def _rising(entries: Iterable[log.Entry]) -> Iterator[log.Entry]:
    """A file whose time starts anew with each trial gets one axis. Its own markers play no part."""
    latest, shift = -math.inf, 0.0
    for entry in entries:
        pieces: Sequence[log.Entry] = [entry]
        if isinstance(entry, np.ndarray):
            pieces = np.split(entry, np.flatnonzero(np.diff(entry["t"]) < -RESET) + 1)
        for piece in pieces:
            if isinstance(piece, Target | np.ndarray):
                first = piece.t if isinstance(piece, Target) else float(piece["t"][0])
                if first + shift < latest - RESET:
                    shift = latest + BETWEEN_BLOCKS - first
                    yield from (Target(latest, math.nan, math.nan), log.Pause())
                    latest = first + shift
                if isinstance(piece, Target):
                    piece = replace(piece, t=first + shift)
                else:
                    piece["t"] += shift
                    latest = float(np.fmax.reduce(piece["t"], initial=latest))
            if not isinstance(piece, Marker):
                yield piece
