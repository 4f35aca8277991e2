"""Run as a module: write what an EDF file holds to standard output.

`eyelinkio`'s own reader removes the pauses from the time axis, so only its binding to the library is used.
"""

import ctypes
import os
import sys
from importlib import import_module

import msgspec
import numpy as np

from rtgaze import labels

KEPT = np.dtype(
    [("time", "u4"), ("unused", "8f4"), ("pa", "2f4"), ("gx", "2f4"), ("gy", "2f4"), ("rx", "f4"), ("ry", "f4")]
)
SAMPLE, MESSAGE, RECORDING = 200, 24, 30
ENDS = {4: labels.LOST, 6: labels.SACCADE, 8: labels.FIXATION}


class Block(msgspec.Struct):
    eyes: int
    rate_hz: float
    rows: bytearray  # KEPT, which is how the library's samples begin


class Dump(msgspec.Struct):
    blocks: list[Block] = []
    messages: list[tuple[float, bytes]] = []
    events: list[tuple[int, int, float, float]] = []


def dump(path: str) -> Dump:
    edf, found, failed = import_module("eyelinkio.edf._edf2py"), Dump(), ctypes.c_int(1)
    handle = edf.edf_open_file(os.fsencode(path), 2, 1, 1, ctypes.byref(failed))  # mend it; load events and samples
    if not handle or failed.value:
        sys.exit("it is damaged or cut short")
    while kind := edf.edf_get_next_data(handle):
        data = edf.edf_get_float_data(handle)
        if kind == SAMPLE:
            found.blocks[-1].rows += ctypes.string_at(data, KEPT.itemsize)
        elif kind == RECORDING and (block := data.contents.rec).state:
            found.blocks.append(Block(block.eye, block.sample_rate, bytearray()))
        elif kind == MESSAGE and (event := data.contents.fe).message:
            text = ctypes.string_at(ctypes.addressof(event.message.contents) + 2, max(event.message.contents.len, 0))
            found.messages.append((event.sttime, text))
        elif kind in ENDS:
            event = data.contents.fe
            found.events.append((event.eye + 1, ENDS[kind], event.sttime, event.entime))
    return found


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        output.write(msgspec.msgpack.encode(dump(sys.argv[1])))
