"""Salvucci's three ways to trace a protocol. They differ only in what they observe and how they score it."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import get_args

import numpy as np

from rtgaze.errors import UsageError
from rtgaze.geometry import Floats
from rtgaze.regions import Region
from rtgaze.tracing.alignment import Alignment, Move, align
from rtgaze.tracing.areas import Areas
from rtgaze.tracing.beam import Beam, Moves, Scores
from rtgaze.tracing.grammar import Grammar
from rtgaze.tracing.likelihood import Likelihood, rising
from rtgaze.tracing.network import Network
from rtgaze.tracing.points import Points
from rtgaze.tracing.protocols import Place, Protocol
from rtgaze.tracing.trace import Fixation, Method, Step, Trace

MOVES = {
    "target": Moves(stay=0, skip=-1),  # an edit costs 1, and looking again at the same region is none
    "fixation": Moves(stay=math.log(0.5), skip=math.log(0.01)),
    "point": Moves(stay=0, skip=math.log(0.01)),
}
TIE = 1e-6  # among alignments with equally few edits, target tracing takes the likelier rules
SPREAD, ACCURACY = 0.22, 0.25  # of looks about a region's centre: a share of its size, and the tracker's degrees
BRIEF = 0.15  # seconds; a fixation this long is as likely to be predicted as not
EXACT, BEAM_WIDTH = 5000, 40.0  # a model with more states than this is searched in a beam that keeps as many
BLOCK = 256  # observations scored at once


class Tracer:
    """Traces protocols with one model, over regions in degrees."""

    def __init__(self, model: Grammar, regions: Iterable[Region], method: Method = "fixation") -> None:
        if method not in get_args(Method):
            raise UsageError(f"there is no {method!r} tracing; use one of {', '.join(get_args(Method))}")
        self.model, self.method, self.areas = model, method, Areas(regions)
        self._network = network = Network(model, self.areas.names, TIE if method == "target" else 1)
        self._moves: dict[tuple[int, int], Move] = {}
        spreads = np.hypot(SPREAD * self.areas.sizes, ACCURACY)
        self._likelihood = Likelihood(self.areas.centres, spreads, network.lanes)

    def trace(self, protocol: Protocol) -> Trace:
        if self.method == "point":
            points = Points(protocol)
            found = self._align(self._point_scores(points), points.weight)
            return self._trace(found, points.fixations, -found.score / max(len(points.t) * points.weight, 1))
        places = protocol.fixations
        onset, offset, x, y = np.fromiter(itertools.chain.from_iterable(places), float).reshape(-1, 4).T
        if self.method == "fixation":
            meant = rising(offset - onset, BRIEF)
            found = self._align(Scores(*self._likelihood.scores(x[b], y[b], meant[b])) for b in _blocks(len(x)))
            cost = -found.score
        else:
            inside = self.areas.containing(x, y)
            inserted = np.broadcast_to(TIE - 1, (len(x), len(self._network.lanes)))
            found = self._align(Scores(inside[b] - 1.0, inserted[b]) for b in _blocks(len(x)))
            cost = _edits(found, inside)
        return self._trace(found, lambda run: places[run.start : run.stop], cost / max(len(places), 1))

    def _align(self, scores: Iterable[Scores], share: float = 1.0) -> Alignment:
        width = math.inf if len(self._network.nodes) + len(self._network.arcs) <= EXACT else BEAM_WIDTH
        return align(Beam(self._network, MOVES[self.method]._replace(share=share), width, EXACT), scores, self._moves)

    def _point_scores(self, points: Points) -> Iterator[Scores]:
        for block in _blocks(len(points.t)):
            at, along = self._likelihood.scores(points.x[block], points.y[block], points.meant[block])
            yield Scores(at, points.weight * along, np.log(points.arrive[block]))

    def _trace(self, found: Alignment, places: Callable[[range], Iterable[Place]], mismatch: float) -> Trace:
        fixations: list[Fixation] = []
        steps: list[Step] = []
        for look in found.looks:
            target, first = None if look.target is None else self.areas.names[look.target], len(fixations)
            fixations += [Fixation(*place, target) for place in places(look.observations)]
            if target is not None or len(fixations) > first:
                steps.append(Step(target, tuple(range(first, len(fixations)))))
        choices = [rule for rule in found.rules if len(self.model.goals[rule.goal]) > 1] or found.rules
        rules = list(map(functools.cache(str), found.rules))  # a long protocol fires a few rules many times
        return Trace(self.method, fixations, steps, rules, choices[0].label, float(mismatch))


def _blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + BLOCK) for start in range(0, count, BLOCK))


def _edits(found: Alignment, inside: Floats) -> int:
    """Insertions, deletions and substitutions."""
    return sum(
        len(run) if target is None else int(np.count_nonzero(inside[run, target] == 0)) if run else 1
        for target, run in found.looks
    )
