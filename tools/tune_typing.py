"""Fit the word decoder's five constants to real words, and show how it copes with other trackers.

    python tools/tune_typing.py DIR [--fit]

DIR holds an .npz file for each word, with t, x, y, word, in_sentence, key_letters and key_xy.
"""

import argparse
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from rtgaze.tracing.lexicon import common_words
from rtgaze.tracing.words import Tuning, WordDecoder

Gaze = tuple[Any, Any, Any]
LEAST_SPREAD = 0.2  # the words are one practised person's, on a good calibration
FACTORS = Tuning(spread=1.15, radius=1.2, brief=1.3, skip=2, trust=1.2)


def degraded(gaze: Gaze, space: tuple[float, float], random: np.random.Generator) -> Iterator[tuple[str, Gaze]]:
    t, x, y = gaze
    yield "as recorded", gaze
    rest = np.arange(1, 14) * 0.015
    spaced = [np.r_[[at] * 13, values, [at] * 13] for at, values in zip(space, (x, y), strict=True)]
    yield "from and to the space", (np.r_[t[0] - rest[::-1], t, t[-1] + rest], *spaced)
    for rate in (30, 120):
        grid = np.arange(t[0], t[-1], 1 / rate)
        yield f"resampled to {rate} Hz", (grid, np.interp(grid, t, x), np.interp(grid, t, y))
    yield "0.5 degrees of noise added", (t, *random.normal([x, y], 0.5))
    yield "a fifth of the samples lost", (t, np.where(random.random(len(t)) < 0.2, np.nan, x), y)
    angle = random.uniform(0, 2 * np.pi)
    yield "offset by 0.8 degrees", (t, x + 0.8 * np.cos(angle), y + 0.8 * np.sin(angle))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    files = [file for path in sorted(arguments.folder.glob("*.npz")) if (file := dict(np.load(path)))["in_sentence"]]
    keys = dict(zip(str(files[0]["key_letters"]), files[0]["key_xy"].tolist(), strict=True))
    keys[" "] = space = keys["v"][0], 2 * keys["v"][1] - keys["g"][1]
    typed = {str(file["word"]): 1e-8 for file in files}
    lexicon = typed | common_words("en", 50_000, keys)
    random = np.random.default_rng(0)
    cases = [
        (name, str(file["word"]), gaze)
        for file in files
        for name, gaze in degraded((file["t"], file["x"], file["y"]), space, random)
    ]

    def loss(tuning: Tuning) -> float:
        """Smoother than a count of errors, which a few dozen words would make a matter of luck."""
        if tuning.spread < LEAST_SPREAD:
            return math.inf
        decoder = WordDecoder(keys, lexicon, tuning)
        chances = [sum(c.p for c in decoder.decode(*gaze) if c.word == word) for _, word, gaze in cases]
        return -sum(math.log(p + 0.01) for p in chances) / len(cases)

    best = Tuning()
    lowest = loss(best)
    for name in 2 * Tuning._fields if arguments.fit else ():
        for factor in (getattr(FACTORS, name), 1 / getattr(FACTORS, name)):
            while (found := loss(trial := best._replace(**{name: getattr(best, name) * factor}))) < lowest - 0.002:
                best, lowest = trial, found
    print(best, f"loss {lowest:.3f}, {len(files)} words")
    rows = [(size, "as recorded") for size in (1000, 10_000)]
    for size, name in rows + [(50_000, name) for name in dict.fromkeys(name for name, _, _ in cases)]:
        smaller = {word: lexicon[word] for word in (*common_words("en", size, keys), *typed)}
        decoder = WordDecoder(keys, smaller, best)
        found_words = [([c.word for c in decoder.decode(*gaze, 5)], word) for case, word, gaze in cases if case == name]
        first, five = np.mean([(words[:1] == [word], word in words) for words, word in found_words], axis=0)
        print(f"{size:6} words, {name:30} first {first:.2f}, in five {five:.2f}")


if __name__ == "__main__":
    main()
