"""What a detector is."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar

import numba

from rtgaze.compiled import Struct
from rtgaze.compiled.cache import callback
from rtgaze.compiled.track import Track
from rtgaze.plugins import Options

LID_LAG = 0.15  # how long labels stay open so that a lid's sweep can join the blink that follows it


class Detector(Options, frozen=True):
    """A way to label gaze. Its fields are its options, in seconds and degrees.

    The engine calls the kernel `step(state, track)` once for each new point, `track.newest`. It returns that point's
    live label, may set its confidence `p`, and may change the label of any point that has not settled.

    A lost point (`is_lost`) is labelled by the engine, whatever `step` returns. One also stands for each gap and ends
    each block, so it is the cue to finish open work. Each block starts from a fresh state.
    """

    State: ClassVar[type[Struct]]
    step: ClassVar[Callable[[Any, Track], int]]
    finds_lids: ClassVar[bool] = False  # whether it labels lid movement itself, so that the engine should not

    def revises(self) -> float:
        """How many seconds back `step` may change a label."""
        return 0.0

    def start(self, state: Any) -> None:
        """Prepare a zeroed state. By default each option goes to the field of the same name, where there is one."""
        for name in set(self.__struct_fields__) & set(self.State.dtype.names or ()):
            setattr(state, name, getattr(self, name))

    @classmethod
    @cache
    def address(cls) -> int:
        """Where the compiled `step` is, for a kernel to `call`."""
        signature = numba.int64(numba.from_dtype(cls.State.dtype), numba.from_dtype(Track.dtype))
        return int(callback(cls.step, signature).address)

    def lookahead(self) -> float:
        """Seconds until a label is final."""
        return self.revises() if self.finds_lids else max(self.revises(), LID_LAG)
