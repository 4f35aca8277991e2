"""The markers that tell the scorer what an exam is doing. With the targets, they are all it needs."""

import math
from typing import Annotated

import msgspec
import numpy as np

from rtgaze.errors import Error
from rtgaze.messages.exams import Kind

FORMAT = 1
PREFIX = "rtgaze.exam "
SAME_SHARE, SAME_PHASE, SAME_PLACE = 0.03, 5.0, 0.3  # of a size, frequency or duration; degrees of phase, and of angle

Finite = Annotated[float, msgspec.Meta(ge=-1e6, le=1e6)]


class Figure(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """x = x₀ + A sin(2π fx t + φx), and y likewise. Each field but the last is an (x, y) pair."""

    amplitude: tuple[Finite, Finite]
    frequency: tuple[Finite, Finite]
    phase: tuple[Finite, Finite]
    centre: tuple[Finite, Finite]
    seconds: Finite

    def at(self, t: float) -> complex:
        angles = math.tau * np.multiply(self.frequency, t) + np.radians(self.phase)
        return complex(*(self.centre + np.sin(angles) * self.amplitude))

    def matches(self, other: "Figure") -> bool:
        """Loosely enough for a figure that was fitted to a target in whole pixels."""
        own, others = ([*each.amplitude, *each.frequency, each.seconds] for each in (self, other))
        turns = (np.subtract(self.phase, other.phase) + 180) % 360 - 180
        in_place = math.dist(self.centre, other.centre) <= SAME_PLACE and np.abs(turns).max() <= SAME_PHASE
        return bool(in_place and np.allclose(own, others, rtol=SAME_SHARE))

    def __str__(self) -> str:
        text = "±{:.3g}° by ±{:.3g}° at {:.3g} and {:.3g} Hz".format(*self.amplitude, *self.frequency)
        if np.abs(self.phase).max() > 1:
            text += ", phases {:.0f}° and {:.0f}°".format(*self.phase)
        if math.hypot(*self.centre) > 0.05:
            text += ", about ({:.1f}°, {:.1f}°)".format(*self.centre)
        return f"{text}, for {self.seconds:.3g} s"


class _Cue(msgspec.Struct, frozen=True, tag_field="cue", omit_defaults=True):
    @property
    def text(self) -> str:
        return PREFIX + msgspec.json.encode(self).decode()


class Begin(_Cue, frozen=True, tag="begin"):
    format: int
    name: str
    trials: int  # as planned, less the accuracy check
    stimulus: dict[str, float] = {}
    simulated: dict[str, float | bool] | None = None  # the observer's traits, if it is no person


class Open(_Cue, frozen=True, tag="trial"):
    number: int
    kind: Kind
    figure: Figure | None = None


class Close(_Cue, frozen=True, tag="done"):
    """The trial ran to its end. One that lacks this was cut short."""


Cue = Begin | Open | Close


def read_cue(text: str) -> Cue | None:
    """None for any other marker, since whoever can reach a session can mark it."""
    if not text.startswith(PREFIX):
        return None
    try:
        cue: Cue = msgspec.json.decode(text.removeprefix(PREFIX), type=Cue)
    except msgspec.DecodeError:
        return None
    return cue


def check_format(begin: Begin) -> None:
    if begin.format > FORMAT:
        raise Error(f"this exam was run in format {begin.format}, by a newer rtgaze; upgrade rtgaze")
