"""A simulated person who watches a target, with faults of known size. It is a test signal, not a model of anyone."""

import math
from collections import deque
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from rtgaze import log
from rtgaze.geometry import Floats
from rtgaze.labels import UNCLASSIFIED
from rtgaze.simulate.movements import Movement, Points, blink, saccade
from rtgaze.simulate.patients import slow_saccade
from rtgaze.simulate.tracker import Tracker, observe

SMALLEST_JUMP = 0.8  # degrees by which a target at rest must move for that to be a step
MISS, TRAIL, REFRACTORY = 0.4, 0.7, 0.15  # degrees off a still and a moving target that call for a saccade; seconds
GUESS = 0.02  # the latency of an anticipation
SPEEDING_UP, WOBBLE_TIME = 0.1, 0.2  # seconds
JERK, JERK_PAUSE = 1.0, 0.2  # degrees and seconds
DRIFT = 0.3  # degrees a second
MEMORY = 1.0  # seconds of the target's past
LID = blink(0.12)

Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Gain = Annotated[float, msgspec.Meta(ge=0, le=2)]


class Traits(Tracker, frozen=True):
    """The person and the tracker. A trait that is None is drawn from the seed, so that people differ."""

    binocular: bool = True
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    latency: Annotated[float, msgspec.Meta(ge=0.09, le=0.9)] | None = None  # of saccades
    latency_sd: Annotated[float, msgspec.Meta(ge=0, le=0.2)] = 0.02
    saccade_gain: Gain | None = None
    top_speed: Annotated[float, msgspec.Meta(ge=20, le=2000)] = 1000.0  # no saccade is faster
    errors: Share = 0.15  # of antisaccades
    anticipations: Share = 0.0
    pursuit_gain: Gain | None = None
    pursuit_latency: Annotated[float, msgspec.Meta(ge=0, le=0.5)] = 0.11
    lag: Annotated[float, msgspec.Meta(ge=0, le=0.5)] | None = None
    wobble: Share | None = None  # the noise of pursuit's velocity, as a share of it
    nystagmus: Annotated[float, msgspec.Meta(ge=-30, le=30)] = 0.0  # the slow phase, in degrees a second rightward
    beats: Annotated[float, msgspec.Meta(ge=0.5, le=5)] = 2.5  # a second
    jerks: Annotated[float, msgspec.Meta(ge=0, le=90)] = 0.0  # square waves a minute
    blinks: Annotated[float, msgspec.Meta(ge=0, le=60)] = 4.0  # a minute
    offset: Annotated[float, msgspec.Meta(ge=-20, le=20)] = 0.0  # the calibration's error, in degrees rightward

    def drawn(self) -> "Traits":
        random = np.random.default_rng([self.seed, 1])
        ranges = {"latency": (0.17, 0.24), "saccade_gain": (0.9, 1), "pursuit_gain": (0.86, 0.98)}
        ranges |= {"lag": (0.005, 0.035), "wobble": (0.03, 0.1)}
        usual = {name: round(random.uniform(*limits), 3) for name, limits in ranges.items()}
        return msgspec.structs.replace(self, **{name: usual[name] for name in usual if getattr(self, name) is None})


class Answer(NamedTuple):
    """The truth about the answer to a step."""

    t: float
    latency: float
    wrong: bool


class Observer:
    """Show it each frame, and it gives the samples since the frame before."""

    def __init__(self, traits: Traits) -> None:
        self.traits = traits = traits.drawn()
        self.anti = False  # whether it has been told to look away from the target
        self.answers: list[Answer] = []
        self._random, noise = np.random.default_rng(traits.seed).spawn(2)
        self._moves: deque[Movement] = deque()
        self._pieces = observe(iter(self._moves.popleft, None), traits, noise)
        self._origin = self._t = self._set_out = math.nan
        self._eye, self._target, self._noise = 0j, complex(math.nan), 0j
        self._way: deque[tuple[float, complex]] = deque()  # how far the target has come, less its steps
        self._saccades: list[tuple[float, Movement]] = []
        self._busy = self._next_beat = self._next_jerk = self._blinked = -math.inf

    def see(self, t: float, target: complex) -> log.Samples:
        """The target is here from `t` on; NaN if there is none. Once it moves, it is pursued until it vanishes."""
        if math.isnan(self._origin):
            self._origin = self._t = t
            self._way.append((t, 0j))
        if t <= self._t:
            return log.samples(0)
        change = target - self._target
        moves = not math.isnan(change.real) if self._set_out <= t else 0 < abs(change) < SMALLEST_JUMP
        if moves and math.isnan(self._set_out):  # a step that turns into a ramp calls for pursuit, not a saccade
            self._saccades = [each for each in self._saccades if each[0] <= self._t]
        self._set_out = np.fmin(self._set_out, self._t) if moves else math.nan
        self._way.append((t, self._way[-1][1] + (change if moves else 0)))
        while self._way[1][0] < t - MEMORY:
            self._way.popleft()
        samples = self._move(t)
        if not moves and abs(change) > 0:
            self._answer(t, change)
        elif math.isnan(self._target.real) and not math.isnan(target.real):
            self._busy = max(self._busy, t + (self.traits.latency or 0))
        self._t, self._target = t, target
        if t >= self._busy and (self.traits.nystagmus or not math.isnan(target.real)):
            self._look(t)
        return samples

    def _move(self, t: float) -> log.Samples:
        traits, start, seconds = self.traits, self._t, t - self._t
        kept = math.exp(-seconds / WOBBLE_TIME)
        self._noise = kept * self._noise + math.sqrt(1 - kept**2) * complex(*self._random.normal(size=2))
        since_onset = (start + t) / 2 - self._set_out - traits.pursuit_latency
        engaged = min(since_onset / SPEEDING_UP, 1.0) if since_onset > 0 else 0.0
        gain = engaged * (traits.pursuit_gain or 0) * (1 + (traits.wobble or 0) * self._noise)
        drift, saccades = traits.nystagmus + (1 - engaged) * DRIFT * self._noise, self._saccades
        times, way = self._path_so_far()

        def path(since: Floats) -> Points:
            at = start + np.concatenate(([0.0], since))
            z = gain * np.interp(at - (traits.lag or 0), times, way) + drift * (at - start)
            for onset, movement in saccades:
                z += movement.path(np.clip(at - onset, 0, movement.duration))
            return np.asarray(z[1:] - z[0])

        self._moves.append(Movement(UNCLASSIFIED, seconds, path))
        piece = next(self._pieces)
        self._eye = piece.events[0].end
        self._saccades = [(onset, movement) for onset, movement in saccades if onset + movement.duration > t]
        return self._as_tracked(piece.samples, t)

    def _path_so_far(self) -> tuple[Floats, Points]:
        return np.array([each[0] for each in self._way]), np.array([each[1] for each in self._way])

    def _as_tracked(self, samples: log.Samples, t: float) -> log.Samples:
        samples["t"] += self._origin
        if self.traits.offset or self._t < self._blinked + 1:
            error = LID.path(np.clip(samples["t"] - self._blinked, 0, LID.duration)) + self.traits.offset
            for side in ("", "left_", "right_"):
                samples[side + "x"] += error.real
                samples[side + "y"] += error.imag
        if t > max(self._busy, self._blinked + 1) and self._random.random() < self.traits.blinks / 60 * (t - self._t):
            self._blinked = t
        return samples

    def _answer(self, t: float, step: complex) -> None:
        traits, chance = self.traits, self._random.random(2)
        latency = max(self._random.normal(traits.latency or 0, traits.latency_sd), 0.09)
        latency = GUESS if chance[0] < traits.anticipations else latency
        wrong = bool(self.anti and chance[1] < traits.errors)
        self.answers.append(Answer(t, latency, wrong))
        self._jump(t + latency, (traits.saccade_gain or 0) * (-step if self.anti and not wrong else step))

    def _look(self, t: float) -> None:
        """The saccades that no step calls for."""
        traits, moving = self.traits, self._set_out <= t
        behind = self._way[-1][1] - complex(np.interp(t - (traits.lag or 0), *self._path_so_far())) if moving else 0
        goal = 0j if math.isnan(self._target.real) else -self._target if self.anti else self._target
        error = goal - behind - self._eye
        if traits.nystagmus and not moving and t >= self._next_beat:
            onset = t if t - self._next_beat > REFRACTORY else self._next_beat + REFRACTORY
            self._next_beat = onset + 1 / traits.beats - REFRACTORY
            self._jump(max(onset, t), error - traits.nystagmus * (0.5 / traits.beats + max(onset - t, 0)))
            self._busy -= REFRACTORY
        elif abs(error) > (TRAIL if moving else MISS) + abs(traits.nystagmus) / traits.beats:
            self._jump(t, error)
        elif traits.jerks and not moving and t >= self._next_jerk:
            self._next_jerk, away = t + 60 / traits.jerks, JERK * self._random.choice([-1, 1])
            self._jump(t, away)
            self._jump(self._busy - REFRACTORY + JERK_PAUSE, -away)

    def _jump(self, onset: float, step: complex) -> None:
        movement = max(saccade(step), slow_saccade(step, self.traits.top_speed), key=lambda each: each.duration)
        self._saccades.append((onset, movement))
        self._busy = onset + movement.duration + REFRACTORY
