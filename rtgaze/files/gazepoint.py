"""Gazepoint: logs of the Open Gaze API, and Analysis's `all_gaze` export."""

from rtgaze.errors import Error
from rtgaze.files.parts.dialect import Dialect, per_eye
from rtgaze.files.parts.file import File
from rtgaze.files.parts.frames import NORM
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.parts.tables import find, read_table, rows_of
from rtgaze.files.recording import Recording

# Never FPOG, which is the running fixation and already filtered.
GAZEPOINT = Dialect(
    "gazepoint",
    {
        "t": r"time(?: \d.*)?",
        "x": "bpogx",
        "y": "bpogy",
        "valid": "bpogv",
        "marker": "user",
        "trial": "media id",
        "fixation": "fpogid",
        **per_eye("l", "r", x="@pogx", y="@pogy", valid="@pogv", pupil=("@pmm", "@pd")),
    },
    NORM,
    "s",
    marker=r"^([^0].*|0.+)$",  # it rests at 0
)


def read(file: File, options: ReadOptions) -> Recording | None:
    found = find(file, options, [GAZEPOINT])
    if not found:
        return None
    from rtgaze.files.parts.table import first_samples

    head = first_samples(rows_of(*found), 100)
    if "fixation" in head and len(head) > 2 and (head["fixation"].diff() != 0).all():
        raise Error(f"{file.path} has a row for each fixation, not for each sample; name the all_gaze export")
    return read_table(*found)
