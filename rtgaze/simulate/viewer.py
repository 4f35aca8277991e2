"""What a simulated person does."""

import cmath
from collections.abc import Iterator

import numpy as np

from rtgaze.simulate.movements import Movement, blink, fixation, oscillation, pursuit, saccade

FIELD = 12 + 7j  # half the width and height that gaze stays near
PURSUIT_GAIN = 0.85


def free_viewing(random: np.random.Generator, pursuits: float = 0.15, blinks: float = 0.07) -> Iterator[Movement]:
    """Endless looking around. `pursuits` and `blinks` are the chances of one after each fixation."""
    position = 0j
    while True:
        for movement in _glance(random, position, pursuits, blinks):
            position += movement.displacement
            yield movement


def _glance(random: np.random.Generator, position: complex, pursuits: float, blinks: float) -> Iterator[Movement]:
    def rest() -> Movement:
        return fixation(0.1 + random.gamma(3, 0.07), complex(*random.normal(0, 0.3, 2)))

    yield rest()
    if random.random() < blinks:
        yield blink(random.uniform(0.08, 0.25))
        yield rest()
    goal = complex(FIELD.real * random.uniform(-1, 1), FIELD.imag * random.uniform(-1, 1))
    heading = cmath.rect(1, cmath.phase(goal - position))
    step = heading * np.clip(random.lognormal(1.7, 0.6), 1, max(abs(goal - position), 1))
    yield saccade(step)
    yield oscillation(-heading * min(0.04 * abs(step), 0.5))
    if random.random() < pursuits:
        inward = cmath.phase(-position - step) + random.normal(0, 0.4)
        yield from _following(random, cmath.rect(random.uniform(6, 14), inward))


def _following(random: np.random.Generator, velocity: complex) -> Iterator[Movement]:
    """The eye falls behind its target, and a saccade catches up."""
    for _ in range(random.integers(1, 3)):
        duration = random.uniform(0.35, 0.6)
        yield pursuit(duration, PURSUIT_GAIN * velocity)
        yield saccade(velocity * ((1 - PURSUIT_GAIN) * duration + 0.05))
    yield pursuit(random.uniform(0.3, 0.5), PURSUIT_GAIN * velocity)
