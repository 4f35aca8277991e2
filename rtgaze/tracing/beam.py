"""The one decoder: Viterbi's algorithm over a network, an observation at a time, within a beam.

An observation is explained either by a node (gaze is on its region) or by an arc (gaze is on its way, or astray). So
a state is a node's number, or the count of nodes plus an arc's number. Between observations a path may stay where it
is, or move on, and it pays for each predicted look that it passes over.
"""

import math
from collections.abc import MutableSequence, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.cache import entry
from rtgaze.geometry import Floats
from rtgaze.tracing.network import FINISH, START, Arc, Network, Node

Tokens = NDArray[np.void]
Scores = tuple[Floats, Floats] | tuple[Floats, Floats, float]  # of one observation, as `Beam.step` takes them


class Moves(NamedTuple):
    stay: float  # log probability of one more observation on the same node
    skip: float  # and of a predicted look that is not made
    share: float = 1.0  # what each observation on a node counts for, after its first


class Token(Struct):
    """The best path so far into `state`."""

    state: int
    back: int  # the token before it, among those of the last observation
    score: float


class _Departure(Struct):
    """The best way to leave a node, if found at this `step`."""

    step: int
    back: int
    score: float
    queued: bool


class _Search(Struct):
    stay: float
    skip: float
    share: float
    arrive: float
    width: float
    floor: float  # a path that scores less is dropped
    step: int
    count: int  # new tokens
    head: int  # of the queue of nodes to leave
    tail: int


@kernel
def _offer(search: _Search, new: Sequence[Token], slots: Any, state: int, back: int, score: float) -> None:
    if score <= search.floor:
        return
    search.floor = max(search.floor, score - search.width)
    slot = slots[state]
    if slot >= search.count or new[slot].state != state:  # slots are never cleared, so one may be stale
        slot = slots[state] = search.count
        search.count += 1
    elif score <= new[slot].score:
        return
    new[slot].state, new[slot].back, new[slot].score = state, back, score


@kernel
def _depart(search: _Search, departures: Sequence[_Departure], queue: Any, node: int, back: int, score: float) -> None:
    if score <= search.floor:
        return
    departure = departures[node]
    if departure.step == search.step and score <= departure.score:
        return
    departure.step, departure.back, departure.score = search.step, back, score
    if not departure.queued:
        departure.queued = True
        queue[search.tail % len(queue)] = node
        search.tail += 1


@kernel
def _advance(
    memory: Sequence[_Search],
    nodes: Sequence[Node],
    arcs: Sequence[Arc],
    at: Floats,
    along: Floats,
    old: Sequence[Token],
    new: MutableSequence[Token],
    slots: Any,
    departures: Sequence[_Departure],
    queue: Any,
) -> int:
    """Fill `new` from `old`, and return how many. No score is above 0, so a path below the floor never recovers."""
    search, size = memory[0], len(nodes)
    search.step += 1
    search.floor, search.count = -math.inf, 0
    for back in range(len(old)):  # staying goes first, to raise the floor before the costly part
        state, score = old[back].state, old[back].score
        if state >= size:
            _offer(search, new, slots, state, back, score + along[arcs[state - size].lane])
        elif nodes[state].target >= 0:
            _offer(search, new, slots, state, back, score + search.stay + search.share * at[nodes[state].target])
    for back in range(len(old)):
        node, score = old[back].state, old[back].score
        if node >= size:
            node = arcs[node - size].to
            if nodes[node].target >= 0:
                _offer(search, new, slots, node, back, score + search.arrive + at[nodes[node].target])
                score += search.skip
        _depart(search, departures, queue, node, back, score)
    while search.head < search.tail:
        source = queue[search.head % len(queue)]
        search.head += 1
        departures[source].queued = False
        back, start = departures[source].back, departures[source].score
        for arc in range(nodes[source].first, nodes[source].stop):
            node, score = arcs[arc].to, start + arcs[arc].weight
            if score > search.floor:
                _offer(search, new, slots, size + arc, back, score + along[arcs[arc].lane])
                if nodes[node].target >= 0:
                    _offer(search, new, slots, node, back, score + search.arrive + at[nodes[node].target])
                    score += search.skip
                _depart(search, departures, queue, node, back, score)
    kept = 0
    for index in range(search.count):
        if new[index].score > search.floor:
            new[kept] = new[index]
            kept += 1
    return kept


class Beam:
    """Keeps the paths within `width` of the best, and `most` of them at most. It holds no path itself.

    Scores are log likelihoods, at most 0: `at` has one for each region, and `along` one for each lane.
    """

    def __init__(self, network: Network, moves: Moves, width: float = math.inf, most: int | None = None) -> None:
        self.network, self.moves, self._most = network, moves, most
        nodes, states = len(network.nodes), len(network.nodes) + len(network.arcs)
        self._memory = _Search.allocate()
        self._memory[["stay", "skip", "share", "width"]] = *moves, width
        self._new = np.zeros(states, Token.dtype)
        self._work = np.zeros(states, np.int64), np.zeros(nodes, _Departure.dtype), np.zeros(nodes, np.int64)
        self._nowhere = np.full(len(network.regions), -math.inf)
        self._finishing = np.where(network.lanes[:, 1] == FINISH, 0, -math.inf)
        arguments = self._memory, network.nodes, network.arcs, self._nowhere, self._finishing, self._new, self._new
        self._advance = entry(_advance, *map(numba.typeof, (*arguments, *self._work)))

    @staticmethod
    def start() -> Tokens:
        return np.array([(START, -1, 0.0)], Token.dtype)

    def step(self, tokens: Tokens, at: Floats, along: Floats, arrive: float = 0.0) -> Tokens:
        """The paths after one more observation. `arrive` is the log chance that a new look begins with it."""
        self._memory["arrive"] = arrive
        new = self._run(tokens, at, along)
        if self._most and len(new) > self._most:
            return new.take(np.argpartition(new["score"], -self._most)[-self._most :])
        return new

    def finish(self, tokens: Tokens) -> Tokens:
        """The paths if the protocol ends here: one for each last rule, with the state of the arc that completes it."""
        return self._run(tokens, self._nowhere, self._finishing)

    def _run(self, tokens: Tokens, at: Floats, along: Floats) -> Tokens:
        at, along = np.ascontiguousarray(at, float), np.ascontiguousarray(along, float)
        network = self.network
        count = self._advance(self._memory, network.nodes, network.arcs, at, along, tokens, self._new, *self._work)
        return np.frombuffer(bytearray(self._new[:count].data), Token.dtype)  # numpy copies records field by field


def ranking(tokens: Tokens) -> NDArray[np.intp]:
    """Best first. Of rules that tie, such as two words with the same keys, the one written first wins."""
    return np.lexsort((tokens["state"], -tokens["score"]))
