"""Words as paths over keys, and Salvucci's four typing grammars."""

import functools
import itertools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal, get_args

from rtgaze.errors import UsageError
from rtgaze.tracing.grammar import Grammar, Rule

Kind = Literal["simple", "first-order", "second-order", "full"]

_REPEAT = re.compile(r"(.)(?=\1)")
_SILENT = "'’-"


class Spelling:
    """The keys that are looked at for a word, or "" if the layout cannot spell it.

    A doubled letter is one look. A letter with no key of its own takes that of its plain, lower-case form.

    >>> spell = Spelling("abcdefghijklmnopqrstuvwxyz")
    >>> spell("Hello"), spell("café"), spell("don't"), spell("4x4")
    ('helo', 'cafe', 'dont', '')
    """

    def __init__(self, letters: Collection[str]) -> None:
        self._letters = set(letters)
        self._keys = functools.cache(self._keys_for)

    def __call__(self, word: str) -> str:
        if not self._letters.issuperset(word):
            word = "".join(map(self._keys, unicodedata.normalize("NFC", word)))
        return _REPEAT.sub("", word) if self._letters.issuperset(word) else ""

    def _keys_for(self, letter: str) -> str:
        folded = letter.casefold().replace("œ", "oe").replace("æ", "ae")
        plain = "".join(part for part in unicodedata.normalize("NFKD", folded) if not unicodedata.combining(part))
        forms = letter, letter.lower(), letter.upper(), plain, plain.upper()
        return next(filter(self._letters.issuperset, forms), "" if letter in _SILENT else letter)


def typing_grammar(
    kind: Kind, words: Iterable[str] | Mapping[str, float], letters: Collection[str] = (), space: str | None = None
) -> Grammar:
    """A model of typing one of `words`, which may map to their frequencies, and then looking at the region `space`.

    `letters` names the keys; by default they are those in the words. Words that they cannot spell are left out.

    >>> [str(rule) for rule in typing_grammar("full", ["rat", "trap"], space="Space").rules]
    ['type -> r a t end', 'type -> t r a p end', 'end -> Space']
    """
    if kind not in get_args(Kind):
        raise UsageError(f"there is no {kind!r} grammar; use one of {', '.join(get_args(Kind))}")
    frequencies = words if isinstance(words, Mapping) else dict.fromkeys(words, 1.0)
    letters = letters or sorted(set("".join(frequencies)))
    spell = Spelling(letters)
    spelled = [(word, keys, frequency) for word, frequency in frequencies.items() if (keys := spell(word))]
    for word, _, frequency in spelled:
        if not 0 < frequency < 1e100:  # so that they can be added up
            raise UsageError(f"the frequency of {word!r} is {frequency}; give a number above zero and below 1e100")
    if not spelled:
        raise UsageError("the keys can spell none of the words; use a layout and a lexicon of the same language")
    end, ending = ("end", [Rule("end", (space,))]) if space else (None, [])
    if kind == "full":
        total = math.fsum(frequency for _, _, frequency in spelled)
        rules = [Rule("type", tuple(keys), end, frequency / total, word) for word, keys, frequency in spelled]
    elif kind == "simple":
        rules = [Rule("type", (letter,), "type") for letter in letters] + [Rule("type", (), end)]
    else:
        rules = _chain([(keys, frequency) for _, keys, frequency in spelled], get_args(Kind).index(kind), end)
    return Grammar(rules + ending)


def _chain(spelled: list[tuple[str, float]], order: int, end: str | None) -> list[Rule]:
    """A goal for each run of up to `order` letters, with a rule for each letter that follows it in the words."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for keys, frequency in spelled:
        for index, letter in enumerate(itertools.chain(keys, [""])):
            counts[keys[max(index - order, 0) : index]][letter] += frequency  # type: ignore[assignment]

    def goal(context: str) -> str:
        return f"after_{context}" if context else "type"

    return [
        Rule(goal(context), tuple(letter), goal((context + letter)[-order:]) if letter else end, count / after.total())
        for context, after in counts.items()
        for letter, count in after.items()
    ]
