"""What triggers add to `push`, as ratios in one run.

python tools/bench_triggers.py CORPUS/validation/hollywood2 [--detector NAME]
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from peers import race, real_gaze
from table import duration, row

import rtgaze

SCREEN = rtgaze.Screen(px=(1920, 1080), mm=(531, 299), distance_mm=600)
TILES = [rtgaze.Rectangle(str(i), 48 + 96 * (i % 20), 54 + 108 * (i // 20), 96, 108) for i in range(200)]

SETUPS: dict[str, Callable[[rtgaze.Engine], Any]] = {
    "nothing": lambda engine: None,
    "200 regions": lambda engine: engine.set_regions(TILES, units="px", screen=SCREEN),
    "landing": lambda engine: None,
}
ROUNDS = 5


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
        for name, setup in SETUPS.items():
            engines = [rtgaze.Engine(arguments.detector, landing=name == "landing") for _ in range(ROUNDS)]
            for engine in engines:
                setup(engine)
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
    row("setting 200 regions", duration(race({"": partial(SETUPS["200 regions"], engine)})[""]))


if __name__ == "__main__":
    main()
