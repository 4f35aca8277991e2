"""I-HMM: a hidden Markov model of speed, with a slow state and a fast one, that trains itself."""

import math
from collections.abc import Sequence

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track, at
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.noise import TINY
from rtgaze.detectors.parts.spans import Brief, Stretch, samples
from rtgaze.detectors.parts.threshold import Threshold, measure
from rtgaze.detectors.parts.viterbi import Viterbi, decode
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import Positive

SLOW, FAST = 0, 1
STARTS = ((15.0, 15.0), (150.0, 100.0))  # mean and SD of speed in each state, before any gaze is seen
START_WEIGHT = 0.1  # seconds of gaze that those are worth
NARROWEST = 5.0  # the slow state's least SD, so that on a quiet tracker drift is no saccade
APART = 6.0  # the fast state's mean and SD stay this many slow SDs clear, or a long fixation would split in two


class Speeds(Struct):
    mean: float
    variance: float
    weight: float  # seconds of gaze behind them
    duration: float


class IHMMState(Struct):
    span: float
    lag: float
    memory: float
    p_fast: float
    threshold: Threshold
    viterbi: Viterbi
    speeds: Sequence[Speeds] = array(Speeds, 2)


@kernel
def learn(speeds: Speeds, pace: float, seconds: float, kept: float) -> None:
    """One step of online expectation-maximisation, in which `pace` counts for `seconds`."""
    speeds.weight = max(speeds.weight * kept, START_WEIGHT) + seconds
    share, deviation = seconds / speeds.weight, pace - speeds.mean
    speeds.mean += share * deviation + TINY
    speeds.variance += share * (deviation**2 - speeds.variance)


@kernel
def step(state: IHMMState, track: Track) -> int:
    viterbi, slow, fast = state.viterbi, state.speeds[SLOW], state.speeds[FAST]
    pace = measure(state.threshold, track, state.span)
    if track.newest <= track.tracked_from:
        viterbi.count, state.p_fast = 0, 0.0
        return FIXATION
    tick = max(state.span, track.interval)
    share = track.interval / tick  # spans overlap, so each brings only part of an observation
    for which in (SLOW, FAST):
        speeds = state.speeds[which]
        viterbi.evidence[which] = -share * ((pace - speeds.mean) ** 2 / speeds.variance + math.log(speeds.variance)) / 2
        viterbi.transition[which, which] = -track.interval / speeds.duration
        viterbi.transition[which, 1 - which] = math.log(-math.expm1(-tick / speeds.duration))
    label = decode(viterbi, track, track.newest, track.newest + 1, samples(track, state.lag))

    stays, starts = math.exp(viterbi.transition[FAST, FAST]), -math.expm1(viterbi.transition[SLOW, SLOW])
    prior = state.p_fast * stays + (1 - state.p_fast) * starts
    state.p_fast = prior / (prior + (1 - prior) * math.exp(viterbi.evidence[SLOW] - viterbi.evidence[FAST]))
    at(track, track.newest).p = state.p_fast if label == SACCADE else 1 - state.p_fast
    kept = math.exp(-track.interval / state.memory)
    learn(slow, pace, (1 - state.p_fast) * track.interval, kept)
    learn(fast, min(pace, 1000.0), state.p_fast * track.interval, kept)
    slow.variance = max(slow.variance, NARROWEST**2)
    fast.mean = max(fast.mean, slow.mean + APART * math.sqrt(slow.variance))
    fast.variance = max(fast.variance, APART**2 * slow.variance)
    return label


class IHMM(Detector, frozen=True):
    """Hidden Markov model (Salvucci & Anderson 1998).

    Speed over `span` is Gaussian in each state, and both Gaussians are learnt from the last `memory` of gaze. The
    states last `fixation_duration` and `saccade_duration` on average. Viterbi's path is final after `lag`.
    """

    State = IHMMState
    step = step

    span: Brief = 0.008
    lag: Stretch = 0.1
    memory: Positive = 10.0
    fixation_duration: Stretch = 0.3
    saccade_duration: Stretch = 0.04

    def revises(self) -> float:
        return self.lag

    def start(self, state: IHMMState) -> None:
        super().start(state)
        state.viterbi.states = 2
        for which, duration in enumerate((self.fixation_duration, self.saccade_duration)):
            speeds, (mean, sd) = state.speeds[which], STARTS[which]
            speeds.mean, speeds.variance, speeds.duration = mean, sd**2, duration


DETECTOR = IHMM
