"""What benchmarks share: real gaze to run on, fair timing, and the peers."""

import logging
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rtgaze.evaluate import load
from rtgaze.geometry import Floats

Gaze = tuple[Floats, Floats, Floats]


def real_gaze(folder: Path, seconds: float) -> Gaze:
    """The recordings in `folder`, end to end and over again, with no loss at either end."""
    recordings = list(load([folder]))
    interval = float(np.median(np.diff(recordings[0].t)))
    count = round(seconds / interval)
    steps = np.resize(np.concatenate([np.diff(r.t, prepend=r.t[0] - interval) for r in recordings]), count)
    x, y = (np.resize(np.concatenate([getattr(r, axis) for r in recordings]), count) for axis in "xy")
    tracked = np.flatnonzero(~np.isnan(x))
    kept = slice(tracked[0], tracked[-1] + 1)
    return np.cumsum(steps)[kept], x[kept], y[kept]


def race(jobs: Mapping[str, Callable[[], Any]], rounds: int = 5) -> dict[str, float]:
    """The best time of each job in seconds. They take turns, so that a busy moment favours none."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def run_filterpy(gaze: Gaze) -> None:
    """One predict and one update of a four-state filter for each sample."""
    from filterpy.kalman import KalmanFilter

    kalman = KalmanFilter(dim_x=4, dim_z=2)
    kalman.F = np.eye(4) + 0.002 * np.eye(4, k=2)
    kalman.H = np.eye(2, 4)
    for position in np.nan_to_num(np.column_stack(gaze[1:])):
        kalman.predict()
        kalman.update(position)


def run_pymovements(gaze: Gaze) -> None:
    """Its vectorised I-VT, with the velocity step."""
    from pymovements.events import ivt
    from pymovements.transforms.numpy import pos2vel

    rate = round(1 / np.median(np.diff(gaze[0][:100])))
    ivt(pos2vel(np.column_stack(gaze[1:]), sampling_rate=rate), minimum_duration=rate // 10, velocity_threshold=42)


def run_remodnav(gaze: Gaze) -> None:
    from remodnav import EyegazeClassifier

    logging.getLogger("remodnav").setLevel(logging.ERROR)
    t, x, y = gaze
    rate = round(1 / np.median(np.diff(t)))
    window = (max(int(0.019 * rate), 3) | 1) + 0.5  # its usual 19 ms, as the odd count of samples that it insists on
    classifier = EyegazeClassifier(px2deg=1.0, sampling_rate=rate)
    samples = np.rec.fromarrays([x, y], dtype=[("x", float), ("y", float)])
    classifier(classifier.preproc(samples, savgol_length=window / rate))
