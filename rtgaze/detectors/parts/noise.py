"""A running noise level."""

from rtgaze.compiled import Struct, kernel

MEMORY = 2.0  # seconds in which the estimate can change by a factor of about e
TINY = 1e-12  # added to a sum that decays, to keep it clear of denormal numbers, which are slow


class RunningMedian(Struct):
    """Steps up or down by a share of itself, so it needs no buffer, and saccades move it no more than noise does."""

    value: float
    count: int


@kernel
def follow_median(median: RunningMedian, value: float, elapsed: float, floor: float) -> float:
    """Take in `value` and return the estimate, which stays above `floor`. Early steps are large."""
    median.count += 1
    factor = 1 + max(min(elapsed / MEMORY, 0.1), 2 / (median.count + 4))
    median.value = max(median.value * factor if value > median.value else median.value / factor, floor)
    return median.value
