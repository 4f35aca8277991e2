"""Rolling metrics.

Sums are kept in a bin for each quarter second of stream time. Nothing is ever subtracted, so they never drift: when
the ring of bins is full, each becomes the sum from itself to the last, and so holds what is left of that lap later on.
"""

import math
from collections.abc import Sequence

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.apart import apart
from rtgaze.compiled.outbox import Outbox, poster
from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE
from rtgaze.messages.metrics import PERIOD as PERIOD
from rtgaze.messages.metrics import Metrics

LONGEST_WINDOW = 600.0

# The sums in a bin. The last three are each followed by a place for every label.
ELAPSED, UNTRACKED, STEPS, STEP_TIME, JITTER, JITTERS, DROPPED, AMPLITUDE, PUPIL, PUPIL_TIME, EVENTS = range(11)
EVENT_TIME = EVENTS + LOST + 1
LABEL_TIME = EVENT_TIME + LOST + 1
SUMS = LABEL_TIME + LOST + 1

_post = poster(Metrics)


class Bin(Struct):
    sums: Floats = array(float, SUMS)


class Rolling(Struct):
    eye: int
    size: int  # bins in the window
    clock: float  # time is accounted for up to here
    edge: float  # where the open bin ends
    closed: int
    open: Floats = array(float, SUMS)
    lap: Floats = array(float, SUMS)  # of the bins closed since the ring was last full
    total: Floats = array(float, SUMS)
    bins: Sequence[Bin] = array(Bin, round(LONGEST_WINDOW / PERIOD))


@kernel
def start_clock(rolling: Rolling, t: float) -> None:
    rolling.clock, rolling.edge = t, (math.floor(t / PERIOD) + 1) * PERIOD


@kernel
def spend(rolling: Rolling, until: float, tracked: bool) -> None:
    if until > rolling.clock:
        rolling.open[ELAPSED] += until - rolling.clock
        if not tracked:
            rolling.open[UNTRACKED] += until - rolling.clock
        rolling.clock = until


@kernel
def close_bins(rolling: Rolling, until: float, tracked: bool) -> None:
    skipped = math.floor((until - rolling.edge) / PERIOD) - rolling.size
    if skipped > 0:  # the rest of a long gap fills the window on its own
        rolling.edge += skipped * PERIOD
    while until >= rolling.edge:
        spend(rolling, rolling.edge, tracked)
        sums = rolling.bins[rolling.closed % rolling.size].sums
        for i in range(SUMS):
            sums[i], rolling.open[i] = rolling.open[i], 0.0
            rolling.lap[i] += sums[i]
        rolling.closed += 1
        rolling.edge += PERIOD
        if rolling.closed % rolling.size == 0:
            _end_lap(rolling)


@kernel
def _end_lap(rolling: Rolling) -> None:
    for i in range(SUMS):
        rolling.lap[i] = 0.0
    for index in range(rolling.size - 1, 0, -1):
        for i in range(SUMS):
            rolling.bins[index - 1].sums[i] += rolling.bins[index].sums[i]


@kernel
def count_step(rolling: Rolling, step: float) -> None:
    rolling.open[STEPS] += 1
    rolling.open[STEP_TIME] += step


@kernel
def count_drop(rolling: Rolling) -> None:
    rolling.open[DROPPED] += 1


@kernel
def count_jitter(rolling: Rolling, squared_steps: float, count: int) -> None:
    rolling.open[JITTER] += squared_steps
    rolling.open[JITTERS] += count


@kernel
def count_pupil(rolling: Rolling, size: float, seconds: float) -> None:
    rolling.open[PUPIL] += size * seconds
    rolling.open[PUPIL_TIME] += seconds


@kernel
def count_label(rolling: Rolling, label: int, seconds: float) -> None:
    rolling.open[LABEL_TIME + label] += seconds


@kernel
def count_event(rolling: Rolling, label: int, duration: float, amplitude: float) -> None:
    rolling.open[EVENTS + label] += 1
    rolling.open[EVENT_TIME + label] += duration
    if label == SACCADE:
        rolling.open[AMPLITUDE] += amplitude


@kernel
def _mean(total: float, count: float) -> float:
    return total / count if count > 0 else math.nan


@apart
def post_metrics(rolling: Rolling, outbox: Outbox, now: float) -> None:
    total, last_lap = rolling.total, rolling.bins[rolling.closed % rolling.size].sums
    for i in range(SUMS):
        total[i] = rolling.lap[i] + last_lap[i]
    settled = 0.0
    for i in range(LABEL_TIME, SUMS):
        settled += total[i]

    m = _post(outbox, now)
    m.eye, m.window, m.dropped = rolling.eye, total[ELAPSED], total[DROPPED]
    m.fixation_rate = _mean(total[EVENTS + FIXATION], m.window)
    m.saccade_rate = _mean(total[EVENTS + SACCADE], m.window)
    m.pursuit_rate = _mean(total[EVENTS + PURSUIT], m.window)
    m.blink_rate = _mean(total[EVENTS + LOST], m.window)
    m.fixation_duration = _mean(total[EVENT_TIME + FIXATION], total[EVENTS + FIXATION])
    m.saccade_duration = _mean(total[EVENT_TIME + SACCADE], total[EVENTS + SACCADE])
    m.pursuit_duration = _mean(total[EVENT_TIME + PURSUIT], total[EVENTS + PURSUIT])
    m.blink_duration = _mean(total[EVENT_TIME + LOST], total[EVENTS + LOST])
    m.saccade_amplitude = _mean(total[AMPLITUDE], total[EVENTS + SACCADE])
    m.fixation_share = _mean(total[LABEL_TIME + FIXATION], settled)
    m.saccade_share = _mean(total[LABEL_TIME + SACCADE] + total[LABEL_TIME + PSO], settled)
    m.pursuit_share = _mean(total[LABEL_TIME + PURSUIT], settled)
    m.rate_hz = _mean(total[STEPS], total[STEP_TIME])
    m.loss = _mean(total[UNTRACKED], m.window)
    m.fixation_count, m.saccade_count = total[EVENTS + FIXATION], total[EVENTS + SACCADE]
    m.pursuit_count, m.blink_count = total[EVENTS + PURSUIT], total[EVENTS + LOST]
    m.saccade_fixation_ratio = _mean(total[EVENT_TIME + SACCADE], total[EVENT_TIME + FIXATION])
    m.pupil = _mean(total[PUPIL], total[PUPIL_TIME])
    m.precision = math.sqrt(_mean(total[JITTER], total[JITTERS]))
