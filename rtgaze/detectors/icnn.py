"""I-CNN: five blocks of convolution, ReLU and pooling, then a dense layer.

Running the network on each window afresh would repeat nearly all of its work. Here pooling spreads a block's taps apart
instead of dropping columns, so each tick adds one column to each block, and the result is the same.
"""

import math

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array, kernel
from rtgaze.compiled.track import Track
from rtgaze.detectors.parts.grid import TICK, Grid, Trained, is_due, label_middle, live_label, next_tick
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

Singles = NDArray[np.float32]


class ICNNState(Struct):
    ticks: int
    grid: Grid
    sums: Singles = array(np.float32, WIDTH)
    hidden: Singles = array(np.float32, 1, WIDTH)
    columns: Singles = array(np.float32, (BLOCKS + 1) * RING, WIDTH)  # a ring for the input and for each block
    unpooled: Singles = array(np.float32, BLOCKS * RING, WIDTH)
    weights: Singles = array(np.float32, sum(rows for rows, _ in SHAPES.values()), WIDTH)


@kernel
def add_product(state: ICNNState, row: int, inputs: Singles, column: int, count: int) -> int:
    """Add a column times the weights from `row` on to the sums; return the row after them."""
    for channel in range(count):
        value = inputs[column, channel]
        for unit in range(WIDTH):
            state.sums[unit] += value * state.weights[row + channel, unit]
    return row + count


@kernel
def finish(state: ICNNState, row: int, outputs: Singles, column: int, floor: float) -> int:
    """Write the sums plus the biases in `row`, held above `floor`, and clear them."""
    for unit in range(WIDTH):
        outputs[column, unit] = max(state.sums[unit] + state.weights[row, unit], np.float32(floor))
        state.sums[unit] = 0
    return row + 1


@kernel
def feed(state: ICNNState, x: float, y: float) -> None:
    """Take one tick's velocity, in `KNEE`s, and score the tick `HALF` before it."""
    now, row, columns = state.ticks, 0, state.columns
    state.ticks += 1
    pace = math.sqrt(x * x + y * y)
    gain = math.log1p(pace) / pace if pace else 0.0
    columns[now % RING, 0], columns[now % RING, 1], columns[now % RING, 2] = gain * x, gain * y, gain * pace
    for block in range(BLOCKS):
        ring, spacing = block * RING, 1 << block
        for tap in range(KERNELS[block] - 1, -1, -1):
            row = add_product(state, row, columns, ring + (now - tap * spacing) % RING, CHANNELS[block])
        newest, earlier = ring + now % RING, ring + (now - spacing) % RING
        row = finish(state, row, state.unpooled, newest, 0.0)
        for unit in range(WIDTH):
            columns[RING + newest, unit] = max(state.unpooled[newest, unit], state.unpooled[earlier, unit])
    # Pooling blurs a saccade's edges, so the dense layer reads the two columns around the middle of every block.
    for block in range(BLOCKS):
        for side in (-1, 1):
            column = (block + 1) * RING + (now - HALF + DELAYS[block] + side * (1 << block)) % RING
            row = add_product(state, row, columns, column, CHANNELS[block + 1])
    row = add_product(state, finish(state, row, state.hidden, 0, 0.0), state.hidden, 0, HIDDEN)
    finish(state, row, state.hidden, 0, -1e30)


@kernel
def step(state: ICNNState, track: Track) -> int:
    grid, end = state.grid, 2 * HALF
    while state.ticks < HALF:  # the stillness before the first run; later ones follow the padding of the last
        feed(state, 0.0, 0.0)
    while next_tick(grid, track):
        feed(state, (grid.x[end] - grid.x[end - 1]) / (TICK * KNEE), (grid.y[end] - grid.y[end - 1]) / (TICK * KNEE))
        if is_due(grid):
            for label in range(STATES):
                grid.viterbi.evidence[label] = state.hidden[0, label]
            label_middle(grid, track)
    return live_label(grid, track)


class ICNN(Trained, frozen=True):
    """A convolutional network (Fuhl et al. 2021), with a `model` from `rtgaze train icnn`."""

    State = ICNNState
    step = step

    def half_window(self) -> int:
        return HALF

    def start(self, state: ICNNState) -> None:
        super().start(state)
        layers = load_model(self.model, "icnn", SHAPES).values()
        state.weights[:] = np.concatenate([np.pad(layer, ((0, 0), (0, WIDTH - layer.shape[1]))) for layer in layers])


DETECTOR = ICNN
