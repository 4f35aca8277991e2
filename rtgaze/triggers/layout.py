"""Laying regions out in memory, for `visits` to test."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from rtgaze.errors import UsageError
from rtgaze.log import MOST_CORNERS
from rtgaze.messages import Eye, Message
from rtgaze.messages.triggers import Leave
from rtgaze.regions import Circle, Region
from rtgaze.triggers.visits import STRIPS, Area, Areas


class Layout:
    def __init__(self, state: Areas, eye: Eye) -> None:
        self.regions: Sequence[Region] = ()
        self._state, self._eye = state, eye
        self._areas: NDArray[np.void] = np.asarray(state.areas)

    def replace(self, regions: Sequence[Region], now: float) -> list[Message]:
        """Visits go on in regions that keep their names, and end in the others."""
        outlines = [((r.x, r.y),) if isinstance(r, Circle) else r.outline() for r in regions]
        sizes = np.array([len(outline) for outline in outlines], int)
        if sizes.sum() > MOST_CORNERS:
            raise UsageError(f"the regions have {sizes.sum()} corners; simplify them to at most {MOST_CORNERS}")
        places = {region.name: index for index, region in enumerate(regions)}
        said = self.end_visits(now, but=places)
        areas = np.zeros(len(regions), Area.dtype)
        for index in self._visited():
            areas["visit"][places[self.regions[index].name]] = self._areas["visit"][index]
        areas["stop"] = sizes.cumsum()
        areas["first"] = areas["stop"] - sizes
        areas["radius"] = [region.radius if isinstance(region, Circle) else 0 for region in regions]
        areas["dwell"] = [region.dwell or math.inf for region in regions]
        areas["vx"], areas["vy"] = np.reshape([region.velocity for region in regions], (-1, 2)).T
        for name in ("margin", "grace", "on_target"):
            areas[name] = [getattr(region, name) for region in regions]
        self.regions, self._areas[: len(areas)] = regions, areas
        self._state.words = words = -(-len(regions) // 64)
        self._state.visited[:words] = _bits(areas["visit"]["open"])
        if regions:
            self._state.corners[: sizes.sum()] = [corner for outline in outlines for corner in outline]
            self._index(areas)
        return said

    def end_visits(self, now: float, but: Collection[str] = ()) -> list[Message]:
        said: list[Message] = []
        if not (but and self.regions):  # a fresh start, perhaps on another clock
            self._state.chosen = -math.inf
        for index in self._visited():
            name, visit = self.regions[index].name, self._state.areas[index].visit
            if name not in but:
                offset = float(self._state.t if visit.held else visit.offset)
                said.append(Leave(now, self._eye, name, float(visit.onset), offset, float(visit.duration), "ended"))
                visit.open = visit.inside = visit.held = False
        return said

    def _visited(self) -> list[int]:
        return np.flatnonzero(self._areas["visit"]["open"][: len(self.regions)]).tolist()

    def _index(self, areas: NDArray[np.void]) -> None:
        """Mark the columns and rows that each region reaches into. One that moves may be in any."""
        state, corners = self._state, self._state.corners[: areas["stop"][-1]]
        reach = areas["radius"][:, None] + 1e-9
        low = np.minimum.reduceat(corners, areas["first"]) - reach
        high = np.maximum.reduceat(corners, areas["first"]) + reach
        state.low[:], state.scale[:] = low.min(axis=0), STRIPS / (high.max(axis=0) - low.min(axis=0))
        first, last = (((edge - state.low) * state.scale).astype(int).T[:, None] for edge in (low, high))
        strips = np.arange(STRIPS)[:, None]
        moves = areas["on_target"] | (areas["vx"] != 0) | (areas["vy"] != 0)
        state.strips[..., : state.words] = _bits((first <= strips) & (strips <= last) | moves)


def _bits(flags: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Pack the last axis into words."""
    padded = np.zeros((*flags.shape[:-1], -(-flags.shape[-1] // 64) * 64), bool)
    padded[..., : flags.shape[-1]] = flags
    return np.packbits(padded, axis=-1, bitorder="little").view(np.int64)
