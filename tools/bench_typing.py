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
from table import duration, row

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
    median, high = np.percentile(times, [50, 99])
    row(name, duration(median), f"99th percentile {duration(high)}")


def main() -> None:
    WordDecoder(KEYS, {"load": 1})  # so that loading the compiled code is not counted
    for size in (1000, 50_000):
        lexicon = common_words("en", size, LETTERS)
        built = seconds(partial(WordDecoder, KEYS, lexicon))
        tracemalloc.start()
        decoder = WordDecoder(KEYS, lexicon)
        row(
            f"building a decoder of {size:,} words",
            f"{duration(built)}, {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB",
        )
        tracemalloc.stop()
        words = np.random.default_rng(0).choice(list(lexicon), COUNT).tolist()
        typed = [Typist(KEYS, seed).type(decoder.spell(word)) for seed, word in enumerate(words)]
        gazes = [simulate(movements=movements, seed=0, **TRACKER) for movements in typed]
        show(
            f"a whole simulated word at once, of {size:,}",
            [seconds(partial(decoder.decode, g.t, g.x, g.y)) for g in gazes],
        )

        composer = Composer(decoder)
        times = []
        for index, gaze in enumerate(gazes):
            for sample in zip((gaze.t + 100 * index).tolist(), gaze.x.tolist(), gaze.y.tolist(), strict=True):
                start = time.perf_counter()
                word = composer.push(*sample)
                if word and word.final:
                    times.append(time.perf_counter() - start)
        show(f"live, from the last sample to the choice, of {size:,}", times)

        if size == 1000:  # the paper's Table 4 has 9104 ms for fixation tracing
            protocols = [protocol(gaze.t, gaze.x, gaze.y) for gaze in gazes[:50]]
            for method in get_args(Method):
                tracer = Tracer(typing_grammar("full", lexicon, LETTERS, "Space"), REGIONS, method)
                show(
                    f"{method} tracing of a word, full grammar of 1,000",
                    [seconds(partial(tracer.trace, each)) for each in protocols],
                )


if __name__ == "__main__":
    main()
