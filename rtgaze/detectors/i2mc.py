"""I2MC: where two-means clustering keeps cutting the gaze at the same moment, a fixation ends."""

import math

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import CAPACITY, Track, at, relabel
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.clouds import Cloud, Floats, Switches, gather, median, weigh_switches
from rtgaze.detectors.parts.merge import SIGHT, Merger, merge_up_to
from rtgaze.detectors.parts.spans import Brief, Stretch, is_losing, samples
from rtgaze.detectors.parts.threshold import Guess, seems_fast
from rtgaze.labels import FIXATION, SACCADE
from rtgaze.plugins import NonNegative, Positive

EDGE = 0.15  # seconds at each end of a fixation that can be trimmed
BODY = 0.6  # at most this much of it gives the median that its end is trimmed to
MEMORY = 30.0  # seconds of weights behind the cut-off
FIRST_VARIANCE, FIRST_TIME = 3.0, 1.0  # of weights, whose mean is one; and the seconds of gaze that this guess is worth


class I2MCState(Struct):
    span: float
    hop: float
    cutoff: float
    trim: float
    first: int  # of the run
    windowed: int  # where the last window ended
    judged: int  # points before it have been held against the cut-off
    calm: int  # how many of those in a row were below it
    start_trimmed: bool
    variance: float
    seconds: float
    guess: Guess
    merger: Merger
    cloud: Cloud
    switches: Switches
    sums: Floats = array(float, CAPACITY)
    tests: Floats = array(float, CAPACITY)


@kernel
def weigh(state: I2MCState, track: Track, first: int, stop: int) -> None:
    count = gather(state.cloud, track, first, stop)
    total = weigh_switches(state.switches, state.cloud.x, state.cloud.y, count)
    for index in range(count if total else 0):
        state.sums[(first + index) % CAPACITY] += state.switches.weight[index] * count / total
        state.tests[(first + index) % CAPACITY] += 1
    state.windowed = stop


@kernel
def weight_at(state: I2MCState, index: int) -> float:
    return float(state.sums[index % CAPACITY] / max(state.tests[index % CAPACITY], 1.0))


@kernel
def is_calm(state: I2MCState, index: int) -> bool:
    return weight_at(state, index) < 1 + state.cutoff * math.sqrt(state.variance)


@kernel
def trim(state: I2MCState, track: Track, stop: int, ended: bool) -> None:
    """Walk in from the ends of the calm points before `stop`, for as long as they are far from their median."""
    cloud, first = state.cloud, stop - min(state.calm, samples(track, BODY))
    reach = min(stop - first, samples(track, EDGE))
    while not ended and stop < state.windowed and is_calm(state, stop):
        stop += 1  # these weights are not final, but they show more of the fixation without a longer wait
    count = gather(cloud, track, first, stop)
    x, y = median(cloud.x, count), median(cloud.y, count)
    for index in range(count):
        cloud.x[index] = math.sqrt((at(track, first + index).x - x) ** 2 + (at(track, first + index).y - y) ** 2)
    limit = state.trim * median(cloud.x, count) + 1e-9
    for end, direction, wanted in ((first, 1, not state.start_trimmed and first > state.first), (stop - 1, -1, ended)):
        for index in range(end, end + direction * reach * wanted, direction):
            if math.hypot(at(track, index).x - x, at(track, index).y - y) <= limit:
                break
            relabel(track, index, index + 1, SACCADE)
    state.start_trimmed = not ended
    state.calm *= not ended


@kernel
def judge(state: I2MCState, track: Track, stop: int) -> None:
    """Hold the points before `stop`, which no more windows will cover, against the cut-off."""
    for index in range(state.judged, stop):
        state.seconds = min(state.seconds + track.interval, MEMORY)
        state.variance += ((weight_at(state, index) - 1) ** 2 - state.variance) * track.interval / state.seconds
        calm = is_calm(state, index)
        relabel(track, index, index + 1, FIXATION if calm else SACCADE)
        state.calm += calm
        if state.calm and not (calm and (state.start_trimmed or state.calm < samples(track, EDGE))):
            trim(state, track, index + calm, not calm)
    state.judged = max(state.judged, stop)


@kernel
def step(state: I2MCState, track: Track) -> int:
    newest, size = track.newest, samples(track, state.span)
    state.sums[newest % CAPACITY] = state.tests[newest % CAPACITY] = 0.0
    if is_losing(track):
        if state.windowed < newest:
            weigh(state, track, max(newest - size, state.judged), newest)
        judge(state, track, newest)
        if state.calm:
            trim(state, track, newest, True)
        merge_up_to(state.merger, track, newest + 1)
        state.first = state.windowed = state.judged = newest + 1
    elif newest - size >= state.first and newest - state.windowed >= samples(track, state.hop):
        weigh(state, track, max(newest - size, state.judged), newest)
        judge(state, track, newest - size + 1)
        merge_up_to(state.merger, track, state.judged - min(state.calm, samples(track, EDGE)))
    return SACCADE if seems_fast(state.guess, track) else FIXATION


class I2MC(Detector, frozen=True):
    """Identification by two-means clustering (Hessels et al. 2017), which stands heavy noise.

    Each `hop`, a window of `span` is split in two clusters, at four scales, and the steps between the clusters gain
    weight. Points more than `cutoff` SDs above the mean weight part the fixations, whose ends are trimmed to within
    `trim` median distances of their middle. Those within `merge_time` and `merge_distance` are joined, and must then
    last `duration`.
    """

    State = I2MCState
    step = step

    span: Stretch = 0.2
    hop: Brief = 0.02
    cutoff: Positive = 2.0
    trim: Positive = 3.0
    merge_time: Brief = 0.03
    merge_distance: NonNegative = 0.7
    duration: Brief = 0.04

    def revises(self) -> float:
        return self.span + self.hop + EDGE + self.duration + self.merge_time + SIGHT

    def start(self, state: I2MCState) -> None:
        super().start(state)
        state.variance, state.seconds, merger = FIRST_VARIANCE, FIRST_TIME, state.merger
        merger.gap, merger.distance, merger.shortest = self.merge_time, self.merge_distance, self.duration
        merger.dropped = SACCADE


DETECTOR = I2MC
