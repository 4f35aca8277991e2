"""A cursor that is still in a fixation, jumps with a saccade, and keeps up with pursuit.

No one filter can do all three. So a few Kalman filters compete, each with its own guess at when the eye last jumped,
set off or stopped. With each sample the least likely guesses give way to new ones, and the cursor is their mean, by
likelihood. It uses no detector's saccades, which are least sure at the rates and noise where it is needed most.
"""

import math
from collections.abc import Sequence

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Point, Track, at, distance, is_lost
from rtgaze.detectors.ikf import MEDIAN_STEP, Kalman, update
from rtgaze.detectors.parts.noise import RunningMedian, follow_median
from rtgaze.labels import LOST

GUESSES = 10
JUMPS, SWITCHES = 1.0, 0.1  # a second: saccades, and starts or stops of pursuit without one
CATCHING_UP = 0.15  # the share of jumps out of a fixation that end in pursuit
JUMP = 4.0  # degrees, as a standard deviation
PURSUIT = 8.0  # degrees a second, likewise
AGILITY = 6.0  # by how much pursuit's velocity wanders in a second
WANDER = 0.1  # by how much a fixation does
TREMOR = 0.08  # degrees of slow noise, which the steps between samples do not show
TREMOR_TIME = 0.01  # samples closer than this share that noise, so they count for less
HOLD = 0.5  # seconds of loss for which the cursor stays where it was


class Guess(Struct):
    weight: float
    moving: bool
    fresh: bool  # whether it is that the eye has jumped just now
    kalman: Kalman


class Cursor(Struct):
    started: bool
    t: float  # of the last point taken in
    x: float
    y: float
    step_size: RunningMedian
    guesses: Sequence[Guess] = array(Guess, GUESSES)


@kernel
def move_cursor(cursor: Cursor, track: Track) -> tuple[float, float]:
    """Take in the newest point, if it is new, and return the cursor."""
    point = at(track, track.newest)
    if not (is_lost(point) or point.lid or point.label == LOST) and (point.t > cursor.t or not cursor.started):
        if not cursor.started:
            cursor.started, cursor.t, cursor.step_size.value = True, point.t - HOLD, 0.3
            cursor.guesses[0].weight = 1.0
        if track.newest > track.tracked_from:
            follow_median(cursor.step_size, distance(at(track, track.newest - 1), point), track.interval, 1e-3)
        _take(cursor, point, min(point.t - cursor.t, HOLD))
        cursor.t = point.t
    return (cursor.x, cursor.y) if cursor.started and point.t - cursor.t <= HOLD else (math.nan, math.nan)


@kernel
def _take(cursor: Cursor, point: Point, dt: float) -> None:
    guesses, best = cursor.guesses, 0
    for index in range(GUESSES):
        if guesses[index].weight > guesses[best].weight:
            best = index
    leader = guesses[best]
    noise = (cursor.step_size.value / MEDIAN_STEP) ** 2 + TREMOR**2
    moving = 1 - CATCHING_UP if leader.moving else CATCHING_UP
    used = _branch(cursor, 1 << best, leader, JUMPS * dt * (1 - moving), False, JUMP**2)
    used = _branch(cursor, used, leader, JUMPS * dt * moving, True, JUMP**2)
    _branch(cursor, used, leader, SWITCHES * dt, not leader.moving, 0.0)

    # Slow noise is counted in full against a jump, but only once in `TREMOR_TIME` as evidence for anything slower.
    noise += TREMOR**2 * max(TREMOR_TIME / dt - 1, 0.0)
    total = x = y = 0.0
    for index in range(GUESSES):
        guess, f = guesses[index], guesses[index].kalman
        f.pp += WANDER**2 * dt
        update(f, point, dt, AGILITY**2 * guess.moving, noise)
        kept = max(1 - f.pp / noise, 1e-12)  # the share of the surprise that is still there
        surprise = ((point.x - f.x) ** 2 + (point.y - f.y) ** 2) / (kept * noise)
        # A jump has heavy tails, so that some guess explains any sample.
        guess.weight *= kept * math.exp(-min(surprise, 8.0 if guess.fresh else 1e3) / 2)
        guess.fresh = False
        total, x, y = total + guess.weight, x + guess.weight * f.x, y + guess.weight * f.y
    for index in range(GUESSES):
        guesses[index].weight /= total
    cursor.x, cursor.y = x / total, y / total


@kernel
def _branch(cursor: Cursor, used: int, leader: Guess, chance: float, moving: bool, jump: float) -> int:
    """Put a new guess in place of the weakest that is not among the bits of `used`, and return those with it."""
    weakest, least = 0, math.inf
    for index in range(GUESSES):
        if cursor.guesses[index].weight < least and not used >> index & 1:
            weakest, least = index, cursor.guesses[index].weight
    guess, old = cursor.guesses[weakest], leader.kalman
    f, goes_on = guess.kalman, moving and leader.moving
    guess.weight, guess.moving, guess.fresh = chance, moving, jump > 0
    f.x, f.y, f.vx, f.vy = old.x, old.y, old.vx * goes_on, old.vy * goes_on
    f.pp, f.pv, f.vv = old.pp + jump, 0.0, old.vv + (PURSUIT / 3) ** 2 if goes_on else PURSUIT**2 * moving
    return used | 1 << weakest
