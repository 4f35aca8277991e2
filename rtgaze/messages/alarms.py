"""Limits on rolling metrics, and what is said when one is passed."""

import msgspec

from rtgaze.errors import UsageError
from rtgaze.messages.base import EyeMessage, Message
from rtgaze.messages.metrics import Metrics
from rtgaze.regions import settle

LARGEST = 1e12
ROLLING = Metrics.__struct_fields__[Metrics.__struct_fields__.index("window") + 1 :]


class Limit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An alarm is raised once `metric` has been `above` or `below` for `hold` seconds, and cleared as slowly."""

    metric: str
    above: float | None = None
    below: float | None = None
    hold: float = 1.0

    def __post_init__(self) -> None:
        if not (given := " ".join(name for name in ("above", "below") if getattr(self, name) is not None)):
            raise UsageError(f"the alarm on {self.metric} has no limit; give above, below or both")
        settle(self, -LARGEST, LARGEST, names=given)
        settle(self, 0, 3600, names="hold")
        if self.above is not None and self.below is not None and self.below >= self.above:
            raise UsageError(f"every {self.metric} is above {self.above:g} or below {self.below:g}; swap the two")

    def is_passed(self, value: float) -> bool:
        return (self.above is not None and value > self.above) or (self.below is not None and value < self.below)


class Alarm(EyeMessage, frozen=True):
    """The alarm on `metric` was raised, or cleared. `value` is NaN if its limit was taken away, or its block ended."""

    topic = "alarm"
    metric: str
    raised: bool
    value: float
    limit: Limit


class MeasureAlarm(Alarm, frozen=True):
    """The same, from a follower, for a measure that was asked for by name."""

    topic = "alarm.measure"


class Alarms(Message, frozen=True):
    """The limits in force, and the metrics that are past theirs. It is repeated, for whoever joins late."""

    topic = "alarms"
    limits: tuple[Limit, ...]
    raised: tuple[str, ...]
