"""The best path through a network, told as the looks that it predicts and the observations that each explains."""

import heapq
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtgaze.tracing.beam import Beam, Scores, ranking
from rtgaze.tracing.grammar import Rule
from rtgaze.tracing.network import START
from rtgaze.tracing.trail import Trail


class Look(NamedTuple):
    """Observations in a row on a predicted `target`, or on none. A predicted look that was not made has none."""

    target: int | None
    observations: range


class Alignment(NamedTuple):
    looks: list[Look]
    rules: list[Rule]  # in the order that they fired
    score: float


class Move(NamedTuple):
    """From one state to another: the looks that it passes over, the rules that it completes, and where it ends."""

    missed: list[Look]
    rules: list[Rule]
    target: int | None


def align(beam: Beam, scores: Iterable[Scores], known: dict[tuple[int, int], Move] | None = None) -> Alignment:
    """`known` keeps the moves that are worked out, for the next protocol on this network."""
    known = {} if known is None else known
    states, score = best_path(beam, scores)
    befores = np.append(START, states[:-1])
    repeats = states == befores
    staying = [state for state in np.unique(states[repeats]).tolist() if _stays(beam, state)]
    firsts = np.flatnonzero(~(repeats & np.isin(states, staying)))
    runs = map(range, firsts.tolist(), [*firsts[1:].tolist(), len(states)])
    looks: list[Look] = []
    fired: list[Rule] = []
    for pair, run in zip(zip(befores[firsts].tolist(), states[firsts].tolist(), strict=True), runs, strict=True):
        missed, rules, target = known.get(pair) or known.setdefault(pair, _move(beam, *pair))
        looks += *missed, Look(target, run)
        fired += rules
    # The last state is the finish, which stands for no observation.
    last = looks.pop()
    if len(last.observations) > 1:
        looks.append(Look(None, last.observations[:-1]))
    return Alignment(looks, fired, score)


def best_path(beam: Beam, scores: Iterable[Scores]) -> tuple[NDArray[np.int64], float]:
    """The state of each observation, then that of the finish; and the score."""
    tokens, trail = beam.start(), Trail()
    for block in scores:
        tokens = beam.follow(tokens, block, trail)
    tokens = beam.finish(tokens, trail)
    state, back, score = tokens[ranking(tokens)[0]].item()
    return np.append(trail.path(back), state), score


def _stays(beam: Beam, state: int) -> bool:
    """Whether one more observation there is the same look, and not a return through the grammar."""
    return state >= len(beam.network.nodes) or beam.moves.stay >= _route(beam, state, state, beam.moves.stay)[0]


def _move(beam: Beam, before: int, state: int) -> Move:
    network, arcs = beam.network, _route(beam, before, state)[1]
    size, targets = len(network.nodes), network.nodes["target"]
    passed = targets[network.sources[arcs][before < size :]].tolist()
    rules = [network.grammar.rules[rule] for rule in network.completed[arcs].tolist() if rule >= 0]
    missed = [Look(target, range(0)) for target in passed if target >= 0]
    return Move(missed, rules, int(targets[state]) if state < size else None)


def _route(beam: Beam, before: int, state: int, floor: float = -math.inf) -> tuple[float, list[int]]:
    """The best score and arcs from one state to the next, which the decoder does not keep: Dijkstra's algorithm."""
    nodes, arcs = beam.network.nodes, beam.network.arcs
    size = len(nodes)
    origin = before if before < size else int(arcs["to"][before - size])
    if before >= size and origin == state:
        return 0.0, []
    waiting: list[tuple[float, bool, int, list[int]]] = [(0.0, True, origin, [])]
    left = set()
    while waiting:
        cost, going_on, node, route = heapq.heappop(waiting)
        if -cost <= floor:
            break
        if not going_on:
            return -cost, route
        if node not in left:
            left.add(node)
            _, first, stop = nodes[node].item()
            for arc, (to, _, weight) in enumerate(arcs[first:stop].tolist(), first):
                arrived = state in (to, size + arc)
                skip = beam.moves.skip if not arrived and nodes["target"][to] >= 0 else 0
                heapq.heappush(waiting, (cost - weight - skip, not arrived, to, [*route, arc]))
    return -math.inf, []
