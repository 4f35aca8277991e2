"""Protocols: stretches of gaze to be traced, with the fixations that the engine finds in them."""

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rtgaze import log
from rtgaze.engine.engine import Engine, as_messages
from rtgaze.errors import Error, UsageError
from rtgaze.files import Recording
from rtgaze.geometry import Floats
from rtgaze.messages import Message
from rtgaze.messages.events import Event, Fixation, Pursuit
from rtgaze.messages.stream import BlockEnd, Marker
from rtgaze.offline import engine_for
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
    return _cut(*_run(Engine(**settings), [log.samples(len(t), t=t, x=x, y=y)]), [0])[0]


def protocols(recording: Recording, trial: str | None = None, **settings: Any) -> list[Protocol]:
    """One for each block, or else from each marker that starts with `trial` to the next, or to the end of its block."""
    gaze, messages = _run(engine_for(recording, settings | {"followers": {}}), recording.log())
    blocks = _blocks(messages)
    firsts = sorted({0, *blocks})
    if trial is None:
        return _cut(gaze, messages, firsts)
    starts, count = set(), gaze.shape[1]
    for first, stop in itertools.pairwise([*blocks, count]):  # one at a time, since each may have its own clock
        times = [marker.t for marker in blocks[first] if marker.text.startswith(trial)]
        starts |= set((first + np.fmax.accumulate(gaze[0, first:stop]).searchsorted(times)).tolist()) - {count}
    if not starts:
        cure = "check the text, or trace whole blocks"
        raise Error(f"no marker in {recording.path} starts with {trial!r} and has gaze after it; {cure}")
    cuts = sorted({*starts, *firsts})
    return [each for cut, each in zip(cuts, _cut(gaze, messages, cuts), strict=True) if cut in starts]


def _run(engine: Engine, entries: Iterable[log.Entry]) -> tuple[Floats, list[Message]]:
    """The gaze point, as rows t, x and y, and what the engine said."""
    if engine.settings["eyes"] == "separate":
        raise UsageError("a trace follows one gaze point; set eyes to combined, left or right")
    messages, parts = [], [np.empty((3, 0))]
    for entry in itertools.chain(entries, [log.End()]):
        messages += as_messages(engine.feed_packed(entry))  # `feed` would work out the cursor too
        if isinstance(entry, np.ndarray):
            parts.append(np.array([entry["t"], entry["x"], entry["y"]]))
    gaze = np.concatenate(parts, axis=1)
    half = gaze.shape[1] / 2
    if np.count_nonzero(np.diff(gaze[0]) > SLOWEST_STEP) > max(half, 5) or engine.dropped()["out_of_range"] > half:
        raise Error("this is not gaze in seconds and degrees; convert it, as with Screen.to_degrees")
    return gaze, messages


def _blocks(messages: Iterable[Message]) -> dict[int, list[Marker]]:
    """Each block's first row, and its markers. A drift correction is part of its trial, and ends nothing here."""
    blocks: dict[int, list[Marker]] = {}
    markers: list[Marker] = []
    begun = False
    for message in messages:
        if isinstance(message, Marker):
            markers.append(message)
        elif isinstance(message, Event) and not begun:
            blocks[message.sample], begun = markers, True
        elif isinstance(message, BlockEnd) and message.reason != "drift":
            markers, begun = [], False
    return blocks


def _cut(gaze: Floats, messages: Iterable[Message], starts: Sequence[int]) -> list[Protocol]:
    t, x, y = gaze
    found = [Protocol(t[a:b], x[a:b], y[a:b], []) for a, b in itertools.pairwise([*starts, len(t)])]
    events = [message for message in messages if isinstance(message, Event)]
    for event, stop in zip(events, [*(event.sample for event in events[1:]), len(t)], strict=False):
        if isinstance(event, Fixation | Pursuit):  # on a still display, a pursuit is fixations run together
            rows = event.sample + np.flatnonzero(t[event.sample : stop] < event.offset)
            for middle, place in _places(event, gaze[:, rows]) if len(rows) else ():
                found[bisect.bisect_right(starts, rows[middle]) - 1].fixations.append(place)
    return found


def _places(rest: Event, samples: Floats) -> Iterator[tuple[int, Place]]:
    """An event's fixations, each with its middle sample. Slow trackers hide short saccades from a detector."""
    t, points = samples[0], samples[1:]
    cuts = [0, len(t)]
    if math.dist(np.fmax.reduce(points, axis=1), np.fmin.reduce(points, axis=1)) > APART:
        ends = map(Glances(APART).push, *samples.tolist())
        cuts[1:1] = [index - 1 for index, ended in enumerate(ends) if ended and index > 1]
    edges = [rest.onset, *t[cuts[1:-1]].tolist(), rest.offset]
    for (first, stop), (onset, offset) in zip(itertools.pairwise(cuts), itertools.pairwise(edges), strict=True):
        seen = points[:, first:stop].compress(np.isfinite(points[0, first:stop]), axis=1)
        if offset - onset > SHORTEST and seen.size:
            yield (first + stop) // 2, Place(onset, offset, *np.median(seen, axis=1).tolist())
