"""ARFF and the older coord text, as the GazeCom and Hollywood2 sets use them."""

import re
from dataclasses import replace

from rtgaze import labels
from rtgaze.errors import Error
from rtgaze.files.parts.delimited import headerless
from rtgaze.files.parts.dialect import Dialect
from rtgaze.files.parts.file import File
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.tables import read_table
from rtgaze.files.recording import Recording
from rtgaze.geometry import Screen

ARFF = Dialect(
    "arff",
    {"t": "time", "x": "x", "y": "y", "valid": "confidence", "label": ("handlabeller final", "label")},
    time_unit="us",
    labels={"1": labels.FIXATION, "2": labels.SACCADE, "3": labels.PURSUIT, "4": labels.LOST},
)
COORD = replace(ARFF, format="coord")
SIZES = "width_px", "height_px", "width_mm", "height_mm", "distance_mm"


def read(file: File, options: ReadOptions) -> Recording | None:
    top = file.text[:65536]
    if "@" in top and re.search(r"(?im)^\s?@relation\b", top) and (end := re.search(r"(?im)^\s?@data\b", top)):
        header = top[: end.end()]
        names = [name.strip("'\"") for name in re.findall(r"""(?im)^\s?@attribute\s+('.*?'|".*?"|\S+)""", header)]
        sizes = dict(re.findall(r"(?m)^%\s?@metadata\s+(\w+)\s+(\d+(?:\.\d*)?)", header.lower()))
        dialect = ARFF
    elif "geometry" in top.lower() and (end := re.search(r"(?im)^gaze[ \t]+(\d+)[ \t]+(\d+)\s+geometry\b(.*)", top)):
        names, dialect = ["time", "x", "y", "confidence"], COORD
        sizes = {
            f"{name}_mm": 1e3 * float(size) for name, size in re.findall(r"\b(\w+)\s+(\d+(?:\.\d*)?)", end[3].lower())
        }
        sizes |= {"width_px": end[1], "height_px": end[2]}
    else:
        return None
    table = headerless(file, names, top.count("\n", 0, end.end()) + 1)
    if not (table and dialect.fits(names)):
        raise Error(f"{file.path} holds no gaze, only {', '.join(names[:12])}; it needs the attributes time, x and y")
    recording = read_table(table, dialect)
    columns, rows, width, height, distance = values = [float(sizes.get(name, 0)) for name in SIZES]
    recording.screen = Screen((columns, rows), (width, height), distance) if all(values) else None
    return recording
