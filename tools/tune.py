"""Search for a rule-based detector's defaults on labelled training gaze.

    python tools/tune.py CORPUS/train ivt floor factor release span hold min_amplitude

The score is mean F1 at 500, 250, 200, 62 and 31 Hz, clean and noisy, less charges for false and late saccade onsets.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from rtgaze import detectors
from rtgaze.evaluate import Evaluation, Labelled, degraded, evaluate, load

ALARM_COST = 0.0003  # of F1, for each false alarm a minute
DELAY_COST = 0.002  # for each millisecond


def training_sets(corpus: Path) -> list[tuple[float, list[Labelled]]]:
    """Each with its weight."""
    films, scenes, lund, headset = (
        list(load([corpus / name])) for name in ("hollywood2", "gazecom", "lund2013", "hmr")
    )
    return [
        (3, films),
        (3, list(degraded(films, 8, 0.1))),
        (1, list(degraded(films, 16, 0.05))),
        (0.5, list(degraded(films, 8, 0.3))),
        (0.5, list(degraded(films[::3], 1, 0.1))),
        (1, scenes[::20]),
        (0.5, lund),
        (0.5, list(degraded(headset[::3], 7, 0.0))),
    ]


def merit(result: Evaluation) -> float:
    return result.settled.mean_f1 - ALARM_COST * result.false_alarms_per_minute - DELAY_COST * result.onset_delay_ms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("detector")
    parser.add_argument("options", nargs="+")
    parser.add_argument("--trials", type=int, default=300)
    arguments = parser.parse_args()
    weights, sets = zip(*training_sets(arguments.corpus), strict=True)
    random, start = np.random.default_rng(0), detectors.make(arguments.detector)
    best, best_score = {name: getattr(start, name) for name in arguments.options}, -np.inf
    for trial in range(arguments.trials):
        changes = np.exp(random.normal(0, 0.3, len(best)) * (random.random(len(best)) < 0.3) * (trial > 0))
        options: dict[str, Any] = {
            name: float(f"{value * change:.2g}") for (name, value), change in zip(best.items(), changes, strict=True)
        }
        results = [evaluate(recordings, detector=arguments.detector, **options) for recordings in sets]
        score = np.average([merit(result) for result in results], weights=weights)
        if score > best_score + 1e-4:
            best, best_score = options, float(score)
            print(f"{score:.4f}", *(f"{r.settled.mean_f1:.3f}" for r in results), best, flush=True)


if __name__ == "__main__":
    main()
