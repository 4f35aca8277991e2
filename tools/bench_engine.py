"""The engine beside its peers, in one run.

python tools/bench_engine.py CORPUS/validation/hollywood2 [--detector NAME ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from peers import Gaze, race, real_gaze, run_filterpy, run_remodnav

import rtgaze
from rtgaze.simulate import simulate


def push_singly(detector: str, samples: list[tuple[float, float, float]]) -> None:
    push = rtgaze.Engine(detector).push
    for t, x, y in samples:
        push(t, x, y)


def detect_labels(detector: str, gaze: Gaze) -> object:
    return rtgaze.detect(*gaze, detector=detector).labels


def detect_messages(detector: str, gaze: Gaze) -> object:
    return rtgaze.detect(*gaze, detector=detector).messages


def one_sample(gaze: Gaze, detectors: list[str]) -> None:
    samples = list(zip(*(column.tolist() for column in gaze), strict=True))
    times = race({"filterpy": partial(run_filterpy, gaze)} | {d: partial(push_singly, d, samples) for d in detectors})
    for name, seconds in times.items():
        print(f"one sample  {name:16} {1e6 * seconds / len(samples):7.2f} us  {times['filterpy'] / seconds:6.1f}x")


def whole_recording(gaze: Gaze, detectors: list[str]) -> None:
    times = race({"REMoDNaV": partial(run_remodnav, gaze)}, rounds=1)
    for what, job in (("labels", detect_labels), ("messages", detect_messages)):
        times |= race({f"{d} {what}": partial(job, d, gaze) for d in detectors})
    for name, seconds in times.items():
        print(f"detect      {name:16} {seconds:7.3f} s   {times['REMoDNaV'] / seconds:6.1f}x")


def other_rates(gaze: Gaze) -> None:
    """The same gaze, interpolated. The default detector steps on a clock, so a slow tracker's sample costs more."""
    for rate in (60, 250, 1000):
        t = np.arange(gaze[0][0], gaze[0][-1], 1 / rate)
        resampled = t, np.interp(t, gaze[0], gaze[1]), np.interp(t, gaze[0], gaze[2])
        print(f"at {rate} Hz")
        one_sample((t[:20_000], resampled[1][:20_000], resampled[2][:20_000]), [rtgaze.detectors.DEFAULT])
        whole_recording(resampled, [rtgaze.detectors.DEFAULT])


def start_up() -> None:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", "import rtgaze; rtgaze.Engine().push(0.0, 0.0, 0.0)"]
        start = partial(subprocess.run, command, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
        first, later = race({"": start}, rounds=1)[""], race({"": start})[""]
    print(f"start       first {first:.1f} s, later {later:.2f} s")


def memory(hours: int) -> None:
    """Resident memory through simulated 2000 Hz gaze."""
    engine, minute, resident = rtgaze.Engine(), simulate(60, rate=2000), []
    for index in range(60 * hours):
        engine.push(minute.t + 60 * index, minute.x, minute.y)
        resident.append(psutil.Process().memory_info().rss / 1e6)
    print(f"memory      {resident[9]:.0f} MB after ten minutes, {resident[-1]:.0f} MB after {hours} hours")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--detector", nargs="+", default=sorted({"ivt", "ikf", "ibdt", rtgaze.detectors.DEFAULT}))
    arguments = parser.parse_args()
    start_up()
    memory(hours=8)
    one_sample(real_gaze(arguments.folder, 120), arguments.detector)
    whole_recording(real_gaze(arguments.folder, 3600), arguments.detector)
    other_rates(real_gaze(arguments.folder, 600))


if __name__ == "__main__":
    main()
