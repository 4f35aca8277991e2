"""The best path through a network, told as the looks that it predicts and the observations that each explains."""

import heapq
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rtgaze.errors import Error
from rtgaze.tracing.beam import Beam, Scores, ranking
from rtgaze.tracing.grammar import Rule
from rtgaze.tracing.network import START

MOST_KEPT = 100_000_000  # states on the paths that might yet prove best, over a whole protocol; 8 bytes each


class Look(NamedTuple):
    """Observations in a row on a predicted `target`, or on none. A predicted look that was not made has none."""

    target: int | None
    observations: range


class Alignment(NamedTuple):
    looks: list[Look]
    rules: list[Rule]  # in the order that they fired
    score: float


def align(beam: Beam, scores: Iterable[Scores]) -> Alignment:
    states, score = best_path(beam, scores)
    network = beam.network
    size, targets = len(network.nodes), network.nodes["target"]
    looks: list[Look] = []
    passed: list[int] = []
    before = START
    for index, state in enumerate(states):
        if state == before and (state >= size or beam.moves.stay >= _loop(beam, state)):
            looks[-1] = looks[-1]._replace(observations=range(looks[-1].observations.start, index + 1))
            continue
        arcs = _route(beam, before, state)[1]
        skipped = [*network.sources[arcs][before < size :]]
        looks += [Look(int(targets[node]), range(0)) for node in skipped if targets[node] >= 0]
        looks.append(Look(int(targets[state]) if state < size else None, range(index, index + 1)))
        passed += arcs
        before = state
    # The last state is the finish, which stands for no observation.
    last = looks.pop()
    if len(last.observations) > 1:
        looks.append(Look(None, last.observations[:-1]))
    return Alignment(looks, [network.grammar.rules[rule] for rule in network.completed[passed] if rule >= 0], score)


def best_path(beam: Beam, scores: Iterable[Scores]) -> tuple[list[int], float]:
    """The state of each observation, then that of the finish; and the score."""
    tokens, history, kept = beam.start(), [], 0
    for observation in scores:
        tokens = beam.step(tokens, *observation)
        history.append((tokens["state"].astype(np.int32), tokens["back"].astype(np.int32)))
        if (kept := kept + len(tokens)) > MOST_KEPT:
            raise Error("the protocol is too long for a model of this size; trace it a trial at a time")
    tokens = beam.finish(tokens)
    state, back, score = tokens[ranking(tokens)[0]].item()
    path = [state]
    for states, backs in reversed(history):
        path.append(int(states[back]))
        back = backs[back]
    return path[::-1], score


def _loop(beam: Beam, node: int) -> float:
    """The score of coming back to a node through the grammar, if that could beat staying on it."""
    return _route(beam, node, node, beam.moves.stay)[0]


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
