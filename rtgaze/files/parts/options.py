"""What users can say about a file that does not say it itself."""

import re
from typing import Literal

from rtgaze import plugins
from rtgaze.errors import UsageError

TimeUnit = Literal["s", "ms", "us", "ns"]
Unit = Literal["px", "norm", "deg", "height", "mm", "cm"]
Origin = Literal["top-left", "bottom-left", "centre", "centre-down"]

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
TIME_UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), "s"),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), "ms"),
    **dict.fromkeys(("us", "usec", "micros", "microseconds"), "us"),
    **dict.fromkeys(("ns", "nsec", "nanos", "nanoseconds"), "ns"),
}
EYES = ("", "left_", "right_")
ROLES = (
    "t",
    *(eye + name for eye in EYES for name in ("x", "y", "pupil", "valid")),
    *("target_x", "target_y", "marker", "trial", "label"),
)


class ReadOptions(plugins.Options, frozen=True):
    """Each applies only to formats that leave it open, so one set of options serves a study of mixed files."""

    columns: str | dict[str, str | int] | None = None  # "t=Time,x=2,y=3", or a role for each column: "t,_,x,y"
    time_unit: TimeUnit | None = None
    units: Unit | None = None
    origin: Origin | None = None
    rate_hz: plugins.Positive | None = None  # for a table that counts rows, or has no time
    lost_value: float | None = None  # what x and y both hold when gaze is lost
    stream: str | None = None  # the name of an XDF file's gaze stream
    camera_degrees: str | tuple[plugins.Positive, plugins.Positive] | None = None  # a scene camera's field: "100x56"

    def camera_field(self) -> tuple[float, float] | None:
        if not isinstance(self.camera_degrees, str):
            return self.camera_degrees
        if found := re.fullmatch(r"([1-9]\d*\.?\d*)x([1-9]\d*\.?\d*)", self.camera_degrees):
            return float(found[1]), float(found[2])
        raise UsageError(f"--camera-degrees {self.camera_degrees} is not a field of view; write it as WIDTHxHEIGHT")

    def roles(self) -> dict[str, str]:
        """`columns`, as the name or the number from 1 of each role's column."""
        pairs = self.columns or {}
        if isinstance(pairs, str):
            items = [item.partition("=") for item in pairs.split(",")]
            pairs = {role.strip(): name or place for place, (role, _, name) in enumerate(items, 1)}
        roles = {"t" if role == "time" else role: str(name) for role, name in pairs.items() if role not in ("", "_")}
        if unknown := roles.keys() - set(ROLES):
            raise UsageError(f"--columns has no role {min(unknown)!r}; write ROLE=COLUMN with {', '.join(ROLES)}")
        return roles
