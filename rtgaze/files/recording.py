"""A file's gaze, in the file's own units until degrees are asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.geometry import Floats, Screen, Units
from rtgaze.log import Samples
from rtgaze.messages.stream import Marker


@dataclass
class Recording:
    path: Path
    format: str
    samples: log.Samples  # time in seconds, position in `units`
    units: Units | Literal["degrees"]
    screen: Screen | None = None
    rate_hz: float | None = None  # from the header
    block_starts: list[int] = field(default_factory=lambda: [0])
    markers: list[Marker] = field(default_factory=list)
    truth: NDArray[np.uint8] | None = None  # people's labels, where the file has them
    assumptions: list[str] = field(default_factory=list)

    @property
    def t(self) -> Floats:
        return self.samples["t"]

    @property
    def x(self) -> Floats:
        return self._in_degrees["x"]

    @property
    def y(self) -> Floats:
        return self._in_degrees["y"]

    def log(self) -> Iterator[log.Entry]:
        """What the engine is fed in replay."""
        yield from self.markers
        for index, block in enumerate(np.split(self._in_degrees, self.block_starts[1:])):
            if index:
                yield log.Pause()
            yield block.copy()

    def info(self) -> dict[str, Any]:
        steps = np.diff(self.t)
        return {
            "format": self.format,
            "samples": len(self.t),
            "lost": int(np.isnan(self.samples["x"]).sum()),
            "rate_hz": self.rate_hz or float(1 / steps[steps < 2.5 * np.median(steps)].mean()),
            "duration_s": float(self.t[-1] - self.t[0]),
            "assumptions": self.assumptions,
        }

    @cached_property
    def _in_degrees(self) -> Samples:
        if self.units == "degrees":
            return self.samples
        if self.screen is None:
            raise Error(f"{self.path} does not give its screen; add --screen, --size-mm and --distance-mm")
        samples = self.samples.copy()
        samples["x"], samples["y"] = self.screen.to_degrees(samples["x"], samples["y"], self.units)
        return samples
