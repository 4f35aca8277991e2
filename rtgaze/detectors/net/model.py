"""The network's shape, and the file that holds its weights."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rtgaze.compiled import Struct, array
from rtgaze.detectors.net.senses import ALL, QUICK
from rtgaze.detectors.parts.models import unpack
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


class Weights(Struct):
    """Matrices have a row for each input. The recurrent layer is an LSTM, with its gates in torch's order."""

    sensed: Array = array(np.float32, ALL, 4 * HIDDEN)
    recurrent: Array = array(np.float32, HIDDEN, 4 * HIDDEN)
    gate_bias: Array = array(np.float32, 4 * HIDDEN)
    memo: Array = array(np.float32, HIDDEN, MEMO)
    memo_bias: Array = array(np.float32, MEMO)
    live: Array = array(np.float32, QUICK, LIVE)
    live_out: Array = array(np.float32, LIVE, ANSWERS)
    carried: Array = array(np.float32, CARRIED, SETTLED)
    tapped: Array = array(np.float32, len(TAPS) * NOTED, SETTLED)
    settled_bias: Array = array(np.float32, SETTLED)
    settled_out: Array = array(np.float32, SETTLED, ANSWERS)
    live_out_bias: Array = array(np.float32, ANSWERS)
    settled_out_bias: Array = array(np.float32, ANSWERS)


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


@cache
def _parse(content: bytes) -> NDArray[np.void]:
    # Vector loads that straddle cache lines take twice as long.
    room = np.zeros(Weights.dtype.itemsize + 64, np.uint8)
    memory = room[-room.ctypes.data % 64 :][: Weights.dtype.itemsize].view(Weights.dtype)
    if (version := str(unpack(content, ["rtgaze_net"])["rtgaze_net"])) != str(VERSION):
        raise ValueError(f"its format is {version[:9]}, and this rtgaze reads {VERSION}")
    for name, values in unpack(content, Weights.__annotations__).items():
        if values.shape != memory[name].shape[1:] or values.dtype.kind != "f" or not (np.abs(values) < 1e4).all():
            raise ValueError(f"its {name} weights are damaged")
        memory[name] = values
    return memory
