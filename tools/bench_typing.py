"""Time the word decoder and the three tracing methods, on a simulated typist.

python tools/bench_typing.py
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import get_args

import numpy as np
from simulate_typing import KEYS, LETTERS, REGIONS, TRACKER

from rtgaze.simulate import simulate
from rtgaze.simulate.typist import Typist
from rtgaze.tracing import Composer, Tracer, WordDecoder, common_words, protocol, typing_grammar
from rtgaze.tracing.trace import Method

COUNT = 200


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def show(name: str, times: list[float]) -> None:
    median, high = 1e3 * np.percentile(times, [50, 99])
    print(f"  {name:34} median {median:7.3f} ms, 99th percentile {high:7.3f} ms")


def main() -> None:
    WordDecoder(KEYS, {"load": 1})  # so that loading the compiled code is not counted
    for size in (1000, 50_000):
        lexicon = common_words("en", size, LETTERS)
        built = seconds(partial(WordDecoder, KEYS, lexicon))
        tracemalloc.start()
        decoder = WordDecoder(KEYS, lexicon)
        print(f"{size} words: built in {built:.2f} s, with {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at most")
        tracemalloc.stop()
        words = np.random.default_rng(0).choice(list(lexicon), COUNT).tolist()
        typed = [Typist(KEYS, seed).type(decoder.spell(word)) for seed, word in enumerate(words)]
        gazes = [simulate(movements=movements, seed=0, **TRACKER) for movements in typed]
        show("a whole word at once", [seconds(partial(decoder.decode, g.t, g.x, g.y)) for g in gazes])

        composer = Composer(decoder)
        times: dict[str, list[float]] = {"any sample": [], "candidates under way": [], "the choice, with drift": []}
        for index, gaze in enumerate(gazes):
            for sample in zip((gaze.t + 100 * index).tolist(), gaze.x.tolist(), gaze.y.tolist(), strict=True):
                start = time.perf_counter()
                word = composer.push(*sample)
                times["any sample"].append(taken := time.perf_counter() - start)
                if word:
                    times["the choice, with drift" if word.final else "candidates under way"].append(taken)
        for name, each in times.items():
            show(f"live: {name}", each)

        if size == 1000:  # the paper's Table 4 has 9104 ms for fixation tracing
            protocols = [protocol(gaze.t, gaze.x, gaze.y) for gaze in gazes[:50]]
            for method in get_args(Method):
                tracer = Tracer(typing_grammar("full", lexicon, LETTERS, "Space"), REGIONS, method)
                show(f"{method} tracing, full grammar", [seconds(partial(tracer.trace, each)) for each in protocols])


if __name__ == "__main__":
    main()
