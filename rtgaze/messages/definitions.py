"""What a measure is. A field of a message is one if it is annotated with a `Measure`."""

from functools import cache
from typing import NamedTuple, get_type_hints

# Lowest rates in Hz, under the trackers' nominal ones, which clocks and dropped frames miss.
ANY_RATE, SLOW_MOVEMENT, SLOW_DETAIL, SACCADE_VELOCITY, SACCADE_ACCELERATION = 0, 25, 45, 180, 220

RIGAS = "Rigas et al. 2018"
OWN = "rtgaze"


class Measure(NamedTuple):
    unit: str
    formula: str
    source: str = OWN
    lowest_rate: float = ANY_RATE  # of sampling, in Hz; below it the measure is NaN
    along: str = ""  # for a curve, what it is a function of
    circular: bool = False  # an angle that wraps round at 180


@cache
def measures_of(cls: type) -> dict[str, Measure]:
    """The fields of a message that are measures."""
    notes = {name: getattr(hint, "__metadata__", ()) for name, hint in get_type_hints(cls, include_extras=True).items()}
    return {name: note for name, each in notes.items() for note in each if isinstance(note, Measure)}
