"""I-HOV: a random forest over histograms of the directions in which the gaze came and goes."""

import math

from rtgaze.compiled import kernel
from rtgaze.detectors.parts.forest import Description, Forested
from rtgaze.detectors.parts.grid import Grid

REACHES = (2, 6, 18, 50)  # ticks. One long reach would blur a saccade's edges, and one short one miss pursuit.
HALF = REACHES[-1]
BINS = 8


@kernel
def describe(description: Description, grid: Grid) -> int:
    """For the vectors to, from and across the middle tick, at each reach: their mean length, and its share in each
    direction from the fullest on."""
    x, y, histogram, out, written = grid.x, grid.y, description.sums, description.features, 0
    for back, ahead in ((1, 0), (0, 1), (1, 1)):
        for sector in range(BINS):
            histogram[sector] = 0.0
        total, done = 0.0, 0
        for reach in REACHES:
            for offset in range(done + 1, reach + 1):
                a, b = HALF - back * offset, HALF + ahead * offset
                across, up = x[b] - x[a], y[b] - y[a]
                length = math.sqrt(across**2 + up**2)
                histogram[octant(across, up)] += length
                total += length
            done, fullest = reach, 0
            for sector in range(BINS):
                fullest = sector if histogram[sector] > histogram[fullest] else fullest
            out[written] = total / reach
            for sector in range(BINS):
                out[written + 1 + sector] = histogram[(fullest + sector) % BINS] / total if total else 0.0
            written += BINS + 1
    return 0


@kernel
def octant(x: float, y: float) -> int:
    """Counted anticlockwise from the right, without the cost of an arctangent."""
    quadrant = 2 * (y < 0) + ((x < 0) != (y < 0))
    return 2 * quadrant + ((abs(y) > abs(x)) != quadrant % 2)


class IHOV(Forested, frozen=True):
    """Histograms of oriented velocities (Fuhl et al. 2018), with a `model` from `rtgaze train ihov`."""

    name = "ihov"
    half = HALF
    features = 3 * len(REACHES) * (BINS + 1)
    describe = describe


DETECTOR = IHOV
