"""What EyeLink's ASC and EDF files share."""

import math
import re
import statistics
from collections.abc import Iterable, Sequence

import numpy as np

from rtgaze import labels, log
from rtgaze.files.parts.frames import PIXELS, Frame, Unknown
from rtgaze.files.parts.runs import sides_of
from rtgaze.files.recording import Labels, Recording
from rtgaze.geometry import Floats, Screen
from rtgaze.messages.stream import Marker
from rtgaze.vendors import eyelink_tracked

NOMINAL_MM = 600.0
NOT_GAZE = Unknown("holds HREF or raw pupil positions, not gaze on a screen; convert it again with edf2asc -sg")

_OFFSET = re.compile(r"([-+]?\d{1,4}) +(?=[^\d\s.+-])")
_COORDS = r"_COORDS[ \t=]+" + r"[ \t,]+".join([r"(-?\d+(?:\.\d*)?)"] * 4)


def marker(ms: float, text: str) -> Marker:
    """A whole number before the text is how many milliseconds late the message was sent, as in Data Viewer."""
    late = _OFFSET.match(text)
    return Marker((ms - int(late[1])) / 1e3, text[late.end() :]) if late else Marker(ms / 1e3, text)


def mark_loss(samples: log.Samples) -> None:
    for side in sides_of(samples):
        columns = [samples[side + name] for name in ("x", "y", "pupil")]
        lost = np.flatnonzero(~eyelink_tracked(*columns))
        for column in columns:
            column[lost] = np.nan


def set_screen(recording: Recording, messages: str, per_degree: Iterable[Sequence[float]]) -> None:
    """Only the ratio of size to distance is known, which is all that degrees need."""
    found = re.search("(?i)GAZE" + _COORDS, messages) or re.search("(?i)DISPLAY" + _COORDS, messages)
    left, top, right, bottom = map(float, found.groups()) if found else (0, 0, 0, 0)
    # Labs write the far corner as 1023 767 or as 1024 768, and some count from the centre, or upward.
    width, height = (size + size % 2 for size in (right - left, abs(bottom - top)))
    px = recording.screen_px = (width, height) if 0 < width < 1e6 and 0 < height < 1e6 else None
    if px and recording.frame == PIXELS:
        recording.frame = Frame("px", "top-left" if top < bottom else "bottom-left", (left, min(top, bottom)))
    usable = [pair for pair in per_degree if all(1 < value < 1000 for value in pair)] if px else []
    if px and usable:
        across, up = map(statistics.median, zip(*usable, strict=True))
        mm = NOMINAL_MM * math.radians(px[0] / across), NOMINAL_MM * math.radians(px[1] / up)
        recording.screen = Screen(px, mm, NOMINAL_MM)
        recording.screen_note = (
            f"degrees come from the tracker's {across:.1f} x {up:.1f} px/deg, which are as right as its set-up; "
            f"the screen's millimetres are scaled to a nominal distance of {NOMINAL_MM:g}"
        )


def event_labels(t: Floats, events: Sequence[tuple[int, int, float, float]]) -> Labels:
    """From (eye, label, first ms, last ms). EyeLink wraps each blink in a saccade, which is then lost as a whole."""
    found = np.zeros(len(t), np.uint8)
    for eye in (log.RIGHT, log.LEFT):
        own = np.zeros(len(t), np.uint8)
        for _, label, first, last in sorted((each for each in events if each[0] == eye), key=lambda each: -each[1]):
            rows = own[slice(*np.searchsorted(t, [first / 1e3 - 1e-6, (math.floor(last) + 0.75) / 1e3]))]
            rows[:] = labels.LOST if label == labels.SACCADE and (rows == labels.LOST).any() else label
        found = np.where(own, own, found)
    return found
