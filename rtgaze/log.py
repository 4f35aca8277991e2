"""The engine's input log. Sources and files yield its entries, and the same log always gives the same messages."""

from collections import Counter
from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtgaze.errors import UsageError
from rtgaze.messages.alarms import Limit
from rtgaze.messages.stream import Marker, Target
from rtgaze.regions import Polygon, Region, settle

LEFT, RIGHT = 1, 2  # bits of a sample's `eyes`
BOTH = LEFT | RIGHT
MOST_REGIONS, MOST_CORNERS = 4096, 1 << 17
LATEST = 1e10  # seconds

SAMPLE = np.dtype(
    [
        ("t", "f8"),
        # The gaze point: an input if `eyes` is 0, and otherwise filled in by the engine.
        ("x", "f8"),
        ("y", "f8"),
        ("pupil", "f8"),
        # Where drift correction has changed an input `x` and `y`, what they were: so a replay corrects them only once.
        ("raw_x", "f8"),
        ("raw_y", "f8"),
        ("left_x", "f8"),
        ("left_y", "f8"),
        ("left_pupil", "f8"),
        ("right_x", "f8"),
        ("right_y", "f8"),
        ("right_pupil", "f8"),
        ("device_t", "f8"),  # the tracker's own stamp, where `t` was mapped from one
        ("cursor_x", "f8"),  # the smoothed gaze point, filled in by `Engine.feed`
        ("cursor_y", "f8"),
        ("eyes", "u1"),  # the eyes that this row speaks of, be it to say that they are lost
        ("label", "u1"),  # live label, filled in by the engine; the left eye's if the eyes are followed separately
        ("right_label", "u1"),
    ],
    align=True,
)
COLUMNS = SAMPLE.names or ()
Samples: TypeAlias = NDArray[np.void]

_BLANK = np.array([tuple(np.nan if SAMPLE[name].kind == "f" else 0 for name in COLUMNS)], SAMPLE).tobytes()


def samples(count: int, **columns: Any) -> Samples:
    """`count` samples with the given columns; the others say nothing.

    >>> samples(2, t=[0.0, 0.01], left_x=1.5, left_y=0, eyes=LEFT)["right_x"]
    array([nan, nan])
    """
    rows = np.frombuffer(bytearray(_BLANK) * count, SAMPLE)
    for name, values in columns.items():
        rows[name] = values
    return rows


class Command(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="command"):
    """An entry that is neither gaze nor a message. Its tag is its name on the control socket and in recordings."""


class Tick(Command, frozen=True, tag="tick"):
    """Time has reached `t`, and no sample came."""

    t: float


class Pause(Command, frozen=True, tag="pause"):
    """Recording stopped on purpose: the time until the next sample is no event at all."""


class End(Command, frozen=True, tag="end"):
    """The stream is over."""


class SetRegions(Command, frozen=True, tag="regions"):
    """Replace all regions. Those that move stand as given at the time `t`, or else now."""

    regions: tuple[Region, ...]
    t: float | None = None

    def __post_init__(self) -> None:
        if len(self.regions) > MOST_REGIONS:
            raise UsageError(f"{len(self.regions)} regions are too many; set at most {MOST_REGIONS} at a time")
        for name, count in Counter(region.name for region in self.regions).most_common(1):
            if count > 1:
                raise UsageError(f"{count} regions are called {name!r}; give each a name of its own")
        for region in self.regions:
            if max(map(abs, region.points[0] if isinstance(region, Polygon) else (region.x, region.y))) > 180:
                raise UsageError(f"the region {region.name!r} is beyond 180 degrees; if it is in pixels, set units")
        if self.t is not None:
            settle(self, -LATEST, LATEST, names="t")


class Judged(Command, frozen=True, kw_only=True):
    """A trigger whose display change gets a verdict."""

    name: str = ""
    marker: str = "flip"  # the text with which the experiment marks the change
    delay: float = 0.0  # from that marker to light on the screen
    tolerance: float = 0.0  # how long after the saccade's end a change is still in time

    def __post_init__(self) -> None:
        settle(self, -1, 1, names="delay tolerance")


class ArmBoundary(Judged, frozen=True, tag="boundary"):
    """Fire once, when gaze crosses the line through (`x`, `y`) towards `direction`, in degrees from rightward."""

    x: float
    y: float
    direction: float = 0.0
    bend: float = 0.0  # at a distance d along it, the line lies bend * d² further on
    guard: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, -180, 180, names="x y bend")
        settle(self, -360, 360, names="direction")


class Judge(Judged, frozen=True, tag="judge"):
    """Give a verdict on a change that the experiment set off by itself, for a saccade that was in flight at `t`."""

    t: float

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, -LATEST, LATEST, names="t")


class ArmGate(Command, frozen=True, tag="gate"):
    """Report once, when gaze has held still within `radius` of (`x`, `y`) for `duration`, or after `timeout`."""

    x: float
    y: float
    radius: float = 1.5
    duration: float = 0.3
    timeout: float = 5.0
    name: str = ""

    def __post_init__(self) -> None:
        settle(self, -180, 180, names="x y")
        settle(self, 0.01, 180, names="radius")
        settle(self, 0.01, 3, names="duration")
        settle(self, self.duration, LATEST, names="timeout")


class Disarm(Command, frozen=True, tag="disarm"):
    """Drop the boundary and the gate with this name, or all of them."""

    name: str | None = None


class CorrectDrift(Command, frozen=True, tag="drift"):
    """Take (`x`, `y`) more off every position, unless that makes more than `limit` degrees in all."""

    x: float
    y: float
    limit: float = 3.0

    def __post_init__(self) -> None:
        settle(self, -180, 180, names="x y")
        settle(self, 0, 180, names="limit")


class UndoDrift(Command, frozen=True, tag="undo_drift"):
    """Take back the last drift correction, or all of them."""

    everything: bool = False


class SetAlarms(Command, frozen=True, tag="alarms"):
    """Replace all alarms. One whose limit is unchanged stays raised."""

    alarms: tuple[Limit, ...]

    def __post_init__(self) -> None:
        for name, count in Counter(limit.metric for limit in self.alarms).most_common(1):
            if count > 1:
                raise UsageError(f"there are {count} alarms on {name}; give one, with both above and below if need be")


Entry: TypeAlias = Samples | Marker | Target | Command
