"""Protocols: stretches of gaze to be traced, with the fixations that the engine finds in them."""

import bisect
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rtgaze import log
from rtgaze.engine import Engine
from rtgaze.errors import Error, UsageError
from rtgaze.files import Recording
from rtgaze.geometry import Floats
from rtgaze.messages import events
from rtgaze.tracing.glances import Glances
from rtgaze.tracing.words import columns

APART = 1.0  # degrees; gaze that moves this far from where it rested has begun another fixation
SHORTEST = 0.045  # seconds
SLOWEST_STEP = 0.5


class Place(NamedTuple):
    """A fixation."""

    onset: float
    offset: float
    x: float
    y: float


class Protocol(NamedTuple):
    t: Floats
    x: Floats
    y: Floats
    fixations: list[Place]


def protocol(t: ArrayLike, x: ArrayLike, y: ArrayLike, **settings: Any) -> Protocol:
    """From samples in seconds and degrees. `settings` are those of `Engine`."""
    t, x, y = columns(t, x, y)
    return _cut([log.samples(len(t), t=t, x=x, y=y)], [0], settings)[0]


def protocols(recording: Recording, trial: str | None = None, **settings: Any) -> list[Protocol]:
    """One for each block, or else from each marker that starts with `trial` to the next, or to the end of its block."""
    blocks = [block.start for block in recording.blocks]
    if trial is None:
        return _cut(recording.log(), blocks, settings)
    times = [marker.t for marker in recording.markers if marker.text.startswith(trial)]
    if not times:
        raise Error(f"no marker in {recording.path} starts with {trial!r}; check the text, or trace whole blocks")
    starts = set(np.searchsorted(np.fmax.accumulate(recording.t), times).tolist()) - {len(recording.t)}
    cuts = sorted({*starts, *blocks})
    return [each for cut, each in zip(cuts, _cut(recording.log(), cuts, settings), strict=True) if cut in starts]


def _cut(entries: Iterable[log.Entry], starts: Sequence[int], settings: dict[str, Any]) -> list[Protocol]:
    if settings.get("eyes") == "separate":
        raise UsageError("a trace follows one gaze point; set eyes to combined, left or right")
    engine = Engine(**settings)
    rests: list[events.Fixation | events.Pursuit] = []  # on a still display, a pursuit is fixations run together
    gaze = [np.empty((3, 0))]
    for entry in itertools.chain(entries, [log.End()]):
        rests += [message for message in engine.feed(entry) if isinstance(message, events.Fixation | events.Pursuit)]
        if isinstance(entry, np.ndarray):
            gaze.append(np.array([entry["t"], entry["x"], entry["y"]]))
    t, x, y = samples = np.concatenate(gaze, axis=1)
    if (
        np.count_nonzero(np.diff(t) > SLOWEST_STEP) > max(len(t) / 2, 5)
        or engine.dropped()["out_of_range"] > len(t) / 2
    ):
        raise Error("this is not gaze in seconds and degrees; convert it, as with Screen.to_degrees")
    found = [Protocol(t[a:b], x[a:b], y[a:b], []) for a, b in itertools.pairwise([*starts, len(t)])]
    for rest, stop in zip(rests, [*(rest.sample for rest in rests[1:]), len(t)], strict=False):
        rows = rest.sample + np.flatnonzero(t[rest.sample : stop] < rest.offset)
        for middle, place in _places(rest, samples[:, rows]) if len(rows) else ():
            found[bisect.bisect_right(starts, rows[middle]) - 1].fixations.append(place)
    return found


def _places(rest: events.Event, samples: Floats) -> Iterator[tuple[int, Place]]:
    """An event's fixations, each with its middle sample. Slow trackers hide short saccades from a detector."""
    t, x, y = samples
    cuts = [0, len(t)]
    if np.hypot(*(np.fmax.reduce(samples[1:], axis=1) - np.fmin.reduce(samples[1:], axis=1))) > APART:
        ends = map(Glances(APART).push, *samples.tolist())
        cuts[1:1] = [index - 1 for index, ended in enumerate(ends) if ended and index > 1]
    edges = [rest.onset, *t[cuts[1:-1]].tolist(), rest.offset]
    for (first, stop), (onset, offset) in zip(itertools.pairwise(cuts), itertools.pairwise(edges), strict=True):
        if offset - onset > SHORTEST and np.isfinite(x[first:stop]).any():
            centre = np.nanmedian([x[first:stop], y[first:stop]], axis=1).tolist()
            yield (first + stop) // 2, Place(onset, offset, *centre)
