"""All the measures of a recording, at two lengths, and what they cost live.

python tools/bench_measures.py CORPUS/train/irf [--minutes 10 100]
"""

import argparse
import multiprocessing
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from peers import Gaze, race, real_gaze
from table import duration, row

import rtgaze
from rtgaze import log
from rtgaze.messages.stream import Target


def entries(gaze: Gaze, minutes: int) -> Iterator[log.Entry]:
    """One minute of gaze over again, under a target drawn at 60 Hz that by turns steps and swings."""
    t, x, y = gaze
    frames = np.arange(3600) / 60
    target = np.where(frames < 20, 10 * (frames // 1 % 2), 10 * np.sin(2.5 * frames))
    for minute in range(minutes):
        start = 61.0 * minute
        yield from (
            Target(start + when, where, 0.0) for when, where in zip(frames.tolist(), target.tolist(), strict=True)
        )
        yield log.samples(len(t), t=start + t, x=x, y=y)


def tables(gaze: Gaze, minutes: int) -> None:
    """In a fresh process, so that the time includes the imports and the memory is its own."""
    peak, process, done = 0, psutil.Process(), threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, process.memory_info().rss)

    threading.Thread(target=watch).start()
    start = time.perf_counter()
    from rtgaze.measuring import measure

    measure(entries(gaze, 0))
    ready = time.perf_counter()
    measure(entries(gaze, minutes))
    seconds = time.perf_counter() - ready
    done.set()
    row(
        f"all four tables, {minutes} minutes at 1000 Hz",
        f"{duration(seconds)}, {peak / 1e6:.0f} MB",
        f"after {duration(ready - start)} of loading",
    )


def live(gaze: Gaze) -> None:
    t, x, y = (column[:20_000] for column in gaze)

    def run(names: str) -> None:
        rtgaze.Engine(measures=names).push(t, x, y)

    for names in ("events", "signal"):
        seconds = race({"": partial(run, names)}, rounds=2)[""]
        row(f"live `measures={names}`", f"{seconds / (t[-1] - t[0]):.1%} of a core")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="recordings at 1000 Hz")
    parser.add_argument("--minutes", type=int, nargs="+", default=[10, 100])
    arguments = parser.parse_args()
    gaze = real_gaze(arguments.folder, 60)
    live(gaze)  # first, as it also fills the cache of compiled code
    for minutes in arguments.minutes:
        child = multiprocessing.get_context("spawn").Process(target=tables, args=(gaze, minutes))
        child.start()
        child.join()


if __name__ == "__main__":
    main()
