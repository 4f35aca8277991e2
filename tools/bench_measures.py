"""All the measures of a recording, single ones beside their peers, and what they cost live.

python tools/bench_measures.py CORPUS/train/irf [--minutes 10 100]
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from peers import Gaze, race, real_gaze
from table import against, duration, row

import rtgaze
from rtgaze import log
from rtgaze.messages.stream import Target

Job = Callable[[], Any]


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
    rtgaze.measure(entries(gaze, 1))
    ready = time.perf_counter()
    rtgaze.measure(entries(gaze, minutes))
    seconds = time.perf_counter() - ready
    done.set()
    engine = rtgaze.Engine()
    floor = race({"": lambda: [engine.feed_packed(entry) for entry in entries(gaze, minutes)]}, rounds=1)[""]
    beside = f"the engine alone takes {duration(floor)}; a first call, {duration(ready - start)}"
    row(f"`measure`, all of {minutes} minutes at 1000 Hz", f"{duration(seconds)}, {peak / 1e6:.0f} MB", beside)


def command(gaze: Gaze) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gaze.csv")
        np.savetxt(path, np.column_stack(gaze), "%.4f", ",", header="time_s,x_deg,y_deg", comments="")

        def replay(*flags: str) -> None:
            call = [sys.executable, "-m", "rtgaze", "replay", str(path), "--out", f"{folder}/{uuid.uuid4()}", *flags]
            subprocess.run(call, check=True, capture_output=True)

        best = race({"with": partial(replay, "--measures", "all"), "without": replay}, rounds=2)
    row("`rtgaze replay --measures all`, ten minutes", duration(best["with"]), f"{duration(best['without'])} without")


def contests(gaze: Gaze) -> Iterator[tuple[str, str, Job, Job]]:
    """What is measured, the peer, its job and ours. Peers know no gaps, so the lost samples are cut out for all."""
    import antropy
    import gudhi
    import pymovements
    from scipy import signal

    from rtgaze.measures.catalogue import evaluate
    from rtgaze.measures.entropy import approximate_entropy
    from rtgaze.measures.span import Span
    from rtgaze.measures.topology import CLOUD

    x, y = (axis[~np.isnan(gaze[1])] for axis in gaze[1:])
    t = np.arange(len(x)) / 1000

    def ours(*names: str) -> Job:
        return lambda: evaluate(Span(0, t[-1], t[-1], t, x, y, (), ()), names)

    def spectra() -> object:
        return [signal.csd(a, b, 1000, nperseg=1000) for a, b in ((x, x), (y, y), (x, y))]

    def bars() -> object:
        return [gudhi.CubicalComplex(top_dimensional_cells=axis).persistence() for axis in (x, y)]

    def loops() -> object:
        cloud = np.column_stack([x, y])[np.linspace(0, len(x) - 1, CLOUD).astype(int)]
        return gudhi.RipsComplex(points=cloud).create_simplex_tree(2).persistence()

    def entropy(of: Callable[[Any], float]) -> Job:
        return lambda: [of(piece.copy()) for piece in np.array_split(np.diff(x[::20]), max(len(x) // 10_000, 1))]

    def events() -> object:
        position = np.array([x, y])
        theirs = pymovements.gaze.from_numpy(time=np.arange(len(x)), position=position, velocity=velocity)
        theirs.detect("ivt", velocity_threshold=42)
        theirs.compute_event_properties(["bcea", "amplitude", "peak_velocity"])
        return theirs.events

    velocity = 1000 * np.gradient([x, y], axis=1)
    yield (
        "I-VT with BCEA and other measures",
        "pymovements",
        events,
        lambda: rtgaze.detect(t, x, y, detector="ivt").events,
    )
    yield "Welch spectra and coherence", "scipy", spectra, ours("coherence")
    yield "DFA", "antropy", lambda: [antropy.detrended_fluctuation(axis) for axis in (x, y)], ours("dfa_x")
    yield "approximate entropy", "antropy", entropy(antropy.app_entropy), entropy(approximate_entropy)
    yield "persistence of x and y", "gudhi", bars, ours("betti_curve_x", "betti_curve_y")
    yield "persistence of loops", "gudhi alone", loops, ours("betti_curve_loops")


def peers(gaze: Gaze) -> None:
    short = gaze[0][:10_000], gaze[1][:10_000], gaze[2][:10_000]
    for (name, peer, *small), (_, _, *large) in zip(contests(short), contests(gaze), strict=True):
        theirs, ours = race(dict(zip("ab", small, strict=True))).values()
        brief = f"on ten seconds, {theirs / ours:.1f}×"
        theirs, ours = race(dict(zip("ab", large, strict=True)), rounds=1 if peer == "pymovements" else 3).values()
        row(f"{name}, ten minutes", duration(ours), f"{against(peer, theirs, ours)}; {brief}")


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
    peers(ten_minutes := real_gaze(arguments.folder, 600))
    command(ten_minutes)
    for minutes in arguments.minutes:
        child = multiprocessing.get_context("spawn").Process(target=tables, args=(gaze, minutes))
        child.start()
        child.join()


if __name__ == "__main__":
    main()
