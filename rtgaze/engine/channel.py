"""The path of one eye, or of both combined: intake, detector, lids, onsets, events, metrics."""

import math

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.cache import call
from rtgaze.compiled.outbox import Outbox
from rtgaze.compiled.track import CAPACITY, Point, Track, at, is_lost
from rtgaze.engine.events import OpenEvent, close_event, extend_event, open_event
from rtgaze.engine.intake import FIRST_INTERVAL, SAME_TIME, Counts, Intake, is_in_order, learn_interval, longest_step
from rtgaze.engine.lids import Lids, is_opening, mark_closing
from rtgaze.engine.metrics import Rolling, count_drop, count_label, count_step, pass_time, post_metrics, start_clock
from rtgaze.engine.onsets import Onsets, announce, check_claim, drop_claim, label_of, withdraw
from rtgaze.labels import LOST, UNCLASSIFIED


class Channel(Struct):
    step: int  # address of the detector's compiled step
    state: int  # address of its state
    lookahead: float
    finds_lids: bool
    label: int  # live, of the last sample taken
    intake: Intake
    lids: Lids
    onsets: Onsets
    event: OpenEvent
    rolling: Rolling
    track: Track


@kernel
def take(channel: Channel, outbox: Outbox, counts: Counts, row: int, t: float, x: float, y: float, pupil: float) -> int:
    """Take in a sample whose position is finite or NaN; return its live label."""
    intake, track, rolling = channel.intake, channel.track, channel.rolling
    if not is_in_order(intake, counts, t):
        count_drop(rolling)
        return channel.label
    lost, due = math.isnan(x), False
    if not intake.started:
        intake.started, intake.losing = True, lost
        track.newest, track.interval = -1, FIRST_INTERVAL
        channel.onsets.x = channel.onsets.y = math.nan
        start_clock(rolling, t)
    else:
        step, limit = t - intake.last_t, longest_step(track.interval)
        if step > limit or (not intake.losing and t - intake.tracked_t > limit - lost * track.interval):
            due = _lose(channel, outbox, t, row, step > limit)
        if step <= limit:
            count_step(rolling, step)
        due |= pass_time(rolling, t, intake.tracked_t == intake.last_t and not intake.losing)
        track.interval = learn_interval(intake, track.interval, step)

    if lost and not intake.losing:
        # Perhaps only a dropout, which the detector need never see.
        if intake.tracked_t == intake.last_t:
            intake.dropout_t, intake.dropout_row = t, row
        channel.label = LOST
    else:
        _append(track, t, x, y, pupil, row)
        channel.label = _classify(channel, outbox, t)
        if not lost:
            intake.tracked_t = t
    intake.last_t = t
    _settle(channel, outbox, t, t - channel.lookahead, track.newest + 1)
    if due:
        post_metrics(rolling, outbox, t)
    return channel.label


@kernel
def tick(channel: Channel, outbox: Outbox, row: int, t: float) -> None:
    """Time has reached `t` without a sample. Samples from before `t` may still come, and are not late."""
    if channel.intake.started and t - channel.intake.last_t > longest_step(channel.track.interval):
        due = _lose(channel, outbox, t, row, True) | pass_time(channel.rolling, t, False)
        _settle(channel, outbox, t, t - channel.lookahead, channel.track.newest + 1)
        if due:
            post_metrics(channel.rolling, outbox, t)


@kernel
def close_block(channel: Channel, outbox: Outbox, row: int, now: float) -> None:
    """Settle everything, and end the open event one interval after the last sample."""
    intake, track = channel.intake, channel.track
    if intake.started:
        end = intake.last_t + track.interval
        if at(track, track.newest).absent:
            end = max(end, channel.rolling.clock)
        _append(track, end, math.nan, math.nan, math.nan, row).absent = True
        track.tracked_from = track.newest + 1
        call(channel.step, channel.state, track)
        _settle(channel, outbox, now, math.inf, track.newest)
        drop_claim(channel.onsets, outbox, now)
        close_event(channel.event, track, track.newest, outbox, now, channel.rolling, True)


@kernel
def _lose(channel: Channel, outbox: Outbox, now: float, row: int, silent: bool) -> bool:
    """Begin a loss where the dropout began, and mark where the source fell silent. Return whether metrics are due."""
    intake, track = channel.intake, channel.track
    if not intake.losing and intake.last_t > intake.tracked_t:
        _append(track, intake.dropout_t, math.nan, math.nan, math.nan, intake.dropout_row)
        _classify(channel, outbox, now)
    if not silent or at(track, track.newest).absent:
        return False
    expected = intake.last_t + track.interval
    due = pass_time(channel.rolling, expected, not intake.losing)
    _append(track, expected, math.nan, math.nan, math.nan, row).absent = True
    _classify(channel, outbox, now)
    return due


@kernel
def _append(track: Track, t: float, x: float, y: float, pupil: float, row: int) -> Point:
    if track.newest >= 0:  # a sample that was only held up may be older than the point that stands for its absence
        t = max(t, at(track, track.newest).t + SAME_TIME)
    track.newest += 1
    point = at(track, track.newest)
    point.t, point.x, point.y, point.pupil, point.row, point.p = t, x, y, pupil, row, math.nan
    point.announced = point.label = UNCLASSIFIED
    point.lid = point.absent = False
    return point


@kernel
def _classify(channel: Channel, outbox: Outbox, now: float) -> int:
    """Give the newest point its live label, and announce what it starts."""
    track = channel.track
    point = at(track, track.newest)
    lost = is_lost(point)
    if lost:
        track.tracked_from = track.newest + 1
    label: int = call(channel.step, channel.state, track)
    point.label = label if 0 <= label <= LOST and not lost else LOST
    if not channel.finds_lids:
        if not lost:
            point.lid = is_opening(channel.lids, track, label)
        elif not channel.intake.losing:
            for index in range(mark_closing(track), track.newest):
                withdraw(channel.onsets, at(track, index), outbox, now)
    channel.intake.losing = lost
    label = label_of(point)
    announce(channel.onsets, track, outbox, now, label)
    return label


@kernel
def _settle(channel: Channel, outbox: Outbox, now: float, until: float, stop: int) -> None:
    """Make final the points before `stop` that are no later than `until`, or that the track has no room to wait for."""
    track, event = channel.track, channel.event
    while track.settled < stop:
        index = track.settled
        point = at(track, index)
        if point.t > until and stop - index < CAPACITY // 2:
            break
        label = min(label_of(point), LOST)
        check_claim(channel.onsets, point, outbox, now, label, event.label)
        if index:
            count_label(channel.rolling, event.label, point.t - at(track, index - 1).t)
            if label != event.label:
                close_event(event, track, index, outbox, now, channel.rolling, False)
        if event.count == 0:
            open_event(event, track, index, label)
        extend_event(event, track, index, channel.rolling)
        track.settled += 1
