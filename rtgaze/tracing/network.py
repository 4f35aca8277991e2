"""A grammar as the graph that the decoder walks."""

import math
from collections.abc import Sequence

import numpy as np

from rtgaze.compiled import Struct
from rtgaze.tracing.grammar import Grammar

END, START = 0, 1  # nodes
GOAL, FINISH = -1, -2  # the `target` of nodes at which no look is predicted


class Node(Struct):
    """A predicted look at a region, or a goal. Its arcs are those from `first` up to `stop`."""

    target: int
    first: int
    stop: int


class Arc(Struct):
    to: int
    lane: int  # which pair of targets it runs between
    weight: float


class Network:
    """The rules of a goal share the nodes of their common beginnings, so a lexicon becomes a tree.

    The weights along a rule add up to `trust` times its log probability. Each is paid as early as it is certain to be
    paid, which lets a beam drop unlikely rules at their first letters.
    """

    def __init__(self, grammar: Grammar, regions: Sequence[str], trust: float = 1.0) -> None:
        grammar.check_targets(regions)
        self.grammar, self.regions = grammar, list(regions)
        rules, width = grammar.rules, len(regions)
        code = {name: index for index, name in enumerate(regions)}
        goals = {None: END} | {goal: node for node, goal in enumerate(grammar.goals, START)}
        log_p = np.array([math.log(rule.p or 1) for rule in rules])

        # The likeliest rules go first, so the rule that makes a node is the likeliest through it.
        children: dict[int, int] = {}
        makers, lasts = [-1] * len(goals), [0] * len(rules)
        for index in np.argsort(-log_p, kind="stable").tolist():
            node = goals[rules[index].goal]
            for name in rules[index].targets:
                node = children.setdefault(node * width + code[name], len(makers))
                if node == len(makers):
                    makers.append(index)
            lasts[index] = node
        parents, targets = np.divmod(np.fromiter(children, int, len(children)), width)
        self.likeliest = np.array(makers)
        """For each node, the likeliest rule through it."""

        paid = np.where(self.likeliest < 0, 0, log_p[self.likeliest])
        sources = np.r_[parents, lasts]
        order = np.argsort(sources, kind="stable")
        self.sources = sources[order]
        self.completed = np.r_[np.full(len(parents), -1), np.arange(len(rules))][order]
        """For each arc, the rule that it completes, or -1."""

        self.nodes, self.arcs = np.zeros(len(makers), Node.dtype), np.zeros(len(order), Arc.dtype)
        self.nodes["target"] = np.r_[FINISH, np.full(len(goals) - 1, GOAL), targets]
        bounds = np.searchsorted(self.sources, np.arange(len(makers) + 1))
        self.nodes["first"], self.nodes["stop"] = bounds[:-1], bounds[1:]
        self.arcs["to"] = np.r_[np.arange(len(goals), len(makers)), [goals[rule.then] for rule in rules]][order]
        self.arcs["weight"] = trust * (np.r_[paid[len(goals) :], log_p] - paid[sources])[order]

        ends = self.nodes["target"] - FINISH
        pairs, self.arcs["lane"] = np.unique(
            ends[self.sources] * (width + 2) + ends[self.arcs["to"]], return_inverse=True
        )
        self.lanes = np.column_stack(np.divmod(pairs, width + 2)) + FINISH
        """The targets at the two ends of each lane."""
