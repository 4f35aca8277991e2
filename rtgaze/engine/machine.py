"""Python's handle on the compiled pipeline: its memory, its detector and its outbox."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze import log
from rtgaze.compiled.cache import callback, entry
from rtgaze.compiled.outbox import Outbox, Packed
from rtgaze.detectors.contract import Detector
from rtgaze.engine.channel import Channel
from rtgaze.engine.metrics import PERIOD
from rtgaze.engine.pipeline import CLOSE, TICK, Block, Pipeline, run

Eyes = Literal["combined", "left", "right", "separate"]

_EYES = {"combined": 0, "left": log.LEFT, "right": log.RIGHT}
# Of the rest, which is megabytes, each block clears the channels in use, and the outbox is written before it is read.
_HEAD = Pipeline.dtype.itemsize - Block.dtype.itemsize - Outbox.dtype.itemsize


@cache
def _compiled_run() -> Callable[..., tuple[int, int]]:
    return entry(run, numba.from_dtype(Pipeline.dtype)[::1], numba.from_dtype(log.SAMPLE)[::1], numba.int64)


@cache
def compile_stage(step: Callable[..., int], state: np.dtype[np.void]) -> Any:
    return callback(step, numba.int64(numba.from_dtype(state), numba.from_dtype(Pipeline.dtype)))


class Machine:
    def __init__(self, detector: Detector, eyes: Eyes, window: float) -> None:
        kind = type(detector)
        self._step = detector.address()
        self.run = _compiled_run()
        self.memory = memory = np.empty(1, Pipeline.dtype)
        memory.view(np.uint8)[:_HEAD] = 0
        self.pipeline = Pipeline.view(memory)
        # A record's attributes cost microseconds from Python, and an array's fields a tenth of that.
        self._eyes = [log.LEFT, log.RIGHT] if eyes == "separate" else [_EYES[eyes]]
        memory["first_eye"], memory["channel_count"], memory["due"] = self._eyes[0], len(self._eyes), math.inf
        outbox, self._block = memory["outbox"], memory["block"]
        self.words, self._starts, self._count = outbox["words"][0], outbox["starts"][0], outbox["count"]
        self.due, self._latest = memory["due"], self._block["latest"]
        self._clock = log.samples(1)
        self._detector, self._bins = detector, round(window / PERIOD)
        self._fresh_state = kind.State.allocate()
        detector.start(kind.State.view(self._fresh_state))
        self.start_block()

    def add_stage(self, step: Callable[..., int], state: NDArray[np.void]) -> None:
        """Run `step` from now on. The caller keeps `state` alive."""
        stage = self.pipeline.stages[self.pipeline.stage_count]
        stage.step, stage.state = compile_stage(step, state.dtype).address, state.ctypes.data
        self.pipeline.stage_count += 1

    def latest(self) -> float:
        """The time of the block's newest sample; minus infinity before its first."""
        return float(self._latest.item())

    def packed(self, used: int) -> list[Packed]:
        """A copy of what the last run left in the outbox."""
        return [Packed(self._starts[: self._count[0]].copy(), self.words[:used].copy())] if used else []

    def tick(self, t: float) -> list[Packed]:
        return self._signal(TICK, t)

    def close_block(self, t: float) -> list[Packed]:
        return self._signal(CLOSE, t)

    def start_block(self) -> None:
        self._block.view(np.uint8)[: Block.dtype.itemsize - (2 - len(self._eyes)) * Channel.dtype.itemsize] = 0
        self.memory["cursor_x"] = self.memory["cursor_y"] = math.nan
        self._latest[0] = -math.inf
        self._states = [self._fresh_state.copy() for _ in self._eyes]
        channels = self._block["channels"][0, : len(self._eyes)]
        channels["step"], channels["state"] = self._step, [state.ctypes.data for state in self._states]
        channels["lookahead"], channels["finds_lids"] = self._detector.lookahead(), self._detector.finds_lids
        channels["onsets"]["eye"] = channels["event"]["eye"] = channels["rolling"]["eye"] = self._eyes
        channels["rolling"]["size"] = self._bins

    def _signal(self, action: int, t: float) -> list[Packed]:
        self._clock["t"] = t
        return self.packed(self.run(self.memory, self._clock, action)[1])
