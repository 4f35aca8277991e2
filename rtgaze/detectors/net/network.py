"""Running the network: a recurrent layer on a clock, a head for the newest sample, and one with hindsight."""

import numpy as np

from rtgaze.compiled import Struct, array, kernel
from rtgaze.detectors.net.layers import Vector, carry_back, dense, rectify, sigmoid, tanh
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

RING = 64  # ticks kept: a power of two above the window


class Network(Struct):
    ticks: int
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
def advance(net: Network, weights: Weights, inputs: Vector) -> None:
    """One tick."""
    gates = net.gates
    dense(gates, weights.gate_bias, inputs, weights.sensed)
    dense(gates, gates, net.hidden, weights.recurrent)
    for unit in range(HIDDEN):
        news = sigmoid(gates[unit]) * tanh(gates[2 * HIDDEN + unit])
        net.cells[unit] = sigmoid(gates[HIDDEN + unit]) * net.cells[unit] + news
    for unit in range(HIDDEN):
        net.hidden[unit] = sigmoid(gates[3 * HIDDEN + unit]) * tanh(net.cells[unit])
    memo = net.memos[net.ticks & (RING - 1)]
    dense(memo, weights.memo_bias, net.hidden, weights.memo)
    for channel in range(CARRIED):
        memo[channel] = sigmoid(memo[channel])
        memo[CARRIED + channel] *= np.float32(1) - memo[channel]
    net.ticks += 1


@kernel
def answer_live(net: Network, weights: Weights, inputs: Vector) -> None:
    """Answer for the newest sample, from its own inputs and the last tick's context."""
    dense(net.live, net.memos[(net.ticks - 1) & (RING - 1), CONTEXT:], inputs, weights.live)
    rectify(net.live)
    dense(net.answers, weights.live_out_bias, net.live, weights.live_out)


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
    dense(net.settled, weights.settled_bias, net.tapped, weights.tapped)
    dense(net.settled, net.settled, net.carried, weights.carried)
    rectify(net.settled)
    dense(net.answers, weights.settled_out_bias, net.settled, weights.settled_out)
