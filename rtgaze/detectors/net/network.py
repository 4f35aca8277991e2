"""Running the network: a recurrent layer on a clock, a head for the newest sample, and one with hindsight."""

import numpy as np

from rtgaze.compiled import Struct, array, kernel
from rtgaze.detectors.net.model import (
    ANSWERS,
    CARRIED,
    CONTEXT,
    HIDDEN,
    LIVE,
    MEMO,
    NOTED,
    NOTES,
    SETTLED,
    TAPS,
    WINDOW,
    Weights,
)
from rtgaze.detectors.parts.layers import Vector, carry_back, dense, rectify, sigmoid, tanh

RING = 64  # ticks kept: a power of two above the window


class Network(Struct):
    ticks: int
    sensed: Vector = array(np.float32, 4 * HIDDEN)  # what the inputs add to the gates
    gates: Vector = array(np.float32, 4 * HIDDEN)
    cells: Vector = array(np.float32, HIDDEN)
    hidden: Vector = array(np.float32, HIDDEN)
    memos: Vector = array(np.float32, RING, MEMO)
    carried: Vector = array(np.float32, CARRIED)
    tapped: Vector = array(np.float32, len(TAPS) * NOTED)
    live: Vector = array(np.float32, LIVE)
    settled: Vector = array(np.float32, SETTLED)
    answers: Vector = array(np.float32, ANSWERS)


@kernel
def take_in(net: Network, weights: Weights, inputs: Vector) -> None:
    """Once for all the ticks of a sample. They differ only in the last input, which must be zero here."""
    dense(net.sensed, weights.gate_bias, inputs, weights.sensed, weights.unit)


@kernel
def advance(net: Network, weights: Weights, last_input: float) -> None:
    """One tick."""
    gates, share = net.gates, np.float32(last_input) * weights.unit
    for gate in range(4 * HIDDEN):
        gates[gate] = net.sensed[gate] + share * np.float32(weights.sensed[-1, gate])
    dense(gates, gates, net.hidden, weights.recurrent, weights.unit)
    for unit in range(HIDDEN):
        news = sigmoid(gates[unit]) * tanh(gates[2 * HIDDEN + unit])
        net.cells[unit] = sigmoid(gates[HIDDEN + unit]) * net.cells[unit] + news
    for unit in range(HIDDEN):
        net.hidden[unit] = sigmoid(gates[3 * HIDDEN + unit]) * tanh(net.cells[unit])
    memo = net.memos[net.ticks & (RING - 1)]
    dense(memo, weights.memo_bias, net.hidden, weights.memo, weights.unit)
    for channel in range(CARRIED):
        memo[channel] = sigmoid(memo[channel])
        memo[CARRIED + channel] *= np.float32(1) - memo[channel]
    net.ticks += 1


@kernel
def answer_live(net: Network, weights: Weights, inputs: Vector) -> None:
    """Answer for the newest sample, from its own inputs and the last tick's context."""
    dense(net.live, net.memos[(net.ticks - 1) & (RING - 1), CONTEXT:], inputs, weights.live, weights.unit)
    rectify(net.live)
    dense(net.answers, weights.live_out_bias, net.live, weights.live_out, weights.unit)


@kernel
def answer_settled(net: Network, weights: Weights, tick: int) -> None:
    """Answer for an earlier tick, from those since.

    The gates let the network choose how far news travels: the end of a pursuit can speak for its start, and a saccade
    can shut out what follows it.
    """
    count = min(net.ticks - tick, WINDOW)
    carry_back(net.carried, net.memos, tick + count - 1, count)
    for tap in range(len(TAPS)):
        memo, known = net.memos[(tick + TAPS[tap]) & (RING - 1)], np.float32(TAPS[tap] < count)
        for channel in range(NOTED):
            net.tapped[tap * NOTED + channel] = known * memo[NOTES + channel]
    dense(net.settled, weights.settled_bias, net.tapped, weights.tapped, weights.unit)
    dense(net.settled, net.settled, net.carried, weights.carried, weights.unit)
    rectify(net.settled)
    dense(net.answers, weights.settled_out_bias, net.settled, weights.settled_out, weights.unit)
