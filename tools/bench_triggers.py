"""What triggers add to `push`, as ratios in one run, and how soon a script hears of a crossing.

python tools/bench_triggers.py CORPUS/validation/hollywood2 [--detector NAME]
"""

import argparse
import itertools
import math
import statistics
from functools import partial
from pathlib import Path
from typing import Any

from peers import race, real_gaze
from table import duration, row

import rtgaze

SCREEN = rtgaze.Screen(px=(1920, 1080), mm=(531, 299), distance_mm=600)
ROUNDS = 5


def tiles(across: int, down: int) -> list[rtgaze.Rectangle]:
    width, height = 1920 / across, 1080 / down
    places = itertools.product(range(across), range(down))
    return [rtgaze.Rectangle(f"{i},{j}", (i + 0.5) * width, (j + 0.5) * height, width, height) for i, j in places]


TILINGS = {"200 regions": tiles(20, 10), "2,000 regions": tiles(50, 40)}


def set_up(engine: rtgaze.Engine, name: str) -> None:
    if name in TILINGS:
        engine.set_regions(TILINGS[name], units="px", screen=SCREEN)
    elif name == "a boundary":
        engine.arm_boundary(90)  # which is never crossed


def through_a_session() -> None:
    """From the stamp of the sample that crosses to the script's hearing of it. An onset takes the same way."""
    waits: dict[str, list[float]] = {"boundary": [], "onset.fixation": []}
    with rtgaze.open("sim", rate=1000) as gaze:
        for topic in 20 * list(waits):
            gaze.poll()
            if topic == "boundary" and (sample := gaze.latest()) and not math.isnan(sample.x):
                gaze.arm_boundary(sample.x * 0.8, direction="left" if sample.x > 0 else "right")
            if message := gaze.wait(topic, timeout=1):
                waits[topic].append(gaze.now() - message.t)
    boundary, onset = map(statistics.median, waits.values())
    row("a crossing, from its sample to `Session.wait`", duration(boundary), f"{boundary / onset:.1f}× an onset's time")


def push_next(engines: list[rtgaze.Engine], pieces: list[Any]) -> None:
    push = engines.pop().push
    for t, x, y in pieces:
        push(t, x, y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--detector")
    arguments = parser.parse_args()
    gaze = real_gaze(arguments.folder, 1200)
    singly = list(zip(*(column[:100_000].tolist() for column in gaze), strict=True))
    for title, pieces, count in (("one sample", singly, len(singly)), ("all at once", [gaze], len(gaze[0]))):
        jobs = {}
        for name in ("nothing", "a boundary", *TILINGS, "landing"):
            engines = [rtgaze.Engine(arguments.detector, landing=name == "landing") for _ in range(ROUNDS)]
            for engine in engines:
                set_up(engine, name)
            jobs[name] = partial(push_next, engines, pieces)
        times = race(jobs, ROUNDS)
        plain = times.pop("nothing")
        for name, seconds in times.items():
            row(
                f"`push`, {title}, with {name}",
                f"{duration(seconds / count)} a sample",
                f"{seconds / plain:.2f}× the time without",
            )
    engine = rtgaze.Engine(arguments.detector)
    for name, seconds in race({name: partial(set_up, engine, name) for name in TILINGS}).items():
        row(f"setting {name} in pixels", duration(seconds), f"{60 * seconds:.0%} of a frame at 60 Hz")
    through_a_session()


if __name__ == "__main__":
    main()
