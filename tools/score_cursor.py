"""The cursor beside the best 1€ filter that lags no more, at 60 Hz with 0.5 degrees of noise.

python tools/score_cursor.py [CORPUS/validation/hollywood2]

Jitter is the RMS step between samples in fixations, from 0.1 s after their start. Lag is the distance behind the true
gaze along its path, summed over time and divided by the path's length: for saccades of 2 degrees or more with the 0.3 s
of fixation after them, and for pursuit. The 1€ filter is tuned on the very data that it is scored on.
"""

import argparse
import itertools
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

import rtgaze
from rtgaze import log
from rtgaze.evaluate import load
from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION, PSO, PURSUIT, SACCADE
from rtgaze.simulate import simulate

RATE, NOISE = 60, 0.5
Points = NDArray[np.complex128]


class Score(NamedTuple):
    jitter: float
    error: float
    saccade_lag: float
    pursuit_lag: float

    def __str__(self) -> str:
        lags = f"lag {1e3 * self.saccade_lag:.1f} ms after saccades and {1e3 * self.pursuit_lag:.1f} ms in pursuit"
        return f"jitter {self.jitter:.3f}, error {self.error:.2f} deg, {lags}"


@numba.njit
def one_euro(t: Floats, seen: Points, slowest: float, beta: float, speed_cutoff: float) -> Points:
    out, last, before, velocity = seen.copy(), 0j, t[0] - 1e9, 0j
    for i in range(len(t)):
        if not np.isnan(seen[i]):
            turn = 2 * np.pi * (t[i] - before)
            velocity += ((seen[i] - last) / (t[i] - before) - velocity) / (1 + 1 / (turn * speed_cutoff))
            last += (seen[i] - last) / (1 + 1 / (turn * (slowest + beta * abs(velocity))))
            out[i], before = last, t[i]
    return out


class Course:
    def __init__(self, t: Floats, true: Points, labels: NDArray[np.uint8], noise: float = NOISE) -> None:
        self.t, self.true = t, true
        self.seen = true + np.random.default_rng(0).normal(0, noise, (len(t), 2)) @ [1, 1j]
        self.steady = np.zeros(len(t), bool)
        self.saccadic, self.pursuing = np.zeros((2, len(t)), complex)
        labels, interval = np.where(labels == PSO, SACCADE, labels), np.median(np.diff(t))
        edges = np.flatnonzero(np.diff(labels, prepend=255, append=255))
        count, path = 0, 0.0
        for start, stop, end in zip(edges[1:], edges[2:], edges[3:], strict=False):
            if np.isnan(true[start - 1 : end]).any():
                continue
            move = true[stop] - true[start - 1]
            if labels[start] == FIXATION:
                self.steady[start + round(0.1 / interval) : stop] = True
            elif labels[start] == SACCADE and labels[stop] == FIXATION and abs(move) >= 2:
                self.saccadic[start : min(end, stop + round(0.3 / interval))] = interval / move
                count += 1
            elif labels[start] == PURSUIT and abs(move) > 0:
                self.pursuing[start:stop] = interval * abs(move) / move
                path += abs(move)
        self.saccadic /= count
        self.pursuing /= path

    def cursor(self) -> Points:
        samples = log.samples(len(self.t), t=self.t, x=self.seen.real, y=self.seen.imag)
        rtgaze.Engine().feed(samples)
        return np.asarray(samples["cursor_x"] + 1j * samples["cursor_y"])

    def score(self, cursor: Points) -> Score:
        behind = np.nan_to_num(self.true - cursor)
        jitter = np.sqrt(np.nanmean(np.abs(np.diff(cursor)[self.steady[1:]]) ** 2))
        error = np.sqrt(np.mean(np.abs(behind[self.steady]) ** 2))
        return Score(jitter, error, (behind * self.saccadic).real.sum(), (behind * self.pursuing).real.sum())


def simulated(seconds: float = 600, rate: float = RATE, noise: float = NOISE) -> Course:
    gaze = simulate(seconds, rate=rate, noise=0, seed=7)
    return Course(gaze.t, gaze.x + 1j * gaze.y, gaze.labels, noise)


def recorded(folder: Path) -> Course:
    """Real gaze, thinned to about 60 Hz, stands for the truth. The recordings are joined by a lost second."""
    parts, end = [], 0.0
    for t, x, y, labels, _ in load([folder]):
        kept = slice(None, None, round(1 / (RATE * np.median(np.diff(t)))))
        parts += [(t[kept] - t[0] + end + 1, (x + 1j * y)[kept], labels[kept])]
        end = parts[-1][0][-1] + 0.02
        parts += [(np.array([end]), np.array([np.nan]), np.zeros(1, np.uint8))]
    t, true, labels = map(np.concatenate, zip(*parts, strict=True))
    return Course(t, true, labels)


def tuned(course: Course, lag: float, slowest: float, speed_cutoff: float) -> Score:
    """The 1€ filter with the least beta, and so the least jitter, that lags no more than `lag` after saccades."""
    low, high = 1e-3, 1e2
    for _ in range(12):
        beta = (low * high) ** 0.5
        is_quick = course.score(one_euro(course.t, course.seen, slowest, beta, speed_cutoff)).saccade_lag <= lag
        low, high = (low, beta) if is_quick else (beta, high)
    return course.score(one_euro(course.t, course.seen, slowest, high, speed_cutoff))


def report(name: str, course: Course) -> None:
    own = course.score(course.cursor())
    grid = itertools.product((0.01, 0.1, 0.5, 1, 2), (0.3, 1, 2, 4, 10, 100))
    peer = min(tuned(course, own.saccade_lag, *parameters) for parameters in grid)
    print(f"{name}\n  cursor  {own}\n  1€      {peer}\n  ratio of jitter {own.jitter / peer.jitter:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args().folder
    report("simulated", simulated())
    if folder:
        report(folder.name, recorded(folder))


if __name__ == "__main__":
    main()
