"""Landing points and boundaries on labelled gaze, through the engine.

python tools/score_triggers.py landing CORPUS/validation/hollywood2
python tools/score_triggers.py boundary CORPUS/validation/*
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rtgaze
from rtgaze.evaluate import load
from rtgaze.evaluate.labelled import Labelled
from rtgaze.labels import LOST, PSO, SACCADE
from rtgaze.messages.triggers import Landing

SMALLEST, FAST = 2.0, 60.0  # degrees; degrees a second
SIDES = {"right": 1, "up": 1j, "left": -1, "down": -1j}


def runs(flags: NDArray[np.bool_]) -> list[list[int]]:
    edges: list[list[int]] = np.flatnonzero(np.diff(flags * 1, prepend=0, append=0)).reshape(-1, 2).tolist()
    return edges


def saccades(recording: Labelled) -> Iterator[tuple[int, int]]:
    """The first and last sample of each labelled saccade that is tracked throughout, with its oscillation."""
    for start, stop in runs(np.isin(recording.truth, (SACCADE, PSO))):
        if start > 0 and stop < len(recording.t) and not np.isnan(recording.x[start - 1 : stop + 1]).any():
            yield start, stop - 1


def in_flight(recording: Labelled, after: float) -> Iterator[tuple[int, int, int]]:
    """The first, present and last sample of each large saccade, `after` seconds from when it first passed `FAST`."""
    t, gaze = recording.t, recording.x + 1j * recording.y
    for first, last in saccades(recording):
        fast = np.flatnonzero(np.abs(np.diff(gaze[first - 1 : last + 1])) > FAST * np.diff(t[first - 1 : last + 1]))
        if len(fast) and abs(gaze[last] - gaze[first]) >= SMALLEST:
            present = int(t.searchsorted(t[first + fast[0]] + after - 1e-4))
            if present < last:
                yield first, present, last


def landing(recordings: list[Labelled], detector: str | None) -> None:
    scores: dict[float, list[tuple[float, ...]]] = {0.01: [], 0.02: [], 0.03: []}
    for recording in recordings:
        t, gaze = recording.t, recording.x + 1j * recording.y
        messages = rtgaze.detect(t, recording.x, recording.y, detector=detector, landing=True).messages
        said = [message for message in messages if isinstance(message, Landing)]
        times = np.array([message.t for message in said])
        for after, rows in scores.items():
            for first, present, last in in_flight(recording, after):
                staying, newest = abs(gaze[last] - gaze[present]), int(times.searchsorted(t[present], "right")) - 1
                if newest >= 0 and times[newest] >= t[first]:
                    guess = said[newest]
                    error = abs(gaze[last] - complex(guess.x, guess.y))
                    rows.append((error, staying, error <= guess.radius, abs(guess.t + guess.remaining - t[last])))
                else:
                    rows.append((staying, staying, np.nan, np.nan))
    for after, rows in scores.items():
        error, staying, covered, mistimed = np.nanmean(rows, axis=0)
        print(
            f"  {1e3 * after:.0f} ms: {len(rows)} saccades, error {error:.3f} deg (staying put {staying:.3f}), radius "
            f"covers {covered:.1%}, end time off by {1e3 * mistimed:.1f} ms, {np.isnan(rows)[:, 2].mean():.1%} unsaid"
        )


def crossings(recording: Labelled, lines: list[tuple[int, int, str, float]], detector: str | None) -> list[float]:
    """When each line fired, or NaN. It is (the samples at which it is armed and disarmed, its side, its place)."""
    engine, fired, done = rtgaze.Engine(detector), np.full(len(lines), np.nan), 0
    steps = sorted((sample, end, number) for number, line in enumerate(lines) for end, sample in enumerate(line[:2]))
    for sample, disarms, number in steps:
        for message in engine.push(recording.t[done:sample], recording.x[done:sample], recording.y[done:sample]):
            if message.topic == "boundary":
                fired[int(message.fields()["name"])] = message.t
        done, (_, _, side, place) = sample, lines[number]
        if disarms:
            engine.disarm(str(number))
        else:
            point = place * SIDES[side]
            engine.arm_boundary(point.real, point.imag, float(np.angle(SIDES[side], deg=True)), name=str(number))
    return list(fired)


def boundary(recordings: list[Labelled], detector: str | None) -> None:
    """Each saccade meets a line at a random place on each axis along which it moves 1 degree or more.

    Each blink meets four lines, 1 degree from where gaze was; those that gaze is across after the blink are left out.
    """
    count: Counter[str] = Counter()
    random = np.random.default_rng(0)
    for recording in recordings:
        t, gaze = recording.t, recording.x + 1j * recording.y
        lines, firsts = [], []
        for side, unit in SIDES.items():
            along = (gaze / unit).real
            for first, last in saccades(recording):
                if along[last] - along[first - 1] >= 1:
                    place = along[first - 1] + random.uniform(0.1, 0.9) * (along[last] - along[first - 1])
                    lines.append((first, last + 1, side, place))
                    firsts.append(("saccades", t[first + np.argmax(along[first:] > place)]))
            for start, stop in runs(recording.truth == LOST):
                end = int(t.searchsorted(t[stop - 1] + 0.05))
                is_blink = start > 0 and end < len(t) and 0.05 < t[stop] - t[start] < 0.7
                if is_blink and along[end] < along[start - 1] + 1:
                    lines.append((start, end, side, along[start - 1] + 1))
                    firsts.append(("blinks", np.any(along[start:end] > along[start - 1] + 1)))
        for line, (kind, plain), fired in zip(lines, firsts, crossings(recording, lines, detector), strict=True):
            key = f"{'upright' if line[2] in ('left', 'right') else 'level'} {kind}"
            count[key] += 1
            count[f"{key} fired"] += int(fired == plain if kind == "saccades" else not np.isnan(fired))
            count[f"{key} plain"] += int(kind == "blinks" and plain)
    for lie in ("upright", "level"):
        moves, blinks = count[f"{lie} saccades"], count[f"{lie} blinks"]
        guarded, plain = (count[f"{lie} blinks {test}"] / max(blinks, 1) for test in ("fired", "plain"))
        print(
            f"  {lie:8}first sample in {count[f'{lie} saccades fired'] / moves:.2%} of {moves} crossings; "
            f"blinks fire {guarded:.1%} of {blinks} lines, and a plain test {plain:.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["landing", "boundary"])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--detector")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        print(folder.name)
        (landing if arguments.what == "landing" else boundary)(list(load([folder])), arguments.detector)


if __name__ == "__main__":
    main()
