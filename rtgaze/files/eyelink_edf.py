"""EyeLink's binary format, through the vendor's library that `eyelinkio` ships."""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import msgspec
import numpy as np

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.files.parts import eyelink
from rtgaze.files.parts.edf_dump import KEPT, Dump
from rtgaze.files.parts.file import File, decode
from rtgaze.files.parts.frames import PIXELS
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.timeline import halve_repeats, in_chunks
from rtgaze.files.recording import Recording


def read(file: File, options: ReadOptions) -> Recording | None:
    if not file.head.startswith(b"SR_RESEARCH_"):
        return None
    dump = _dump(file)
    blocks, resolutions = [], []
    for block in dump.blocks:
        rows = np.frombuffer(block.rows, KEPT)
        samples = log.samples(len(rows), t=halve_repeats(rows["time"].astype(float)) / 1e3, eyes=block.eyes)
        for index, side in enumerate(("left_", "right_")):
            for name, field in (("x", "gx"), ("y", "gy"), ("pupil", "pa")) if block.eyes & (1 << index) else ():
                samples[side + name] = rows[field][:, index]
        eyelink.mark_loss(samples)
        blocks.append(samples)
        if len(seen := rows[np.isfinite(np.fmax(samples["left_x"], samples["right_x"]))]):
            resolutions.append([float(np.median(seen[field])) for field in ("rx", "ry")])
    texts = [decode(text).strip("\0 \r\n") for _, text in dump.messages]
    recording = Recording(
        file.path,
        "eyelink_edf",
        lambda: in_chunks(blocks),
        PIXELS,
        rate_hz=dump.blocks[0].rate_hz if dump.blocks else None,
        read_vendor_labels=lambda: eyelink.event_labels(recording.t, dump.events),
    )
    eyelink.set_screen(recording, "\n".join(texts), resolutions)
    return recording.add_markers([eyelink.marker(ms, text) for (ms, _), text in zip(dump.messages, texts, strict=True)])


def _dump(file: File) -> Dump:
    """In a process of its own, since the library prints, and may crash on a damaged file."""
    if not find_spec("eyelinkio"):
        raise Error(f"reading {file.path} needs eyelinkio; run pip install 'rtgaze[edf]', or convert it with edf2asc")
    with tempfile.TemporaryDirectory() as folder:
        path = file.path.absolute()
        if file.gzipped or not str(path).isascii() or path.suffix.lower() != ".edf":  # which the library cannot open
            with file.open() as source, (path := Path(folder, "recording.edf")).open("wb") as copy:
                shutil.copyfileobj(source, copy)
        found_here = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command = [sys.executable, "-m", Dump.__module__, str(path)]
        run = subprocess.run(command, capture_output=True, cwd=folder, env=found_here)
    if run.returncode:
        reason = (decode(run.stderr).strip().splitlines() or ["it crashed"])[-1]
        raise Error(f"SR Research's library cannot read {file.path} ({reason}); convert it with edf2asc -failsafe")
    return msgspec.msgpack.decode(run.stdout, type=Dump)
