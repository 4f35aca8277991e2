"""The best path through a network, told as the looks that it predicts and the observations that each explains."""

import functools
import heapq
import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

from rtgaze.tracing.beam import Beam, Scores, Trail, ranking
from rtgaze.tracing.grammar import Rule
from rtgaze.tracing.network import START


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

    @functools.cache
    def stays(state: int) -> bool:
        """Whether one more observation there is the same look, and not a return through the grammar."""
        return state >= size or beam.moves.stay >= _route(beam, state, state, beam.moves.stay)[0]

    @functools.cache
    def move(before: int, state: int) -> tuple[list[Look], list[Rule], int | None]:
        """The looks that it passes over, the rules that it completes, and the target that it reaches."""
        arcs = _route(beam, before, state)[1]
        passed = targets[network.sources[arcs][before < size :]].tolist()
        rules = [network.grammar.rules[rule] for rule in network.completed[arcs].tolist() if rule >= 0]
        missed = [Look(target, range(0)) for target in passed if target >= 0]
        return missed, rules, int(targets[state]) if state < size else None

    befores = [START, *states]
    firsts = [index for index, state in enumerate(states) if state != befores[index] or not stays(state)]
    looks: list[Look] = []
    fired: list[Rule] = []
    for first, stop in itertools.pairwise([*firsts, len(states)]):
        missed, rules, target = move(befores[first], states[first])
        looks += *missed, Look(target, range(first, stop))
        fired += rules
    # The last state is the finish, which stands for no observation.
    last = looks.pop()
    if len(last.observations) > 1:
        looks.append(Look(None, last.observations[:-1]))
    return Alignment(looks, fired, score)


def best_path(beam: Beam, scores: Iterable[Scores]) -> tuple[list[int], float]:
    """The state of each observation, then that of the finish; and the score."""
    tokens, trail = beam.start(), Trail()
    for block in scores:
        tokens = beam.follow(tokens, block, trail)
    tokens = beam.finish(tokens, trail)
    state, back, score = tokens[ranking(tokens)[0]].item()
    return [*trail.path(back), state], score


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
