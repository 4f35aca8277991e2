"""Deciding, from time stamps alone, which samples count and where tracking was lost."""

from rtgaze.compiled import Struct, kernel

SAME_TIME = 1e-5  # stamps closer than this are equal
RESET = 0.25  # a stamp further back than this starts a new block; a nearer one is late
LATEST_TIME = 1e10  # beyond it a float64 cannot tell samples apart
SHORTEST_LOSS = 0.025  # a dropout is bridged unless it is longer than this and than 2.5 intervals
SLOWEST = 0.1  # interval: 10 Hz
FIRST_INTERVAL = 0.03  # assumed until there are two samples
RATE_MEMORY = 64  # samples


class Intake(Struct):
    started: bool
    tracking: bool  # whether the last sample had a position, and no loss has begun since
    losing: bool  # whether the newest point is lost
    last_t: float  # of the last sample taken
    tracked_t: float  # of the last one with a position
    dropout_t: float  # of the first lost sample since then
    dropout_row: int
    steps: int


class Counts(Struct):
    """Samples that were not used as they came."""

    late: int
    repeated: int
    bad_time: int
    out_of_range: int


@kernel
def is_time(t: float) -> bool:
    return abs(t) <= LATEST_TIME


@kernel
def is_in_order(intake: Intake, counts: Counts, t: float) -> bool:
    """Of samples with one stamp the first is kept. A late one is dropped: waiting for it would delay every onset."""
    if t - intake.last_t >= SAME_TIME:
        return True
    if t - intake.last_t > -SAME_TIME:
        counts.repeated += 1
    else:
        counts.late += 1
    return False


@kernel
def longest_step(interval: float) -> float:
    """The longest time between two positions that is not a loss."""
    return max(2.5 * interval, SHORTEST_LOSS)


@kernel
def learn_interval(intake: Intake, interval: float, step: float) -> float:
    """The usual interval after one more step. A gap counts for little, yet a lasting change of rate is followed."""
    share = 1 / RATE_MEMORY
    if intake.steps < RATE_MEMORY:
        intake.steps += 1
        share = 1 / intake.steps
    return interval + (min(step, longest_step(interval), SLOWEST) - interval) * share
