"""The optional stages of the pipeline. Each is compiled only when asked for, and follows the first channel."""

import math
from collections.abc import Sequence

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import at, is_lost
from rtgaze.engine.onsets import label_of
from rtgaze.engine.pipeline import Pipeline
from rtgaze.labels import LOST, PSO, SACCADE
from rtgaze.triggers.boundary import Line, cross
from rtgaze.triggers.cursor import Cursor, move_cursor
from rtgaze.triggers.landing import LONGEST_INTERVAL, Flight, learn, predict
from rtgaze.triggers.visits import Areas, visit_areas

AT_REST = 0.015  # seconds after a saccade's last sample
MOST_ARMED = 256  # of boundaries, of gates, and of trials that await a verdict


class Watch(Struct):
    line_count: int
    lines: Sequence[Line] = array(Line, MOST_ARMED)
    areas: Areas


@kernel
def watch(state: Watch, pipeline: Pipeline) -> int:
    """Test the new points against the boundaries and the regions."""
    track, outbox, now = pipeline.block.channels[0].track, pipeline.outbox, pipeline.now
    # While the source is silent, its last point stands for the present.
    silent = pipeline.block.watched > track.newest and is_lost(at(track, track.newest))
    for index in range(pipeline.block.watched - silent, track.newest + 1):
        point = at(track, index)
        for place in range(state.line_count):
            line = state.lines[place]
            if not line.fired:
                cross(line, track, index, outbox, now, pipeline.first_eye)
                if line.fired:
                    pipeline.due = -math.inf  # the engine has a trial to open
        if state.areas.words:
            x = math.nan if label_of(point) == LOST else point.x
            visit_areas(state.areas, outbox, now, now if silent else point.t, x, point.y)
    return 0


@kernel
def smooth(cursor: Cursor, pipeline: Pipeline) -> int:
    pipeline.cursor_x, pipeline.cursor_y = move_cursor(cursor, pipeline.block.channels[0].track)
    return 0


@kernel
def land(flight: Flight, pipeline: Pipeline) -> int:
    """Predict the end of the saccade in flight, and learn from where it really ends."""
    channel = pipeline.block.channels[0]
    track, point = channel.track, at(channel.track, channel.track.newest)
    if pipeline.block.watched > track.newest:
        return 0
    label = label_of(point)
    if label == LOST or track.newest <= track.tracked_from:
        flight.count = 0
    elif (label == SACCADE and track.interval <= LONGEST_INTERVAL) or (label == PSO and flight.count):
        predict(flight, track, pipeline.outbox, pipeline.now, pipeline.first_eye, channel.onsets.onset)
    elif flight.count and point.t - flight.t > AT_REST:
        learn(flight, point.x, point.y)
    return 0
