"""Pupil Core: Capture's `gaze.pldata`, and Player's exports."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from rtgaze.entries import UNREADABLE
from rtgaze.errors import Error
from rtgaze.files.parts.columnar import InMemory
from rtgaze.files.parts.dialect import Dialect, Names, words
from rtgaze.files.parts.file import File
from rtgaze.files.parts.frames import DEGREES, Frame, Scene, Unknown
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.tables import Table, beside, find, markers_beside, read_table, rows_of
from rtgaze.files.parts.timeline import with_pupil
from rtgaze.files.recording import Recording
from rtgaze.messages.stream import Marker
from rtgaze.vendors import PUPIL_CONFIDENCE, Camera, pupil_degrees

DatumT = TypeVar("DatumT")
KeptT = TypeVar("KeptT")

_SHARED: dict[str, Names] = {"t": ("gaze timestamp", "timestamp"), "valid": "confidence", "pupil": "pupil"}
FLAT = Dialect(
    "pupil_player",
    {**_SHARED, "x": "norm pos x", "y": "norm pos y"},
    time_unit="s",
    needs=("valid",),
    tracked=lambda confidence: confidence >= PUPIL_CONFIDENCE,
)
SOLID = replace(
    FLAT,
    columns=_SHARED | {axis: f"gaze point 3d {axis}" for axis in "xyz"},
    frame=DEGREES,
    needs=("valid", "z"),
    direction=pupil_degrees,
)
SURFACE = replace(FLAT, columns={**_SHARED, "x": "x norm", "y": "y norm"}, frame=Frame("norm", "bottom-left"))
PUPILS = Dialect(
    "",
    {
        "t": ("pupil timestamp", "timestamp"),
        "eye": "eye id|id",
        "valid": "confidence",
        "px": "diameter",
        "mm": "diameter 3d",
    },
    needs=("t", "eye", "valid", "px"),
)


class _Eye(msgspec.Struct):
    diameter: float = math.nan  # px
    diameter_3d: float | None = None  # mm


class _Gaze(msgspec.Struct):
    timestamp: float
    confidence: float
    norm_pos: tuple[float, float]
    gaze_point_3d: tuple[float, float, float] = (math.nan,) * 3
    base_data: list[Any] = []


class _Annotation(msgspec.Struct):
    timestamp: float
    label: str


def recordings(folder: Path) -> list[Path]:
    found = (sorted(folder.glob(name)) for name in ("gaze.pldata", "*gaze.pldata", "gaze_positions.csv"))
    return next(filter(None, found), [])


def read(file: File, options: ReadOptions) -> Recording | None:
    if file.head[:1] == b"\x92" and file.head[1:2] >= b"\xa0":
        if b"gaze" not in file.head[:8]:
            raise Error(f"{file.path} holds Pupil data other than gaze; name gaze.pldata")
        recording = _in_scene(_gaze_table(file), options)
        recording.format = "pupil_core"
        notes = file.path.with_name("annotation.pldata")
        markers = list(_data(File(notes), _Annotation, _marker)) if notes.is_file() else []
    elif pair := find(file, options, (SURFACE, FLAT, SOLID)):
        if {"method", "diameter"} <= set(map(words, pair[0].names)):
            raise Error(f"{file.path} holds the pupil's place in the eye's image, not gaze; name gaze_positions.csv")
        recording = read_table(*pair) if pair[1] is SURFACE else _in_scene(pair[0], options)
        recording.assumptions += ["the surface is taken to be the whole screen"] * (pair[1] is SURFACE)
        export = file.path.parent.parent if pair[1] is SURFACE else file.path.parent
        markers = markers_beside(notes := export / "annotations.csv", "timestamp", "label")
        _add_pupils(recording, export / "pupil_positions.csv")
    else:
        return None
    recording.assumptions.append(f"gaze with a confidence below {PUPIL_CONFIDENCE} is taken to be lost")
    recording.companions += [notes, *_intrinsics(file.path)]
    return recording.add_markers(markers)


def _add_pupils(recording: Recording, path: Path) -> None:
    """Player exports them apart from gaze, with a row for each eye and detector. Only the 3D one gives millimetres."""
    recording.companions.append(path)
    if (rows := beside(path, PUPILS)) is None:
        return
    unit = "mm" if "mm" in rows and (rows["mm"] > 0).any() else "px"
    rows = rows.filter((rows[unit] >= 0) & rows["t"].is_finite()).sort("t")
    eyes = []
    for eye in rows.partition_by("eye"):
        t, size, confidence = eye.select("t", unit, "valid").to_numpy().T
        eyes.append((t, np.where((size > 0) & (confidence >= PUPIL_CONFIDENCE), size, np.nan)))
    entries = recording.entries
    recording.entries = lambda: with_pupil(entries(), *eyes)


def _in_scene(table: Table, options: ReadOptions) -> Recording:
    """Angles come from the 3D gaze point, or in 2D mode from the camera's lens."""
    from rtgaze.files.parts.table import first_samples

    if SOLID.fits(table.names) and first_samples(rows_of(table, SOLID), 1000)["x"].is_finite().any():
        return read_table(table, SOLID)
    field = options.camera_field()
    camera = Camera.from_field((1, 1), field) if field else _camera(table.file.path)
    missing = Unknown("has 2D gaze and no world.intrinsics near it; add the scene camera's --camera-degrees WxH")
    return read_table(table, replace(FLAT, frame=Scene(camera.norm_to_degrees) if camera else missing))


def _intrinsics(path: Path) -> list[Path]:
    """Exports lie two folders below their recording."""
    return [folder / "world.intrinsics" for folder in path.resolve().parents[:3]]


def _camera(path: Path) -> Camera | None:
    """With several resolutions, the one used is not known."""
    found = next(filter(Path.is_file, _intrinsics(path)), None)
    if found is None:
        return None
    try:
        lenses = [each for each in msgspec.msgpack.decode(found.read_bytes()).values() if isinstance(each, dict)]
        cameras = [
            Camera.from_matrix(
                each["resolution"], each["camera_matrix"], each["dist_coefs"], each["cam_type"] == "fisheye"
            )
            for each in lenses
        ]
    except (*UNREADABLE, AttributeError, LookupError, TypeError):
        raise Error(f"{found} is damaged; copy it again, or add --camera-degrees WxH") from None
    return cameras[0] if len(cameras) == 1 else None


def _gaze_table(file: File) -> Table:
    rows = np.fromiter(_data(file, _Gaze, _row), "8f8")
    names = "timestamp", "confidence", "norm_pos_x", "norm_pos_y", *(f"gaze_point_3d_{axis}" for axis in "xyz"), "pupil"
    return InMemory(file, dict(zip(names, rows.T, strict=True)))


def _row(gaze: _Gaze) -> tuple[float, ...]:
    return gaze.timestamp, gaze.confidence, *gaze.norm_pos, *gaze.gaze_point_3d, _pupil(gaze)


def _marker(note: _Annotation) -> Marker:
    return Marker(note.timestamp, note.label)


def _pupil(gaze: _Gaze) -> float:
    eyes = [
        msgspec.msgpack.decode(eye.data, type=_Eye)
        if isinstance(eye, msgspec.msgpack.Ext)
        else msgspec.convert(eye, _Eye)
        for eye in gaze.base_data
        if isinstance(eye, msgspec.msgpack.Ext | dict)
    ]
    return (
        sum(eye.diameter if eye.diameter_3d is None else eye.diameter_3d for eye in eyes) / len(eyes)
        if eyes
        else math.nan
    )


def _data(file: File, kind: type[DatumT], keep: Callable[[DatumT], KeptT]) -> Iterator[KeptT]:
    """Each record is a msgpack pair of a topic and the datum's bytes. One that the file's end cuts is left out."""
    decode = msgspec.msgpack.Decoder(kind).decode
    with file.open() as stream:

        def field() -> bytes:
            mark = stream.read(1) or b"\xa0"
            size = mark[0] - 0xA0 if 0xA0 <= mark[0] < 0xC0 else int.from_bytes(stream.read(_WIDTHS[mark]), "big")
            return data if len(data := stream.read(min(size, 1 << 24))) == size else b""

        try:
            while stream.read(1) and field() and (data := field()):
                yield keep(decode(data))
        except (KeyError, *UNREADABLE):
            raise Error(f"{file.path} is damaged near byte {stream.tell()}; copy it again") from None


_WIDTHS = {b"\xc4": 1, b"\xc5": 2, b"\xc6": 4, b"\xd9": 1, b"\xda": 2, b"\xdb": 4}  # of a length, after each mark
