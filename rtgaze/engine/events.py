"""Turning runs of settled labels into events with their measures."""

import math
from typing import Any

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.outbox import Outbox, poster
from rtgaze.compiled.track import Point, Track, at, is_lost, speed
from rtgaze.engine.metrics import Rolling, count_event, count_jitter
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE, UNCLASSIFIED
from rtgaze.messages import events

SHORTEST_BLINK, LONGEST_BLINK = 0.05, 0.7
BCEA_FACTOR = -2 * math.pi * math.log(1 - 0.68)
SACCADE_SPAN, PURSUIT_SPAN = 0.006, 0.1  # seconds over which peak velocity is taken
SLOWEST_FOR_PEAK = 1 / 180  # interval; at lower rates a saccade's peak falls between samples

_post_fixation = poster(events.Fixation)
_post_movement = poster(events.Saccade, events.Pursuit, events.Oscillation)
_post_other = poster(events.Blink, events.Loss, events.Unclassified)


class OpenEvent(Struct):
    """Running sums, so that an event of any length needs no memory. Positions are relative to its start."""

    eye: int
    label: int
    count: int  # 0 while no event is open
    onset: float
    row: int
    start_x: float
    start_y: float
    sum_x: float
    sum_y: float
    sum_xx: float
    sum_yy: float
    sum_xy: float
    sum_pupil: float
    pupils: int
    absent: float  # seconds without samples
    trailing: int  # the point from which speed is measured
    peak: float


@kernel
def open_event(event: OpenEvent, track: Track, index: int, label: int) -> None:
    # A saccade's first sample has already left the place that it started from.
    follows_gaze = index > 0 and event.label != LOST
    event.trailing = index - 1 if label == SACCADE and follows_gaze else index
    start = at(track, event.trailing)
    event.label, event.onset, event.row = label, at(track, index).t, at(track, index).row
    event.start_x, event.start_y = start.x, start.y
    event.sum_x = event.sum_y = event.sum_xx = event.sum_yy = event.sum_xy = event.sum_pupil = 0.0
    event.count = event.pupils = 0
    event.absent, event.peak = 0.0, math.nan


@kernel
def extend_event(event: OpenEvent, track: Track, index: int, rolling: Rolling) -> None:
    point = at(track, index)
    event.count += 1
    if event.label == FIXATION:
        x, y = point.x - event.start_x, point.y - event.start_y
        event.sum_x += x
        event.sum_y += y
        event.sum_xx += x * x
        event.sum_yy += y * y
        event.sum_xy += x * y
        if math.isfinite(point.pupil):
            event.sum_pupil += point.pupil
            event.pupils += 1
        if event.count > 1:
            count_jitter(rolling, at(track, index - 1), point)
    elif event.label == LOST:
        if event.count > 1:
            _count_absence(event, at(track, index - 1), point)
    elif event.label != UNCLASSIFIED:
        edge = point.t - (PURSUIT_SPAN if event.label == PURSUIT else SACCADE_SPAN) + track.interval / 2
        while event.trailing < index - 1 and at(track, event.trailing + 1).t <= edge:
            event.trailing += 1
        if event.trailing < index and at(track, event.trailing).t <= edge:
            pace = speed(at(track, event.trailing), point)
            event.peak = event.peak if event.peak > pace else pace


@kernel
def close_event(
    event: OpenEvent, track: Track, index: int, outbox: Outbox, now: float, rolling: Rolling, truncated: bool
) -> None:
    """Post the open event, which ends where the point `index` begins."""
    following, last = at(track, index), at(track, index - 1)
    amplitude, counted = 0.0, True
    if event.label == FIXATION:
        fixation = _post_fixation(outbox, now)
        _fill_times(fixation, event, following.t, truncated)
        _fill_fixation(fixation, event)
    elif event.label in (SACCADE, PURSUIT, PSO):
        movement = _post_movement(outbox, now, event.label - SACCADE)
        _fill_times(movement, event, following.t, truncated)
        # A saccade's last sample may not have landed yet.
        landed = event.label != PURSUIT and not (is_lost(following) or following.lid)
        _fill_movement(movement, event, following if landed else last, track.interval)
        amplitude = movement.amplitude
    else:
        _count_absence(event, last, following)
        duration = following.t - event.onset
        counted = SHORTEST_BLINK <= duration <= LONGEST_BLINK and event.absent < duration / 2
        other = _post_other(outbox, now, 2 if event.label == UNCLASSIFIED else 0 if counted else 1)
        _fill_times(other, event, following.t, truncated)
    if counted:
        count_event(rolling, event.label, following.t - event.onset, amplitude)
    event.count = 0


@kernel
def _count_absence(event: OpenEvent, point: Point, following: Point) -> None:
    if point.absent:
        event.absent += following.t - point.t


@kernel
def _fill_times(message: Any, event: OpenEvent, offset: float, truncated: bool) -> None:
    message.eye, message.sample, message.truncated = event.eye, event.row, truncated
    message.onset, message.offset, message.duration = event.onset, offset, offset - event.onset


@kernel
def _fill_fixation(message: Any, event: OpenEvent) -> None:
    n = event.count
    x, y = event.sum_x / n, event.sum_y / n
    message.x, message.y = event.start_x + x, event.start_y + y
    if event.pupils:
        message.pupil = event.sum_pupil / event.pupils
    if n > 2:
        xx, yy, xy = event.sum_xx - n * x * x, event.sum_yy - n * y * y, event.sum_xy - n * x * y
        message.bcea = BCEA_FACTOR * math.sqrt(max(xx * yy - xy * xy, 0.0)) / (n - 1)


@kernel
def _fill_movement(message: Any, event: OpenEvent, end: Point, interval: float) -> None:
    x, y = end.x - event.start_x, end.y - event.start_y
    message.start_x, message.start_y, message.x, message.y = event.start_x, event.start_y, end.x, end.y
    message.amplitude, message.direction = math.sqrt(x * x + y * y), math.degrees(math.atan2(y, x))
    if event.label == PURSUIT or interval <= SLOWEST_FOR_PEAK:
        message.peak_velocity = event.peak
