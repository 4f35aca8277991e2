"""The compiled loop: it routes each sample to the channel of its eye. One compilation serves every detector."""

import math
from collections.abc import Sequence
from typing import Any

from rtgaze.compiled import Struct, array, inlined, kernel
from rtgaze.compiled.cache import call
from rtgaze.compiled.outbox import FULL, Outbox
from rtgaze.engine.channel import Channel, close_block, take, tick
from rtgaze.engine.eyes import Pair, combine, is_position
from rtgaze.engine.intake import RESET, Counts, is_time
from rtgaze.labels import LOST
from rtgaze.log import LEFT

# What a call is for, unless it is for the samples from some index on.
TICK, CLOSE = -1, -2


class Block(Struct):
    """All that starts afresh after a pause or a clock reset."""

    latest: float  # minus infinity before the first sample
    pair: Pair
    watched: int  # points of the first channel that the stages have seen
    channels: Sequence[Channel] = array(Channel, 2)


class Stage(Struct):
    """Optional work, compiled apart: a kernel `step(state, pipeline)` that runs after each sample and tick."""

    step: int  # addresses
    state: int


class Pipeline(Struct):
    first_eye: int  # LEFT, RIGHT, or 0 for both combined
    channel_count: int
    rows: int
    due: float  # stop before a sample this late, as a marker or a trigger is waiting for it
    drift_x: float
    drift_y: float
    now: float  # for the stages
    cursor_x: float  # from one of them
    cursor_y: float
    stage_count: int
    stages: Sequence[Stage] = array(Stage, 3)
    counts: Counts
    block: Block  # these two come last, since they are not cleared with the rest
    outbox: Outbox


@kernel
def run(memory: Sequence[Pipeline], samples: Any, start: int) -> tuple[int, int]:
    """Take samples from `start` on. Return the first that was left for later, and the words in the outbox.

    For `TICK` and `CLOSE`, the first sample gives the time and nothing else.
    """
    pipeline = memory[0]
    block, outbox = pipeline.block, pipeline.outbox
    outbox.count = outbox.used = 0
    _mark_watched(block)  # a stage that is new starts from here
    if start < 0:
        for index in range(pipeline.channel_count):
            if start == TICK:
                tick(block.channels[index], outbox, pipeline.rows, samples[0].t)
            else:
                close_block(block.channels[index], outbox, pipeline.rows, samples[0].t)
        if start == TICK:
            _run_stages(pipeline, samples[0].t)
        return 0, outbox.used

    while start < len(samples) and outbox.used < FULL:
        sample = samples[start]
        if is_time(sample.t):
            if sample.t >= pipeline.due or sample.t < block.latest - RESET:
                break
            block.latest = max(block.latest, sample.t)
            _route(pipeline, sample)
            if pipeline.stage_count:
                _run_stages(pipeline, block.latest)
                sample.cursor_x, sample.cursor_y = pipeline.cursor_x, pipeline.cursor_y
        else:
            pipeline.counts.bad_time += 1
            sample.label = sample.right_label = LOST
        pipeline.rows += 1
        start += 1
    return start, outbox.used


@kernel
def _run_stages(pipeline: Pipeline, now: float) -> None:
    if pipeline.block.channels[0].intake.started:
        pipeline.now = now
        for index in range(pipeline.stage_count):
            call(pipeline.stages[index].step, pipeline.stages[index].state, pipeline)
        _mark_watched(pipeline.block)


@kernel
def _mark_watched(block: Block) -> None:
    block.watched = block.channels[0].track.newest + block.channels[0].intake.started


@kernel
def _correct(sample: Any, drift_x: float, drift_y: float) -> None:
    """Take drift off the gaze point, unless the sample shows that this has been done."""
    if sample.eyes:
        sample.x, sample.y = sample.x - drift_x, sample.y - drift_y
    elif not (sample.x == sample.raw_x - drift_x and sample.y == sample.raw_y - drift_y):
        sample.raw_x, sample.raw_y = sample.x, sample.y
        sample.x, sample.y = sample.x - drift_x, sample.y - drift_y


@kernel
def _position(pipeline: Pipeline, x: float, y: float) -> tuple[float, float]:
    if is_position(x, y):
        return x, y
    pipeline.counts.out_of_range += math.isfinite(x + y)
    return math.nan, math.nan


@inlined
def _route(pipeline: Pipeline, sample: Any) -> None:
    if sample.eyes and (pipeline.first_eye == 0 or pipeline.channel_count == 2):
        combine(pipeline.block.pair, sample)
    if pipeline.drift_x or pipeline.drift_y:
        _correct(sample, pipeline.drift_x, pipeline.drift_y)
    if pipeline.first_eye:
        _route_eyes(pipeline, sample)
    else:
        x, y = sample.x, sample.y = _position(pipeline, sample.x, sample.y)
        channel = pipeline.block.channels[0]
        sample.label = take(channel, pipeline.outbox, pipeline.counts, pipeline.rows, sample.t, x, y, sample.pupil)


@kernel
def _route_eyes(pipeline: Pipeline, sample: Any) -> None:
    """Give each eye that is followed by itself its part of a sample."""
    for index in range(pipeline.channel_count):
        channel, eye = pipeline.block.channels[index], pipeline.first_eye + index
        x, y, pupil = sample.x, sample.y, sample.pupil
        if sample.eyes and eye == LEFT:
            x, y, pupil = sample.left_x - pipeline.drift_x, sample.left_y - pipeline.drift_y, sample.left_pupil
        elif sample.eyes:
            x, y, pupil = sample.right_x - pipeline.drift_x, sample.right_y - pipeline.drift_y, sample.right_pupil
        x, y = _position(pipeline, x, y)
        if pipeline.channel_count == 1:
            sample.x, sample.y, sample.pupil = x, y, pupil

        if sample.eyes and not sample.eyes & eye:
            tick(channel, pipeline.outbox, pipeline.rows, sample.t)  # the other eye's row still tells the time
            label = LOST if channel.intake.losing or not channel.intake.started else channel.label
        else:
            label = take(channel, pipeline.outbox, pipeline.counts, pipeline.rows, sample.t, x, y, pupil)
        if index == 0:
            sample.label = label
        else:
            sample.right_label = label
