"""The one decoder: Viterbi's algorithm over a network, an observation at a time, within a beam.

An observation is explained either by a node (gaze is on its region) or by an arc (gaze is on its way, or astray). So
a state is a node's number, or the count of nodes plus an arc's number. Between observations a path may stay where it
is, or move on, and it pays for each predicted look that it passes over.
"""

import functools
import math
from collections.abc import Callable, MutableSequence, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.cache import entry
from rtgaze.geometry import Floats
from rtgaze.tracing.network import FINISH, START, Arc, Network, Node
from rtgaze.tracing.trail import MOST_KEPT, Trail

Tokens = NDArray[np.void]

SWEPT = 4096  # tokens after which the kernel returns


class Scores(NamedTuple):
    """Log likelihoods, at most 0, with a row for each observation."""

    at: Floats  # of each region
    along: Floats  # of each lane
    arrive: Floats | None = None  # that a new look begins with it


class Moves(NamedTuple):
    stay: float  # log probability of one more observation on the same node
    skip: float  # and of a predicted look that is not made
    share: float = 1.0  # what each observation on a node counts for, after its first


class Token(Struct):
    """The best path so far into `state`."""

    state: int
    back: int  # the number of the token before it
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
    most: int
    passed: int  # tokens that came before the old ones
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
    search: _Search,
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
    size = len(nodes)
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
            new[kept].back += search.passed
            kept += 1
    return kept


@kernel
def _sweep(
    memory: Sequence[_Search],
    nodes: Sequence[Node],
    arcs: Sequence[Arc],
    at: Floats,
    along: Floats,
    arrive: Floats,
    old: Sequence[Token],
    new: MutableSequence[Token],
    slots: Any,
    departures: Sequence[_Departure],
    queue: Any,
) -> tuple[int, int, int]:
    """Put each observation's tokens after the last one's in `new`, until it is full or there are too many to keep.

    Return how many observations were taken, and where the last one's tokens start and stop.
    """
    search, row, start, stop = memory[0], 0, 0, 0
    while row < len(at) and stop <= SWEPT and stop - start <= search.most:
        search.arrive = arrive[row]
        count = _advance(search, nodes, arcs, at[row], along[row], old, new[stop:], slots, departures, queue)
        search.passed += len(old)
        row, start, stop = row + 1, stop, stop + count
        old = new[start:stop]
    return row, start, stop


@functools.cache
def _compiled() -> Callable[..., Any]:
    kinds = _Search, Node, Arc, Token, _Departure
    search, nodes, arcs, tokens, departures = (numba.from_dtype(kind.dtype)[::1] for kind in kinds)
    table, column, numbers = numba.float64[:, ::1], numba.float64[::1], numba.int64[::1]
    return entry(_sweep, search, nodes, arcs, table, table, column, tokens, tokens, numbers, departures, numbers)


class Beam:
    """Keeps the paths within `width` of the best, and `most` of them at most. Their past is kept only in a `Trail`."""

    def __init__(self, network: Network, moves: Moves, width: float = math.inf, most: int = MOST_KEPT) -> None:
        self.network, self.moves, self._most = network, moves, most
        nodes, states = len(network.nodes), len(network.nodes) + len(network.arcs)
        self._memory = _Search.allocate()
        self._memory[["stay", "skip", "share", "width", "most"]] = *moves, width, most
        self._new = np.zeros(SWEPT + states, Token.dtype)
        self._work = np.zeros(states, np.int64), np.zeros(nodes, _Departure.dtype), np.zeros(nodes, np.int64)
        finishing = np.where(network.lanes[None, :, 1] == FINISH, 0, -math.inf)
        self._finish = np.full((1, len(network.regions)), -math.inf), finishing, np.zeros(1)
        self._sweep = _compiled()

    @staticmethod
    def start() -> Tokens:
        return np.array([(START, -1, 0.0)], Token.dtype)

    def follow(self, tokens: Tokens, scores: Scores, trail: Trail | None = None) -> Tokens:
        """The paths after more observations."""
        arrive = np.zeros(len(scores.at)) if scores.arrive is None else scores.arrive
        left = [np.ascontiguousarray(each, float) for each in (scores.at, scores.along, arrive)]
        while len(left[0]):
            taken, tokens = self._run(tokens, left, trail)
            left = [each[taken:] for each in left]
            if len(tokens) > self._most:
                tokens = tokens.take(np.argpartition(tokens["score"], -self._most)[-self._most :])
        return tokens

    def finish(self, tokens: Tokens, trail: Trail | None = None) -> Tokens:
        """The paths if the protocol ends here: one for each last rule, with the state of the arc that completes it."""
        return self._run(tokens, self._finish, trail)[1]

    def _run(self, tokens: Tokens, scores: Sequence[Floats], trail: Trail | None) -> tuple[int, Tokens]:
        self._memory["passed"] = trail.size if trail else 0
        network, new = self.network, self._new
        taken, start, stop = self._sweep(self._memory, network.nodes, network.arcs, *scores, tokens, new, *self._work)
        if trail:
            trail.add(tokens)
            trail.add(new[:start])
        return taken, np.frombuffer(bytearray(new[start:stop].data), Token.dtype)  # numpy copies records field by field


def ranking(tokens: Tokens) -> NDArray[np.intp]:
    """Best first. Of rules that tie, such as two words with the same keys, the one written first wins."""
    return np.lexsort((tokens["state"], -tokens["score"]))
