"""Run as a script: write what an EDF file holds to standard output.

`eyelinkio`'s own reader removes the pauses from the time axis, so only its binding to the library is used. That is
loaded by its path, and nothing of rtgaze is, since importing numpy would take longer than reading most files.
"""

import ctypes
import os
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType

import msgspec

ROW = 68  # bytes at the start of the library's samples: the time, and all as far as the resolution
SAMPLE, MESSAGE, RECORDING = 200, 24, 30
END_BLINK, END_SACCADE, END_FIXATION = 4, 6, 8


class Block(msgspec.Struct):
    eyes: int
    rate_hz: float
    rows: bytearray


class Dump(msgspec.Struct):
    blocks: list[Block] = []
    messages: list[tuple[float, bytes]] = []
    events: list[tuple[int, int, float, float]] = []  # eye, kind, first ms, last ms


def dump(binding: str, path: str) -> Dump:
    edf, found, failed = ModuleType("binding"), Dump(), ctypes.c_int(1)
    edf.__file__ = binding
    SourceFileLoader(edf.__name__, binding).exec_module(edf)
    handle = edf.edf_open_file(os.fsencode(path), 2, 1, 1, ctypes.byref(failed))  # mend it; load events and samples
    if not handle or failed.value:
        sys.exit("it is damaged or cut short")
    # Bound again without types, whose checks would take most of each sample's time.
    advance, current = edf.edfapi["edf_get_next_data"], edf.edfapi["edf_get_float_data"]
    current.restype, row_at = ctypes.c_void_p, (ctypes.c_char * ROW).from_address
    while kind := advance(handle):
        if kind == SAMPLE:
            found.blocks[-1].rows += row_at(current(handle))
            continue
        data = edf.edf_get_float_data(handle)
        if kind == RECORDING and (block := data.contents.rec).state:
            found.blocks.append(Block(block.eye, block.sample_rate, bytearray()))
        elif kind == MESSAGE and (event := data.contents.fe).message:
            text = ctypes.string_at(ctypes.addressof(event.message.contents) + 2, max(event.message.contents.len, 0))
            found.messages.append((event.sttime, text))
        elif kind in (END_BLINK, END_SACCADE, END_FIXATION):
            event = data.contents.fe
            found.events.append((event.eye + 1, kind, event.sttime, event.entime))
    return found


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        output.write(msgspec.msgpack.encode(dump(*sys.argv[1:])))
