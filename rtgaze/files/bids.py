"""BIDS eye tracking: a headerless table for each eye, described by inherited JSON files."""

import re
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.files.parts.delimited import Delimited
from rtgaze.files.parts.dialect import Dialect
from rtgaze.files.parts.file import File, read_json
from rtgaze.files.parts.guesses import UNITS, settle
from rtgaze.files.parts.options import PER_SECOND, TIME_UNITS, Origin, ReadOptions
from rtgaze.files.parts.runs import BITS, joined, narrow
from rtgaze.files.parts.tables import markers_beside, rows_of
from rtgaze.files.parts.timeline import in_chunks
from rtgaze.files.recording import Recording
from rtgaze.geometry import Screen
from rtgaze.messages.stream import Marker

BIDS = Dialect("bids", {"t": "timestamp", "x": "x coordinate", "y": "y coordinate", "pupil": "pupil size"})
SIDES = {"left": "left_", "right": "right_"}
CORNERS: dict[tuple[str, ...], Origin] = {("top", "left"): "top-left", ("bottom", "left"): "bottom-left"}

_EYE = re.compile(r"_recording-[a-zA-Z0-9]+")
_NAME = re.compile(r"_physio\.tsv(\.gz)?$")
_APART = re.compile(r"\.|(derivatives|sourcedata)$")  # hidden files, and folders that are not the data set's own


class _Column(msgspec.Struct, frozen=True, rename="pascal"):
    units: str = ""


class _Sidecar(msgspec.Struct):
    """What rtgaze uses of any JSON file."""

    Columns: list[str] = []
    PhysioType: str = ""
    RecordedEye: str = ""
    SamplingFrequency: Annotated[float, msgspec.Meta(ge=0, le=1e6)] = 0.0
    StartTime: float = 0.0
    OnsetSource: str = ""
    ForeignIndexColumn: str = ""  # its name in drafts of the standard
    StimulusPresentation: dict[str, Any] = {}
    timestamp: _Column = _Column()
    x_coordinate: _Column = _Column()


def recordings(folder: Path) -> list[Path]:
    """One file for each recording; reading it brings in the other eye."""
    in_data_set = any((parent / "dataset_description.json").is_file() for parent in _lineage(folder))
    found = folder.glob("**/*_physio.tsv*" if in_data_set else "*_physio.tsv*")
    raw = (path for path in found if not any(map(_APART.match, path.relative_to(folder).parts)))
    eyes = [path for path in sorted(raw, reverse=True) if _is_gaze(path)]
    return sorted({_EYE.sub("", str(path)): path for path in eyes}.values())


def companions(path: Path) -> list[Path]:
    """The other eye, the events, and each JSON file that applies."""
    if not _NAME.search(path.name) or not path.is_file():
        return []
    related, suffixes = _eyes_of(path), ("physio", "physioevents", "events")
    described = {each for other in related for suffix in suffixes for each in _sidecars(other, suffix)}
    return [*related, *_events_of(path), *sorted(described)]


def read(file: File, options: ReadOptions) -> Recording | None:
    path = file.path
    if not _NAME.search(path.name) or not _sidecars(path, "physio"):
        return None
    sidecar = _sidecar(path, "physio")
    if not _is_gaze(path):
        raise Error(f"{path} holds {sidecar.Columns}, not gaze; name a file whose PhysioType is eyetrack")
    paths = {_sidecar(other, "physio").RecordedEye: other for other in _eyes_of(path) if _is_gaze(other)}
    if sidecar.RecordedEye not in SIDES:
        paths = {"": path}
    else:
        paths = {eye: other for eye, other in paths.items() if eye in SIDES} | {sidecar.RecordedEye: path}
    display = _sidecar(path, "events").StimulusPresentation
    eyes = {eye: _eye(File(other), display, options) for eye, other in paths.items()}
    samples, first = _joined(eyes), next(iter(eyes.values()))
    recording = replace(first, path=path, entries=lambda: in_chunks([samples]))
    recording.screen, recording.rate_hz = _screen(display), sidecar.SamplingFrequency or None
    events, said = _events_of(path)
    start = float(samples["t"][0])
    markers = markers_beside(events, "onset", ("message", "trial type"), start=start - sidecar.StartTime)
    return recording.add_markers(markers + _messages(said, sidecar, start))


def _eyes_of(path: Path) -> list[Path]:
    return [other for other in sorted(path.parent.iterdir()) if _EYE.sub("", other.name) == _EYE.sub("", path.name)]


def _events_of(path: Path) -> tuple[Path, Path]:
    """Where the task's events would be, and the tracker's."""
    names = _NAME.sub("_events.tsv", _EYE.sub("", path.name)), path.name.replace("_physio.", "_physioevents.")
    return path.with_name(names[0]), path.with_name(names[1])


def _eye(file: File, display: dict[str, Any], options: ReadOptions) -> Recording:
    from rtgaze.files.parts.table import recording

    sidecar = _sidecar(file.path, "physio")
    names = sidecar.Columns
    if not {"x_coordinate", "y_coordinate"} <= set(names):
        raise Error(f"the Columns of {file.path} lack x_coordinate or y_coordinate; mend its JSON file")
    units = UNITS.get(sidecar.x_coordinate.units.lower(), options.units)
    corner = next((name for pair, name in CORNERS.items() if display.get("ScreenOrigin") == list(pair)), None)
    stated = ReadOptions(
        time_unit=TIME_UNITS.get(sidecar.timestamp.units.lower(), options.time_unit),
        units=units,
        origin=corner if corner and units != "deg" else options.origin,
        rate_hz=(sidecar.SamplingFrequency or None) if "timestamp" not in names else None,
        lost_value=np.nan if options.lost_value is None else options.lost_value,
    )
    settle(rows := rows_of(Delimited(file, names, "\t", 0), BIDS), stated)
    return recording(rows, stated)


def _joined(eyes: dict[str, Recording]) -> log.Samples:
    """A row for each time that either eye has."""
    runs = {SIDES.get(name, ""): joined(eye.entries()) for name, eye in eyes.items()}
    times = [run["t"] for run in runs.values()]
    same = all(np.array_equal(times[0], t) for t in times[1:])
    t = times[0] if same else reduce(np.union1d, times)
    samples = narrow(t, sorted(runs)) if same else log.samples(len(t), t=t)
    for side, run in runs.items():
        rows = slice(None) if same else np.searchsorted(t, run["t"])
        samples["eyes"][rows] |= BITS[side]
        for column in ("x", "y", "pupil"):
            samples[side + column][rows] = run[column]
    return samples


def _screen(display: dict[str, Any]) -> Screen | None:
    try:
        width, height = display["ScreenSize"]
        distance = np.ravel(display["ScreenDistance"])[-1]
        return Screen(display["ScreenResolution"], (1e3 * width, 1e3 * height), 1e3 * float(distance))
    except (LookupError, TypeError, ValueError, Error):  # any of them may be "n/a"
        return None


def _messages(events: Path, sidecar: _Sidecar, first: float) -> list[Marker]:
    """The tracker's own messages, whose onsets are stamps of the recording, or else its rows."""
    described = _sidecar(events, "physioevents")
    if not events.is_file() or not {"onset", "message"} <= set(names := described.Columns):
        return []
    per_second, start = sidecar.SamplingFrequency, first
    if described.OnsetSource or described.ForeignIndexColumn:
        per_second, start = PER_SECOND.get(TIME_UNITS.get(sidecar.timestamp.units.lower(), ""), 0), 0.0
    frames = rows_of(Delimited(File(events), names, "\t", 0), Dialect("", {"t": "onset", "marker": "message"}))
    pairs = (pair for frame in frames for pair in frame.select("t", "marker").drop_nulls().rows())
    return [Marker(start + onset / per_second, text) for onset, text in pairs if text != "n/a"] if per_second else []


def _is_gaze(path: Path) -> bool:
    return bool(_NAME.search(path.name)) and _sidecar(path, "physio").PhysioType == "eyetrack"


def _lineage(folder: Path) -> list[Path]:
    """From as high as a data set's root can be (sub, ses, datatype), down to `folder`."""
    return [*reversed(folder.absolute().parents[:3]), folder]


def _sidecars(path: Path, suffix: str) -> list[Path]:
    """The JSON files that apply: those with no entity that the file lacks, the nearest last."""
    folders = _lineage(path.parent)
    root = max((i for i, each in enumerate(folders) if (each / "dataset_description.json").is_file()), default=-1)
    entities = set(path.name.split("_")[:-1])
    return [
        found
        for folder in folders[root:]
        for found in sorted(folder.glob(f"*{suffix}.json"), key=lambda each: each.name.count("_"))
        if found.stem.split("_")[-1] == suffix and set(found.stem.split("_")[:-1]) <= entities
    ]


def _sidecar(path: Path, suffix: str) -> _Sidecar:
    pairs = (pair for found in _sidecars(path, suffix) for pair in read_json(found).items())
    try:
        return msgspec.convert(
            {name: value for name, value in pairs if value not in (None, "n/a")}, _Sidecar, strict=False
        )
    except msgspec.ValidationError as error:
        raise Error(f"a {suffix}.json that describes {path} is wrong ({error}); mend it") from None
