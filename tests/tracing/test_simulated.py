"""The simulated typist's figures, on fewer words than tools/simulate_typing.py uses."""

import pytest

from rtgaze.tracing import WordDecoder, common_words
from tools.simulate_typing import KEYS, drifting, table

pytest.importorskip("wordfreq")


def test_grammars_that_know_more_read_more():
    simple, first, second, full = table(1000, 60).values()
    assert simple < first < second < full and full > 0.96


def test_drift_learning_holds_accuracy():
    lexicon = {word: p for word, p in common_words("en", 2000, KEYS).items() if word.isascii() and word.isalpha()}
    decoder, words = WordDecoder(KEYS, lexicon), list(lexicon)[100:200]
    steady = drifting(decoder, words, 0, learn=False)
    assert drifting(decoder, words, 1j, learn=True) >= steady - 0.03
    assert drifting(decoder, words, 1j, learn=False) < steady - 0.15
