"""The shapes of regions, and placing them in degrees."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, TypeAlias

import msgspec
import numpy as np
from msgspec.structs import force_setattr

from rtgaze import geometry
from rtgaze.errors import UsageError
from rtgaze.geometry import Floats, Screen

Units = Literal["deg", geometry.Units]
Pair = tuple[float, float]

FARTHEST = 1e6  # in any unit
TOLERANCE = 0.01  # degrees by which a converted edge may miss the true one: about half a pixel
ROUND = 64  # corners of a circle's outline


def settle(struct: Any, low: float = -FARTHEST, high: float = FARTHEST, *, names: str) -> None:
    """Make floats of the named fields of a new struct, and refuse one that is out of range."""
    for name in names.split():
        value = getattr(struct, name)
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not low <= number <= high:
            raise UsageError(f"{name} is {value!r}; give a number from {low:g} to {high:g}")
        force_setattr(struct, name, number)


def _pair(value: Any, name: str) -> Pair:
    try:
        x, y = map(float, value)
    except (TypeError, ValueError):
        x = y = math.nan
    if not abs(x) + abs(y) <= FARTHEST:
        raise UsageError(f"{name} is {value!r}; give a pair of finite numbers, (x, y)")
    return x, y


class _Named(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="shape"):
    name: str


class Shape(_Named, frozen=True, kw_only=True):
    """What all regions have. Regions may overlap."""

    dwell: float | None = 0.5  # seconds of gaze that complete a dwell; None for no `progress` or `dwell` messages
    margin: float = 0.5  # degrees around the region that still count as inside, once gaze has entered
    grace: float = 0.1  # seconds that gaze may stray without leaving
    velocity: Pair = (0.0, 0.0)  # from the time at which the regions are set
    on_target: bool = False  # whether its coordinates are relative to the stream's `target`

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise UsageError(f"a region is named {self.name!r}; give its name first, as text")
        settle(self, 0, names="margin grace")
        if self.dwell is not None:
            settle(self, 0.001, names="dwell")
        force_setattr(self, "name", str(self.name))
        force_setattr(self, "velocity", _pair(self.velocity, "velocity"))
        force_setattr(self, "on_target", bool(self.on_target))

    def outline(self) -> tuple[Pair, ...]:
        """Its corners, for drawing."""
        raise NotImplementedError


class Rectangle(Shape, frozen=True, tag="rectangle"):
    """Centred on (`x`, `y`)."""

    x: float
    y: float
    width: float
    height: float

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, names="x y")
        settle(self, 1 / FARTHEST, names="width height")

    def outline(self) -> tuple[Pair, ...]:
        left, right = self.x - self.width / 2, self.x + self.width / 2
        low, high = self.y - self.height / 2, self.y + self.height / 2
        return (left, low), (right, low), (right, high), (left, high)


class Circle(Shape, frozen=True, tag="circle"):
    x: float
    y: float
    radius: float

    def __post_init__(self) -> None:
        super().__post_init__()
        settle(self, names="x y")
        settle(self, 1 / FARTHEST, names="radius")

    def outline(self) -> tuple[Pair, ...]:
        angles = (2 * math.pi * corner / ROUND for corner in range(ROUND))
        return tuple((self.x + self.radius * math.cos(a), self.y + self.radius * math.sin(a)) for a in angles)


class Polygon(Shape, frozen=True, tag="polygon"):
    """It may be concave. Where it crosses itself, what is covered twice is outside."""

    points: tuple[Pair, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        points = tuple(_pair(point, "a corner") for point in self.points) if np.iterable(self.points) else ()
        if len(set(points)) < 3:
            raise UsageError(f"the polygon {self.name!r} has no area; give three or more (x, y) corners")
        force_setattr(self, "points", points)

    def outline(self) -> tuple[Pair, ...]:
        return self.points


Region: TypeAlias = Rectangle | Circle | Polygon


def to_degrees(points: Any, units: Units, screen: Screen | None) -> Floats:
    """Points, with x and y on the last axis."""
    try:
        points = np.asarray(points, float)
    except (TypeError, ValueError):
        raise UsageError(f"{points!r} is not a place; give x and y as one number each") from None
    if units == "deg":
        return np.asarray(points)
    if screen is None:
        raise UsageError(f"units={units!r} needs the screen's geometry; pass screen=rtgaze.Screen(...)")
    return np.stack(screen.to_degrees(points[..., 0], points[..., 1], units), axis=-1)


def in_degrees(region: Region, units: Units, screen: Screen | None) -> Region:
    """A region on the screen as the eye sees it: a polygon, since straight edges bend.

    >>> screen = Screen(px=(1920, 1080), mm=(531, 299), distance_mm=600)
    >>> np.round(in_degrees(Rectangle("key", 960, 540, 76, 76), "px", screen).points[0], 1)
    array([-1.,  1.])
    """
    return all_in_degrees([region], units, screen)[0]


def all_in_degrees(regions: Sequence[Region], units: Units, screen: Screen | None) -> tuple[Region, ...]:
    if units == "deg" or not regions:
        return tuple(regions)
    if units != "centred" and any(region.on_target for region in regions):
        raise UsageError("a region is relative to the target; give it in 'deg' or 'centred' units")
    outlines = [region.outline() for region in regions]
    sizes = np.array([len(outline) for outline in outlines])
    firsts = sizes.cumsum() - sizes
    corners = np.array([corner for outline in outlines for corner in outline])
    edges = np.array([corner for outline in outlines for corner in (*outline[1:], outline[0])]) - corners

    start, middle, end = to_degrees([corners, corners + edges / 2, corners + edges], units, screen)
    (dx, dy), (mx, my) = (end - start).T, (middle - start).T
    sag = np.abs(dx * my - dy * mx) / np.maximum(np.hypot(dx, dy), TOLERANCE)
    pieces = np.sqrt(2 * sag / TOLERANCE).astype(int) + 1  # the sag falls with the square of their number
    edge, before = np.repeat(np.arange(len(corners)), pieces), pieces.cumsum() - pieces
    share = (np.arange(len(edge)) - before[edge]) / pieces[edge]
    points = to_degrees(corners[edge] + share[:, None] * edges[edge], units, screen).tolist()

    centres, moment = np.add.reduceat(corners, firsts) / sizes[:, None], 1e-3
    here, soon = to_degrees([centres, centres + moment * np.array([r.velocity for r in regions])], units, screen)
    spans, velocities = pairwise([*before[firsts].tolist(), len(points)]), ((soon - here) / moment).tolist()
    return tuple(
        Polygon(r.name, points[a:b], dwell=r.dwell, margin=r.margin, grace=r.grace, velocity=v, on_target=r.on_target)
        for r, (a, b), v in zip(regions, spans, velocities, strict=True)
    )
