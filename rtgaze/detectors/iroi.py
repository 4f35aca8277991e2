"""I-ROI: a fixation is a stay inside one region of interest."""

from collections.abc import Sequence

import numpy as np

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Point, Track, at, relabel
from rtgaze.detectors.contract import Detector
from rtgaze.detectors.parts.clouds import Floats
from rtgaze.detectors.parts.spans import Brief, Stretch, covers
from rtgaze.detectors.parts.threshold import Threshold, is_fast
from rtgaze.errors import UsageError
from rtgaze.labels import FIXATION, SACCADE, UNCLASSIFIED
from rtgaze.plugins import Positive
from rtgaze.regions import Region

MOST_REGIONS, MOST_CORNERS = 1024, 65536
OUTSIDE = -1


class Outline(Struct):
    first: int
    stop: int
    left: float
    bottom: float
    right: float
    top: float


class IROIState(Struct):
    duration: float
    count: int
    region: int
    first: int  # of the stay
    is_fixation: bool
    fixated: int  # where the last fixation ended
    saccades: Threshold
    outlines: Sequence[Outline] = array(Outline, MOST_REGIONS)
    corners: Floats = array(float, MOST_CORNERS, 2)


@kernel
def region_at(state: IROIState, point: Point) -> int:
    """The first that holds the point: a ray from it crosses that outline an odd number of times."""
    for region in range(state.count):
        outline, inside = state.outlines[region], False
        if outline.left <= point.x <= outline.right and outline.bottom <= point.y <= outline.top:
            x0, y0 = state.corners[outline.stop - 1, 0], state.corners[outline.stop - 1, 1]
            for corner in range(outline.first, outline.stop):
                x1, y1 = state.corners[corner, 0], state.corners[corner, 1]
                inside ^= (y0 > point.y) != (y1 > point.y) and point.x < x0 + (point.y - y0) * (x1 - x0) / (y1 - y0)
                x0, y0 = x1, y1
        if inside:
            return region
    return OUTSIDE


@kernel
def step(state: IROIState, track: Track) -> int:
    newest, region = track.newest, region_at(state, at(track, track.newest))
    fixated = state.is_fixation
    if region != state.region or newest <= track.tracked_from:
        # Where two regions touch, the point that crosses over parts their fixations.
        state.region, state.first, state.is_fixation = region, newest + fixated, False
        state.fixated = newest if fixated else state.fixated
    if state.is_fixation:
        return FIXATION
    fast = is_fast(state.saccades, track)
    if fast:
        relabel(track, state.saccades.start, state.fixated, FIXATION)  # a saccade takes nothing from a stay
    if region != OUTSIDE and state.first <= newest and covers(track, state.first, newest, state.duration):
        relabel(track, state.first, newest, FIXATION)
        state.is_fixation = True
        return FIXATION
    return SACCADE if fast else UNCLASSIFIED


class IROI(Detector, frozen=True):
    """Regions of interest (Salvucci & Goldberg 2000).

    A stay of `duration` in one of the `regions`, which are still and in degrees, is a fixation; where they overlap, the
    first counts. Other gaze is a saccade if its speed over `span` reaches `threshold`, and is otherwise unclassified.
    """

    State = IROIState
    step = step

    regions: tuple[Region, ...] = ()
    duration: Stretch = 0.1
    threshold: Positive = 70.0
    span: Brief = 0.008

    def revises(self) -> float:
        return max(self.duration, 1.5 * self.span)

    def start(self, state: IROIState) -> None:
        outlines = [np.array(region.outline()) for region in self.regions]
        if not outlines:
            raise UsageError(
                "iroi needs regions; give regions=[rtgaze.Rectangle(...)], or [[regions]] in a --config file"
            )
        if len(outlines) > MOST_REGIONS or sum(map(len, outlines)) > MOST_CORNERS:
            raise UsageError(
                f"iroi has too many regions; give at most {MOST_REGIONS}, with {MOST_CORNERS} corners in all"
            )
        if any(region.on_target or any(region.velocity) for region in self.regions):
            raise UsageError("iroi's regions cannot move; for those that do, use set_regions and its region messages")
        state.duration, state.count, state.region = self.duration, len(outlines), OUTSIDE
        state.saccades.limit, state.saccades.span = self.threshold, self.span
        stop = 0
        for index, corners in enumerate(outlines):
            outline = state.outlines[index]
            outline.first, outline.stop = stop, (stop := stop + len(corners))
            (outline.left, outline.bottom), (outline.right, outline.top) = corners.min(axis=0), corners.max(axis=0)
            state.corners[outline.first : stop] = corners


DETECTOR = IROI
