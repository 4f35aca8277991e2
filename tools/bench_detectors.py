"""Time `idt` and `i2mc` beside the packages that they agree with, and every detector at 2000 Hz.

python tools/bench_detectors.py CORPUS/validation/hollywood2 [FOLDER_OF_MODELS]
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from outside import PAIRS, agreement, fixations
from peers import race, real_gaze
from table import against, duration, row

import rtgaze
from rtgaze import detectors
from rtgaze.evaluate import load


def one_by_one(samples: list[tuple[float, float, float]], **settings: Any) -> None:
    push = rtgaze.Engine(**settings).push
    for t, x, y in samples:
        push(t, x, y)


def main(folder: Path, models: Path | None = None) -> None:
    recordings = [recording[:3] for recording in load([folder])][::8]
    for theirs, settings in PAIRS:
        gaze = real_gaze(folder, 30)
        best = race({"theirs": partial(theirs, gaze), "ours": partial(fixations, gaze, **settings)}, 3)
        print(f"{settings} agrees on {agreement(recordings, theirs, **settings):.1%} of samples")
        options = ", ".join(f"{value}" if name == "detector" else f"{name}={value}" for name, value in settings.items())
        row(
            f"`detect` with `{options}`",
            f"{duration(best['ours'] / len(gaze[0]))} a sample",
            against("its package", best["theirs"], best["ours"]),
        )

    t, x, y = real_gaze(folder, 20)
    fine = np.arange(t[0], t[-1], 1 / 2000)
    random = np.random.default_rng(0)
    x, y = (np.interp(fine, t, axis) + random.normal(0, 0.005, len(fine)) for axis in (x, y))
    samples = list(zip(fine.tolist(), x.tolist(), y.tolist(), strict=True))
    keys = [
        {"shape": "circle", "name": str(i), "x": 3 * (i % 10) - 13, "y": 3 * (i // 10) - 5, "radius": 1.5}
        for i in range(40)
    ]
    shares = {}
    for name in detectors.BUILT_IN:
        own: dict[str, Any] = {"regions": keys} if name == "iroi" else {}
        if models and (models / f"{name}.npz").is_file():
            own["model"] = models / f"{name}.npz"
        try:
            shares[name] = race({"": partial(one_by_one, samples, detector=name, **own)}, 3)[""] / (fine[-1] - fine[0])
        except rtgaze.Error as error:
            print(error)
    slowest = max(shares, key=shares.__getitem__)
    row(f"the slowest of {len(shares)} detectors at 2000 Hz, `{slowest}`", f"{shares[slowest]:.2%} of a core")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
