"""Numbers and names as people read them."""

import math
from typing import NamedTuple

from rtgaze.clinic import cues
from rtgaze.messages.definitions import measures_of
from rtgaze.messages.metrics import Metrics

DASH = "–"

_TITLES = {
    "rate_hz": "Sampling rate",
    "loss": "Data loss",
    "precision": "Precision (RMS)",
    "dropped": "Dropped samples",
}


class Quantity(NamedTuple):
    title: str
    unit: str
    scale: float = 1.0  # from the engine's unit to this one

    def text(self, value: float) -> str:
        """
        >>> quantity("fixation_duration").text(0.2504), quantity("loss").text(0.031)
        ('250 ms', '3.1 %')
        """
        if not math.isfinite(value):
            return DASH
        return number(value * self.scale) + ("" if self.unit in ("", "°") else " ") + self.unit


def quantity(name: str) -> Quantity:
    title = _TITLES.get(name) or name.replace("_", " ").capitalize()
    if name == "loss" or name.endswith("_share"):
        return Quantity(title, "%", 100)
    if name == "blink_rate":
        return Quantity(title, "/min", 60)
    unit = {"saccade_amplitude": "°", "pupil": ""}.get(name)
    if unit is None:
        unit = "s" if name.endswith("_duration") else _unit(name)
    return Quantity(title, "ms", 1000) if unit == "s" else Quantity(title, unit.replace("1/s", "/s"))


def number(value: float) -> str:
    """To about three figures, with no exponent."""
    if not math.isfinite(value):
        return DASH
    size = abs(value)
    digits = 0 if size >= 99.5 or size == 0 else 1 if size >= 1 else 2 if size >= 0.1 else 3
    return f"{value:.{digits}f}".replace("-", "−")


def clock(seconds: float, digits: int = 0) -> str:
    """
    >>> clock(59.96, 1), clock(3725)
    ('1:00.0', '62:05')
    """
    if not math.isfinite(seconds):
        return DASH
    minutes, rest = divmod(round(max(seconds, 0.0), digits), 60)
    return f"{minutes:.0f}:{rest:0{2 + digits + bool(digits)}.{digits}f}"


def marker_text(text: str) -> str:
    """An exam's own markers are written for its scorer."""
    match cues.read_cue(text):
        case cues.Begin() as cue:
            return f"{cue.name} exam"
        case cues.Open() as trial:
            return f"trial {trial.number}: {trial.kind}"
        case cues.Close():
            return "done"
    return text


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _unit(name: str) -> str:
    if name in Metrics.__struct_fields__:
        return measures_of(Metrics)[name].unit
    from rtgaze.measures.catalogue import catalogue  # slow to import, and most streams have none of its measures

    unit = entry.measure.unit if (entry := catalogue().get(name)) else ""
    return "" if unit.startswith("the ") else unit
