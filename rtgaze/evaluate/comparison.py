"""Every detector on the same recordings: what each gets right, how long it waits, and what it costs."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rtgaze import detectors, log
from rtgaze.engine.columns import chunks
from rtgaze.engine.engine import Engine
from rtgaze.errors import UsageError
from rtgaze.evaluate import Evaluation, Labelled, evaluate

TIMED_SAMPLES = 200_000
TIMED_SECONDS = 0.2  # a dozen steps of the coarsest CPU clock, which is that of Windows

# Mean F1 on the whole Hollywood2 test set: Agtzidis, Startsev & Dorr 2020, Table 1.
PUBLISHED = {
    **{"dorr": 0.685, "larsson": 0.647, "ivmp": 0.564, "ikf": 0.523, "ivdt": 0.504},
    **{"ihmm": 0.480, "idt": 0.473, "ivt": 0.432, "ivvt": 0.390, "imst": 0.385},
}


@dataclass(frozen=True)
class Row:
    detector: str
    lookahead: float
    cost_us: float  # CPU time for each sample, through the whole engine
    score: Evaluation


def compare(
    recordings: Sequence[Labelled], models: Path | None = None, *, catch_up_is_pursuit: bool = False, **settings: Any
) -> Iterator[Row | str]:
    """A row for each detector, or the reason why it cannot start.

    A detector takes those of the `settings` that it has, and `NAME.npz` in the folder `models` as its model.
    """
    if models is not None and not models.is_dir():
        raise UsageError(f"{models} is not a folder; name the one that holds irf.npz and the other models")
    fields = {name: detectors.make(name).__struct_fields__ for name in detectors.names()}
    claimed = {field for own in fields.values() for field in own}
    common = {key: value for key, value in settings.items() if key not in claimed}
    Engine(**common)  # a setting that none has is an error, not a reason to leave all out
    for name, own in fields.items():
        options: dict[str, Any] = common | {key: value for key, value in settings.items() if key in own}
        options["detector"] = name
        if models is not None and (model := models / f"{name}.npz").is_file():
            options["model"] = model
        try:
            lookahead = Engine(**options).detector.lookahead()
        except UsageError as error:
            yield str(error)
        else:
            score = evaluate(recordings, catch_up_is_pursuit=catch_up_is_pursuit, **options)
            yield Row(name, lookahead, cost_us(recordings, options), score)


def cost_us(recordings: Sequence[Labelled], settings: Mapping[str, Any]) -> float:
    """Over the first recordings, fed in bulk and again and again to an engine that is already made."""
    entries: list[log.Entry] = []
    count = 0
    for t, x, y, *_ in recordings:
        if count < TIMED_SAMPLES:
            entries += [*(rows.copy() for rows in chunks(t, x, y, math.nan, None)), log.Pause()]
            count += len(t)
    engine, laps, start = Engine(**settings), 0, time.process_time()
    while (spent := time.process_time() - start) < TIMED_SECONDS:
        laps += 1
        for entry in entries:
            engine.feed_packed(entry)
    return 1e6 * spent / (laps * count)
