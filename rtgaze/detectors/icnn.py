"""I-CNN: five blocks of convolution, ReLU and pooling, then a dense layer.

Running the network on each window afresh would repeat nearly all of its work. Here pooling spreads a block's taps apart
instead of dropping columns, so each tick adds one column to each block, and the result is the same.
"""

import math

import numpy as np

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track
from rtgaze.detectors.parts.grid import TICK, Grid, Trained, is_due, label_middle, live_label, next_tick
from rtgaze.detectors.parts.layers import Vector, dense, rectify
from rtgaze.detectors.parts.models import load_model
from rtgaze.detectors.parts.viterbi import STATES

CHANNELS = (3, 16, 32, 32, 48, 48)  # of the input, and then of each block
KERNELS = (10, 5, 2, 2, 2)
BLOCKS, HIDDEN = len(KERNELS), 48
# How far the middle of each block's newest column trails the input, in ticks.
DELAYS = tuple(sum(size * 2**block for block, size in enumerate(KERNELS[: count + 1])) // 2 for count in range(BLOCKS))
HALF = DELAYS[-1] + (1 << (BLOCKS - 1))
KNEE = 20.0  # degrees a second; above it speed is compressed
RING, WIDTH = 128, 48

SHAPES: dict[str, tuple[int, ...]] = {  # each layer's weights: a row for each input, in order of time, then its biases
    **{f"block{i}": (KERNELS[i] * CHANNELS[i] + 1, CHANNELS[i + 1]) for i in range(BLOCKS)},
    "dense": (2 * sum(CHANNELS[1:]) + 1, HIDDEN),
    "output": (HIDDEN + 1, STATES),
}


class ICNNState(Struct):
    ticks: int
    grid: Grid
    zeros: Vector = array(np.float32, WIDTH)
    taps: Vector = array(np.float32, SHAPES["dense"][0])  # a layer's inputs, and then a one for its biases
    sums: Vector = array(np.float32, WIDTH)
    columns: Vector = array(np.float32, (BLOCKS + 1) * RING, WIDTH)  # a ring for the input and for each block
    unpooled: Vector = array(np.float32, BLOCKS * RING, WIDTH)
    block0: Vector = array(np.float32, *SHAPES["block0"])
    block1: Vector = array(np.float32, *SHAPES["block1"])
    block2: Vector = array(np.float32, *SHAPES["block2"])
    block3: Vector = array(np.float32, *SHAPES["block3"])
    block4: Vector = array(np.float32, *SHAPES["block4"])
    dense: Vector = array(np.float32, *SHAPES["dense"])
    output: Vector = array(np.float32, *SHAPES["output"])


@kernel
def tap(state: ICNNState, filled: int, values: Vector, count: int) -> int:
    """Add `count` of `values` to the taps; return how many there now are."""
    taps = state.taps[filled:]
    for channel in range(count):
        taps[channel] = values[channel]
    taps[count] = 1
    return filled + count


@kernel
def convolve(state: ICNNState, block: int) -> None:
    """The block's newest column, before ReLU and pooling. A product is compiled for the shape of its weights."""
    filled = 0
    for back in range(KERNELS[block] - 1, -1, -1):
        column = state.columns[block * RING + (state.ticks - (back << block)) % RING]
        filled = tap(state, filled, column, CHANNELS[block])
    if block == 0:
        dense(state.sums, state.zeros, state.taps, state.block0, 1)
    elif block == 1:
        dense(state.sums, state.zeros, state.taps, state.block1, 1)
    elif block == 2:
        dense(state.sums, state.zeros, state.taps, state.block2, 1)
    elif block == 3:
        dense(state.sums, state.zeros, state.taps, state.block3, 1)
    else:
        dense(state.sums, state.zeros, state.taps, state.block4, 1)


@kernel
def feed(state: ICNNState, x: float, y: float) -> None:
    """Take one tick's velocity, in `KNEE`s, and leave in `sums` the scores of the tick `HALF` before it."""
    now, columns, sums = state.ticks, state.columns, state.sums
    pace = math.sqrt(x * x + y * y)
    gain = math.log1p(pace) / pace if pace else 0.0
    columns[now % RING, 0], columns[now % RING, 1], columns[now % RING, 2] = gain * x, gain * y, gain * pace
    for block in range(BLOCKS):
        convolve(state, block)
        rectify(sums)
        ring = block * RING
        newest, earlier = state.unpooled[ring + now % RING], state.unpooled[ring + (now - (1 << block)) % RING]
        pooled = columns[ring + RING + now % RING]
        for unit in range(WIDTH):
            newest[unit] = sums[unit]
        for unit in range(WIDTH):
            pooled[unit] = sums[unit] if sums[unit] > earlier[unit] else earlier[unit]
    # Pooling blurs a saccade's edges, so the dense layer reads the two columns around the middle of every block.
    filled = 0
    for block in range(BLOCKS):
        for side in (-1, 1):
            column = columns[(block + 1) * RING + (now - HALF + DELAYS[block] + side * (1 << block)) % RING]
            filled = tap(state, filled, column, CHANNELS[block + 1])
    dense(sums, state.zeros, state.taps, state.dense, 1)
    rectify(sums)
    tap(state, 0, sums, HIDDEN)
    dense(sums, state.zeros, state.taps, state.output, 1)
    state.ticks += 1


@kernel
def step(state: ICNNState, track: Track) -> int:
    grid, end = state.grid, 2 * HALF
    while state.ticks < HALF:  # the stillness before the first run; later ones follow the padding of the last
        feed(state, 0.0, 0.0)
    while next_tick(grid, track):
        feed(state, (grid.x[end] - grid.x[end - 1]) / (TICK * KNEE), (grid.y[end] - grid.y[end - 1]) / (TICK * KNEE))
        if is_due(grid):
            for label in range(STATES):
                grid.viterbi.evidence[label] = state.sums[label]
            label_middle(grid, track)
    return live_label(grid, track)


class ICNN(Trained, frozen=True):
    """A convolutional network (Fuhl et al. 2021), with a `model` from `rtgaze train icnn`."""

    State = ICNNState
    step = step
    half = HALF

    def start(self, state: ICNNState) -> None:
        super().start(state)
        for name, weights in load_model(self.model, "icnn", SHAPES).items():
            setattr(state, name, weights)


DETECTOR = ICNN
