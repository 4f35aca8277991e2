"""The default detector: a small causal network that labels each sample at once, and again with hindsight."""

import math
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track, at, distance, is_lost
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.net.choice import Choice, choose, confidence
from rtgaze.detectors.net.model import ANSWERS, IS_FAST, IS_ONSET, SHIPPED, WINDOW, Weights, load
from rtgaze.detectors.net.network import RING, Network, advance, answer_live, answer_settled, take_in
from rtgaze.detectors.net.senses import TICK, Senses, countdown, sense
from rtgaze.detectors.parts.layers import Vector, record_at
from rtgaze.labels import FIXATION, LOST, PURSUIT

REVISES = 0.216
DROPOUT = 0.025  # seconds, or 1.5 intervals, for which the engine may go on settling without calling `step`
START = 0.6  # log odds at which a settled saccade begins
FAIR, ENOUGH = 3.1, 0.02  # log odds short of `caution` from which evidence adds up; the sum needed, times seconds
LEAP = 3.0  # degrees
_WEIGHTS = Weights.dtype

# The margins of each `Choice`.
LIVE = {
    "lose": 0.5,
    "regain": -2.0,
    "stop": -1.2,
    "shortest": 0.008,
    "pursue": 0.7,
    "to_pursuit": 0.03,
    "to_fixation": 0.16,
}
SETTLED = {"lose": 0.5, "regain": -1.1, "stop": -0.9, "pursue": 0.4, "to_pursuit": 0.02, "to_fixation": 0.02}


class NetState(Struct):
    weights: int  # their address; both eyes and every engine share one copy
    onset_odds: float
    evidence: float
    next_tick: int  # the first that has not been answered with hindsight
    next_point: int
    pencilled: int  # the first point that has not been pencilled in
    points: NDArray[np.int64] = array(int, RING)  # the point at which each tick ends, or -1 if it falls between two
    before: Vector = array(np.float32, ANSWERS)  # the answers of the last tick that settled
    between: Vector = array(np.float32, ANSWERS)
    live: Choice
    settled: Choice
    senses: Senses
    network: Network


@kernel
def _is_leap(state: NetState, track: Track, index: int) -> bool:
    """Whether gaze moved far in one step and stayed. No fixation may span that, however unlike an eye it looks."""
    before, far = at(track, index - 1), max(LEAP, 4 * state.senses.rough_noise * track.interval)
    return (
        index > 0
        and distance(before, at(track, index)) > far
        and distance(before, at(track, min(index + 2, track.newest))) > far
    )


@kernel
def _label_up_to(state: NetState, track: Track, stop: int, answers: Vector) -> None:
    """Give final labels. On a fast tracker, the points between two ticks get a blend of their answers."""
    first, earlier = state.next_point, state.settled.label
    for index in range(first, stop):
        point, share = at(track, index), np.float32((index + 1 - first) / (stop - first))
        if is_lost(point):
            state.settled.label = 0
            continue
        for question in range(ANSWERS):
            state.between[question] = share * answers[question] + (np.float32(1) - share) * state.before[question]
        starts = state.between[IS_FAST] > START or _is_leap(state, track, index)
        label = choose(state.settled, state.between, starts, track.interval)
        if index >= track.settled:
            point.label = label
    state.next_point = stop
    if state.settled.label != earlier:
        state.pencilled = stop
    for question in range(ANSWERS):
        state.before[question] = answers[question]


@kernel
def _settle(state: NetState, weights: Weights, track: Track, until: float) -> None:
    """Answer for the ticks whose window is full, and for those with a point no later than `until`."""
    net = state.network
    while state.next_tick < net.ticks:
        index = state.points[state.next_tick & (RING - 1)]
        if index >= state.next_point:
            if net.ticks - state.next_tick < WINDOW and at(track, state.next_point).t > until:
                return
            if is_lost(at(track, index)):
                _label_up_to(state, track, index + 1, state.before)
            else:
                answer_settled(net, weights, state.next_tick)
                _label_up_to(state, track, index + 1, net.answers)
        state.next_tick += 1


@kernel
def _pencil_in(state: NetState, track: Track, until: float) -> None:
    """A dropout may make these points final before their turn. Their live labels must not break the event then."""
    state.pencilled, label = max(state.pencilled, state.next_point, track.settled), state.settled.label
    while state.pencilled < track.newest and at(track, state.pencilled).t <= until:
        point = at(track, state.pencilled)
        if label in (FIXATION, PURSUIT) and point.label == FIXATION + PURSUIT - label:
            point.label = label
        state.pencilled += 1


@kernel
def _is_onset(state: NetState, odds: float, interval: float) -> bool:
    """Whether the evidence for a saccade is strong, or has been fair for long enough."""
    # A slow tracker has fewer chances to raise a false alarm, and fewer to catch a saccade, so it needs less proof.
    excess = odds - state.onset_odds + math.log(max(interval / TICK, 1.0))
    state.evidence = state.evidence + (excess + FAIR) * min(interval, TICK) if excess > -FAIR else 0.0
    return excess > 0 or state.evidence > ENOUGH


@kernel
def step(state: NetState, track: Track) -> int:
    point, net, senses = at(track, track.newest), state.network, state.senses
    weights = record_at(state.weights, _WEIGHTS)
    if point.absent:  # nothing more may come
        _settle(state, weights, track, math.inf)
        _label_up_to(state, track, track.newest, state.before)
    ticks = sense(senses, point.t, point.x, point.y, track.interval)
    if ticks:
        take_in(net, weights, senses.inputs)
    for left in range(ticks - 1, -1, -1):
        state.points[net.ticks & (RING - 1)] = -1 if left else track.newest
        advance(net, weights, countdown(left))
        _settle(state, weights, track, -math.inf)
    _settle(state, weights, track, point.t - REVISES)
    _pencil_in(state, track, point.t - REVISES + max(DROPOUT, 1.5 * track.interval))
    if is_lost(point):
        state.live.label, state.evidence = 0, 0.0
        return LOST
    answer_live(net, weights, senses.inputs)
    label = choose(state.live, net.answers, _is_onset(state, net.answers[IS_ONSET], track.interval), track.interval)
    point.p = confidence(net.answers, label)
    return label


class Net(Detector, frozen=True):
    """A recurrent network, trained on people's labels and on simulated gaze, for any tracker from 30 to 2000 Hz.

    `caution`, between 0 and 1, is how sure it must be to announce a saccade: lower is earlier, higher gives fewer false
    alarms. `model` is a file from `rtgaze train`, in place of the shipped weights. Without `pursuit`, all slow movement
    is fixation.
    """

    State = NetState
    step = step

    caution: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.957
    model: str | None = None
    pursuit: bool = True

    def revises(self) -> float:
        return REVISES

    def start(self, state: NetState) -> None:
        state.weights = load(SHIPPED if self.model is None else Path(self.model)).ctypes.data
        state.onset_odds = math.log(self.caution / (1 - self.caution))
        for choice, margins in ((state.live, LIVE), (state.settled, SETTLED)):
            for name, margin in margins.items():
                setattr(choice, name, margin)
            if not self.pursuit:
                choice.pursue = choice.to_pursuit = math.inf


DETECTOR = Net
