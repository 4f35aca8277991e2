"""Accuracy on a simulated typist: Salvucci's Table 3, and what drift learning is worth.

python tools/simulate_typing.py [WORDS_PER_CELL]
"""

import sys
from typing import get_args

import numpy as np

from rtgaze import Rectangle
from rtgaze.simulate import simulate
from rtgaze.simulate.typist import Typist
from rtgaze.tracing import Composer, Tracer, WordDecoder, common_words, protocol, typing_grammar
from rtgaze.tracing.spelling import Kind, Spelling

PITCH = 2.6
ROWS = "qwertyuiop", "asdfghjkl", "zxcvbnm", " "
KEYS = {
    key: ((column - (len(keys) - 1) / 2) * PITCH, (1 - row) * PITCH)
    for row, keys in enumerate(ROWS)
    for column, key in enumerate(keys)
}
LETTERS = "".join(ROWS).strip()
REGIONS = [Rectangle(key.replace(" ", "Space"), x, y, PITCH, PITCH) for key, (x, y) in KEYS.items()]
TRACKER = {"rate": 60, "noise": 0.15}


def table(size: int, count: int, seed: int = 0) -> dict[str, float]:
    """The share of words that fixation tracing reads rightly with each grammar. All words are equally likely."""
    spell = Spelling(LETTERS)
    words = [word for word in common_words("en", 2 * size + 200, LETTERS) if len(word) > 3 and word.isalpha()][:size]
    tracers = {kind: Tracer(typing_grammar(kind, words, LETTERS, "Space"), REGIONS) for kind in get_args(Kind)}
    right = dict.fromkeys(tracers, 0)
    for trial, word in enumerate(np.random.default_rng(seed).choice(words, count).tolist(), seed):
        gaze = simulate(movements=Typist(KEYS, trial).type(word), seed=trial, **TRACKER)
        seen = protocol(gaze.t, gaze.x, gaze.y)
        for kind, tracer in tracers.items():
            trace = tracer.trace(seen)
            right[kind] += trace.strategy == word if kind == "full" else trace.predicted == [*spell(word), "Space"]
    return {kind: hits / count for kind, hits in right.items()}


def drifting(decoder: WordDecoder, words: list[str], final: complex, learn: bool, seed: int = 0) -> float:
    """The share of words right first time while the offset grows to `final` keys. The typist deletes a wrong one."""
    typist, composer = Typist(KEYS, seed), Composer(decoder, learn=learn)
    right, now = 0, 0.0
    for index, word in enumerate(words):
        typist.offset = final * PITCH * index / (len(words) - 1)
        typist.restart()
        gaze = simulate(movements=typist.type(word), seed=index, **TRACKER)
        said = filter(None, map(composer.push, (now + gaze.t).tolist(), gaze.x.tolist(), gaze.y.tolist()))
        chosen = [message.word for message in said if message.final]
        right += chosen == [word]
        for _ in chosen if chosen != [word] else ():
            composer.undo()
        now += gaze.t[-1] + 0.02
        composer.cancel(now)
    return right / len(words)


def main(count: int = 2000) -> None:
    print("Simulated typist, fixation tracing")
    for size in (12, 100, 1000):
        print(f"{size:5} words: " + ", ".join(f"{kind} {share:.3f}" for kind, share in table(size, count).items()))
    lexicon = {word: p for word, p in common_words("en", 10_000, LETTERS).items() if set(word) <= set(LETTERS)}
    decoder, p = WordDecoder(KEYS, lexicon), np.array(list(lexicon.values()))
    texts = [np.random.default_rng(seed).choice(list(lexicon), 100, p=p / p.sum()).tolist() for seed in range(8)]
    print("Simulated typist, live decoder, 100 words while the offset grows, in each of 8 directions")
    for name, keys, learn in (
        ("no offset", 0, False),
        ("no offset, learning", 0, True),
        ("one key", 1, False),
        ("one key, learning", 1, True),
    ):
        shares = [drifting(decoder, text, keys * 1j ** (seed / 2), learn, seed) for seed, text in enumerate(texts)]
        print(f"{name:20} {np.mean(shares):.3f}, from {min(shares):.2f} to {max(shares):.2f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
