"""Exams, reports and a free-viewing cohort, all simulated, each beside its floor: python tools/bench_clinic.py"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import polars as pl
from table import against, duration, row

import rtgaze
from rtgaze import examining, log
from rtgaze.clinic.cues import Open
from rtgaze.clinic.plan import Plan
from rtgaze.clinic.viewing.looks import Viewing
from rtgaze.clinic.viewing.priority import MOST_RANDOM, Reference
from rtgaze.report import write_cohort_report, write_report
from rtgaze.simulate import simulate
from rtgaze.simulate.observer import Observer, Traits
from rtgaze.stimulus.running import run_exam

PEOPLE, CLIPS, SECONDS = 80, 28, 60.0  # the size of Gestefeld et al.'s study


def simulated_events(people: int, clips: int, seconds: float) -> Iterator[tuple[str, str, str, pl.DataFrame]]:
    """Everyone looks near a place that jumps each second. The second half are patients, who often look less far."""
    random, count = np.random.default_rng(0), round(seconds * 3.3)
    places = random.normal(0, 1, (clips, round(2 * seconds) + 5, 2)) @ [6, 3j]
    for person, clip in itertools.product(range(people), range(clips)):
        edges = np.cumsum([0, *np.column_stack([random.gamma(4, 0.065, count), np.full(count, 0.04)]).ravel()])
        z = places[clip, edges[::2].astype(int)] + random.normal(0, 1.5, (count + 1, 2)) @ [1, 1j]
        z *= np.where(random.random(count + 1) < 2 * person / people - 1 + 0.1 * (2 * person >= people), 0.4, 1)
        start, end = np.repeat(z[:-1], 2), np.repeat(z, 2)[1:-1]
        table = {"name": ["fixation", "saccade"] * count, "onset": edges[:-1], "offset": edges[1:]}
        table |= {"x": end.real, "y": end.imag, "start_x": start.real, "start_y": start.imag}
        table["mean_velocity"] = abs(end - start) / (0.021 + 0.0022 * abs(end - start))
        yield f"p{person:02}", "patients" if 2 * person >= people else "controls", f"clip {clip}", pl.DataFrame(table)


def watched(plan: Plan, observer: Observer, start: float = 0.0) -> list[log.Entry]:
    """The log of an exam at 60 frames a second, made without an engine."""
    entries: list[log.Entry] = []
    for t in (start + count / 60 for count in itertools.count()):
        if not (frame := plan.frame(t)):
            break
        for cue in frame.marks:
            observer.anti = isinstance(cue, Open) and cue.kind == "antisaccade"
        entries += [*frame.entries(t), observer.see(t, frame.target)]
    return entries


def timed(job: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - start


def both(values: list[float], show: Callable[[float], str] = duration) -> str:
    return "; ".join(map(show, values))


def times(ours: list[float], floors: list[float], floor: str) -> str:
    return f"{both(list(np.divide(ours, floors)), '{:.1f}×'.format)} {floor}"


def live_scoring() -> None:
    costs, floors = list[float](), list[float]()
    for name in ("fixation", "saccade", "pursuit"):
        entries = watched(plan := Plan(name, {"seed": 0}), Observer(Traits(rate=1000)))
        for shares, followers in ((floors, None), (costs, {"exam": {"norms": None}})):
            engine = rtgaze.Engine(eyes="separate", followers=followers)
            shares.append(timed(list, map(engine.feed, entries)) / plan.seconds)
    job = "scoring a fixation; saccade; pursuit exam frame by frame, two eyes at 1000 Hz"
    row(job, f"{both(costs, '{:.1%}'.format)} of a core", times(costs, floors, "the engine alone"))


def recorded_exams(folder: Path) -> None:
    scoring, reporting, floors = [], [], []
    for scale in (1, 10):
        path, stimulus = folder / f"exam{scale}.mcap", {"seconds": 20 * scale, "trials": 8 * scale}
        run_exam("pursuit", "sim", stimulus=stimulus, showing=None, record=path)
        write_report(folder / "exam1.mcap", folder / f"warm{scale}.html")  # loads what is needed
        floors.append(timed(rtgaze.replay, path, followers={}))
        scoring.append(timed(examining.score, path))
        reporting.append(timed(write_report, path, path.with_suffix(".html")))
    row("scoring a recorded pursuit exam; one ten times as long", both(scoring), times(scoring, floors, "a replay"))
    row("their reports", both(reporting), times(reporting, floors, "a replay"))

    command = partial(timed, subprocess.run, check=True, stdout=subprocess.DEVNULL, cwd=folder)
    ours = command([sys.executable, "-m", "rtgaze", "report", "exam1.mcap", "--out", "command.html"])
    floor = command([sys.executable, "-m", "rtgaze", "replay", "exam1.mcap", "--out", "tables"])
    row("`rtgaze report` of that exam", duration(ours), times([ours], [floor], "`rtgaze replay --out`"))


def recordings(folder: Path) -> None:
    ours, floors = [], []
    for minutes in (6, 60):
        gaze, path = simulate(60 * minutes), folder / f"{minutes}.csv"
        pl.DataFrame({"time_s": gaze.t, "x_deg": gaze.x, "y_deg": gaze.y}).write_csv(path, float_precision=3)
        floors.append(timed(rtgaze.replay, path))
        ours.append(timed(write_report, path, path.with_suffix(".html")))
    row("report of 6 minutes at 500 Hz; of an hour", both(ours), times(ours, floors, "a replay"))


def plain_priority(z: complex, same: np.ndarray, others: np.ndarray) -> float:
    density = np.exp(-0.5 * np.abs(np.append(z, others)[:, None] - same) ** 2).sum(axis=1)
    return float(np.mean(density[1:] < density[0]))


def cohort(folder: Path) -> None:
    seconds = []
    for index, length in enumerate((2, SECONDS / 10, SECONDS)):  # the first only loads what is needed
        viewings = (Viewing.of(*each) for each in list(simulated_events(PEOPLE, CLIPS, length)))
        seconds.append(timed(write_cohort_report, viewings, folder / f"cohort{index}.html"))
    job = f"events to report, {PEOPLE} people × {CLIPS} clips of {SECONDS / 10:g} s; of {SECONDS:g} s"
    row(job, both(seconds[1:]), f"{seconds[2] / seconds[1]:.1f}× the time for 10× the data")

    own = [Viewing.of(*each) for each in simulated_events(PEOPLE, CLIPS, SECONDS / 10)]
    controls = [viewing for viewing in own if viewing.group == "controls"]
    ours = timed(Reference(controls).priorities, own) / sum(len(viewing.z) for viewing in own)
    same = np.concatenate([v.z[(v.onset < 3.26) & (v.offset > 3)] for v in controls if v.clip == own[0].clip])
    others = np.concatenate([viewing.z for viewing in controls])[:MOST_RANDOM]
    theirs = timed(list, (plain_priority(0j, same, others) for _ in range(2000))) / 2000
    row("a fixation's viewing priority among them", duration(ours), against("numpy, given the two sets", theirs, ours))


def window() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QTimer

    from rtgaze.stimulus.window import Stage

    paint, seconds = Stage.paint, list[float]()

    def timed_paint(stage: Stage) -> None:
        seconds.append(timed(paint, stage))
        if len(seconds) == 420:  # the instructions are over by then, and the dot is shown
            QTimer.singleShot(0, stage.window.close)

    with mock.patch.object(Stage, "paint", timed_paint):
        run_exam("fixation", "sim")
    cost = float(np.median(seconds[-100:]))
    row("drawing a frame of an exam, without a GPU", duration(cost), f"{cost * 60:.1%} of a frame at 60 Hz")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        recorded_exams(Path(temporary))
        live_scoring()
        window()
        recordings(Path(temporary))
        cohort(Path(temporary))
