"""Reading words from gaze that does not dwell."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rtgaze.errors import UsageError
from rtgaze.geometry import Floats
from rtgaze.messages.words import Candidate
from rtgaze.regions import Pair
from rtgaze.tracing.alignment import best_path
from rtgaze.tracing.beam import Beam, Moves, Scores, Tokens, ranking
from rtgaze.tracing.glances import Glance, Glances
from rtgaze.tracing.likelihood import Likelihood, rising
from rtgaze.tracing.network import END, START, Network
from rtgaze.tracing.spelling import Spelling, typing_grammar

SPACE = " "
STAY = math.log(0.5)
BEAM_WIDTH, MOST_PATHS = 16.0, 3000
LETTER_REACH, SPACE_REACH = 1.2, 1.5  # keys from a centre


class Tuning(NamedTuple):
    """The five constants that were fitted to real words, by tools/tune_typing.py. Lengths are in keys."""

    spread: float = 0.2  # of looks about a key's centre
    radius: float = 0.42  # of a glance
    brief: float = 0.13  # seconds; a glance this long is as likely to be meant as not
    skip: float = 0.01  # chance that a letter gets no glance
    trust: float = 1.0  # power to which a word's frequency is raised


class WordDecoder:
    """`keys` maps letters, and optionally " ", to centres in degrees. `lexicon` maps words to frequencies.

    Its working memory is reused, so give each thread a decoder of its own.
    """

    def __init__(
        self, keys: Mapping[str, Sequence[float]], lexicon: Mapping[str, float], tuning: Tuning | None = None
    ) -> None:
        self.tuning = tuning = tuning or Tuning()
        self.letters = [key for key in keys if key != SPACE]
        self.spell = Spelling(self.letters)
        places = _places(keys)
        self.space = places.pop(SPACE, None)
        self.centres: Floats = np.array(list(places.values()))
        apart = np.linalg.norm(self.centres[:, None] - self.centres, axis=2) + np.diag([np.inf] * len(places))
        self.pitch = float(np.median(apart.min(axis=1)))
        """The usual distance between neighbouring keys, in degrees."""

        self.network = Network(typing_grammar("full", lexicon, self.letters), self.letters, tuning.trust)
        self.likelihood = self._likelihood_on(self.network)
        self.beam = Beam(self.network, Moves(STAY, math.log(tuning.skip)), BEAM_WIDTH, MOST_PATHS)
        # Every state leads on to the word that it completes, or else to the likeliest word that starts so.
        onward = self.network.likeliest[self.network.arcs["to"]]
        self._leads_to = np.r_[self.network.likeliest, np.maximum(onward, self.network.completed)]

    def decode(self, t: ArrayLike, x: ArrayLike, y: ArrayLike, count: int = 10) -> list[Candidate]:
        """The likeliest words for one word's gaze, best first; none if no letter was looked at."""
        cutter = self.cutter()
        glances = [*filter(None, map(cutter.push, *columns(t, x, y).tolist())), *filter(None, [cutter.open])]
        glances = list(filter(self.on_letters, glances))
        return self.words(self.follow(self.beam.start(), glances, self.likelihood), count) if glances else []

    def cutter(self) -> Glances:
        return Glances(self.tuning.radius * self.pitch)

    def between(self, start: Pair | None, end: Pair | None = None) -> Likelihood:
        """For a word whose gaze comes from `start` and goes on to `end`. None is the space key."""
        return self._likelihood_on(self.network, start, end) if start or end else self.likelihood

    def follow(self, tokens: Tokens, glances: Sequence[Glance], likelihood: Likelihood) -> Tokens:
        return self.beam.follow(tokens, self._scores(glances, likelihood))

    def words(self, tokens: Tokens, count: int) -> list[Candidate]:
        """The candidates if the word ends here."""
        return self.completions(self.beam.finish(tokens), count)

    def completions(self, tokens: Tokens, count: int) -> list[Candidate]:
        """The candidates if the word may go on."""
        ranked = ranking(tokens)
        rules, first = np.unique(self._leads_to[tokens["state"][ranked]], return_index=True)
        scores = tokens["score"][ranked[first]]
        p = np.exp(scores - scores.max())
        p /= p.sum()
        return [Candidate(self.network.grammar.rules[rules[i]].name, float(p[i])) for i in np.argsort(first)[:count]]

    def on_letters(self, glance: Glance) -> bool:
        return self._to_letters(glance) < min(LETTER_REACH, self._to_space(glance))

    def on_space(self, glance: Glance) -> bool:
        distance = self._to_space(glance)
        return distance < SPACE_REACH and distance <= self._to_letters(glance)

    def error(self, word: str, glances: Sequence[Glance]) -> complex:
        """How far the glances were from the word's keys, as x + iy: the median over its letters."""
        network = Network(typing_grammar("full", [word], self.letters), self.letters)
        path = best_path(Beam(network, self.beam.moves), [self._scores(glances, self._likelihood_on(network))])[0]
        longest = {
            state: glance[:2] - self.centres[network.nodes["target"][state]]
            for state, glance in sorted(zip(path, glances, strict=False), key=lambda pair: pair[1].duration)
            if state < len(network.nodes)
        }
        return complex(*np.median(list(longest.values()), axis=0)) if longest else 0j

    def next_keys(self, beginning: str) -> Floats:
        """For each letter, the chance that it comes next, judged by the likeliest word that goes on so."""
        nodes, arcs, node = self.network.nodes, self.network.arcs, START
        chances = np.zeros(len(self.letters))
        for key in [*self.spell(beginning), None]:
            onward = arcs[nodes["first"][node] : nodes["stop"][node]]
            onward = onward[onward["to"] != END]
            targets = nodes["target"][onward["to"]].tolist()
            if key is None:
                chances[targets] = np.exp(onward["weight"])
            elif self.letters.index(key) in targets:
                node = onward["to"][targets.index(self.letters.index(key))]
            else:
                break
        return chances / chances.sum() if chances.any() else chances + 1 / len(chances)

    def _likelihood_on(self, network: Network, start: Pair | None = None, end: Pair | None = None) -> Likelihood:
        spreads = np.full_like(self.centres, self.tuning.spread * self.pitch)
        return Likelihood(self.centres, spreads, network.lanes, start or self.space, end or self.space)

    def _scores(self, glances: Sequence[Glance], likelihood: Likelihood) -> Scores:
        x, y, duration = np.reshape(glances, (-1, 3)).T
        return Scores(*likelihood.scores(x, y, rising(duration, self.tuning.brief)))

    def _to_letters(self, glance: Glance) -> float:
        return float(np.hypot(*(self.centres - glance[:2]).T).min()) / self.pitch

    def _to_space(self, glance: Glance) -> float:
        return math.dist(glance[:2], self.space) / self.pitch if self.space else math.inf


def columns(t: ArrayLike, x: ArrayLike, y: ArrayLike) -> Floats:
    try:
        return np.array([t, x, y], float).reshape(3, np.size(t))
    except (TypeError, ValueError):
        raise UsageError("t, x and y must be numbers, as many of each; give one gaze point for each time") from None


def _places(keys: Mapping[str, Sequence[float]]) -> dict[str, tuple[float, float]]:
    places = {}
    for key, place in keys.items():
        try:
            x, y = places[key] = float(place[0]), float(place[1])
        except (TypeError, ValueError, IndexError):
            x = y = math.nan
        if not (isinstance(key, str) and len(key) == 1 and abs(x) + abs(y) < 180):
            raise UsageError(f"the key {key!r} is at {place}; map single letters to their (x, y) in degrees")
    if len(set(places.values())) < len(places) or len(places.keys() - {SPACE}) < 2:
        raise UsageError("the keys cannot be told apart; give two letters or more, each with a centre of its own")
    return places
