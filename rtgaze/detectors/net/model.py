"""The network's shape, and the file that holds its weights."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array
from rtgaze.detectors.net.senses import ALL, QUICK
from rtgaze.detectors.parts.models import Arrays, unpack
from rtgaze.errors import Error

VERSION = 1  # of the file; it also stands for the inputs that the weights expect
SHIPPED = Path(__file__).with_name("weights.npz")
LARGEST_FILE = 10_000_000

HIDDEN = 48  # units of the recurrent layer
CARRIED = 32  # channels that carry news back from later ticks
NOTED = 16  # channels that the settled head reads at each tap
LIVE = 32  # units of the live head
SETTLED = 32  # and of the settled head
WINDOW = 56  # ticks that the settled head can hear from, its own included
TAPS = (0, 1, 2, 4, 7, 12)

# What each tick leaves behind, in order: gates and values to carry back, notes, and context for the live head.
NOTES, CONTEXT, MEMO = 2 * CARRIED, 2 * CARRIED + NOTED, 2 * CARRIED + NOTED + LIVE

# Both heads answer these questions in log odds. The second is asked if the first is not so, and so on down the tree.
IS_LOST, IS_FAST, IS_PURSUIT, IS_PSO, IS_ONSET = range(5)
ANSWERS = 8  # padded to a whole vector

Array = NDArray[np.float32]
Steps = NDArray[np.int16]


class Weights(Struct):
    """Matrices have a row for each input. The recurrent layer is an LSTM, with its gates in torch's order.

    Fetching the matrices takes longer than multiplying by them, so in memory they are 16-bit multiples of `unit`.
    """

    sensed: Steps = array(np.int16, ALL, 4 * HIDDEN)
    recurrent: Steps = array(np.int16, HIDDEN, 4 * HIDDEN)
    gate_bias: Array = array(np.float32, 4 * HIDDEN)
    memo: Steps = array(np.int16, HIDDEN, MEMO)
    memo_bias: Array = array(np.float32, MEMO)
    live: Steps = array(np.int16, QUICK, LIVE)
    live_out: Steps = array(np.int16, LIVE, ANSWERS)
    carried: Steps = array(np.int16, CARRIED, SETTLED)
    tapped: Steps = array(np.int16, len(TAPS) * NOTED, SETTLED)
    settled_bias: Array = array(np.float32, SETTLED)
    settled_out: Steps = array(np.int16, SETTLED, ANSWERS)
    live_out_bias: Array = array(np.float32, ANSWERS)
    settled_out_bias: Array = array(np.float32, ANSWERS)
    unit: np.float32


SHAPES = {name: Weights.dtype[name].shape for name in Weights.__annotations__ if name != "unit"}


def save(weights: Mapping[str, Array], path: Path) -> None:
    with path.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, rtgaze_net=VERSION, **weights)


def load(path: Path) -> NDArray[np.void]:
    """One `Weights`, which stays at its address for as long as the process lives."""
    try:
        with path.open("rb") as file:
            return _parse(file.read(LARGEST_FILE))
    except (OSError, ValueError) as error:
        raise Error(f"cannot use {path} as a model ({error}); give a file that `rtgaze train` wrote for net") from None


def shipped() -> Arrays:
    """The shipped weights at their full precision, to train on from."""
    return unpack(SHIPPED.read_bytes(), SHAPES)


@cache
def _parse(content: bytes) -> NDArray[np.void]:
    if (version := str(unpack(content, ["rtgaze_net"])["rtgaze_net"])) != str(VERSION):
        raise ValueError(f"its format is {version[:9]}, and this rtgaze reads {VERSION}")
    arrays = unpack(content, SHAPES)
    for name, values in arrays.items():
        if values.shape != SHAPES[name] or values.dtype.kind != "f" or not (np.abs(values) < 1e4).all():
            raise ValueError(f"its {name} weights are damaged")
    unit = max(1.0, *(float(np.abs(values).max()) for values in arrays.values() if values.ndim == 2)) / (2**15 - 1)
    # Vector loads that straddle cache lines take twice as long.
    room = np.zeros(Weights.dtype.itemsize + 64, np.uint8)
    memory = room[-room.ctypes.data % 64 :][: Weights.dtype.itemsize].view(Weights.dtype)
    memory["unit"] = unit
    for name, values in arrays.items():
        memory[name] = np.rint(values.astype(float) / unit) if values.ndim == 2 else values
    return memory
