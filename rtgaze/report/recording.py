"""The page of any recording, and the parts of it that an exam's page has too."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from rtgaze import examining, files, labels, log, offline
from rtgaze.clinic.cues import read_cue
from rtgaze.clinic.scores import SCORES, Score
from rtgaze.geometry import Floats
from rtgaze.measures.gaze import NOWHERE, Points, longest_step, usual_interval
from rtgaze.measures.history import HORIZON, LATEST_TIME, RESET
from rtgaze.measures.stimulus import read_stimulus
from rtgaze.measures.tables import tables
from rtgaze.messages.stream import Marker, Target
from rtgaze.report import figures
from rtgaze.report.chart import GREEN, GREY, INK, PURPLE, RED, Chart, Limits, limits
from rtgaze.report.figures import EYE_COLOURS, eye_name
from rtgaze.report.page import Figure, Figures, Page, Section, Table, exclusions, listing, settings_section

DETAIL = 8.0  # seconds that a close view shows
EVENT_SCORES = {
    "fixation_rate": Score("Fixations", "/s"),
    "fixation_duration": Score("Fixation duration", "ms"),
    "saccade_rate": Score("Saccades", "/s"),
    "saccade_amplitude": Score("Saccade amplitude", "°"),
    "saccade_peak_velocity": Score("Peak velocity", "°/s"),
    "pursuit_share": Score("Time in pursuit", "%"),
    "blink_rate": Score("Blinks", "/s"),
}
QUALITY_SCORES = {name: SCORES[name] for name in ("rate_hz", "loss", "precision")}
STRIP = {
    "fixation": ([labels.FIXATION], GREEN),
    "saccade": ([labels.SACCADE, labels.PSO], RED),
    "pursuit": ([labels.PURSUIT], PURPLE),
    "lost": ([labels.LOST], GREY),
}
DROPPED = {
    "late": "they came after later ones",
    "bad_time": "their times are unusable",
    "out_of_range": "their positions are beyond 180°",
}


class Replayed:
    """A recording's gaze and events, by eye, on a time axis that does not go back; and its scores, if it is an exam."""

    def __init__(
        self,
        recording: files.Recording,
        settings: Mapping[str, Any],
        exam: str | None = None,
        norms: examining.NormsSource = None,
        eyes: str | None = None,
    ) -> None:
        """`eyes` is how to follow a recording that is no exam, unless `settings` say."""
        self.recording, fed = recording, list(recording.log())
        self.sitting: examining.Sitting | None = None
        if exam or norms or examining.is_exam(fed):
            self.sitting, fed, result = examining.replay_exam(recording, fed, exam, norms, settings)
        else:
            chosen = {**({"eyes": eyes} if eyes else {}), **settings, "followers": {}}
            result = offline.Result(offline.engine_for(recording, chosen), fed)
        self.result = result
        table = tables(fed, result.messages, [*EVENT_SCORES, *QUALITY_SCORES]).recording
        self.scores: dict[str, dict[str, float]] = {row["eye"]: row for row in table.to_dicts()}
        self.stimulus = read_stimulus([message for message in result.messages if isinstance(message, Target)])
        self.markers = [message for message in result.messages if isinstance(message, Marker)]
        rows = np.frombuffer(b"".join(entry.tobytes() for entry in fed if isinstance(entry, np.ndarray)), log.SAMPLE)
        timed = np.abs(rows["t"]) <= LATEST_TIME
        steps = np.diff(t := rows["t"][timed], prepend=t[:1])
        self.t: Floats = np.maximum.accumulate(t - np.cumsum(np.where(steps < -RESET, steps, 0)))
        self.gaze: dict[str, Points] = {}
        named = rows["eyes"][timed]
        before_gap = np.diff(self.t, append=0) > longest_step(usual_interval(self.t))
        for eye in self.scores:
            side = f"{eye}_" if eye != "combined" and named.any() else ""
            z = (rows[side + "x"] + 1j * rows[side + "y"])[timed]
            if side:  # where the eyes come in rows of their own, each is held over the other's
                own = named & (log.LEFT if eye == "left" else log.RIGHT) > 0
                z = z[np.maximum.accumulate(np.where(own, np.arange(len(z)), 0))]
            z[~(np.abs(z) <= HORIZON) | before_gap] = NOWHERE
            if np.isfinite(z).any() or eye == "combined":
                self.gaze[eye if side else "combined"] = z
        self.gaze = self.gaze or {"combined": np.full(len(self.t), NOWHERE)}
        # Of the first eye that was seen, which is also the one whose events are drawn.
        by_eye = np.atleast_2d(result.labels.T)
        self.labels = by_eye[-1 if next(iter(self.gaze)) == "right" else 0][timed]
        if not named.any():
            self.scores = {"combined": next(iter(self.scores.values()))}

    @property
    def span(self) -> Limits:
        return (float(self.t[0]), max(float(self.t[-1]), self.t[0] + 0.1)) if len(self.t) else (0.0, 1.0)

    def events(self, names: str, *columns: str) -> list[Floats]:
        """Of the kinds in `names`, and of the first eye that has any."""
        own = self.result.events.filter(self.result.events["name"].is_in(names.split()))
        own = own.filter(eye=own["eye"].min()) if len(own) else own
        return [own[column].to_numpy() for column in columns]

    def target(self, t: Floats) -> Points:
        return np.asarray(np.append(NOWHERE, self.stimulus.z)[np.searchsorted(self.stimulus.t, t, "right")])

    def traces(self, span: Limits, title: str, axes: str = "xy", strip: bool = False, columns: int = 1) -> list[Figure]:
        own, found = slice(*np.searchsorted(self.t, span)), []
        t, target = self.t[own] - span[0], self.target(self.t[own])
        for axis, way, part in (("x", "horizontal", np.real), ("y", "vertical", np.imag)):
            if axis in axes:
                lines = {eye: part(z[own]) for eye, z in self.gaze.items()}
                low, high = limits(*lines.values(), part(target), least=3, trim=0.001)
                shown = low - 0.08 * (high - low) * strip, high
                chart = Chart((0, span[1] - span[0]), shown, ("Time (s)", f"{axis} (°)"), columns, 150)
                keys = {eye_name(eye): EYE_COLOURS[eye] for eye in lines}
                if np.isfinite(target).any():
                    chart.trace(t, part(target), INK, 3, 0.25)
                    keys["target"] = "#c6c8cb"
                for eye, values in lines.items():
                    chart.trace(t, values, EYE_COLOURS[eye])
                for name, (label, colour) in STRIP.items() if strip else ():
                    edges = np.flatnonzero(np.diff(np.isin(self.labels[own], label), prepend=False, append=False))
                    times = np.append(t, t[-1:])[edges]
                    chart.strip(times[::2], times[1::2], colour)
                    keys[name] = colour
                found.append(Figure(chart.svg(), f"{title}, {way}", keys if columns == 1 else {}))
        return found

    def scanpath(self, columns: int = 3, height: int = 240, title: str = "Scanpath") -> Figure:
        x, y, duration = self.events("fixation pursuit", "x", "y", "duration")
        return figures.scanpath(x + 1j * y, duration, columns, height, title)

    def saccades(self) -> tuple[Floats, Floats]:
        amplitudes, velocities = self.events("saccade", "amplitude", "peak_velocity")
        return amplitudes, velocities

    def points(self) -> Points:
        return np.asarray(next(iter(self.gaze.values()))[self.labels != labels.LOST])

    def overview(self) -> Figures:
        sequence = figures.main_sequence({"": self.saccades()})
        return Figures([self.scanpath(), figures.heat_map(self.points()), sequence], 3)

    def table(self, scores: Mapping[str, Score]) -> Table:
        rows = [
            [score.label, *(score.show(row[name]) for row in self.scores.values())] for name, score in scores.items()
        ]
        return Table(["", *(eye_name(eye).capitalize() for eye in self.scores)], rows)

    def left_out(self) -> dict[str, str]:
        dropped = {name: count for name, count in self.result.dropped.items() if count}
        return {f"{count} samples": DROPPED.get(name, "they repeat a time") for name, count in dropped.items()}

    def closing(self, excluded: Mapping[str, str], settings: Mapping[str, Any]) -> list[Section]:
        recording = self.recording
        notes = [f"In reading the file: {note}." for note in recording.assumptions]
        marks = [(f"{m.t - self.span[0]:.3f} s", m.text) for m in self.markers if not read_cue(m.text)]
        screen = recording.screen and asdict(recording.screen)
        about = {"format": recording.format, "source": recording.details.get("source"), "screen": screen}
        about["recorded by rtgaze"] = recording.details.get("version") if recording.format == "rtgaze" else None
        return [
            Section("Data quality", [self.table(QUALITY_SCORES), *notes]),
            exclusions({**excluded, **self.left_out()}),
            Section("Markers", listing(["Time", "Text"], marks) if marks else []),
            settings_section({**about, **settings, "engine": _engine(self.result.settings)}),
        ]


def _engine(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name != "followers" and value is not None}


def recording_page(replayed: Replayed) -> Page:
    recording = replayed.recording
    (start, stop), first = replayed.span, next(iter(replayed.scores.values()))
    traces = replayed.traces((start, stop), "Whole recording", strip=stop - start <= 2 * DETAIL)
    if stop - start > 2 * DETAIL:
        traces += replayed.traces((start, start + DETAIL), f"First {DETAIL:g} s", strip=True)
    headlines = {"Duration": f"{first['duration']:.1f} s" if not math.isnan(first["duration"]) else "–"}
    headlines |= {score.label: score.show(first[name]) for name, score in QUALITY_SCORES.items()}
    headlines |= {f"{name.capitalize()}s": str(len(replayed.events(name, "x")[0])) for name in ("fixation", "saccade")}
    sections = [
        Section("Scores", [replayed.table(EVENT_SCORES)]),
        Section("Traces", [Figures(traces)]),
        Section("Where and how the eyes moved", [replayed.overview()]),
        *replayed.closing({}, {}),
    ]
    warnings = ["Simulated: this gaze is no person's."] if recording.details.get("source") == "sim" else []
    return Page("Gaze recording", recording.path.name, headlines, sections, warnings)
