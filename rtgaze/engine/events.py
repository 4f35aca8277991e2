"""Turning runs of settled labels into events with their measures."""

import math
from typing import Any

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.apart import apart
from rtgaze.compiled.outbox import Outbox, lowest_rates, poster, withhold
from rtgaze.compiled.track import Point, Track, at, is_lost, speed
from rtgaze.engine.metrics import Rolling, count_event, count_jitter, count_label, count_pupil
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE, UNCLASSIFIED
from rtgaze.measures.kinematics import MOST_POINTS, Path, fill_curvature, fill_profile, trace, turn
from rtgaze.messages import events
from rtgaze.messages.definitions import SACCADE_VELOCITY

NO_EVENT = -1  # the label of what is open before the first point settles
SHORTEST_BLINK, LONGEST_BLINK = 0.05, 0.7
BCEA_FACTOR = -2 * math.pi * math.log(1 - 0.68)
PSO_SPAN, PURSUIT_SPAN = 0.006, 0.1  # seconds over which speed is taken

_post_fixation = poster(events.Fixation)
_post_saccade = poster(events.Saccade)
_post_movement = poster(events.Pursuit, events.Oscillation)
_post_other = poster(events.Blink, events.Loss, events.Unclassified)
_FIXATION_RATES, _SACCADE_RATES = lowest_rates(events.Fixation), lowest_rates(events.Saccade)
_PURSUIT_RATES, _PSO_RATES = lowest_rates(events.Pursuit), lowest_rates(events.Oscillation)


class OpenEvent(Struct):
    """Running sums, so that an event of any length needs no memory. Positions are relative to its start."""

    eye: int
    label: int
    first: int  # its first point
    summed: int  # points before this one are in the sums
    summed_t: float  # and the time up to here is in the metrics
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
    trailing: int  # the point from which speed is measured; for a saccade, the point that it started from
    peak: float
    travel: float  # the sum of a fixation's steps, or of a movement's speeds
    speeds: int
    has_heading: bool  # whether a saccade has been seen since the last loss
    heading: float
    path: Path


@kernel
def open_event(event: OpenEvent, track: Track, label: int) -> None:
    """Begin an event at the point that is about to settle."""
    index = event.first = event.summed = track.settled
    # A saccade's first sample has already left the place that it started from.
    follows_gaze = index > 0 and event.label != LOST
    event.trailing = index - 1 if label == SACCADE and follows_gaze else index
    start = at(track, event.trailing)
    event.label, event.onset, event.row = label, at(track, index).t, at(track, index).row
    event.start_x, event.start_y, event.summed_t = start.x, start.y, event.onset
    event.sum_x = event.sum_y = event.sum_xx = event.sum_yy = event.sum_xy = event.sum_pupil = 0.0
    event.pupils = event.speeds = 0
    event.absent, event.travel, event.peak = 0.0, 0.0, math.nan


@kernel
def _add_fixation(event: OpenEvent, track: Track, start: int, stop: int, rolling: Rolling) -> None:
    before = at(track, max(start - 1, event.first))
    sum_x = sum_y = sum_xx = sum_yy = sum_xy = sum_pupil = travel = jitter = 0.0
    pupils = 0
    for index in range(start, stop):
        point = at(track, index)
        x, y = point.x - event.start_x, point.y - event.start_y
        sum_x, sum_y, sum_xx, sum_yy, sum_xy = sum_x + x, sum_y + y, sum_xx + x * x, sum_yy + y * y, sum_xy + x * y
        if math.isfinite(point.pupil):
            sum_pupil, pupils = sum_pupil + point.pupil, pupils + 1
        square = (point.x - before.x) ** 2 + (point.y - before.y) ** 2
        travel, jitter, before = travel + math.sqrt(square), jitter + square, point
    event.sum_x += sum_x
    event.sum_y += sum_y
    event.sum_xx += sum_xx
    event.sum_yy += sum_yy
    event.sum_xy += sum_xy
    event.sum_pupil += sum_pupil
    event.pupils += pupils
    event.travel += travel
    count_jitter(rolling, jitter, stop - max(start, event.first + 1))


@kernel
def _add_speeds(event: OpenEvent, track: Track, start: int, stop: int) -> None:
    span = (PURSUIT_SPAN if event.label == PURSUIT else PSO_SPAN) - track.interval / 2
    for index in range(start, stop):
        edge = at(track, index).t - span
        while event.trailing < index - 1 and at(track, event.trailing + 1).t <= edge:
            event.trailing += 1
        if event.trailing < index and at(track, event.trailing).t <= edge:
            pace = speed(at(track, event.trailing), at(track, index))
            event.peak = event.peak if event.peak > pace else pace
            event.travel += pace
            event.speeds += 1


@kernel
def _count_absence(event: OpenEvent, point: Point, following: Point) -> None:
    if point.absent:
        event.absent += following.t - point.t


@apart
def add_up(event: OpenEvent, track: Track, rolling: Rolling) -> None:
    """Bring the sums up to the settled points. In a batch they can stay in the processor's registers."""
    start, stop = event.summed, track.settled
    if start == stop:
        return
    if event.label == FIXATION:
        _add_fixation(event, track, start, stop, rolling)
    elif event.label == LOST:
        for index in range(max(start, event.first + 1), stop):
            _count_absence(event, at(track, index - 1), at(track, index))
    elif event.label == PURSUIT or event.label == PSO:
        _add_speeds(event, track, start, stop)
    count_label(rolling, event.label, at(track, stop - 1).t - event.summed_t)
    event.summed, event.summed_t = stop, at(track, stop - 1).t


@kernel
def _fill_times(message: Any, event: OpenEvent, offset: float, truncated: bool) -> None:
    message.eye, message.sample, message.truncated = event.eye, event.row, truncated
    message.onset, message.offset, message.duration = event.onset, offset, offset - event.onset


@kernel
def _fill_fixation(message: Any, event: OpenEvent, last: Point) -> None:
    n = event.summed - event.first
    x, y = event.sum_x / n, event.sum_y / n
    message.x, message.y = event.start_x + x, event.start_y + y
    if event.pupils:
        message.pupil = event.sum_pupil / event.pupils
    if n > 1:
        dx, dy = last.x - event.start_x, last.y - event.start_y
        message.drift_displacement, message.drift_distance = math.sqrt(dx * dx + dy * dy), event.travel
        message.drift_velocity = message.drift_displacement / message.duration
        message.mean_velocity = event.travel / (last.t - event.onset)
    if n > 2:
        xx, yy, xy = event.sum_xx - n * x * x, event.sum_yy - n * y * y, event.sum_xy - n * x * y
        message.bcea = BCEA_FACTOR * math.sqrt(max(xx * yy - xy * xy, 0.0)) / (n - 1)


@kernel
def _fill_chord(message: Any, event: OpenEvent, end_x: float, end_y: float) -> None:
    x, y = end_x - event.start_x, end_y - event.start_y
    message.start_x, message.start_y, message.x, message.y = event.start_x, event.start_y, end_x, end_y
    message.amplitude, message.direction = math.sqrt(x * x + y * y), math.degrees(math.atan2(y, x))


@kernel
def _fill_saccade(message: Any, event: OpenEvent, track: Track, end: int) -> None:
    path, x, y = event.path, at(track, end).x, at(track, end).y
    message.movement_onset = event.onset
    traced = track.interval * SACCADE_VELOCITY <= 1 and 0 < end - event.trailing <= MOST_POINTS
    if traced:
        trace(path, track, event.trailing, end)
        event.start_x, event.start_y = path.x[path.first], path.y[path.first]
        x, y = path.x[path.last], path.y[path.last]
        message.movement_onset = path.t + path.first * path.step
    _fill_chord(message, event, x, y)
    if traced and message.amplitude > 0:
        fill_profile(message, path)
        fill_curvature(message, path)
    if event.has_heading:
        message.successive_deviation = turn(message.direction - event.heading)
    event.has_heading, event.heading = True, message.direction


@apart
def close_event(event: OpenEvent, track: Track, outbox: Outbox, now: float, rolling: Rolling, truncated: bool) -> None:
    """Post the open event, which ends with the settled points."""
    add_up(event, track, rolling)
    index = track.settled
    following, last = at(track, index), at(track, index - 1)
    count_label(rolling, event.label, following.t - last.t)
    duration, amplitude, counted = following.t - event.onset, 0.0, True
    # A saccade's last sample may not have landed yet.
    end = index - 1 if event.label == PURSUIT or is_lost(following) or following.lid else index
    if event.label == FIXATION:
        fixation = _post_fixation(outbox, now)
        _fill_times(fixation, event, following.t, truncated)
        _fill_fixation(fixation, event, last)
        withhold(outbox, _FIXATION_RATES, track.interval)
        if event.pupils:
            count_pupil(rolling, fixation.pupil, duration)
    elif event.label == SACCADE:
        saccade = _post_saccade(outbox, now)
        _fill_times(saccade, event, following.t, truncated)
        _fill_saccade(saccade, event, track, end)
        withhold(outbox, _SACCADE_RATES, track.interval)
        amplitude = saccade.amplitude
    elif event.label == PURSUIT or event.label == PSO:
        movement = _post_movement(outbox, now, event.label - PURSUIT)
        _fill_times(movement, event, following.t, truncated)
        _fill_chord(movement, event, at(track, end).x, at(track, end).y)
        movement.peak_velocity = event.peak
        movement.mean_velocity = (
            event.travel / event.speeds if event.speeds else movement.amplitude / (at(track, end).t - event.onset)
        )
        withhold(outbox, _PURSUIT_RATES if event.label == PURSUIT else _PSO_RATES, track.interval)
    else:
        _count_absence(event, last, following)
        counted = SHORTEST_BLINK <= duration <= LONGEST_BLINK and event.absent < duration / 2
        other = _post_other(outbox, now, 2 if event.label == UNCLASSIFIED else 0 if counted else 1)
        _fill_times(other, event, following.t, truncated)
        event.has_heading &= event.label == UNCLASSIFIED
    if counted:
        count_event(rolling, event.label, duration, amplitude)
