"""Dorr et al.: saccades grow from fast seeds, fixations are still, and the rest is pursuit."""

import math

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, relabel
from rtgaze.detectors.parts.burst import REACH
from rtgaze.detectors.parts.clouds import Cloud, gather, moments
from rtgaze.detectors.parts.seeded import Seeded, Seeding, follow_seeded
from rtgaze.detectors.parts.spans import SLOW_SAMPLE, Brief, Cursor, advance, samples
from rtgaze.labels import FIXATION, LOST, PURSUIT
from rtgaze.plugins import Positive


class DorrState(Struct):
    duration: float
    radius: float
    drift: float
    pursuit_duration: float
    first: int  # after the last saccade
    fixated: int  # where the last still window ended
    pursuing: bool
    cursor: Cursor
    saccades: Seeded
    cloud: Cloud


@kernel
def is_still(state: DorrState, track: Track, first: int, stop: int) -> bool:
    x, y, count = state.cloud.x, state.cloud.y, gather(state.cloud, track, first, stop)
    half = count // 2
    early, late = moments(x[:half], y[:half]), moments(x[count - half : count], y[count - half : count])
    if math.hypot(late[0] - early[0], late[1] - early[1]) > state.drift * (
        at(track, stop - half).t - at(track, first).t
    ):
        return False
    mean_x, mean_y = moments(x[:count], y[:count])[:2]
    for index in range(count):
        if (x[index] - mean_x) ** 2 + (y[index] - mean_y) ** 2 > state.radius**2:
            return False
    return True


@kernel
def step(state: DorrState, track: Track) -> int:
    cursor, burst, size = state.cursor, state.saccades.burst, max(samples(track, state.duration), 2)
    while advance(cursor, track, samples(track, state.saccades.span) // 2):
        stop = cursor.index + 1
        follow_seeded(state.saccades, cursor, track, PURSUIT if state.pursuing else FIXATION)
        if cursor.index == cursor.first:
            state.first = state.fixated = cursor.index
        if burst.is_saccade or at(track, cursor.index).label == LOST:
            state.first = state.fixated = stop
            state.pursuing = False
        elif stop - size >= state.first and is_still(state, track, stop - size, stop):
            if state.pursuing:
                relabel(track, stop - size, stop, FIXATION)
            state.fixated, state.pursuing = stop, False
        elif not state.pursuing and stop - size + 1 - state.fixated >= samples(track, state.pursuit_duration):
            relabel(track, state.fixated, stop, PURSUIT)  # no later window can reach these points
            state.pursuing = True
    if cursor.index < track.tracked_from:
        state.pursuing = False
        return FIXATION
    return int(at(track, cursor.index).label)


class Dorr(Seeding, frozen=True):
    """Dorr et al. 2010.

    A saccade has a speed over `span` above `peak`, reaches both ways to where that falls to `edge`, and lasts at least
    `saccade_duration`. Any window of `duration` that stays within `radius` of its mean, and moves slower than `drift`,
    is fixation. What remains is pursuit, if it lasts `pursuit_duration`.
    """

    State = DorrState
    step = step

    duration: Brief = 0.1
    radius: Positive = 0.35
    drift: Positive = 4.0
    pursuit_duration: Brief = 0.02

    def revises(self) -> float:
        return max(self.duration + self.pursuit_duration, REACH) + self.span / 2 + SLOW_SAMPLE


DETECTOR = Dorr
