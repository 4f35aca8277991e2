"""Persistent homology: of x and of y as series, by their sublevel sets, and of gaze as a cloud of points."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np

from rtgaze.compiled import kernel
from rtgaze.compiled.cache import entry
from rtgaze.geometry import Floats
from rtgaze.measures.catalogue import Series, defines
from rtgaze.measures.gaze import Indices
from rtgaze.measures.span import Span
from rtgaze.messages.definitions import SLOW_MOVEMENT, Measure

LEVELS = 100
CLOUD = 150  # points; the Vietoris-Rips complex grows with their cube
WALL = 1e9  # stands between stretches, and above all gaze

_CHUNG, _KACHAN = "Chung et al. 2021", "Kachan & Onuchin 2021"


@kernel
def _pair_extremes(values: Floats, births: Floats, deaths: Floats) -> int:
    """Keep a stack of turning points at the front of `values`. A swing inside both its neighbours is a bar."""
    top, count = 0, 0
    for index in range(1, len(values)):
        value = values[index]
        if value == values[top]:
            continue
        if top == 0 or (value > values[top]) != (values[top] > values[top - 1]):
            top += 1
        values[top] = value
        while top >= 3:
            low, high = min(values[top - 1], values[top - 2]), max(values[top - 1], values[top - 2])
            if min(value, values[top - 3]) > low or max(value, values[top - 3]) < high:
                break
            births[count], deaths[count] = low, high
            count += 1
            top -= 2
            values[top] = value
    return count


def bars(series: Floats, starts: Indices) -> tuple[Floats, Floats]:
    """The births and deaths of the sublevel sets' components, but for the one in each stretch that never dies.

    >>> bars(np.array([1, 3, 0, 2, 1.5, 4]), np.array([0]))
    (array([1. , 1.5]), array([3., 2.]))
    """
    walled = np.insert(np.asarray(series, float), np.append(starts, len(series)), WALL)
    births, deaths = np.empty((2, len(walled) // 2))
    count = entry(_pair_extremes, *[numba.float64[::1]] * 3)(walled, births, deaths)
    finite = deaths[:count] < WALL
    return births[:count][finite], deaths[:count][finite]


def _entropy(weights: Floats) -> float:
    shares = weights[weights > 0] / weights.sum()
    return abs(float((shares * np.log(shares)).sum())) if len(shares) else math.nan


def _summaries(births: Floats, deaths: Floats, shortest: float) -> Sequence[Any] | None:
    kept = deaths - births > shortest
    if not kept.any():
        return None
    births, deaths = births[kept], deaths[kept]
    life, levels = deaths - births, np.linspace(births.min(), deaths.max(), LEVELS)
    born, dead = np.searchsorted(levels, births), np.searchsorted(levels, deaths)

    def alive(weights: Floats) -> Floats:
        return np.cumsum(np.bincount(born, weights, LEVELS) - np.bincount(dead, weights, LEVELS), dtype=float)

    betti = alive(np.ones_like(life))
    total = np.where(betti > 0, alive(life), 0)
    entropy = np.where(betti > 1, np.log(total) - alive(life * np.log(life)) / total, 0)
    curves = [Series(levels, values) for values in (betti, total, entropy)]
    return _entropy(np.abs(births + deaths) / 2), _entropy(life), _entropy(life), *curves


def _definitions(suffix: str, of: str) -> dict[str, Measure]:
    def measure(unit: str, formula: str, source: str, along: str = "") -> Measure:
        return Measure(unit, formula, source, SLOW_MOVEMENT, along)

    return {
        f"persistence_size_{suffix}": measure(
            "nat", f"entropy of abs(birth + death) / 2 over the bars of {of}", _CHUNG
        ),
        f"persistence_robustness_{suffix}": measure("nat", "entropy of their lifetimes ℓ = death − birth", _CHUNG),
        f"persistence_entropy_{suffix}": measure("nat", "−Σ q ln q with q = ℓ / Σℓ: the same number", _KACHAN),
        f"betti_curve_{suffix}": measure("", "bars alive at a level", "Güzel & Kaygun 2023", "level, °"),
        f"persistence_curve_{suffix}": measure("°", "Σℓ of those bars", _KACHAN, "level, °"),
        f"persistence_entropy_curve_{suffix}": measure("nat", "entropy of their lifetimes", _KACHAN, "level, °"),
    }


def _define_series(axis: str, part: Callable[[Any], Floats]) -> None:
    @defines(**_definitions(axis, f"{axis}'s sublevel sets"))
    def series(span: Span) -> Sequence[Any] | None:
        return _summaries(*bars(part(span.signal.z), span.signal.starts), span.settings.shortest_bar)


_define_series("x", np.real)
_define_series("y", np.imag)


@defines("gudhi", **_definitions("loops", f"the loops in the Vietoris-Rips filtration of {CLOUD} evenly timed points"))
def loops(span: Span) -> Sequence[Any] | None:
    import gudhi

    z = span.signal.z
    if len(z) < 4:
        return None
    cloud = z[np.linspace(0, len(z) - 1, min(CLOUD, len(z))).round().astype(int)]
    tree = gudhi.RipsComplex(points=np.column_stack([cloud.real, cloud.imag])).create_simplex_tree(1)
    tree.collapse_edges()
    tree.expansion(2)
    tree.compute_persistence(persistence_dim_max=tree.dimension() < 2)
    births, deaths = tree.persistence_intervals_in_dimension(1).reshape(-1, 2).T
    return _summaries(births, deaths, span.settings.shortest_bar)
