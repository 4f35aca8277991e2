"""Pupil Labs Neon and Invisible: the phone's own folder, and Pupil Cloud's export."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from rtgaze.errors import Error
from rtgaze.files.parts.dialect import Dialect, per_eye
from rtgaze.files.parts.file import File, decode, read_json
from rtgaze.files.parts.frames import DEGREES, Scene
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.runs import narrow
from rtgaze.files.parts.tables import beside, find, markers_beside, read_table
from rtgaze.files.parts.timeline import in_chunks, with_pupil
from rtgaze.files.recording import Recording
from rtgaze.geometry import Floats, ray_to_degrees
from rtgaze.messages.stream import Marker
from rtgaze.vendors import NEON_CAMERA, Camera

INVISIBLE_CAMERA = Camera.from_field((1088, 1080), (82, 82))
BLINK = "start_timestamp_ns", "end_timestamp_ns"
BLINKS_NOTE = "gaze during the blinks that the tracker found is taken to be lost"


def _from_angles(azimuth: Floats, elevation: Floats) -> tuple[Floats, Floats]:
    across, up = np.radians(azimuth), np.radians(elevation)
    return ray_to_degrees(np.cos(up) * np.sin(across), np.sin(up), np.cos(up) * np.cos(across))


_ROWS = {"t": "timestamp ns", "valid": "worn", "blink": "blink id"}
CLOUD = Dialect("neon_cloud", {**_ROWS, "x": "azimuth deg", "y": "elevation deg"}, DEGREES, direction=_from_angles)
CLOUD_PX = Dialect("neon_cloud", {**_ROWS, "x": "gaze x px", "y": "gaze y px"}, needs=("valid",))
EYE_STATES = Dialect(
    "",
    {"t": "timestamp ns", **per_eye("left", "right", pupil="pupil diameter @ mm")},
    needs=("t", "left_pupil", "right_pupil"),
)


def recordings(folder: Path) -> list[Path]:
    if _parts(folder, "gaze") or (folder / "gaze_200hz.raw").is_file():
        return [folder]
    return [folder / "gaze.csv"] if all((folder / name).is_file() for name in ("gaze.csv", "info.json")) else []


def read(file: File, options: ReadOptions) -> Recording | None:
    folder = file.path if file.path.is_dir() else file.path.parent
    if (folder == file.path or file.path.suffix in (".raw", ".time")) and recordings(folder) == [folder]:
        recording = _native(folder, options)
        recording.companions += [] if folder == file.path else sorted(folder.iterdir())
        return recording
    found = find(file, options, (CLOUD, CLOUD_PX))
    if not found:
        return None
    recording = read_table(*found)
    if found[1] is CLOUD_PX:
        recording.frame = Scene(_camera(folder, options, recording.assumptions).to_degrees)
    recording.rate_hz = 200.0
    recording.companions += [
        folder / name for name in ("3d_eye_states.csv", "events.csv", "info.json", "calibration.bin")
    ]
    recording.assumptions.append(BLINKS_NOTE)
    if (eyes := beside(folder / "3d_eye_states.csv", EYE_STATES)) is not None:
        sizes, entries = ((eyes["left_pupil"] + eyes["right_pupil"]) / 2).to_numpy(), recording.entries
        recording.entries = lambda: with_pupil(entries(), (eyes["t"].to_numpy() / 1e9, sizes))
    return recording.add_markers(markers_beside(folder / "events.csv", "timestamp ns", "name", 1e9))


def _native(folder: Path, options: ReadOptions) -> Recording:
    parts, notes = _parts(folder, "gaze"), [BLINKS_NOTE]
    dense = folder / "gaze_200hz.raw"  # computed afterwards, in place of the parts
    layout = _layout(folder / "gaze.dtype", ("x", "y"))
    stamps, points, worn = [], [], []
    for path in [dense] if dense.is_file() else parts:
        ns, xy = _timed(path, [("x", "<f4"), ("y", "<f4")] if layout is None else layout)
        flags = path.with_name(path.name.replace("gaze", "worn"))
        on = np.fromfile(flags, np.uint8)[: len(ns)] if flags.is_file() else np.ones(0, np.uint8)
        stamps.append(ns)
        points.append(xy)
        worn.append(np.pad(on, (0, len(ns) - len(on)), constant_values=1))
    ns, xy, tracked = np.concatenate(stamps), np.concatenate(points), np.concatenate(worn) > 0
    for blink in _stream(folder, "blinks", BLINK)[1]:
        tracked[slice(*np.searchsorted(ns, [blink[name] for name in BLINK]))] = False
    samples = narrow(ns / 1e9, [""])
    samples["x"], samples["y"], samples["pupil"] = *(np.where(tracked, xy[axis], np.nan) for axis in "xy"), np.nan
    # Each part begins at the longest step near its first stamp.
    starts = [
        int(np.searchsorted(ns, first))
        for part in parts[1:]
        for first in np.fromfile(part.with_suffix(".time"), "<i8", 1)
    ]
    steps = np.diff(ns, prepend=ns[:1])
    cuts = [max(at - 50, 0) + int(np.argmax(steps[max(at - 50, 0) : at + 50])) for at in starts if len(ns)]
    times, eyes = _stream(folder, "eye_state", ())
    names = [name for name in eyes.dtype.names or () if name.startswith("pupil_diameter")]
    blocks = np.split(samples, cuts)
    if names and len(times):
        blocks = list(with_pupil(blocks, *((times / 1e9, eyes[name]) for name in names)))
    frame = Scene(_camera(folder, options, notes).to_degrees)
    recording = Recording(folder, "neon_raw", lambda: in_chunks(blocks), frame, assumptions=notes)
    if all((folder / f"event.{end}").is_file() for end in ("txt", "time")):
        texts = decode((folder / "event.txt").read_bytes()).splitlines()
        recording.add_markers(list(map(Marker, (np.fromfile(folder / "event.time", "<i8") / 1e9).tolist(), texts)))
    return recording


def _parts(folder: Path, name: str) -> list[Path]:
    found = [(re.fullmatch(rf"{name} ps(\d+)\.raw", path.name), path) for path in folder.glob(f"{name} ps*.raw")]
    return [path for _, path in sorted((int(match[1]), path) for match, path in found if match)]


def _layout(path: Path, needed: tuple[str, ...]) -> np.dtype[np.void] | None:
    """A `.dtype` file is Python's text for a list of pairs."""
    text = decode(path.read_bytes()) if path.is_file() else ""
    fields = dict(re.findall(r'"(\w+)",\s*"(u?int(?:8|16|32|64)|float(?:16|32|64))"', text))
    if not fields:
        return None
    if len(fields) != text.count("(") or not fields.keys() >= set(needed):
        raise Error(f"{path} does not describe a stream that rtgaze knows; copy it again, or use Pupil Cloud's export")
    return np.dtype(list(fields.items()))


def _timed(path: Path, layout: DTypeLike) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """A recording that stopped abruptly may have more stamps than rows, or fewer."""
    ns, rows = np.fromfile(path.with_suffix(".time"), "<i8"), np.fromfile(path, layout)
    return ns[: len(rows)], rows[: len(ns)]


def _stream(folder: Path, name: str, needed: tuple[str, ...]) -> tuple[NDArray[np.int64], NDArray[Any]]:
    layout = _layout(folder / f"{name}.dtype", needed)
    parts = [_timed(path, layout) for path in _parts(folder, name) if layout is not None] or [
        (np.empty(0, int), np.empty(0))
    ]
    return np.concatenate([ns for ns, _ in parts]), np.concatenate([rows for _, rows in parts])


def _camera(folder: Path, options: ReadOptions, notes: list[str]) -> Camera:
    info = read_json(folder / "info.json") if (folder / "info.json").is_file() else {}
    invisible = str(info.get("data_format_version")).startswith("1.")
    nominal = INVISIBLE_CAMERA if invisible else NEON_CAMERA
    if field := options.camera_field():
        return Camera.from_field(nominal.px, field)
    if not invisible and (path := folder / "calibration.bin").is_file():
        lens = np.fromfile(path, "<f8", 17, offset=7)  # after a version and a serial number
        if len(lens) < 17 or lens[8] != 1:
            raise Error(f"{path} is not a camera's calibration; copy it again, or add --camera-degrees WxH")
        return Camera.from_matrix(nominal.px, lens[:9], lens[9:], fisheye=False)
    notes.append(f"the scene camera is taken to be {'Invisible' if invisible else 'Neon'}'s, with its nominal field")
    return nominal
