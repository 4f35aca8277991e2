"""ARFF, as the GazeCom and Hollywood2 sets use it."""

import re
from pathlib import Path

import numpy as np

from rtgaze import labels, log
from rtgaze.files.recording import Recording
from rtgaze.geometry import Screen

_LABELS = np.array([labels.UNCLASSIFIED, labels.FIXATION, labels.SACCADE, labels.PURSUIT, labels.LOST], np.uint8)


def read(path: Path) -> Recording:
    header, body = re.split(r"(?im)^@data\s*$", path.read_text("utf-8-sig", "replace"), maxsplit=1)
    names = re.findall(r"(?im)^@attribute\s+(\S+)", header)
    sizes = {name: float(value) for name, value in re.findall(r"(?im)^%@metadata\s+(\w+)\s+([\d.]+)", header)}
    table = dict(zip(names, np.loadtxt(body.splitlines(), delimiter=",", comments="%", ndmin=2).T, strict=True))
    x, y = (np.where(table["confidence"] > 0, table[axis], np.nan) for axis in "xy")
    screen = Screen(
        (sizes["width_px"], sizes["height_px"]), (sizes["width_mm"], sizes["height_mm"]), sizes["distance_mm"]
    )
    truth = next((_LABELS[table[name].astype(int)] for name in ("handlabeller_final", "label") if name in table), None)
    return Recording(path, "arff", log.samples(len(x), t=table["time"] / 1e6, x=x, y=y), "px", screen, truth=truth)
