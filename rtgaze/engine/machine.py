"""Python's handle on the compiled pipeline: its memory, its detector and its outbox."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numba
import numpy as np
from numpy.typing import NDArray

from rtgaze import log
from rtgaze.compiled.cache import callback, entry
from rtgaze.compiled.outbox import Packed
from rtgaze.detectors.contract import Detector
from rtgaze.engine.metrics import PERIOD
from rtgaze.engine.pipeline import CLOSE, TICK, Pipeline, run

Eyes = Literal["combined", "left", "right", "separate"]

_FIRST_EYE = {"combined": 0, "left": log.LEFT, "right": log.RIGHT, "separate": log.LEFT}
_ARGUMENTS = numba.from_dtype(Pipeline.dtype)[::1], numba.from_dtype(log.SAMPLE)[::1], numba.int64


def compile_stage(step: Callable[..., int], state: np.dtype[np.void]) -> Any:
    return callback(step, numba.int64(numba.from_dtype(state), numba.from_dtype(Pipeline.dtype)))


class Machine:
    def __init__(self, detector: Detector, eyes: Eyes, window: float) -> None:
        kind = type(detector)
        self._step = detector.address()
        self.run = entry(run, *_ARGUMENTS)
        self.memory = Pipeline.allocate()
        self.pipeline = Pipeline.view(self.memory)
        self.pipeline.first_eye = _FIRST_EYE[eyes]
        self.pipeline.channel_count = 2 if eyes == "separate" else 1
        self.pipeline.due = math.inf
        self.words = self.pipeline.outbox.words
        self._starts, self._count = self.pipeline.outbox.starts, self.memory["outbox"]["count"]
        # A record's attributes cost microseconds from Python, and these are used for every marker and target.
        self.due = self.memory["due"]
        self._started, self._latest = self.memory["block"]["started"], self.memory["block"]["latest"]
        self._clock = log.samples(1)
        self._detector, self._bins = detector, round(window / PERIOD)
        self._fresh_state = kind.State.allocate()
        detector.start(kind.State.view(self._fresh_state))
        self._start_channels()

    def add_stage(self, step: Callable[..., int], state: NDArray[np.void]) -> None:
        """Run `step` from now on. The caller keeps `state` alive."""
        stage = self.pipeline.stages[self.pipeline.stage_count]
        stage.step, stage.state = compile_stage(step, state.dtype).address, state.ctypes.data
        self.pipeline.stage_count += 1

    def latest(self) -> float:
        """The time of the block's newest sample; minus infinity before its first."""
        return self._latest.item() if self._started.item() else -math.inf

    def packed(self, used: int) -> list[Packed]:
        """A copy of what the last run left in the outbox."""
        return [Packed(self._starts[: self._count[0]].copy(), self.words[:used].copy())] if used else []

    def tick(self, t: float) -> list[Packed]:
        return self._signal(TICK, t)

    def close_block(self, t: float) -> list[Packed]:
        return self._signal(CLOSE, t)

    def start_block(self) -> None:
        self.memory["block"].view(np.uint8).fill(0)
        self._start_channels()

    def _signal(self, action: int, t: float) -> list[Packed]:
        self._clock["t"] = t
        return self.packed(self.run(self.memory, self._clock, action)[1])

    def _start_channels(self) -> None:
        self.pipeline.cursor_x = self.pipeline.cursor_y = math.nan
        self._states = [self._fresh_state.copy() for _ in range(self.pipeline.channel_count)]
        for index, state in enumerate(self._states):
            channel = self.pipeline.block.channels[index]
            channel.step, channel.state = self._step, state.ctypes.data
            channel.lookahead, channel.finds_lids = self._detector.lookahead(), self._detector.finds_lids
            channel.onsets.eye = channel.event.eye = channel.rolling.eye = self.pipeline.first_eye + index
            channel.rolling.size = self._bins
