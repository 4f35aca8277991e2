"""Named regions, as tracing needs them."""

import codecs
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import msgspec
import numpy as np

from rtgaze import log
from rtgaze.entries import UNREADABLE
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Floats, Screen
from rtgaze.regions import Region, Shape, Units, all_in_degrees


class Areas:
    """Still regions in degrees, with the centre and size of the box around each."""

    def __init__(self, regions: Iterable[Region]) -> None:
        regions = tuple(regions)
        if not regions or not all(isinstance(region, Shape) for region in regions):
            raise UsageError("these are not regions; give a list of rtgaze.Rectangle, Circle or Polygon")
        self.regions = log.SetRegions(regions).regions  # which checks their names and units
        for region in regions:
            if region.on_target or any(region.velocity):
                raise UsageError(f"the region {region.name!r} moves, and tracing needs a still display; leave it out")
        self.names = [region.name for region in regions]
        self._outlines = [np.array(region.outline()) for region in regions]
        self.sizes: Floats = np.array([np.ptp(outline, axis=0) for outline in self._outlines])
        self.centres: Floats = np.array([outline.min(axis=0) for outline in self._outlines]) + self.sizes / 2

    def containing(self, x: Floats, y: Floats) -> Floats:
        """1 where a position (rows) is in a region (columns), and 0 elsewhere."""
        inside = np.zeros((len(x), len(self.names)))
        for index, outline in enumerate(self._outlines):
            ax, ay = outline[:, 0] - x[:, None], outline[:, 1] - y[:, None]
            bx, by = np.roll(ax, 1, axis=1), np.roll(ay, 1, axis=1)
            crossings = ((ay > 0) != (by > 0)) & ((ax * by > ay * bx) == (by > ay))
            inside[:, index] = crossings.sum(axis=1) % 2
        return inside


class _File(msgspec.Struct, forbid_unknown_fields=True):
    regions: list[Region]
    units: Units = "deg"


def read_regions(path: str | PathLike[str], screen: Screen | None = None) -> list[Region]:
    """In degrees, from a TOML or JSON file with `regions` and their `units`."""
    path = Path(path)
    try:
        decoder = msgspec.json if path.suffix.lower() == ".json" else msgspec.toml
        found: _File = decoder.decode(path.read_bytes().removeprefix(codecs.BOM_UTF8), type=_File)
    except OSError as error:
        raise Error(f"cannot read {path} ({error.strerror}); check the path") from None
    except UNREADABLE as error:
        raise Error(f"{path} is not a file of regions ({error}); give each a shape, a name and a place") from None
    except UsageError as error:
        raise Error(f"in {path}, {error}") from None
    if found.units != "deg" and screen is None:
        raise UsageError(
            f"{path} is in {found.units} and the screen is not known; add --screen, --size-mm and --distance-mm"
        )
    return list(all_in_degrees(found.regions, found.units, screen))
