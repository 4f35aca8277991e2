"""The engine beside its peers, in one run.

python tools/bench_engine.py CORPUS/validation/hollywood2 [--detector NAME ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from peers import Gaze, race, real_gaze, run_filterpy, run_pymovements, run_remodnav
from table import against, duration, row

import rtgaze
from rtgaze.simulate import simulate


def push_singly(detector: str, samples: list[tuple[float, float, float]]) -> None:
    push = rtgaze.Engine(detector).push
    for t, x, y in samples:
        push(t, x, y)


def detect_events(detector: str, gaze: Gaze) -> object:
    return rtgaze.detect(*gaze, detector=detector).events


def one_sample(gaze: Gaze, detectors: list[str], where: str = "") -> None:
    samples = list(zip(*(column.tolist() for column in gaze), strict=True))
    times = race({"": partial(run_filterpy, gaze)} | {d: partial(push_singly, d, samples) for d in detectors})
    for name in detectors:
        ratio = against("one filterpy step", times[""], times[name])
        row(f"`push` of one sample, `{name}`{where}", duration(times[name] / len(samples)), ratio)


def whole_recording(gaze: Gaze, detectors: list[str], what: str) -> None:
    theirs = race({"": partial(run_remodnav, gaze)}, rounds=3 if len(gaze[0]) < 100_000 else 1)[""]
    for name, seconds in race({d: partial(detect_events, d, gaze) for d in detectors}, rounds=3).items():
        row(f"`detect` on {what}, `{name}`", duration(seconds), against("REMoDNaV", theirs, seconds))


def vectorised(gaze: Gaze, what: str) -> None:
    """pymovements gives only fixations' times, from even samples; rtgaze runs every stage."""
    times = race({"": partial(run_pymovements, gaze), "ivt": partial(detect_events, "ivt", gaze)})
    row(f"`detect` on {what}, `ivt`", duration(times["ivt"]), against("pymovements' I-VT", times[""], times["ivt"]))


def growth(hour: Gaze, ten: Gaze) -> None:
    name = rtgaze.detectors.DEFAULT
    times = race({"hour": partial(detect_events, name, hour), "ten": partial(detect_events, name, ten)}, rounds=2)
    row(f"`detect` on ten hours, `{name}`", duration(times["ten"]), f"{times['ten'] / times['hour']:.1f}× one hour")


def other_rates(gaze: Gaze) -> None:
    """The same gaze, interpolated. The default detector steps on a clock, so a slow tracker's sample costs more."""
    for rate in (60, 250, 1000):
        t = np.arange(gaze[0][0], gaze[0][-1], 1 / rate)
        resampled = t, np.interp(t, gaze[0], gaze[1]), np.interp(t, gaze[0], gaze[2])
        short = t[:10_000], resampled[1][:10_000], resampled[2][:10_000]
        one_sample(short, [rtgaze.detectors.DEFAULT], f", at {rate} Hz")
        whole_recording(resampled, [rtgaze.detectors.DEFAULT], f"ten minutes at {rate} Hz")


def python(code: str, **environment: str) -> str:
    return subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment, text=True)


def start_up() -> None:
    """Each as a whole process."""
    engine = (
        "import psutil, rtgaze; e = rtgaze.Engine(); e.push(0.0, 0.0, 0.0); print(psutil.Process().memory_info().rss)"
    )
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        used = int(python(engine, NUMBA_CACHE_DIR=cache))
        row("the first engine on a machine", f"{duration(time.perf_counter() - start)}, {used / 1e6:.0f} MB")
    with rtgaze.open("sim") as server:
        programs = {
            "a later one": engine,
            "`import rtgaze`": "import rtgaze",
            "`rtgaze --help`": "from rtgaze.cli import main; main(['--help'])",
            "`rtgaze.connect`": f"import rtgaze; rtgaze.connect({server.address!r}).close()",
            "numba": "import numba",
            "Python": "",
        }
        times = race({name: partial(python, code) for name, code in programs.items()})
    floors = {name: f"{name} alone starts in {duration(times.pop(name))}" for name in ("numba", "Python")}
    for name, seconds in times.items():
        row(name, duration(seconds), floors["numba" if programs[name] == engine else "Python"])


def memory(hours: int) -> None:
    """Resident memory through simulated 2000 Hz gaze."""
    engine, minute, resident = rtgaze.Engine(), simulate(60, rate=2000), []
    for index in range(60 * hours):
        engine.push(minute.t + 60 * index, minute.x, minute.y)
        resident.append(psutil.Process().memory_info().rss / 1e6)
    row(
        f"{hours} simulated hours at 2000 Hz",
        f"{resident[-1]:.0f} MB at the end",
        f"{resident[9]:.0f} MB at ten minutes",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--detector", nargs="+", default=sorted({"ivt", "ikf", "ibdt", rtgaze.detectors.DEFAULT}))
    arguments = parser.parse_args()
    start_up()
    memory(hours=8)
    one_sample(real_gaze(arguments.folder, 60), arguments.detector)
    whole_recording(real_gaze(arguments.folder, 3600), arguments.detector, "an hour")
    for seconds, what in ((10, "ten seconds"), (3600, "an hour"), (36_000, "ten hours")):
        vectorised(real_gaze(arguments.folder, seconds), what)
    whole_recording(real_gaze(arguments.folder, 10), [rtgaze.detectors.DEFAULT], "ten seconds")
    growth(real_gaze(arguments.folder, 3600), real_gaze(arguments.folder, 36_000))
    other_rates(real_gaze(arguments.folder, 600))


if __name__ == "__main__":
    main()
