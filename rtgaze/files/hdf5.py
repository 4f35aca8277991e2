"""HDF5, from PsychoPy's ioHub or from Titta."""

import io
import pickletools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.files.parts.columnar import InMemory
from rtgaze.files.parts.file import File, decode
from rtgaze.files.parts.frames import Frame, Unknown
from rtgaze.files.parts.guesses import WIDEST_ANGLE
from rtgaze.files.parts.options import ReadOptions, Unit
from rtgaze.files.parts.runs import combined, narrow
from rtgaze.files.parts.tables import read_table
from rtgaze.files.parts.timeline import in_chunks, with_markers
from rtgaze.files.recording import Recording
from rtgaze.files.tobii import SDK
from rtgaze.messages.stream import Marker

EVENTS = "data_collection/events"
WINDOW_UNITS: dict[str, Unit] = {"pix": "px", "norm": "norm", "height": "height", "deg": "deg", "cm": "cm"}


def read(file: File, options: ReadOptions) -> Recording | None:
    if not file.head.startswith(b"\x89HDF"):
        return None
    h5py = require("h5py", "hdf5")
    try:
        with file.open() as stream, h5py.File(io.BytesIO(stream.read()) if file.gzipped else stream) as root:
            if EVENTS in root:
                return _iohub(file, root[EVENTS], options)
            if "gaze/block0_items" in root:
                return _titta(file, root)
            raise Error(f"{file.path} holds {', '.join(root) or 'nothing'}, not gaze; name a file from ioHub or Titta")
    except (OSError, LookupError, ValueError, RuntimeError, TypeError, AttributeError) as error:
        # h5py gives whatever kind of node or value stands under a name, and damage changes that.
        raise Error(f"{file.path} is a damaged or unfinished HDF5 file ({error}); copy it again") from None


def _iohub(file: File, events: Any, options: ReadOptions) -> Recording:
    tables = [table for name, table in events.get("eyetracker", {}).items() if name.endswith("SampleEvent")]
    if not any(map(len, tables)):
        raise Error(f"{file.path} (iohub) holds events of {', '.join(events)} but no gaze samples; name another file")
    table = max(tables, key=len)
    wanted = re.compile("time|session_id|status|(left_|right_)?(gaze_[xy]|pupil_measure1)")
    rows = table.fields(list(filter(wanted.fullmatch, table.dtype.names)))[:]
    said, messages = events.get("experiment/MessageEvent"), defaultdict(list)
    for session, t, text in said.fields(["session_id", "time", "text"])[:].tolist() if said else ():
        messages[session].append(Marker(float(t), decode(text)))
    display = re.compile(r"Size \(pixels\): .(\d+), (\d+)., CoordType: (\w+)")
    stated = next(filter(None, (display.search(marker.text) for own in messages.values() for marker in own)), None)
    samples, numbers = _iohub_samples(rows), rows["session_id"].astype(int)
    sessions = np.unique(numbers).tolist()  # each has a clock of its own

    def entries() -> Iterator[log.Entry]:
        for session in sessions:
            own = samples.compress(numbers == session)
            # A marker after the last sample would wait in the engine, and come out in the middle of the next session.
            end = np.inf if session == sessions[-1] else float(own["t"].max())
            markers = [Marker(end, m.text) if m.t > end else m for m in messages.get(session, ())]
            yield from with_markers(in_chunks([own]), markers)
            yield from [log.Pause()] * bool(session != sessions[-1])

    recording = Recording(file.path, "iohub", entries)
    recording.screen_px = (float(stated[1]), float(stated[2])) if stated else None
    units = options.units or (WINDOW_UNITS.get(stated[3]) if stated else None)
    if units is None and np.mean(np.abs(combined(samples, "x")) > WIDEST_ANGLE) > 0.25:
        units = "px"
        recording.assumptions.append("positions are taken to be pixels, being too large for the window's other units")
    unknown = Unknown("does not give the units of its PsychoPy window; add --units px, norm, height, cm or deg")
    recording.frame = Frame(units, options.origin or "centre") if units else unknown
    return recording


def _iohub_samples(rows: NDArray[np.void]) -> log.Samples:
    """The status has a digit for each eye, 2 or more if it is lost.

    Some trackers give 0, 0 and no status instead. That becomes the window's top left, and is known by having no pupil.
    """
    both = "left_gaze_x" in (rows.dtype.names or ())
    codes = {"left_": rows["status"] // 10, "right_": rows["status"] % 10} if both else {"": 2 * (rows["status"] > 0)}
    samples = narrow(rows["time"], list(codes))
    for side, code in codes.items():
        x, y, pupil = (rows[side + name] for name in ("gaze_x", "gaze_y", "pupil_measure1"))
        lost = (code >= 2) | ((x == -1) & (y == -1))
        places, counts = np.unique((x + 1j * y)[(pupil <= 0) & (x < 0) & (y > 0)], return_counts=True)
        if counts.max(initial=0) > (0 if (pupil > 0).any() else 2):
            lost |= x + 1j * y == places[counts.argmax()]
        samples[side + "x"], samples[side + "y"] = np.where(lost, np.nan, x), np.where(lost, np.nan, y)
        samples[side + "pupil"] = np.where(lost | (pupil <= 0), np.nan, pupil)
    return samples


def _titta(file: File, root: Any) -> Recording:
    columns = _frame(root["gaze"])
    columns.pop("device_time_stamp", None)  # its messages are on the system's clock
    if not SDK.fits(list(columns)):
        raise Error(f"{file.path} holds a table of {', '.join(columns)}, not Titta's gaze; export it as CSV")
    recording = read_table(InMemory(file, columns), SDK)
    recording.format = "titta"
    notes = _frame(root["msg"]) if "msg/block0_items" in root else {}
    if {"system_time_stamp", "msg"} <= notes.keys():
        stamps = (np.asarray(notes["system_time_stamp"], float) / 1e6).tolist()
        recording.add_markers(list(map(Marker, stamps, map(str, notes["msg"]))))
    return recording


def _frame(group: Any) -> dict[str, Any]:
    """A table in pandas's fixed format, which stores the columns of each type as one block."""
    columns: dict[str, Any] = {}
    for name in filter(re.compile(r"block\d+_items").fullmatch, group):
        names, values = [decode(item) for item in group[name][:]], group[name.replace("items", "values")]
        if values.dtype.kind == "O":
            texts = _texts(values[0].tobytes())
            if len(texts) == len(group["axis1"]) * len(names):
                columns |= dict(zip(names, np.reshape(texts, (-1, len(names))).T, strict=True))
        elif values.shape[1:] == (len(names),):
            # In the stored type: booleans are bit fields, which h5py cannot convert.
            block, space = np.empty(values.shape, values.dtype), values.id.get_space()
            values.id.read(space, space, block, values.id.get_type())
            columns |= dict(zip(names, block.T, strict=True))
    return columns


def _texts(pickled: bytes) -> list[str]:
    """pandas pickles text. Loading that could run code, so the strings are only picked out of its instructions."""
    texts: list[str] = []
    remembered: list[Any] = []
    latest = None
    for code, argument, _ in pickletools.genops(pickled):
        if code.name in ("MEMOIZE", "BINPUT", "LONG_BINPUT"):
            remembered.append(latest)
        elif code.name != "FRAME":
            latest = (
                remembered[int(argument or 0)] if "GET" in code.name else argument if "UNICODE" in code.name else None
            )
            texts = [] if code.name == "EMPTY_LIST" else texts
            if isinstance(latest, str):
                texts.append(latest)
    return texts
