"""SMI's text: from the IDF converter, or BeGaze's table of raw data."""

import re
from dataclasses import replace

from rtgaze import labels
from rtgaze.files.parts.dialect import Dialect, per_eye
from rtgaze.files.parts.file import File
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.tables import find, rows_of
from rtgaze.files.recording import Recording
from rtgaze.geometry import Screen

_MOVEMENTS = {"fixation": labels.FIXATION, "saccade": labels.SACCADE, "blink": labels.LOST}

CONVERTER = Dialect(
    "smi",
    {
        "t": "time",
        "kind": "type",
        "trial": "trial",
        "vendor_label": "[lrb] event info",
        **{axis: f"b por {axis} px" for axis in "xy"},
        **per_eye(
            "l",
            "r",
            **{axis: f"@ por {axis} px" for axis in "xy"},
            pupil=("@ (?:mapped|pupil) diameter mm", "@ dia(?: x)? px"),
        ),
    },
    time_unit="us",
    needs=("kind",),
    lost_at=(0,),
    sample_kind="smp",
    marker=r"(?i)^# Message: *(.+)",
    labels=_MOVEMENTS,
    ragged=True,
)
BEGAZE = Dialect(
    "smi",
    {
        "t": "recordingtime ms",
        "kind": ("category group", "category (?:left|right|binocular)"),
        "marker": "annotation name|content",
        "trial": "participant|trial",
        "vendor_label": "category (?:left|right|binocular)",
        "pupil": "pupil diameter binocular mm",
        **{axis: f"point of regard binocular {axis} px" for axis in "xy"},
        **per_eye(
            "left", "right", **{axis: f"point of regard @ {axis} px" for axis in "xy"}, pupil="pupil diameter @ mm"
        ),
    },
    lost_at=(0,),
    sample_kind="eye|fixation|visual intake|saccade|blink|-",
    marker=r"^(?:- )?([^-].*?)(?: -)?$",
    labels=_MOVEMENTS | {"visual intake": labels.FIXATION},
)


def read(file: File, options: ReadOptions) -> Recording | None:
    found = find(file, options, (CONVERTER, BEGAZE))
    if not found:
        return None
    from rtgaze.files.parts.table import recording

    rows, preamble = rows_of(*found), found[0].preamble
    if found[1] is CONVERTER:  # a message stands where a sample's first measure would
        rows = replace(
            rows, places=rows.places | {"marker": [max(rows.places["kind"] + rows.places.get("trial", [])) + 1]}
        )
    made = recording(rows, ReadOptions())
    rate, px, mm, distance = (
        _numbers(preamble, name) for name in ("Sample Rate", "Calibration Area", "Stimulus Dimension", "Head Distance")
    )
    made.rate_hz = rate[0] if rate else None
    if len(px) == 2:
        made.screen_px = px[0], px[1]
        if len(mm) == 2 and distance:
            made.screen = Screen(made.screen_px, (mm[0], mm[1]), distance[0])
    return made


def _numbers(preamble: str, name: str) -> list[float]:
    line = re.search(rf"(?i)## {name}[^:\n]*:(.*)", preamble)
    return [size for size in map(float, re.findall(r"\d+(?:\.\d*)?", line[1] if line else "")) if size > 0]
