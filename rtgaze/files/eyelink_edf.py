"""EyeLink's binary format, through the vendor's library that `eyelinkio` ships."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from rtgaze import labels, log
from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.files.parts import edf_dump, eyelink
from rtgaze.files.parts.file import File, decode
from rtgaze.files.parts.frames import PIXELS
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.runs import BITS, combined, narrow
from rtgaze.files.parts.timeline import halve_repeats, in_chunks
from rtgaze.files.recording import Recording

ROW = np.dtype(
    [("time", "u4"), ("unused", "8f4"), ("pa", "2f4"), ("gx", "2f4"), ("gy", "2f4"), ("rx", "f4"), ("ry", "f4")]
)
LABELS = {edf_dump.END_BLINK: labels.LOST, edf_dump.END_SACCADE: labels.SACCADE, edf_dump.END_FIXATION: labels.FIXATION}


def read(file: File, options: ReadOptions) -> Recording | None:
    if not file.head.startswith(b"SR_RESEARCH_"):
        return None
    dump = _dump(file)
    blocks, resolutions = [], []
    for block in dump.blocks:
        rows = np.frombuffer(block.rows, ROW)
        if len(rows) and block.eyes & log.BOTH:
            blocks.append(_samples(rows, block.eyes))
            if (seen := np.isfinite(combined(blocks[-1], "x"))).any():
                resolutions.append([float(np.median(rows[field][seen])) for field in ("rx", "ry")])
    events = [(eye, LABELS[kind], first, last) for eye, kind, first, last in dump.events]
    texts = [decode(text).strip("\0 \r\n") for _, text in dump.messages]
    recording = Recording(
        file.path,
        "eyelink_edf",
        lambda: in_chunks(blocks),
        PIXELS,
        rate_hz=dump.blocks[0].rate_hz if dump.blocks else None,
        read_vendor_labels=lambda: eyelink.event_labels(recording.t, events),
    )
    eyelink.set_screen(recording, "\n".join(texts), resolutions)
    return recording.add_markers([eyelink.marker(ms, text) for (ms, _), text in zip(dump.messages, texts, strict=True)])


def _samples(rows: NDArray[np.void], eyes: int) -> log.Samples:
    sides = [side for side, bit in BITS.items() if eyes & bit]
    samples = narrow(halve_repeats(rows["time"].astype(float)) / 1e3, sides)
    for side in sides:
        for name, field in (("x", "gx"), ("y", "gy"), ("pupil", "pa")):
            samples[side + name] = rows[field][:, int(side == "right_")]
    eyelink.mark_loss(samples)
    return samples


def _dump(file: File) -> edf_dump.Dump:
    """In a process of its own, since the library prints, and may crash on a damaged file."""
    binding = require("eyelinkio.edf._edf2py", "edf", ", or convert the file with edf2asc").__file__
    with tempfile.TemporaryDirectory() as folder:
        path = file.path.absolute()
        if file.gzipped or not str(path).isascii() or path.suffix.lower() != ".edf":  # which the library cannot open
            with file.open() as source, (path := Path(folder, "recording.edf")).open("wb") as copy:
                shutil.copyfileobj(source, copy)
        found_here = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command = [sys.executable, "-S", edf_dump.__file__, binding, str(path)]
        run = subprocess.run(command, capture_output=True, cwd=folder, env=found_here)
    if run.returncode:
        reason = (decode(run.stderr).strip().splitlines() or ["it crashed"])[-1]
        raise Error(f"SR Research's library cannot read {file.path} ({reason}); convert it with edf2asc -failsafe")
    return msgspec.msgpack.decode(run.stdout, type=edf_dump.Dump)
