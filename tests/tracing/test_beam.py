"""The decoder against slow and obvious twins, on small random models."""

import itertools
import math

import numpy as np
import pytest

import rtgaze
from rtgaze.tracing import Grammar, Rule
from rtgaze.tracing.alignment import align
from rtgaze.tracing.beam import Beam, Moves, Scores
from rtgaze.tracing.network import FINISH, GOAL, Network

NAMES = "ABCD"
MOVES = Moves(stay=math.log(0.4), skip=math.log(0.05))


def random_model(random):
    """With shared beginnings, loops, empty rules and rules that only name a goal."""
    goals, rules = ["s", "u", "v"][: random.integers(1, 4)], []
    for goal, onward in zip(goals, [*goals[1:], None], strict=True):
        thens = [onward, *random.choice([*goals, None], random.integers(0, 4))]
        for then, p in zip(thens, random.dirichlet(np.ones(len(thens))), strict=True):
            rules.append(Rule(goal, tuple(random.choice(list(NAMES), random.integers(0, 4)).tolist()), then, p))
    return Grammar(rules)


def viterbi(model, at, along):
    """A full transition matrix, straight from the rules: a state for each of their looks, and for each gap."""
    start = model.rules[0].goal
    points = [*model.goals, None] + [(r, i) for r, rule in enumerate(model.rules) for i in range(len(rule.targets) + 1)]
    place = {point: index for index, point in enumerate(points)}
    silent = np.where(np.eye(len(points)), 0, -np.inf)
    states = []  # where it is entered and left, its score for each observation, and for staying
    for r, rule in enumerate(model.rules):
        codes = [GOAL, *map(NAMES.index, rule.targets), GOAL if rule.then else FINISH]
        silent[place[rule.goal], place[r, 0]] = math.log(rule.p)
        silent[place[r, len(rule.targets)], place[rule.then]] = 0
        for i, lane in enumerate(itertools.pairwise(codes)):
            # A gap before a look leads only to that look; the last gap leads only to the next goal.
            last = i == len(rule.targets)
            states.append((place[r, i], place[rule.then] if last else place[r, i], along[lane], 0))
            if not last:
                silent[place[r, i], place[r, i + 1]] = MOVES.skip
                states.append((place[r, i], place[r, i + 1], at[:, lane[1]], MOVES.stay))
    for via in range(len(points)):
        silent = np.maximum(silent, silent[:, [via]] + silent[[via]])
    entered, left, emitted, stay = map(np.array, zip(*states, strict=True))
    moves = silent[np.ix_(left, entered)]
    np.fill_diagonal(moves, np.maximum(moves.diagonal(), stay))
    best = silent[place[start], entered] + emitted[:, 0]
    for column in emitted.T[1:]:
        best = (best[:, None] + moves).max(axis=0) + column
    return (best + silent[left, place[None]]).max()


@pytest.mark.parametrize("seed", range(150))
def test_it_equals_an_exhaustive_viterbi(seed):
    random = np.random.default_rng(seed)
    model, count = random_model(random), random.integers(1, 9)
    network = Network(model, NAMES)
    at = -random.exponential(3, (count, len(NAMES)))
    along = {lane: -random.exponential(6, count) for lane in itertools.product(range(FINISH, len(NAMES)), repeat=2)}
    rows = np.array([along[tuple(lane)] for lane in network.lanes.tolist()]).T
    found = align(Beam(network, MOVES), [Scores(at[:3], rows[:3]), Scores(at[3:], rows[3:])])
    assert found.score == pytest.approx(viterbi(model, at, along))

    # The path that is told is a sentence of the grammar, and accounts for each observation once.
    assert [NAMES[look.target] for look in found.looks if look.target is not None] == [
        name for rule in found.rules for name in rule.targets
    ]
    assert [rule.goal for rule in found.rules] + [None] == ["s"] + [rule.then for rule in found.rules]
    assert [index for look in found.looks for index in look.observations] == list(range(count))


@pytest.mark.parametrize("seed", range(40))
def test_the_path_that_is_told_has_the_score(seed):
    random = np.random.default_rng(seed)
    network = Network(random_model(random), NAMES)
    at, astray = -random.exponential(3, (7, len(NAMES))), -random.exponential(6, 7)
    found = align(Beam(network, MOVES), [Scores(at, np.outer(astray, np.ones(len(network.lanes))))])
    score = sum(math.log(rule.p) for rule in found.rules)
    for target, run in found.looks:
        if target is None:
            score += astray[run].sum()
        else:
            score += at[run, target].sum() + MOVES.stay * (len(run) - 1) if run else MOVES.skip
    assert found.score == pytest.approx(score)


def test_a_beam_keeps_the_best_and_drops_the_rest():
    words = ["".join(word) for word in itertools.product(NAMES, repeat=4)]
    network = Network(Grammar(Rule("word", tuple(word)) for word in words), NAMES)
    at, along = np.where(np.eye(4)[[2, 0, 3, 1]], 0, -9.0), np.full((4, len(network.lanes)), -7.0)
    first, scores = Scores(at[:1], along[:1]), [Scores(at, along)]
    wide, narrow = Beam(network, MOVES), Beam(network, MOVES, width=8, most=10)
    assert len(narrow.follow(narrow.start(), first)) <= 10 < len(wide.follow(wide.start(), first))
    assert align(narrow, scores) == align(wide, scores)
    assert align(narrow, scores).rules[0].label == "C A D B"


def test_a_long_protocol_is_the_same_in_any_blocks_and_refused_past_the_limit(monkeypatch):
    network = Network(Grammar([*(Rule("s", (name,), "s") for name in NAMES), Rule("s", ())]), NAMES)
    at, along = (-np.random.default_rng(0).exponential(3, (2000, width)) for width in (4, len(network.lanes)))
    singly = align(Beam(network, MOVES), map(Scores, at[:, None], along[:, None]))
    assert align(Beam(network, MOVES), [Scores(at, along)]) == singly
    monkeypatch.setattr("rtgaze.tracing.trail.MOST_KEPT", 10_000)
    with pytest.raises(rtgaze.Error, match="a trial at a time"):
        align(Beam(network, MOVES), [Scores(at, along)])
