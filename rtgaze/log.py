"""The engine's input log. Sources and files yield its entries, and the same log always gives the same messages."""

from typing import Any, TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtgaze.messages.stream import Marker, Target

LEFT, RIGHT = 1, 2  # bits of a sample's `eyes`
BOTH = LEFT | RIGHT

SAMPLE = np.dtype(
    [
        ("t", "f8"),
        # The gaze point: an input if `eyes` is 0, and otherwise filled in by the engine.
        ("x", "f8"),
        ("y", "f8"),
        ("pupil", "f8"),
        ("left_x", "f8"),
        ("left_y", "f8"),
        ("left_pupil", "f8"),
        ("right_x", "f8"),
        ("right_y", "f8"),
        ("right_pupil", "f8"),
        ("device_t", "f8"),  # the tracker's own stamp, where `t` was mapped from one
        ("eyes", "u1"),  # the eyes that this row speaks of, be it to say that they are lost
        ("label", "u1"),  # live label, filled in by the engine; the left eye's if the eyes are followed separately
        ("right_label", "u1"),
    ],
    align=True,
)
COLUMNS = SAMPLE.names or ()
Samples: TypeAlias = NDArray[np.void]

_BLANK = np.array([tuple(np.nan if SAMPLE[name].kind == "f" else 0 for name in COLUMNS)], SAMPLE).tobytes()


def samples(count: int, **columns: Any) -> Samples:
    """`count` samples with the given columns; the others say nothing.

    >>> samples(2, t=[0.0, 0.01], left_x=1.5, left_y=0, eyes=LEFT)["right_x"]
    array([nan, nan])
    """
    rows = np.frombuffer(bytearray(_BLANK) * count, SAMPLE)
    for name, values in columns.items():
        rows[name] = values
    return rows


class Command(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="command"):
    """An entry that is neither gaze nor a message. Its tag is its name on the control socket and in recordings."""


class Tick(Command, frozen=True, tag="tick"):
    """Time has reached `t`, and no sample came."""

    t: float


class Pause(Command, frozen=True, tag="pause"):
    """Recording stopped on purpose: the time until the next sample is no event at all."""


class End(Command, frozen=True, tag="end"):
    """The stream is over."""


Entry: TypeAlias = Samples | Marker | Target | Command
