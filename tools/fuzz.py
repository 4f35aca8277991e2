"""Feed damaged input to each parser. Every outcome must be a result or an `rtgaze.Error`, soon and in little memory.

python tools/fuzz.py readers --seconds 180 --files FOLDER   # with your own recordings as further seeds
python tools/fuzz.py grammars                               # or models, config, control, client, drivers

Run it from the checkout, on Linux. It uses no network. A case depends on its number alone, so `--start` repeats one.
Cases run in a child, so that one which kills its process is a finding like any other.
"""

import argparse
import faulthandler
import itertools
import multiprocessing
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random

from fuzz_targets import TARGETS, Seed
from mutations import mutate

import rtgaze

SLOW, HUNG = 3, 60  # seconds of CPU, and on the clock, for one small input
GROWTH, MEMORY = 200 << 20, 4 << 30  # bytes by which one may raise the peak, and that the process may have


class Slow(BaseException):
    """Which no handler in the code under test takes for its own."""


def interrupt(*_: object) -> None:
    raise Slow


def peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10


def attempt(seed: Seed, path: Path) -> str:
    """What came of it: "result", "refused", or a fault and its place."""
    before = peak()
    try:
        signal.setitimer(signal.ITIMER_PROF, SLOW)
        faulthandler.dump_traceback_later(HUNG, exit=True)  # compiled code hears no signal
        try:
            seed.use(path)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            faulthandler.cancel_dump_traceback_later()
        outcome = "result"
    except rtgaze.Error:
        outcome = "refused"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # as a panic in polars is
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "rtgaze" in frame.filename] or frames
        return f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}\n    {str(error)[:150]}"
    return f"{(peak() - before) >> 20} MB more memory" if peak() - before > GROWTH else outcome


def run_cases(arguments: argparse.Namespace, work: Path, parent: Connection) -> None:
    """Send each case's number, kind of seed and damaged file, and then its outcome and seconds of CPU."""
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    signal.signal(signal.SIGPROF, interrupt)
    faulthandler.enable()
    warnings.simplefilter("ignore")
    kinds = defaultdict(list)
    for seed in TARGETS[arguments.target](work / "seeds", arguments.files):
        kinds[seed.kind or arguments.target].append(seed)
        with suppress(rtgaze.Error):  # compile and import, untimed
            seed.use(seed.path)
    chosen = arguments.kind or list(kinds)
    for number in itertools.count(arguments.start):
        rng, case, start = Random(number), work / str(number), time.process_time()
        kind = chosen[number % len(chosen)]
        seed = rng.choice(kinds[kind])
        shutil.copytree(seed.folder, case)
        victim = rng.choice(sorted(path for path in case.rglob("*") if path.is_file()))
        victim.write_bytes(mutate(victim.read_bytes(), rng, victim.name))
        parent.send((number, kind, victim))
        parent.send((attempt(seed, case / seed.name), time.process_time() - start))
        if not parent.recv():
            return


def outcomes_of(arguments: argparse.Namespace, work: Path) -> Iterator[tuple[int, str, Path, str]]:
    """Each case and what came of it, until the time is spent."""
    while arguments.seconds > 0:
        near, far = multiprocessing.Pipe()
        child = multiprocessing.get_context("spawn").Process(target=run_cases, args=(arguments, work, far))
        child.start()
        far.close()
        while arguments.seconds > 0:
            number, kind, victim = near.recv()
            arguments.start = number + 1
            try:
                outcome, seconds = near.recv()
            except EOFError:
                yield number, kind, victim, f"{kind} ended its process"
                break
            arguments.seconds -= seconds
            near.send(arguments.seconds > 0)
            yield number, kind, victim, outcome
        child.join()
        shutil.rmtree(work / "seeds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU")
    parser.add_argument("--start", type=int, default=0, help="the number of the first case")
    parser.add_argument("--files", type=Path, help="a folder of recordings")
    parser.add_argument("--kind", nargs="+", help="only these formats, as a run names them")
    arguments = parser.parse_args()
    work = Path(tempfile.mkdtemp(prefix="fuzz-"))
    print(f"each finding is kept in {work}", flush=True)
    cases, outcomes = Counter[str](), Counter[str]()
    for number, kind, victim, outcome in outcomes_of(arguments, work):
        cases[kind] += 1
        outcomes[fault := outcome.partition("\n")[0]] += 1
        if fault not in ("result", "refused") and outcomes[fault] == 1:
            print(f"{victim.relative_to(work)}: {outcome}", flush=True)
        else:
            shutil.rmtree(work / str(number))
    print(dict(cases), dict(outcomes), sep="\n")
    sys.exit(bool(outcomes.keys() - {"result", "refused"}))


if __name__ == "__main__":
    main()
