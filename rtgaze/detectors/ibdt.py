"""I-BDT: Bayesian decisions between fixation, saccade and pursuit, from a model that trains itself."""

import math

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, distance, speed, window_start
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.gate import Gate, close_gate, is_saccade
from rtgaze.detectors.parts.noise import TINY
from rtgaze.labels import FIXATION, PURSUIT, SACCADE
from rtgaze.plugins import NonNegative, Positive

REVISES = 0.2
LEARNING_TIME = 5.0  # seconds of gaze that the mixture remembers
FAST_MEAN = math.log(120.0)  # saccades are alike on every tracker, so only the slow component has to be learnt
FAST_VARIANCE = 0.2
FIXATION_SPREAD = 0.53  # how far past `pursuit_speed`, as a share of it, a fixation's likelihood falls to 1/e
STEP_DELAY = 0.008  # the pursuit model waits this long for a saccade's start to be found
SURE = 0.9  # pursuit starts above this probability, and ends below its complement


class Mixture(Struct):
    """Two Gaussians over log speed, the slow one fitted by stepwise expectation-maximisation."""

    mean: float
    variance: float
    count: float


class Drift(Struct):
    """The eye's velocity with saccades left out, smoothed twice, and how steadily it has been moving."""

    next: int
    rough_x: float
    rough_y: float
    x: float
    y: float
    ratio: float
    prior: float
    p: float
    pursuing: bool


class IBDTState(Struct):
    span: float
    floor: float
    start_odds: float
    keep_odds: float
    pursuit_speed: float
    smoothing: float
    memory: float
    refixation: float
    start: int
    mixture: Mixture
    gate: Gate
    drift: Drift


@kernel
def saccade_odds(mixture: Mixture, value: float, interval: float) -> float:
    """The log likelihood ratio of fast to slow for `value`, which the mixture then learns from."""
    fast_mean = max(FAST_MEAN, mixture.mean + 1)
    # As in the paper, each Gaussian is flat on its far side.
    above, below = max(value - mixture.mean, 0.0), min(value - fast_mean, 0.0)
    odds = (above**2 / mixture.variance - below**2 / FAST_VARIANCE + math.log(mixture.variance / FAST_VARIANCE)) / 2
    slow = 1 / (1 + math.exp(min(odds, 5.0) - 2))
    mixture.count = min(mixture.count + slow, 1 + LEARNING_TIME / interval)
    share, deviation = slow / mixture.count, value - mixture.mean
    mixture.mean += share * deviation
    mixture.variance = max(mixture.variance + share * (deviation**2 - mixture.variance), 0.01)
    return odds


@kernel
def follow_drift(state: IBDTState, track: Track, index: int) -> None:
    """Take in the step that ends at `index`, and update the probability of pursuit."""
    drift, a, b = state.drift, at(track, index - 1), at(track, index)
    if b.label == SACCADE:
        # Pursuit carries on through a catch-up saccade; a long one goes to something else.
        kept = state.refixation / (state.refixation + distance(a, b))
        drift.rough_x, drift.rough_y = drift.rough_x * kept, drift.rough_y * kept
        drift.x, drift.y = drift.x * kept, drift.y * kept
        return
    dt = b.t - a.t
    gain = dt / (state.smoothing + dt)
    drift.rough_x += gain * ((b.x - a.x) / dt - drift.rough_x) + TINY
    drift.rough_y += gain * ((b.y - a.y) / dt - drift.rough_y) + TINY
    drift.x += gain * (drift.rough_x - drift.x)
    drift.y += gain * (drift.rough_y - drift.y)
    excess = math.sqrt(drift.x**2 + drift.y**2) / state.pursuit_speed - 1
    gain = dt / (state.memory + dt)
    drift.prior += gain * (drift.ratio - drift.prior)
    drift.ratio += gain * ((excess > 0) - drift.ratio) + TINY
    pursuit = drift.ratio * drift.prior
    fixation = (math.exp(-(min(excess / FIXATION_SPREAD, 5.0) ** 2)) if excess > 0 else 1.0) * (1 - drift.prior) / 2
    drift.p = pursuit / (pursuit + fixation)


@kernel
def step(state: IBDTState, track: Track) -> int:
    point, drift = at(track, track.newest), state.drift
    slow_label = PURSUIT if drift.pursuing else FIXATION
    if track.newest <= track.tracked_from:
        close_gate(state.gate, track)
        drift.next = track.tracked_from + 1
        return slow_label

    state.start = window_start(track, state.start, state.span)
    value = math.log(state.floor + speed(at(track, state.start), point))
    odds = saccade_odds(state.mixture, value, track.interval)
    fast = is_saccade(state.gate, track, odds > state.start_odds, odds > state.keep_odds, slow_label)

    while drift.next < track.newest and (point.t - at(track, drift.next).t >= STEP_DELAY or drift.next < track.settled):
        if not at(track, drift.next).lid:
            follow_drift(state, track, drift.next)
        drift.next += 1
    if fast:
        point.p = 1 / (1 + math.exp(-max(odds - state.keep_odds, -30.0)))
        return SACCADE

    if (drift.p < 1 - SURE) if drift.pursuing else (drift.p > SURE):
        # The evidence took time to build up, so the change began earlier, though not before the last saccade.
        drift.pursuing = not drift.pursuing
        index = track.newest - 1
        while index >= max(track.settled, track.tracked_from) and at(track, index).label == slow_label:
            at(track, index).label = PURSUIT if drift.pursuing else FIXATION
            index -= 1
    point.p = drift.p if drift.pursuing else 1 - drift.p
    return PURSUIT if drift.pursuing else FIXATION


class IBDT(Detector, frozen=True):
    """Bayesian decision theory (Santini et al. 2016), as a stream at any rate.

    A mixture over log(`floor` + speed) learns the tracker's noise as it runs. A saccade starts when its log odds pass
    `start_odds` and lasts while they pass `keep_odds`; `span`, `hold` and `min_amplitude` are as in I-VT. Between
    saccades, the paper's movement ratio (the share of the last `memory` spent moving) gives the likelihood and the
    prior of pursuit. Sample-to-sample speed hides pursuit in noise above 60 Hz, so "moving" means that velocity,
    smoothed over `smoothing` with saccades left out, is above `pursuit_speed`. A saccade of
    about `refixation` degrees or more wipes out that velocity.
    """

    State = IBDTState
    step = step

    span: Positive = 0.013
    floor: Positive = 15.0
    start_odds: float = 2.4
    keep_odds: float = 0.85
    hold: NonNegative = 0.025
    min_amplitude: NonNegative = 0.38
    pursuit_speed: Positive = 2.5
    smoothing: Positive = 0.056
    memory: Positive = 0.024
    refixation: Positive = 4.8

    def revises(self) -> float:
        return REVISES

    def start(self, state: IBDTState) -> None:
        super().start(state)
        state.mixture.mean, state.mixture.variance, state.mixture.count = math.log(self.floor + 12), 0.1, 4.0
        state.gate.hold, state.gate.min_amplitude, state.gate.delay = self.hold, self.min_amplitude, self.span / 3


DETECTOR = IBDT
