"""What the panels share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from PySide6.QtGui import QImage

from rtgaze.dashboard.feed import Condition, Feed
from rtgaze.dashboard.history import History
from rtgaze.dashboard.playhead import Playhead
from rtgaze.dashboard.theme import DARK, Theme
from rtgaze.messages.alarms import Alarms, Limit, MeasureAlarm
from rtgaze.messages.triggers import Regions
from rtgaze.regions import Region

if TYPE_CHECKING:
    from rtgaze.tracing import Tracer

VIEWS = {
    "gaze": "Gaze and fixations",
    "speed": "Points sized by speed",
    "fixations": "Fixations",
    "targets": "Fixations and their targets",
    "trace": "Traced protocol",
}
USUAL_METRICS = ("fixation_duration", "saccade_rate", "saccade_amplitude", "blink_rate", "loss", "precision")


@dataclass
class Scenery:
    """What the user brings to be drawn with gaze."""

    stimulus: QImage | None = None
    regions: Sequence[Region] = ()  # in place of the stream's
    tracer: "Tracer | None" = None
    trial: str | None = None  # a protocol begins at each marker that starts so


@dataclass
class State:
    feed: Feed
    playhead: Playhead
    scenery: Scenery
    theme: Theme = DARK
    view: str = "gaze"
    heat_map: bool = True
    show_regions: bool = True
    metrics: list[str] = field(default_factory=lambda: list(USUAL_METRICS))
    condition: Condition = field(default=Condition("Waiting", "quiet"))

    @property
    def history(self) -> History:
        return self.feed.history

    @property
    def is_stale(self) -> bool:
        """Whoever has scrolled back knows that it is the past."""
        return self.condition.stale and self.playhead.is_following

    @property
    def moment(self) -> float:
        """Up to when messages count. Those about the newest sample may be stamped after it."""
        at_end = self.playhead.is_following or self.playhead.cursor >= self.history.last
        return float("inf") if at_end else self.playhead.cursor

    def regions(self) -> tuple[Sequence[Region], float]:
        """Those in force, and when the moving ones stood as given."""
        if not self.scenery.regions and (said := self.history.latest(Regions, self.moment)):
            return said.regions, said.since
        return self.scenery.regions, self.history.origin

    def alarms(self, at: float | None = None) -> tuple[dict[str, Limit], tuple[str, ...]]:
        """The limit on each metric that has one, and the metrics that are past theirs."""
        at = self.moment if at is None else at
        said = self.history.latest(Alarms, at) or Alarms(at, (), ())
        measured = {(each.metric, each.eye): each for each in self.history.notes(MeasureAlarm, stop=at)}.values()
        limits = {limit.metric: limit for limit in (*said.limits, *(each.limit for each in measured))}
        return limits, tuple(dict.fromkeys([*said.raised, *(each.metric for each in measured if each.raised)]))
