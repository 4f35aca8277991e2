"""Messages for gaze-contingent experiments. Where there is an `eye`, it is the one that triggers follow."""

from typing import Literal

from rtgaze.messages.base import EyeMessage, Message
from rtgaze.regions import Region

Verdict = Literal["ok", "late", "early", "hook", "blink", "no saccade", "no flip", "interrupted"]


class Regions(Message, frozen=True):
    """The regions from now on, in degrees. Those that move are given as they stood at the time `since`."""

    topic = "regions"
    regions: tuple[Region, ...]
    since: float


class Named(EyeMessage, frozen=True):
    """A message about the region or trigger called `name`."""

    name: str


class Enter(Named, frozen=True):
    topic = "region.enter"
    x: float
    y: float


class Progress(Named, frozen=True):
    """Another tenth of a dwell is done, or it is back at 0 because a neighbour was chosen."""

    topic = "region.progress"
    progress: float


class Dwell(Named, frozen=True):
    """Gaze has stayed long enough, at (`x`, `y`) on average, in the visit that began at `onset`."""

    topic = "region.dwell"
    onset: float
    x: float
    y: float


class Leave(Named, frozen=True):
    """A visit over `[onset, offset)`, in which gaze was seen inside for `duration`."""

    topic = "region.leave"
    onset: float
    offset: float
    duration: float
    reason: Literal["away", "lost", "ended"]


class Boundary(Named, frozen=True):
    """Gaze is across. `crossed` is before `t` only if it might have been the lid, and so had to prove itself."""

    topic = "boundary"
    crossed: float
    x: float
    y: float


class Gate(Named, frozen=True):
    """Whether gaze held still on the point in time, and how far from it gaze last held still (NaN: it never did)."""

    topic = "gate"
    passed: bool
    offset_x: float
    offset_y: float
    waited: float


class Trial(Named, frozen=True):
    """Whether the display changed inside the saccade that set it off. What is not known is NaN."""

    topic = "trial"
    ok: bool
    verdict: Verdict
    trigger: float
    change: float  # the flip marker's time, plus the display's delay
    onset: float  # of the saccade
    offset: float
    late: float  # `change` less `offset`: negative if there was time to spare


class Drift(Message, frozen=True):
    """What is taken off every position from now on."""

    topic = "drift"
    x: float
    y: float


class Landing(EyeMessage, frozen=True):
    """The saccade in flight should end in `remaining` seconds, and 9 times in 10 within `radius` of (`x`, `y`)."""

    topic = "landing"
    onset: float
    x: float
    y: float
    remaining: float
    radius: float
