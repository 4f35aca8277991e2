"""BIDS eye tracking: a headerless table for each eye, described by inherited JSON files."""

import re
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.files.parts.delimited import Delimited
from rtgaze.files.parts.dialect import Dialect
from rtgaze.files.parts.file import File, read_json
from rtgaze.files.parts.guesses import UNITS, settled
from rtgaze.files.parts.options import PER_SECOND, Origin, ReadOptions
from rtgaze.files.parts.tables import markers_beside, rows_of
from rtgaze.files.parts.timeline import in_chunks
from rtgaze.files.recording import Recording
from rtgaze.geometry import Screen
from rtgaze.messages.stream import Marker

BIDS = Dialect("bids", {"t": "timestamp", "x": "x coordinate", "y": "y coordinate", "pupil": "pupil size"})
SIDES = {"left": ("left_", log.LEFT), "right": ("right_", log.RIGHT)}
CORNERS: dict[tuple[str, ...], Origin] = {("top", "left"): "top-left", ("bottom", "left"): "bottom-left"}

_EYE = re.compile(r"_recording-[a-zA-Z0-9]+")
_NAME = re.compile(r"_physio\.tsv(\.gz)?$")


def recordings(folder: Path) -> list[Path]:
    """One file for each recording; reading it brings in the other eye."""
    in_data_set = any((parent / "dataset_description.json").is_file() for parent in _lineage(folder))
    found = folder.glob("**/*_physio.tsv*" if in_data_set else "*_physio.tsv*")
    eyes = [path for path in sorted(found, reverse=True) if _is_gaze(path)]
    return sorted({_EYE.sub("", str(path)): path for path in eyes}.values())


def read(file: File, options: ReadOptions) -> Recording | None:
    path = file.path
    if not _NAME.search(path.name) or not (sidecar := _sidecar(path, "physio")):
        return None
    if not _is_gaze(path):
        raise Error(f"{path} holds {sidecar.get('Columns')}, not gaze; name a file whose PhysioType is eyetrack")
    related = [other for other in sorted(path.parent.iterdir()) if _EYE.sub("", other.name) == _EYE.sub("", path.name)]
    paths = {_sidecar(other, "physio").get("RecordedEye"): other for other in related if _is_gaze(other)}
    if sidecar.get("RecordedEye") not in SIDES:
        paths = {None: path}
    else:
        paths = {eye: other for eye, other in paths.items() if eye in SIDES} | {sidecar["RecordedEye"]: path}
    display = _sidecar(path, "events").get("StimulusPresentation") or {}
    eyes = {eye: _eye(File(other), display, options) for eye, other in paths.items()}
    samples, first = _joined(eyes), next(iter(eyes.values()))
    recording = replace(first, path=path, entries=lambda: in_chunks([samples]))
    recording.screen, recording.rate_hz = _screen(display), float(sidecar.get("SamplingFrequency") or 0) or None
    events = path.with_name(_NAME.sub("_events.tsv", _EYE.sub("", path.name)))
    start = float(samples["t"][0]) - float(sidecar.get("StartTime", 0))
    markers = markers_beside(events, "onset", ("message", "trial type"), start=start)
    return recording.add_markers(markers + _messages(path, sidecar, float(samples["t"][0])))


def _eye(file: File, display: dict[str, Any], options: ReadOptions) -> Recording:
    from rtgaze.files.parts.table import recording

    sidecar = _sidecar(file.path, "physio")
    names, unit = sidecar.get("Columns", []), sidecar.get("timestamp", {}).get("Units")
    if not {"x_coordinate", "y_coordinate"} <= set(names):
        raise Error(f"the Columns of {file.path} lack x_coordinate or y_coordinate; mend its JSON file")
    units = UNITS.get(str(sidecar.get("x_coordinate", {}).get("Units")).lower(), options.units)
    corner = None if units == "deg" else CORNERS.get(tuple(display.get("ScreenOrigin", ())))
    stated = ReadOptions(
        time_unit=unit if unit in PER_SECOND else options.time_unit,
        units=units,
        origin=corner or options.origin,
        rate_hz=sidecar.get("SamplingFrequency") if "timestamp" not in names else None,
        lost_value=np.nan if options.lost_value is None else options.lost_value,
    )
    return recording(settled(rows_of(Delimited(file, names, "\t", 0), BIDS), stated), stated)


def _joined(eyes: dict[Any, Recording]) -> log.Samples:
    """A row for each time that either eye has."""
    times = [eye.t for eye in eyes.values()]
    same = all(np.array_equal(times[0], t) for t in times)
    samples = log.samples(len(t := times[0] if same else reduce(np.union1d, times)), t=t)
    for name, eye in eyes.items():
        side, bit = SIDES.get(name, ("", 0))
        rows = slice(None) if same else np.searchsorted(t, eye.t)
        samples["eyes"][rows] |= bit
        for column in ("x", "y", "pupil"):
            samples[side + column][rows] = eye.raw[column]
    return samples


def _screen(display: dict[str, Any]) -> Screen | None:
    try:
        width, height = display["ScreenSize"]
        distance = np.ravel(display["ScreenDistance"])[-1]
        return Screen(display["ScreenResolution"], (1e3 * width, 1e3 * height), 1e3 * float(distance))
    except (KeyError, TypeError, ValueError, Error):  # any of them may be "n/a"
        return None


def _messages(path: Path, sidecar: dict[str, Any], first: float) -> list[Marker]:
    """The tracker's own messages, whose onsets are stamps of the recording, or else its rows."""
    events = path.with_name(path.name.replace("_physio.", "_physioevents."))
    described = _sidecar(events, "physioevents")
    if not events.is_file() or not {"onset", "message"} <= set(names := described.get("Columns", [])):
        return []
    per_second = PER_SECOND.get(sidecar.get("timestamp", {}).get("Units"))
    if not described.get("OnsetSource", described.get("ForeignIndexColumn")):
        per_second, start = sidecar.get("SamplingFrequency"), first
    else:
        start = 0.0
    frames = rows_of(Delimited(File(events), names, "\t", 0), Dialect("", {"t": "onset", "marker": "message"}))
    pairs = (pair for frame in frames for pair in frame.select("t", "marker").drop_nulls().rows())
    return [Marker(start + onset / per_second, text) for onset, text in pairs if text != "n/a"] if per_second else []


def _is_gaze(path: Path) -> bool:
    return bool(_NAME.search(path.name)) and _sidecar(path, "physio").get("PhysioType") == "eyetrack"


def _lineage(folder: Path) -> list[Path]:
    """From as high as a data set's root can be (sub, ses, datatype), down to `folder`."""
    return [*reversed(folder.absolute().parents[:3]), folder]


def _sidecar(path: Path, suffix: str) -> dict[str, Any]:
    """The JSON files that apply, merged: those with no entity that the file lacks, the nearest last."""
    folders = _lineage(path.parent)
    root = max((i for i, each in enumerate(folders) if (each / "dataset_description.json").is_file()), default=-1)
    entities = set(path.name.split("_")[:-1])
    merged: dict[str, Any] = {}
    for folder in folders[root:]:
        for found in sorted(folder.glob(f"*{suffix}.json"), key=lambda each: each.name.count("_")):
            *own, last = found.stem.split("_")
            if last == suffix and set(own) <= entities:
                merged |= read_json(found)
    return merged
