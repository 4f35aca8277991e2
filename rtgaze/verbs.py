"""What an experiment can ask for, in the same words of an `Engine` and of a `Session`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, Generic, Literal, TypeVar, cast

import numpy as np

from rtgaze import entries, log, plugins
from rtgaze.errors import UsageError
from rtgaze.geometry import Screen
from rtgaze.messages.alarms import Limit
from rtgaze.regions import Region, Shape, Units, all_in_degrees, to_degrees

Answer = TypeVar("Answer")
Direction = Literal["right", "up", "left", "down"]

_ANGLES = {"right": 0.0, "up": 90.0, "left": 180.0, "down": -90.0}
_REACH = 8.0  # degrees to either side over which a line on the screen is matched


class Verbs(ABC, Generic[Answer]):
    """Positions are in `units`; any but degrees need a `screen`, which a session may have of its own."""

    @property
    def screen(self) -> Screen | None:
        return None

    @abstractmethod
    def _give(self, command: log.Command, confirm: bool = False) -> Answer:
        """Put `command` in the log. With `confirm`, a refusal must be raised by this very call."""

    def set_regions(
        self, regions: Iterable[Region], *, units: Units = "deg", screen: Screen | None = None, t: float | None = None
    ) -> Answer:
        """Replace all regions. A visit goes on if its region's name is kept. `t` is when moving ones stand as given."""
        given = list(regions) if isinstance(regions, Iterable) else [regions]
        if not all(isinstance(region, Shape) for region in given):
            raise UsageError("these are not regions; give a list of rtgaze.Rectangle, Circle or Polygon")
        return self._give(log.SetRegions(all_in_degrees(given, units, screen or self.screen), t))

    def arm_boundary(
        self,
        x: float | None = None,
        y: float | None = None,
        direction: Direction | float = "right",
        *,
        name: str = "",
        units: Units = "deg",
        screen: Screen | None = None,
        guard: bool = True,
        marker: str = "flip",
        delay: float = 0.0,
        tolerance: float = 0.0,
    ) -> Answer:
        """Send one `boundary` when gaze crosses the line through (`x`, `y`) towards `direction`, and then a `trial`.

        `direction` may be an angle, anticlockwise from rightward. An upright line needs only `x`, a level one `y`.
        The verdict is on the first `marker` after the crossing, which reaches the screen `delay` seconds later, and may
        do so up to `tolerance` seconds after the saccade's end.
        """
        angle = float(direction) if isinstance(direction, Real) else _ANGLES.get(str(direction), math.nan)
        if not math.isfinite(angle):
            raise UsageError(f"the direction is {direction!r}; use {', '.join(_ANGLES)} or an angle in degrees")
        if (x is None and angle % 180 != 90) or (y is None and angle % 180 != 0):
            raise UsageError("the boundary has no place; give x for right or left, y for up or down, or else both")
        line = _line(x, y, angle, units, screen or self.screen)
        judged: dict[str, Any] = {"name": str(name), "marker": str(marker), "delay": delay, "tolerance": tolerance}
        return self._give(log.ArmBoundary(*line, guard=bool(guard), **judged))

    def judge(
        self, t: float, *, name: str = "", marker: str = "flip", delay: float = 0.0, tolerance: float = 0.0
    ) -> Answer:
        """Send a `trial` for a change that was set off at `t` by something else than a boundary, such as an onset."""
        return self._give(log.Judge(t, name=str(name), marker=str(marker), delay=delay, tolerance=tolerance))

    def arm_gate(
        self,
        x: float,
        y: float,
        *,
        radius: float = 1.5,
        duration: float = 0.3,
        timeout: float = 5.0,
        name: str = "",
        units: Units = "deg",
        screen: Screen | None = None,
    ) -> Answer:
        """Send one `gate` when gaze has held still for `duration` within `radius` degrees, or after `timeout`."""
        x, y = to_degrees((x, y), units, screen or self.screen).tolist()
        return self._give(log.ArmGate(x, y, radius, duration, timeout, str(name)))

    def disarm(self, name: str | None = None) -> Answer:
        """Drop the boundary and the gate with this name, or all of them."""
        return self._give(log.Disarm(name if name is None else str(name)))

    def correct_drift(self, offset_x: float, offset_y: float, *, limit: float = 3.0) -> Answer:
        """Take an offset in degrees, as a gate reports it, off all gaze from now on. This starts a new block.

        Raises `rtgaze.Error`, and changes nothing, if the corrections would add up to more than `limit`.
        """
        return self._give(log.CorrectDrift(offset_x, offset_y, limit), confirm=True)

    def undo_drift(self, everything: bool = False) -> Answer:
        """Take back the last drift correction, or all of them, as is right after a new calibration."""
        return self._give(log.UndoDrift(bool(everything)), confirm=True)

    def set_alarms(self, alarms: Iterable[Limit | Mapping[str, Any]]) -> Answer:
        """Replace all alarms on the rolling metrics. Each is as `{"metric": "loss", "above": 0.2}`."""
        fields = {"command": "alarms", "alarms": plugins.plain(list(alarms))}
        return self._give(cast(log.Command, entries.from_fields(fields)), confirm=True)


def _line(
    x: float | None, y: float | None, angle: float, units: Units, screen: Screen | None
) -> tuple[float, float, float, float]:
    """A straight line on the screen as the eye sees it: a point, the direction across it, and its bend."""
    angle = math.remainder(angle, 360)
    place = to_degrees([0.0 if value is None else value for value in (x, y)], units, screen)  # says what is wrong
    if units == "deg":
        return place.item(0), place.item(1), angle, 0.0
    assert screen
    turn = np.exp(1j * math.radians(angle))
    centre = np.array(screen.from_degrees(0, 0, units))
    along = np.array(screen.from_degrees(-_REACH * turn.imag, _REACH * turn.real, units)) - centre
    if angle % 90 == 0:  # exactly along the screen's axis, wherever the eye is
        along *= np.abs(along) == np.abs(along).max()
    point = np.array([centre[0] if x is None else x, centre[1] if y is None else y], float)
    before, here, after = to_degrees([point - along, point, point + along], units, screen) @ [1, 1j]
    normal = (after - before) / abs(after - before) / 1j
    ends = (np.array([before, after]) - here) / normal
    slope_and_bend = np.linalg.solve(np.column_stack([ends.imag, ends.imag**2]), ends.real)
    direction = math.degrees(np.angle(normal) - math.atan(slope_and_bend[0]))
    return here.real, here.imag, direction, slope_and_bend[1]
