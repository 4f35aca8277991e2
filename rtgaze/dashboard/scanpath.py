"""The fixations that the scene shows, and what each was for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rtgaze import labels
from rtgaze.dashboard.state import State
from rtgaze.dashboard.table import Array
from rtgaze.errors import Error
from rtgaze.messages.stream import BlockEnd, Marker
from rtgaze.regions import Region

MOST_FIXATIONS = 150


class Scanpath(NamedTuple):
    onset: Array
    offset: Array
    x: Array
    y: Array
    number: Array


class Traced(NamedTuple):
    path: Scanpath
    targets: list[str | None]
    verdict: str


def fixations(state: State, start: float, stop: float) -> Scanpath:
    events = state.history.events
    near = events.between(start, stop)
    kept = (
        (events["label"][near] == labels.FIXATION) & (events["offset"][near] > start) & np.isfinite(events["x"][near])
    )
    rows = near.start + np.flatnonzero(kept)[-MOST_FIXATIONS:]
    return Scanpath(events.t[rows], *(events[name][rows] for name in Scanpath._fields[1:]))


def placed(state: State, regions: Sequence[Region], since: float, t: float) -> list[tuple[Region, Array]]:
    """Each with its corners at the time `t`. One that follows an absent target is left out."""
    targets, found = state.history.targets, []
    target = targets.values[:, row] if (row := targets.index(t)) >= 0 else np.full(2, math.nan)
    for region in regions:
        shift = np.multiply(region.velocity, np.nan_to_num(t - since)) + (target if region.on_target else 0)
        if np.isfinite(shift).all():
            found.append((region, region.outline() + shift))
    return found


class Tracing:
    """Traces the protocol that the cursor is in: a block, or the part of one from a trial's marker to the next."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._key: object = None
        self._traced: Traced

    def __call__(self) -> Traced:
        state, history, scenery = self._state, self._state.history, self._state.scenery
        edges = [-math.inf, math.inf, *(end.t for end in history.notes(BlockEnd))]
        if scenery.trial is not None:
            edges += [marker.t for marker in history.notes(Marker) if marker.text.startswith(scenery.trial)]
        cursor = state.playhead.cursor - history.interval  # a block's end is stamped with its last sample
        start, stop = max(t for t in edges if not t > cursor), min(t for t in edges if not t <= cursor)
        path = fixations(state, start + history.interval, stop)
        if (key := (scenery.tracer, path.onset.tobytes())) != self._key:
            self._key, self._traced = key, self._trace(path)
        return self._traced

    def _trace(self, path: Scanpath) -> Traced:
        from rtgaze.tracing.protocols import Place, Protocol

        history, tracer = self._state.history, self._state.scenery.tracer
        assert tracer
        if not len(path.x):
            return Traced(path, [], "No fixations yet")
        rows = history.samples.between(path.onset[0], path.offset[-1])
        places = list(map(Place, *(column.tolist() for column in path[:4])))
        try:
            trace = tracer.trace(
                Protocol(history.samples.t[rows], history.own("x")[rows], history.own("y")[rows], places)
            )
        except Error as error:
            return Traced(path, [None] * len(places), str(error))
        verdict = f"{trace.strategy}: mismatch {trace.mismatch:.2f}, {len(trace.missed)} missed"
        return Traced(path, [fixation.target for fixation in trace.fixations], verdict)
