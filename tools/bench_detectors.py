"""Time each detector that has a peer beside it, every detector at its worst, and scoring.

python tools/bench_detectors.py CORPUS/validation/hollywood2 [FOLDER_OF_MODELS]
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from outside import Gaze, agreement, by_i2mc, by_pymovements, fixations
from peers import race, real_gaze
from pymovements.events import ihmm, microsaccades
from pymovements.transforms.numpy import pos2vel
from table import duration, row

import rtgaze
from rtgaze import detectors
from rtgaze.detectors.irf import IRF
from rtgaze.evaluate import Labelled, load
from rtgaze.training import forest

Peer = Callable[[Gaze], Any]

RATE = 500
KEYS = [
    {"shape": "circle", "name": str(i), "x": i % 10 * 3 - 13, "y": i // 10 * 3 - 5, "radius": 1.5} for i in range(40)
]


def with_velocity(method: Callable[..., Any], gaze: Gaze) -> None:
    method(pos2vel(np.column_stack(gaze[1:]), sampling_rate=RATE))


def by_scikit_learn(fitted: Any, gaze: Gaze) -> None:
    """It has no features of its own, so it gets those of rtgaze."""
    fitted.predict_proba(forest.examples(IRF, [Labelled(*gaze, np.ones(len(gaze[0]), np.uint8), "")])[0])


def beside(name: str, theirs: Peer, folder: Path, minutes: int, **settings: Any) -> None:
    bests = []
    for seconds, rounds in ((10, 5), (60 * minutes, 2)):
        gaze = real_gaze(folder, seconds)
        bests.append(race({"theirs": partial(theirs, gaze), "ours": partial(fixations, gaze, **settings)}, rounds))
    row(
        f"`detect` with `{settings['detector']}`, on 10 s and {minutes} min",
        " and ".join(duration(best["ours"]) for best in bests),
        " and ".join(f"{best['theirs'] / best['ours']:.3g}×" for best in bests) + f" as fast as {name}",
    )


def peers(folder: Path) -> None:
    films = [recording[:3] for recording in load(folder)][::8]
    print(f"idt agrees on {agreement(films, by_pymovements, detector='idt', plain=True):.1%} of samples")
    print(f"i2mc agrees on {agreement(films, by_i2mc, detector='i2mc'):.1%} of samples")
    beside("pymovements", by_pymovements, folder, 10, detector="idt", plain=True)
    beside("pymovements", partial(with_velocity, ihmm), folder, 10, detector="ihmm")
    beside("pymovements", partial(with_velocity, microsaccades), folder, 60, detector="engbert")
    beside("the I2MC package", by_i2mc, folder, 2, detector="i2mc")
    fitted = forest.grow(*forest.examples(IRF, list(load(folder.parents[1] / "train" / folder.name))), seed=0)
    with tempfile.TemporaryDirectory() as scratch:
        forest.save_forest(fitted, model := Path(scratch, "irf.npz"), IRF.name)
        theirs = partial(by_scikit_learn, fitted.set_params(n_jobs=1))
        beside("its features and scikit-learn's forest", theirs, folder, 10, detector="irf", model=model)


def every_detector(models: Path | None) -> Iterator[dict[str, Any]]:
    for name in detectors.BUILT_IN:
        settings: dict[str, Any] = {"detector": name} | ({"regions": KEYS} if name == "iroi" else {})
        if models and (models / f"{name}.npz").is_file():
            settings["model"] = models / f"{name}.npz"
        try:
            rtgaze.Engine(**settings)
        except rtgaze.Error as error:
            print(error)
        else:
            yield settings


def one_by_one(samples: list[list[float]], **settings: Any) -> None:
    push = rtgaze.Engine(**settings).push
    for t, x, y in samples:
        push(t, x, y)


def worst_cases(folder: Path, models: Path | None) -> None:
    t, x, y = real_gaze(folder, 10)
    fine, random = np.arange(t[0], t[-1], 1 / 2000), np.random.default_rng(0)
    upsampled = random.normal([np.interp(fine, t, x), np.interp(fine, t, y)], 0.005)
    streams = upsampled, random.normal(0, 3, upsampled.shape), 0 * upsampled
    samples = [np.vstack([fine, stream]).T.tolist() for stream in streams]
    stare = np.arange(1200 * RATE) / RATE
    shares, growths = {}, {}
    for settings in every_detector(models):
        name = settings["detector"]
        times = race({str(i): partial(one_by_one, each, **settings) for i, each in enumerate(samples)}, 2)
        shares[name] = max(times.values()) / (fine[-1] - fine[0])
        push, minutes = rtgaze.Engine(**settings).push, []
        for minute in np.split(stare, 20):
            minutes.append(race({"": partial(push, minute, np.minimum(minute, 1), np.minimum(minute, 1))}, 1)[""])
        growths[name] = min(minutes[-3:]) / min(minutes[:3])
    slowest, worst = max(shares, key=shares.__getitem__), max(growths, key=growths.__getitem__)
    row(
        f"`push` at 2000 Hz of gaze, noise or stillness: the slowest of {len(shares)}, `{slowest}`",
        f"{shares[slowest]:.2%} of a core",
        f"`ivt`: {shares['ivt']:.2%}",
    )
    row(f"the end of a 20-minute stare: the worst, `{worst}`", f"{growths[worst]:.2f}× the time at its start")


def scoring(folder: Path) -> None:
    scripts = {
        "evaluate": ["-m", "rtgaze", "evaluate", str(folder)],
        "detect": [
            "-c",
            f"from rtgaze.evaluate import *; import rtgaze\nfor r in load({str(folder)!r}): rtgaze.detect(*r[:3])",
        ],
    }
    best = race(
        {name: partial(subprocess.check_output, [sys.executable, *words]) for name, words in scripts.items()}, 2
    )
    row(
        f"`rtgaze evaluate` on {len(list(load(folder)))} recordings",
        duration(best["evaluate"]),
        f"reading and detecting alone: {duration(best['detect'])}",
    )


def main(folder: Path, models: Path | None = None) -> None:
    peers(folder)
    worst_cases(folder, models)
    scoring(folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
