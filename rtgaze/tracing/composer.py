"""Typing as it happens: words between looks at the space, letters by dwell, and the drift that both reveal."""

import math

import numpy as np

from rtgaze.errors import UsageError
from rtgaze.messages.words import Candidate, Key, Word
from rtgaze.regions import Pair
from rtgaze.tracing.drift import Drift
from rtgaze.tracing.glances import Glance
from rtgaze.tracing.words import WordDecoder

ON_SPACE = 0.15  # seconds that end a word; an overshoot of the bottom row is shorter
GIVEN_UP = 4.0  # seconds away from the letters after which a word under way is dropped
MOST_GLANCES = 400  # a word this long is someone looking around, and starts afresh
NAMES = 0.5  # share of spelled letters that follow no word in the lexicon


class Composer:
    """Every selection counts as accepted, and teaches `drift`, until `undo` or `choose` says otherwise."""

    def __init__(self, decoder: WordDecoder, count: int = 5, learn: bool = True) -> None:
        if decoder.space is None:
            raise UsageError("live typing ends each word on the space key; add ' ' to the keys")
        self.decoder, self._count, self._learns = decoder, count, learn
        self.drift = Drift(decoder.pitch)
        self.looks = 0
        """How many letters have had a proper look in the word under way."""

        self._cutter = decoder.cutter()
        self._glances: list[Glance] = []
        self._last: list[Glance] = []  # of the word that `choose` would replace
        self._tokens = decoder.beam.start()
        self._likelihood = decoder.likelihood
        self._away: Pair | None = None  # where gaze last rested off the letters, unless on the space
        self._start: Pair | None = None  # what that was when the word under way began
        self._on_letters = -math.inf
        self._spelled = ""

    def push(self, t: float, x: float, y: float) -> Word | None:
        """Take a sample, as measured."""
        decoder, offset = self.decoder, self.drift.offset
        before = self._cutter.open
        ended = self._cutter.push(t, x - offset.real, y - offset.imag)
        now = self._cutter.open
        if self._spelled:  # until the space, gaze on the letters is for more dwells
            if now and now.duration >= ON_SPACE and decoder.on_space(now):
                self.end_spelling()
            return None
        if ended and decoder.on_letters(ended):
            self._on_letters = t
            return self._follow(t, ended)
        if ended and ended.duration >= decoder.tuning.brief:
            self._rest(None if decoder.on_space(ended) else (ended.x, ended.y))
        if not self._glances or now is None:
            return None
        if now is not before and decoder.on_letters(now):
            self._on_letters = t
        elif now.duration >= ON_SPACE and decoder.on_space(now):
            self._away = None
            return self.end(t)
        return self.cancel(t) if abs(t - self._on_letters) > GIVEN_UP else None

    def visit(self, t: float, key: Pair) -> Word | None:
        """Gaze rests on a key with this centre, which is neither a letter nor the space. Do not push those samples."""
        word = self._end_glance(t)
        self._rest(key)
        return word

    def end(self, t: float) -> Word | None:
        """End the word under way, as a look at the space does."""
        decoder = self.decoder
        self._end_glance(t)
        if not self.looks:  # gaze only crossed the letters
            return self.cancel(t)
        if self._away:  # its last glances were on the way there, and not to the space
            self._tokens = decoder.follow(decoder.beam.start(), self._glances, decoder.between(self._start, self._away))
        candidates = decoder.words(self._tokens, self._count)
        self.complete(candidates[0].word)
        return _message(t, candidates, final=True)

    def cancel(self, t: float) -> Word | None:
        """Drop the word under way. If it had candidates, a message with none withdraws them."""
        had_candidates = self.looks > 0
        self._restart()
        return Word(t, "", math.nan, False, ()) if had_candidates else None

    def complete(self, word: str) -> None:
        """The word under way is this one, whose last letters may not have been looked at."""
        self._last, self._spelled = self._glances, ""
        self._restart()
        self._learn(word)

    def choose(self, word: str) -> None:
        """The last word was this one, and not the best candidate."""
        if self._last:
            self.drift.undo()
            self._learn(word)
        self._restart()

    def spell(self, t: float, key: str, x: float, y: float) -> Key:
        """A dwell on the letter `key` is complete, with gaze measured at (`x`, `y`)."""
        decoder = self.decoder
        centre = decoder.centres[decoder.letters.index(key)]
        x, y = x - self.drift.offset.real, y - self.drift.offset.imag
        expected = (1 - NAMES) * decoder.next_keys(self._spelled) + NAMES / len(decoder.letters)
        p = np.exp(decoder.likelihood.at(x, y)[0]) * expected
        self.drift.learn(self._learns * (complex(x, y) - complex(*centre)))
        self._last, self._spelled = [], self._spelled + key
        self._restart()
        return Key(t, key, {decoder.letters[index]: float(p[index] / p.sum()) for index in np.argsort(-p)})

    def end_spelling(self) -> None:
        self._spelled = ""

    def undo(self) -> None:
        """A backspace over the last word or letter."""
        self.drift.undo()
        self._last, self._spelled = [], self._spelled[:-1]
        self._restart()

    def _rest(self, place: Pair | None) -> None:
        self._away = place
        if not self.looks:  # gaze only crossed the letters
            self._glances, self._tokens = [], self.decoder.beam.start()

    def _end_glance(self, t: float) -> Word | None:
        glance, self._cutter.open = self._cutter.open, None
        return self._follow(t, glance) if glance and self.decoder.on_letters(glance) else None

    def _follow(self, t: float, glance: Glance) -> Word | None:
        if len(self._glances) >= MOST_GLANCES:
            return self.cancel(t)
        if not self._glances:
            self._start, self._likelihood = self._away, self.decoder.between(self._away)
        self._glances.append(glance)
        self._tokens = self.decoder.follow(self._tokens, [glance], self._likelihood)
        if glance.duration < self.decoder.tuning.brief:
            return None
        self.looks += 1
        return _message(t, self.decoder.completions(self._tokens, self._count), final=False)

    def _learn(self, word: str) -> None:
        known = self._learns and self._last and self.decoder.spell(word)
        self.drift.learn(self.decoder.error(word, self._last) if known else 0j)

    def _restart(self) -> None:
        self._glances, self._tokens, self.looks = [], self.decoder.beam.start(), 0
        self._cutter.open = None


def _message(t: float, candidates: list[Candidate], final: bool) -> Word:
    return Word(t, candidates[0].word, candidates[0].p, final, tuple(candidates))
