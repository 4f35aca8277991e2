"""Words and their frequencies, from wordfreq or from the user's file."""

import itertools
import math
import re
import unicodedata
from collections.abc import Collection
from os import PathLike
from pathlib import Path

from rtgaze.errors import Error, UsageError
from rtgaze.extras import require
from rtgaze.tracing.spelling import Spelling

COMMONEST, LEAST_SPELLED = 1000, 0.9  # a layout suits a language if it spells this share of its commonest words

_COUNTED = re.compile(r"([^\s,;]+)[\s,;]+([-+]?\d[\d.,]*(?:[eE][-+]?\d+)?)")


def common_words(language: str, size: int, letters: Collection[str]) -> dict[str, float]:
    """The `size` commonest words of a language that the keys `letters` can spell."""
    wordfreq = require("wordfreq", "typing", ", or give a file of words")
    if language not in (languages := wordfreq.available_languages()):
        raise UsageError(f"there is no word list for {language!r}; use one of {', '.join(sorted(languages))}")
    spell = Spelling(letters)
    # wordfreq sorts words into bands a hundredth of a decade apart.
    bands = enumerate(wordfreq.get_frequency_list(language))
    words = ((word, 10 ** (-band / 100)) for band, words in bands for word in words if word[0].isalpha())
    commonest = list(itertools.islice(words, COMMONEST))
    if sum(bool(spell(word)) for word, _ in commonest) < LEAST_SPELLED * len(commonest):
        raise UsageError(f"the keys cannot spell the language {language!r}; use a layout with its letters")
    found = itertools.islice((entry for entry in itertools.chain(commonest, words) if spell(entry[0])), size)
    return {word[:-1] + "ς" if word[-1] == "σ" else word: frequency for word, frequency in found}  # it folds case


def read_lexicon(path: str | PathLike[str]) -> dict[str, float]:
    """A word a line, each with its count or frequency if known. One with none is as common as the median word."""
    try:
        lines = unicodedata.normalize("NFC", Path(path).read_text("utf-8-sig")).splitlines()
    except OSError as error:
        raise Error(f"cannot read {path} ({error.strerror}); check the path") from None
    except UnicodeDecodeError:
        raise Error(f"{path} is not UTF-8 text; save it as that") from None
    counts: dict[str, float] = {}
    uncounted = []
    for number, line in enumerate((line.replace('"', "").strip().rstrip(",;") for line in lines), 1):
        if not line or line.startswith("#"):
            continue
        if found := _COUNTED.fullmatch(line):
            word = found[1]
            counts[word] = counts.get(word, 0) + _frequency(found[2], f"{path}, line {number}")
        elif not re.search(r"[\s,;]", line):
            uncounted.append(line)
        elif number > 1 or not re.search("count|freq", line.lower()):  # but for a table's heading
            raise Error(f"{path}, line {number}: this is not one word; put each on a line, with its count or none")
    if not counts and not uncounted:
        raise Error(f"{path} has no words; put one on each line")
    median = sorted(counts.values())[len(counts) // 2] if counts else 1.0
    return dict.fromkeys(uncounted, median) | counts


def _frequency(text: str, where: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise Error(f"{where}: the comma in {text} could mark thousands or decimals; write the number without it")
    try:
        frequency = float(text.replace(",", "."))
    except ValueError:
        frequency = math.nan
    if not 0 < frequency < math.inf:
        raise Error(f"{where}: {text} is not a frequency; give a plain number above zero")
    return frequency
