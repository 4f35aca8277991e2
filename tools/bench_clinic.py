"""A simulated cohort from events to its report, and the cost of scoring an exam: python tools/bench_clinic.py [PAGE]"""

import itertools
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from table import duration, row

import rtgaze
from rtgaze import log
from rtgaze.clinic.cues import Open
from rtgaze.clinic.plan import Plan
from rtgaze.clinic.viewing.looks import Viewing
from rtgaze.report import write_cohort_report
from rtgaze.simulate.observer import Observer, Traits

PEOPLE, CLIPS, SECONDS = 80, 28, 60.0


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


def cohort(page: Path) -> None:
    events = list(simulated_events(PEOPLE, CLIPS, SECONDS))
    start = time.perf_counter()
    write_cohort_report((Viewing.of(*each) for each in events), page)
    row(f"events to report, {PEOPLE} simulated people × {CLIPS} minutes", duration(time.perf_counter() - start))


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


def exam(name: str) -> None:
    entries = watched(plan := Plan(name, {"seed": 0}), Observer(Traits(rate=1000)))
    costs = []
    for followers in (None, {"exam": {"norms": None}}):
        engine, cpu = rtgaze.Engine(eyes="separate", followers=followers), time.process_time()
        for entry in entries:
            engine.feed(entry)
        costs.append(time.process_time() - cpu)
    row(f"scoring a {name} exam, two eyes at 1000 Hz", f"{(costs[1] - costs[0]) / plan.seconds:.1%} of a core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cohort(Path(sys.argv[1] if sys.argv[1:] else f"{folder}/cohort.html"))
    for each in ("fixation", "saccade", "pursuit"):
        exam(each)
