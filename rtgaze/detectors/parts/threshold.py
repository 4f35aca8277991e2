"""Saccades by speed alone: as the classical methods find them, and as a live guess for methods that have to wait."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import Track, at, relabel, speed, window_start
from rtgaze.detectors.parts.noise import RunningMedian, follow_median
from rtgaze.labels import SACCADE

GUESS_SPAN, GUESS_FLOOR, GUESS_FACTOR, GUESS_RELEASE = 0.012, 45.0, 4.0, 0.6


class Threshold(Struct):
    span: float
    limit: float
    start: int
    pace: float  # at the newest point


@kernel
def measure(threshold: Threshold, track: Track, span: float) -> float:
    """Speed over the last `span`; zero where a run begins or is lost."""
    threshold.pace = 0.0
    if track.newest > track.tracked_from:
        threshold.start = window_start(track, threshold.start, span)
        threshold.pace = speed(at(track, threshold.start), at(track, track.newest))
    return threshold.pace


@kernel
def is_fast(threshold: Threshold, track: Track) -> bool:
    """Whether the newest point is in a saccade. If so, so are the points of the span before it."""
    if measure(threshold, track, threshold.span) < threshold.limit:
        return False
    if at(track, track.newest).t - at(track, threshold.start).t < 1.5 * threshold.span:
        relabel(track, threshold.start, track.newest, SACCADE)
    return True


class Guess(Struct):
    threshold: Threshold
    noise: RunningMedian
    fast: bool


@kernel
def seems_fast(guess: Guess, track: Track) -> bool:
    """Whether the newest point looks like a saccade, by a threshold that follows the noise. It changes no label."""
    pace = measure(guess.threshold, track, GUESS_SPAN)
    if track.newest > track.tracked_from:
        follow_median(guess.noise, pace, track.interval, GUESS_FLOOR / GUESS_FACTOR)
    guess.fast = pace > GUESS_FACTOR * guess.noise.value * (GUESS_RELEASE if guess.fast else 1.0)
    return guess.fast


@kernel
def relabel_slow(track: Track, start: int, stop: int, label: int) -> None:
    """As `relabel`, but saccades stay."""
    for index in range(max(start, track.settled), stop):
        if at(track, index).label != SACCADE:
            at(track, index).label = label
