"""The path of one eye, or of both combined: intake, detector, lids, onsets, events, metrics."""

import math

from rtgaze.compiled import Struct, inlined, kernel
from rtgaze.compiled.apart import apart
from rtgaze.compiled.cache import call
from rtgaze.compiled.outbox import Outbox
from rtgaze.compiled.track import CAPACITY, Point, Track, at
from rtgaze.engine.events import NO_EVENT, OpenEvent, add_up, close_event, open_event
from rtgaze.engine.intake import FIRST_INTERVAL, SAME_TIME, Counts, Intake, is_in_order, learn_interval, longest_step
from rtgaze.engine.lids import Lids, is_opening, mark_closing
from rtgaze.engine.metrics import Rolling, close_bins, count_drop, count_step, post_metrics, spend, start_clock
from rtgaze.engine.onsets import Onsets, announce, check_claim, drop_claim, label_of, withdraw
from rtgaze.labels import LOST, UNCLASSIFIED

BATCH = 256  # settled points are added to their event's sums together, long before the track forgets them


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


@inlined
def _append(track: Track, t: float, x: float, y: float, pupil: float, row: int) -> Point:
    if track.newest >= 0:  # samples that were only held up may be older than the point that stands for their absence
        t = max(t, at(track, track.newest).t + SAME_TIME)
    track.newest += 1
    point = at(track, track.newest)
    point.t, point.x, point.y, point.pupil, point.row, point.p = t, x, y, pupil, row, math.nan
    point.announced = point.label = UNCLASSIFIED
    point.lid = point.absent = False
    return point


@kernel
def _append_lost(track: Track, t: float, pupil: float, row: int) -> Point:
    point = _append(track, t, math.nan, math.nan, pupil, row)
    track.tracked_from = track.newest + 1
    return point


@inlined
def _add_position(channel: Channel, outbox: Outbox, now: float, x: float, y: float, pupil: float, row: int) -> int:
    """Add a tracked point, announce what it starts, and return its live label."""
    track = channel.track
    point = _append(track, now, x, y, pupil, row)
    label: int = call(channel.step, channel.state, track)
    point.label = label = label if 0 <= label <= LOST else LOST
    if channel.intake.losing or channel.lids.opening:
        channel.intake.losing = False
        if not channel.finds_lids and is_opening(channel.lids, track, label):
            point.lid, label = True, LOST
    if label != channel.onsets.kind:
        announce(channel.onsets, track, outbox, now, label)
    return label


@apart
def _add_loss(channel: Channel, outbox: Outbox, now: float, point: Point) -> None:
    """Tell the detector of the newest point, which is lost, and announce what it starts."""
    track, onsets = channel.track, channel.onsets
    call(channel.step, channel.state, track)
    point.label = LOST
    if not channel.intake.losing:
        onsets.x, onsets.y = at(track, track.newest - 1).x, at(track, track.newest - 1).y
        if not channel.finds_lids:
            for index in range(mark_closing(track), track.newest):
                withdraw(onsets, at(track, index), outbox, now)
    channel.intake.losing, channel.intake.tracking = True, False
    announce(onsets, track, outbox, now, LOST)


@inlined
def _pass_time(channel: Channel, until: float, tracked: bool) -> None:
    """Account in the metrics for the time up to `until`."""
    if until >= channel.rolling.edge:
        add_up(channel.event, channel.track, channel.rolling)
        close_bins(channel.rolling, until, tracked)
    spend(channel.rolling, until, tracked)


@apart
def _lose(channel: Channel, outbox: Outbox, now: float, row: int, silent: bool) -> None:
    """Begin a loss where the dropout began, and mark where the source fell silent."""
    intake, track = channel.intake, channel.track
    if not (intake.tracking or intake.losing):
        _add_loss(channel, outbox, now, _append_lost(track, intake.dropout_t, math.nan, intake.dropout_row))
    if silent and not at(track, track.newest).absent:
        expected = intake.last_t + track.interval
        _pass_time(channel, expected, intake.tracking)
        point = _append_lost(track, expected, math.nan, row)
        point.absent = True
        _add_loss(channel, outbox, now, point)


@apart
def _turn(channel: Channel, outbox: Outbox, now: float, point: Point, label: int) -> None:
    """What a point that settles seldom calls for: a verdict on an onset, a new event, or a batch of sums."""
    track, event = channel.track, channel.event
    check_claim(channel.onsets, point, outbox, now, label, event.label)
    if label == event.label:
        add_up(event, track, channel.rolling)
        return
    if event.label != NO_EVENT:
        close_event(event, track, outbox, now, channel.rolling, False)
    open_event(event, track, label)


@inlined
def _settle(channel: Channel, outbox: Outbox, now: float, until: float, stop: int) -> None:
    """Make final the points before `stop` that are no later than `until`, or that the track has no room to wait for."""
    track, event = channel.track, channel.event
    while track.settled < stop:
        point = at(track, track.settled)
        if point.t > until and stop - track.settled < CAPACITY // 2:
            break
        label = label_of(point)
        if label != event.label or point.announced or channel.onsets.claim or track.settled % BATCH == 0:
            _turn(channel, outbox, now, point, min(label, LOST))
        track.settled += 1


@inlined
def take(channel: Channel, outbox: Outbox, counts: Counts, row: int, t: float, x: float, y: float, pupil: float) -> int:
    """Take in a sample whose position is finite or NaN; return its live label."""
    intake, track, rolling = channel.intake, channel.track, channel.rolling
    lost, due = math.isnan(x), False
    if not intake.started:
        intake.started, intake.losing = True, lost
        track.newest, track.interval, channel.event.label = -1, FIRST_INTERVAL, NO_EVENT
        channel.onsets.x = channel.onsets.y = math.nan
        start_clock(rolling, t)
    elif is_in_order(intake, counts, t):
        step, limit, due = t - intake.last_t, longest_step(track.interval), t >= rolling.edge
        if step > limit:
            _lose(channel, outbox, t, row, True)
        else:
            count_step(rolling, step)
            if not (intake.tracking or intake.losing) and t - intake.tracked_t > limit - lost * track.interval:
                _lose(channel, outbox, t, row, False)
        _pass_time(channel, t, intake.tracking)
        track.interval = learn_interval(intake, track.interval, step)
    else:
        count_drop(rolling)
        return channel.label

    label = LOST
    if not lost:
        label, intake.tracked_t = _add_position(channel, outbox, t, x, y, pupil, row), t
    elif intake.losing:
        _add_loss(channel, outbox, t, _append_lost(track, t, pupil, row))
    elif intake.tracking:  # perhaps only a dropout, which the detector need never see
        intake.dropout_t, intake.dropout_row = t, row
    intake.last_t, intake.tracking, channel.label = t, not lost, label
    _settle(channel, outbox, t, t - channel.lookahead, track.newest + 1)
    if due:
        post_metrics(rolling, outbox, t)
    return label


@apart
def tick(channel: Channel, outbox: Outbox, row: int, t: float) -> None:
    """Time has reached `t` without a sample. Samples from before `t` may still come, and are not late."""
    if channel.intake.started and t - channel.intake.last_t > longest_step(channel.track.interval):
        due = t >= channel.rolling.edge
        _lose(channel, outbox, t, row, True)
        _pass_time(channel, t, False)
        _settle(channel, outbox, t, t - channel.lookahead, channel.track.newest + 1)
        if due:
            post_metrics(channel.rolling, outbox, t)


@apart
def close_block(channel: Channel, outbox: Outbox, row: int, now: float) -> None:
    """Settle everything, and end the open event one interval after the last sample."""
    intake, track = channel.intake, channel.track
    if intake.started:
        end = intake.last_t + track.interval
        if at(track, track.newest).absent:
            end = max(end, channel.rolling.clock)
        _append_lost(track, end, math.nan, row).absent = True
        call(channel.step, channel.state, track)
        _settle(channel, outbox, now, math.inf, track.newest)
        drop_claim(channel.onsets, outbox, now)
        close_event(channel.event, track, outbox, now, channel.rolling, True)
