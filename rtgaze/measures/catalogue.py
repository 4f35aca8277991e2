"""Every measure of a span, by name."""

import difflib
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from rtgaze.errors import UsageError
from rtgaze.geometry import Floats
from rtgaze.measures.span import Span
from rtgaze.messages.definitions import Measure

Compute = Callable[[Span], Sequence[Any] | None]

# A family's name stands for all its measures, which these modules define.
FAMILIES = {
    "events": ("summaries", "main_sequence"),
    "target": ("steps", "pursuit"),
    "signal": ("spectra", "fluctuation", "topology"),
}


class Series(NamedTuple):
    """The value of a measure that is a curve."""

    at: Floats
    values: Floats


class Entry(NamedTuple):
    measure: Measure
    compute: Compute
    place: int  # among the values that `compute` returns
    needs: str  # a package of the extra `topology`


_DEFINED: dict[str, dict[str, Entry]] = {}
_EMPTY = Series(np.empty(0), np.empty(0))


def defines(needs: str = "", /, **measures: Measure) -> Callable[[Compute], Compute]:
    """Declare a function that returns these measures in order, or None if the span cannot support them."""

    def register(compute: Compute) -> Compute:
        entries = {name: Entry(measure, compute, i, needs) for i, (name, measure) in enumerate(measures.items())}
        _DEFINED.setdefault(compute.__module__.rpartition(".")[2], {}).update(entries)
        return compute

    return register


@cache
def family(name: str) -> dict[str, Entry]:
    for module in FAMILIES[name]:
        import_module(f"rtgaze.measures.{module}")
    return {key: entry for module in FAMILIES[name] for key, entry in _DEFINED[module].items()}


@cache
def catalogue() -> dict[str, Entry]:
    return {name: entry for each in FAMILIES for name, entry in family(each).items()}


def select(names: str | Iterable[str]) -> list[str]:
    """The measures that `names` stand for: each is a measure, a family or `all`, and text may list several."""
    known = catalogue()
    chosen: list[str] = []
    for name in filter(None, map(str.strip, (names if isinstance(names, str) else ",".join(names)).split(","))):
        if name == "all" or name in FAMILIES:
            chosen += [key for key, entry in (known if name == "all" else family(name)).items() if _can_run(entry)]
        elif name not in known:
            close = difflib.get_close_matches(name, known, cutoff=0.5)
            cure = f"did you mean {' or '.join(close)}?" if close else f"use all, {', '.join(FAMILIES)}, or a name"
            raise UsageError(f"no measure is called {name!r}; {cure} (see docs/measures.md)")
        elif not _can_run(known[name]):
            raise UsageError(f"{name} needs {known[name].needs}; install rtgaze[topology]")
        else:
            chosen.append(name)
    if not chosen:
        raise UsageError(f"no measure was named; give names, or all, {', '.join(FAMILIES)}")
    return list(dict.fromkeys(chosen))


def evaluate(span: Span, names: Iterable[str]) -> tuple[dict[str, float], dict[str, Series]]:
    """The numbers and the curves with these names. What the span cannot support is NaN, or an empty curve."""
    numbers, curves = {}, {}
    for name in names:
        measure, compute, place, _ = catalogue()[name]
        with np.errstate(divide="ignore", invalid="ignore"):
            found = span.shared(compute) if not measure.lowest_rate or span.rate_hz >= measure.lowest_rate else None
        value = None if found is None else found[place]
        if measure.along:
            curves[name] = _EMPTY if value is None else value
        else:
            numbers[name] = float(value) if value is not None and math.isfinite(value) else math.nan
    return numbers, curves


def _can_run(entry: Entry) -> bool:
    return not entry.needs or find_spec(entry.needs) is not None
