"""Viewing priority and the classifier on real viewers: python tools/score_viewing.py FOLDER_OF_HOLLYWOOD2_NPZ"""

import sys
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

import rtgaze
from rtgaze.clinic.viewing.cohort import Cohort, MapKind
from rtgaze.clinic.viewing.looks import Viewing
from rtgaze.clinic.viewing.priority import Reference

TUNNEL = 5.0  # degrees
FEWEST_CLIPS = 10
SPLITS, SHUFFLES = 10, 5  # the latter for each split


def read(folder: Path) -> Iterator[Viewing]:
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            events = rtgaze.detect(file["t"], file["x"], file["y"]).events
            yield Viewing.of(str(file["subject"]), "controls", str(file["stimulus"]), events)


def through_tunnel(viewing: Viewing, radius: float = TUNNEL) -> Viewing:
    """A simulated loss of the field: gaze goes towards each of the real viewer's places, but only as far as it sees."""
    z = viewing.z.copy()
    for index in range(1, len(z)):
        wanted = z[index] - z[index - 1]
        z[index] = z[index - 1] + wanted * radius / max(abs(wanted), radius)
    return viewing._replace(z=z, saccades=viewing.saccades * radius / np.maximum(np.abs(viewing.saccades), radius))


def labelled(viewings: list[Viewing], patients: Collection[str]) -> Cohort:
    return Cohort(v._replace(group="patients" if v.person in patients else "controls") for v in viewings)


def priorities(viewings: list[Viewing]) -> tuple[float, float]:
    """The mean over viewings: of each as it was, and of each passed off as a viewing of another clip."""
    clips, reference = sorted({viewing.clip for viewing in viewings}), Reference(viewings)
    moved = [v._replace(clip=clips[(clips.index(v.clip) + shift) % len(clips)]) for v in viewings for shift in (1, 5)]
    own, other = ([np.nanmean(each) for each in reference.priorities(chosen)] for chosen in (viewings, moved))
    return float(np.mean(own)), float(np.mean(other))


def aucs(
    viewings: list[Viewing], kind: MapKind, sigma: float | None = None, splits: int = SPLITS
) -> tuple[list[float], list[float]]:
    """With a random half of the people given a tunnel: by their true labels, and by shuffled ones."""
    names = [viewing.person for viewing in viewings]
    people = sorted(name for name in set(names) if names.count(name) >= FEWEST_CLIPS)
    random, true, shuffled = np.random.default_rng(0), [], []
    for _ in range(splits):
        patients = set(random.permutation(people)[: len(people) // 2])
        seen = [through_tunnel(v) if v.person in patients else v for v in viewings if v.person in people]
        true.append(labelled(seen, patients).classify(kind, sigma=sigma).auc)
        for _ in range(SHUFFLES):
            others = set(random.permutation(people)[: len(patients)])
            shuffled.append(labelled(seen, others).classify(kind, sigma=sigma).auc)
    return true, shuffled


def main() -> None:
    viewings = list(read(Path(sys.argv[1])))
    print("priority: {:.3f} on the viewer's clip, {:.3f} on another".format(*priorities(viewings)))
    trials: list[tuple[MapKind, float | None]] = [("fixation", None), ("saccade", None), ("priority", None)]
    for kind, sigma in [*trials, ("fixation", 2.0), ("saccade", 0.2)]:
        true, shuffled = aucs(viewings, kind, sigma)
        label = f"{kind} maps, σ {sigma or 'from the training fold'}"
        print(
            f"{label}: AUC {np.mean(true):.3f} (lowest {min(true):.3f}), shuffled {np.mean(shuffled):.3f}", flush=True
        )


if __name__ == "__main__":
    main()
