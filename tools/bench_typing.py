"""Time the word decoder and the keyboard on a simulated typist, and tracing on real gaze.

python tools/bench_typing.py [CORPUS/validation/hollywood2]

Without a folder, tracing is timed on simulated gaze. The peer for words is template matching, as in SHARK2: the
distance from the resampled path to that of every word, in one matrix product.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from hmmlearn.hmm import GaussianHMM
from numpy.typing import NDArray
from peers import Gaze, race, real_gaze
from simulate_typing import KEYS, LETTERS, REGIONS, TRACKER
from table import against, duration, row

import rtgaze
from rtgaze.geometry import Floats
from rtgaze.keyboard import app
from rtgaze.keyboard.layout import layout
from rtgaze.simulate import simulate
from rtgaze.simulate.typist import Typist
from rtgaze.tracing import Composer, Grammar, Tracer, WordDecoder, common_words, protocol, typing_grammar
from rtgaze.tracing.points import RATE
from rtgaze.tracing.trace import Method

COUNT, POINTS = 100, 32  # words; points of a template
SCREEN = rtgaze.Screen(px=(1920, 1080), mm=(531, 299), distance_mm=600)
TILES = [rtgaze.Rectangle(f"r{i}", -12 + 8 * (i % 4), -6 + 6 * (i // 4), 8, 6) for i in range(12)]
ANY_ORDER = "".join(f"look -> {tile.name} look\n" for tile in TILES) + "look ->"
STATES = 39  # that this model has


def best(job: Callable[[], object], rounds: int = 3) -> float:
    return race({"": job}, rounds)[""]


def resampled(x: Floats, y: Floats) -> Floats:
    path = (x + 1j * y)[~np.isnan(x)]
    along = np.abs(np.diff(path, prepend=path[0])).cumsum()
    return np.interp(np.linspace(0, along[-1], POINTS), along, path).view(float)


def words(size: int) -> None:
    lexicon = common_words("en", size, LETTERS)
    decoder = WordDecoder(KEYS, lexicon)

    def make_templates() -> NDArray[np.float32]:
        """The typist starts from the centre and ends on the space."""
        paths = (np.array([(0, 0), *map(KEYS.get, decoder.spell(word) + " ")]).T for word in lexicon)
        return np.array([resampled(*path) for path in paths], np.float32)

    templates = make_templates()
    squares = (templates**2).sum(axis=1)
    ours, theirs = race({"ours": partial(WordDecoder, KEYS, lexicon), "theirs": make_templates}, 3).values()
    row(f"building a decoder of {size:,} words", duration(ours), against("making templates", theirs, ours))

    chosen = np.random.default_rng(0).choice(list(lexicon), COUNT).tolist()
    typed = [Typist(KEYS, seed).type(decoder.spell(word)) for seed, word in enumerate(chosen)]
    gazes = [simulate(movements=movements, seed=0, **TRACKER) for movements in typed]
    names = np.array(list(lexicon), object)
    jobs: dict[str, Callable[[], list[str]]] = {
        "ours": lambda: [decoder.decode(g.t, g.x, g.y)[0].word for g in gazes],
        "theirs": lambda: [names[(squares - templates @ np.float32(2 * resampled(g.x, g.y))).argmin()] for g in gazes],
    }
    ours, theirs = race(jobs, 3).values()
    right, matched = (np.mean(np.array(job()) == chosen) for job in jobs.values())
    beside = against(f"template matching, which gets {matched:.0%}", theirs, ours)
    row(f"a simulated word at once, of {size:,}", f"{duration(ours / COUNT)}, {right:.0%} right", beside)

    composer, waits = Composer(decoder), []
    for index, gaze in enumerate(gazes):
        for sample in zip((gaze.t + 100 * index).tolist(), gaze.x.tolist(), gaze.y.tolist(), strict=True):
            start = time.perf_counter()
            word = composer.push(*sample)
            if word and word.final:
                waits.append(time.perf_counter() - start)
    wait = float(np.median(waits))
    row("live, from its last sample to the choice", duration(wait), against("template matching", theirs / COUNT, wait))


def keyboard() -> None:
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    with app.keyboard("sim", layout("qwerty"), common_words("en", 50_000, LETTERS), SCREEN) as window:
        window.board.mode = "words"
        window.setFixedSize(1920, 1080)
        frame = best(window.grab, 20)
        gaze = simulate(movements=Typist(window.board.centres).type("please call the nurse " * 3), rate=1000)
        fed = best(lambda: window.board.feed(gaze.samples.copy()), 1) / (gaze.t[-1] - gaze.t[0])
    row("the keyboard, drawn at 1920x1080", duration(frame), f"{60 * frame:.0%} of a frame at 60 Hz")
    row("the keyboard, on a second of gaze at 1000 Hz", duration(fed), f"{fed:.1%} of a core")


def tracing(gaze: Gaze, span: str) -> None:
    found, detected = race(
        {"ours": lambda: protocol(*gaze), "floor": lambda: rtgaze.detect(*gaze).messages}, 2
    ).values()
    row(f"the fixations of {span}", duration(found), f"{found / detected:.1f}× the time of `detect`")
    seen, peer = protocol(*gaze), GaussianHMM(STATES)
    peer.startprob_, peer.transmat_ = np.full(STATES, 1 / STATES), np.full((STATES, STATES), 1 / STATES)
    peer.means_, peer.covars_ = np.random.default_rng(0).normal(0, 6, (STATES, 2)), np.ones((STATES, 2))
    points = np.nan_to_num(np.column_stack(gaze[1:]))[np.unique(np.floor(gaze[0] * RATE), return_index=True)[1]]
    observations: dict[Method, Floats] = {"fixation": np.array(seen.fixations)[:, 2:], "point": points}
    for method, observed in observations.items():
        tracer = Tracer(Grammar.parse(ANY_ORDER), TILES, method)
        ours, theirs = race({"ours": partial(tracer.trace, seen), "theirs": partial(peer.decode, observed)}, 3).values()
        row(f"{method} tracing of it", duration(ours), against("hmmlearn with as many states", theirs, ours))


def full_grammar() -> None:
    lexicon = common_words("en", 1000, LETTERS)
    tracer = Tracer(typing_grammar("full", lexicon, LETTERS, "Space"), REGIONS)
    gaze = simulate(movements=Typist(KEYS).type("water"), seed=0, **TRACKER)
    seconds = best(partial(tracer.trace, protocol(gaze.t, gaze.x, gaze.y)), 20)
    row("fixation tracing of a word, full grammar of 1,000", duration(seconds), "the paper's Table 4 has 9.1 s")


def command(gaze: Gaze) -> None:
    def run(*arguments: str) -> None:
        out = ["--out", tempfile.mkdtemp(dir=folder)]
        call = [sys.executable, "-m", "rtgaze", *arguments, "gaze.csv", *out]
        subprocess.run(call, cwd=folder, check=True, capture_output=True)

    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder, "gaze.csv"), np.transpose(gaze), "%.4f", ",", header="time_s,x_deg,y_deg", comments="")
        Path(folder, "model.txt").write_text(ANY_ORDER)
        Path(folder, "tiles.json").write_bytes(msgspec.json.encode({"regions": TILES}))
        trace = partial(run, "trace", "--model=model.txt", "--regions=tiles.json", "--no-picture")
        ours, floor = race({"ours": trace, "floor": partial(run, "replay", "--no-samples")}, 2).values()
    row("`rtgaze trace`, two minutes", duration(ours), f"{ours / floor:.1f}× the time of `rtgaze replay`")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    folder = parser.parse_args().folder

    def gaze(seconds: float) -> Gaze:
        if folder:
            return real_gaze(folder, seconds)
        made = simulate(seconds, rate=500)
        return made.t, made.x, made.y

    WordDecoder(KEYS, {"load": 1})  # so that loading the compiled code is not counted
    for size in (5000, 50_000):
        words(size)
    keyboard()
    full_grammar()
    for seconds, span in ((120, "two minutes"), (1200, "twenty minutes")):
        tracing(gaze(seconds), f"{span} of {'real' if folder else 'simulated'} gaze")
    command(gaze(120))


if __name__ == "__main__":
    main()
