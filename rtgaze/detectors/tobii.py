"""A preset that follows Tobii's I-VT filter."""

import math
from typing import Literal

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, relabel
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.merge import SIGHT, Merger, merge_up_to
from rtgaze.detectors.parts.spans import SLOW_SAMPLE, Brief, Cursor, advance, is_losing, near, samples
from rtgaze.labels import FIXATION, SACCADE, UNCLASSIFIED
from rtgaze.plugins import NonNegative, Positive


class TobiiState(Struct):
    threshold: float
    span: float
    reduces: bool
    averages: bool
    fast: bool
    cursor: Cursor
    merger: Merger


@kernel
def filtered(state: TobiiState, track: Track, offset: int) -> tuple[float, float, float]:
    cursor = state.cursor
    b = near(cursor, track, offset)
    if not state.reduces:
        return b.t, b.x, b.y
    a, c = near(cursor, track, offset - 1), near(cursor, track, offset + 1)
    if state.averages:
        return b.t, (a.x + b.x + c.x) / 3, (a.y + b.y + c.y) / 3
    return b.t, max(min(a.x, b.x), min(max(a.x, b.x), c.x)), max(min(a.y, b.y), min(max(a.y, b.y), c.y))


@kernel
def step(state: TobiiState, track: Track) -> int:
    cursor, steps = state.cursor, samples(track, state.span)
    while advance(cursor, track, steps // 2 + 1):
        t0, x0, y0 = filtered(state, track, steps // 2 - steps)
        t1, x1, y1 = filtered(state, track, steps // 2)
        state.fast = math.hypot(x1 - x0, y1 - y0) > state.threshold * (t1 - t0)
        relabel(track, cursor.index, cursor.index + 1, SACCADE if state.fast else FIXATION)
    merge_up_to(state.merger, track, track.newest + 1 if is_losing(track) else cursor.next)
    return SACCADE if state.fast and cursor.index >= track.tracked_from else FIXATION


class Tobii(Detector, frozen=True):
    """Tobii's I-VT filter (Olsen 2012), by default as Pro Lab's "Fixation" preset; "Attention" is `threshold=100`.

    After noise `reduction` over three samples, speed between the ends of a centred `span` is a saccade above
    `threshold`. Fixations within `merge_time` and `merge_distance` are joined, and one that is then under `duration` is
    unclassified.
    """

    State = TobiiState
    step = step
    finds_lids = True  # Tobii's filter leaves a lid's sweep as a saccade, and so does this

    threshold: Positive = 30.0
    span: Brief = 0.02
    reduction: Literal["median", "mean", "none"] = "median"
    merge_time: Brief = 0.075
    merge_distance: NonNegative = 0.5
    duration: Brief = 0.06

    def revises(self) -> float:
        return self.span / 2 + SLOW_SAMPLE + self.duration + self.merge_time + SIGHT

    def start(self, state: TobiiState) -> None:
        super().start(state)
        state.reduces, state.averages, merger = self.reduction != "none", self.reduction == "mean", state.merger
        merger.gap, merger.distance, merger.shortest = self.merge_time, self.merge_distance, self.duration
        merger.dropped = UNCLASSIFIED


DETECTOR = Tobii
