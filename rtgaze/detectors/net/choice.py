"""From the network's log odds to labels that do not flicker."""

import numpy as np

from rtgaze.compiled import Struct, kernel
from rtgaze.detectors.net.model import IS_FAST, IS_LOST, IS_PSO, IS_PURSUIT
from rtgaze.detectors.parts.layers import Vector, sigmoid
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE

SLOWEST_FOR_PSO = 0.009  # interval; on a slower tracker an oscillation is part of its saccade
NEW_SACCADE = -3.0  # an oscillation gives way to another saccade only below these odds
MODESTY = np.float32(0.8)  # a fixation or pursuit is announced just as its odds swing its way, which flatters them


class Choice(Struct):
    """A label changes only when the log odds pass a margin."""

    label: int
    lose: float  # a blink or noise begins above this
    regain: float  # and ends below this
    stop: float  # a saccade goes on above this
    pursue: float  # after a saccade, pursuit is chosen above this
    to_pursuit: float  # seconds times log odds that it takes to change from fixation to pursuit
    to_fixation: float
    shortest: float  # seconds that a saccade lasts at least
    age: float  # of the present saccade
    doubt: float  # what has built up against the present label


@kernel
def choose(choice: Choice, answers: Vector, starts: bool, dt: float) -> int:
    """The next label. `starts` says whether the evidence is enough to begin a saccade."""
    label = choice.label
    choice.age += dt
    if answers[IS_LOST] > (choice.regain if label == LOST else choice.lose):
        label = LOST
    elif label in (SACCADE, PSO) and (starts or answers[IS_FAST] > choice.stop or choice.age < choice.shortest):
        swings = answers[IS_PSO] > (NEW_SACCADE if label == PSO else 0.0)
        label = PSO if swings and dt <= SLOWEST_FOR_PSO else SACCADE
    elif starts:
        label, choice.age = SACCADE, 0.0
    elif label in (FIXATION, PURSUIT):
        odds = answers[IS_PURSUIT]
        choice.doubt = max(choice.doubt + dt * (odds if label == FIXATION else -odds), 0.0)
        if choice.doubt > (choice.to_pursuit if label == FIXATION else choice.to_fixation):
            label, choice.doubt = FIXATION + PURSUIT - label, 0.0
    else:
        label, choice.doubt = PURSUIT if answers[IS_PURSUIT] > choice.pursue else FIXATION, 0.0
    choice.label = label
    return label


@kernel
def confidence(answers: Vector, label: int) -> float:
    """The probability of `label`. A saccade's includes its oscillation."""
    seen = 1.0 - sigmoid(answers[IS_LOST])
    if label == LOST:
        return float(1 - seen)
    if label in (SACCADE, PSO):
        return float(seen * sigmoid(answers[IS_FAST]))
    odds = answers[IS_PURSUIT] if label == PURSUIT else -answers[IS_PURSUIT]
    return float(seen * sigmoid(-MODESTY * answers[IS_FAST]) * sigmoid(MODESTY * odds))
