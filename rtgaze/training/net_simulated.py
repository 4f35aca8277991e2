"""Simulated gaze to train on: exact truth, and what the labelled recordings lack, such as patients and long stares."""

import cmath
from collections.abc import Iterator

import numpy as np

from rtgaze.evaluate import Labelled
from rtgaze.labels import PURSUIT, SACCADE
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import Movement, blink, fixation, oscillation, pursuit, saccade
from rtgaze.simulate.patients import jerk_nystagmus, slow_saccade, square_wave_jerk

Random = np.random.Generator


def simulated(count: int, random: Random) -> list[Labelled]:
    """Recordings of 20 s, free of noise."""
    recordings = []
    for _ in range(count):
        gaze = simulate(20, _viewer(random), rate=1000, noise=0)
        recordings.append(Labelled(gaze.t.copy(), gaze.x.copy(), gaze.y.copy(), gaze.labels, "simulated"))
    return recordings


def between(random: Random, low: float, high: float) -> float:
    """Evenly spread on a log scale."""
    return float(low * (high / low) ** random.random())


def _heading(random: Random) -> complex:
    return cmath.rect(1, random.uniform(0, 2 * np.pi)) if random.random() < 0.7 else complex(random.choice([-1, 1]))


def _viewer(random: Random) -> Iterator[Movement]:
    acts = [_look, _follow, _stare, _blink, _slow_look, _nystagmus, _square_wave, _jump]
    shares = random.dirichlet([4, 2, 0.5, 0.5, 1.2, 0.4, 0.8, 1.0])
    drift = random.choice([0, 0.2, 0.5])
    while True:
        yield fixation(between(random, 0.15, 1.0), complex(*random.normal(0, drift, 2)))
        yield from acts[random.choice(len(acts), p=shares)](random)


def _saccade(random: Random, step: complex) -> Iterator[Movement]:
    yield saccade(step, saccade(step).duration * between(random, 0.7, 1.4))
    if random.random() < 0.5:
        yield oscillation(-step / abs(step) * min(random.uniform(0.02, 0.08) * abs(step), 0.7))


def _look(random: Random) -> Iterator[Movement]:
    yield from _saccade(random, between(random, 0.4, 25) * _heading(random))


def _stare(random: Random) -> Iterator[Movement]:
    yield fixation(random.uniform(2, 6))


def _blink(random: Random) -> Iterator[Movement]:
    yield blink(between(random, 0.05, 0.4))


def _slow_look(random: Random) -> Iterator[Movement]:
    amplitude = between(random, 4, 25)
    yield slow_saccade(amplitude * _heading(random), between(random, 55, 200) * (amplitude / 10) ** 0.4)


def _nystagmus(random: Random) -> Iterator[Movement]:
    frequency = between(random, 1.5, 6)
    amplitude = np.clip(between(random, 4, 30) / frequency, 1, 10)
    yield from jerk_nystagmus(int(random.integers(3, 12)), amplitude * _heading(random), frequency)


def _square_wave(random: Random) -> Iterator[Movement]:
    yield from square_wave_jerk(between(random, 0.5, 5) * _heading(random), between(random, 0.08, 0.4))


def _jump(random: Random) -> Iterator[Movement]:
    """At constant speed or all at once, as a mouse or a tracker with a hard filter gives."""
    step, duration = between(random, 2, 20) * _heading(random), random.choice([0.001, between(random, 0.004, 0.06)])
    yield Movement(SACCADE, max(duration, 0.008), lambda t: np.minimum((t + 0.001) / duration, 1) * np.complex128(step))


def _follow(random: Random) -> Iterator[Movement]:
    """A target on a line or an arc, with catch-up saccades."""
    velocity, turning = between(random, 3, 30) * _heading(random), random.normal(0, 2) * (random.random() < 0.5)
    if random.random() < 0.5:
        yield from _look(random)
    for leg in range(random.integers(1, 6)):
        if leg:
            yield from _saccade(
                random, cmath.rect(0.4 + abs(velocity) * between(random, 0.03, 0.2), cmath.phase(velocity))
            )
        duration = between(random, 0.2, 1.2)
        yield _arc(duration, velocity, turning) if turning else pursuit(duration, velocity)
        velocity *= cmath.rect(between(random, 0.85, 1.15), turning * duration)


def _arc(duration: float, velocity: complex, turning: float) -> Movement:
    return Movement(PURSUIT, duration, lambda t: (np.exp(1j * turning * t) - 1) * (velocity / (1j * turning)))
