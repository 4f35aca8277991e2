"""Turning evidence of fast movement into whole saccades."""

from rtgaze.compiled import Struct, inlined, kernel
from rtgaze.compiled.track import Track, at, distance, oldest_tracked, relabel
from rtgaze.labels import SACCADE

REACH = 0.1  # seconds back that a gate may change a label


class Gate(Struct):
    """Opens on strong evidence, reaches back to where it was first weak, and closes after `hold` without any."""

    hold: float
    min_amplitude: float
    delay: float  # how far the evidence lags the movement
    is_open: bool
    calm: int  # the last point without evidence, while closed
    first: int  # of the saccade
    moved: int  # the last point with evidence, while open


@kernel
def close_gate(gate: Gate, track: Track) -> None:
    """Give up at a loss, or at the first point after one."""
    gate.is_open = False
    gate.calm = track.newest


@inlined
def is_saccade(gate: Gate, track: Track, strong: bool, weak: bool, otherwise: int) -> bool:
    """Whether the newest point is in a saccade. Points that turn out not to be get the label `otherwise`."""
    now = at(track, track.newest).t
    if not gate.is_open:
        if strong:
            gate.is_open, gate.moved = True, track.newest
            gate.first = _lagged(gate, track, max(gate.calm + 1, track.settled))
            relabel(track, gate.first, track.newest, SACCADE)
        elif not weak:
            gate.calm = track.newest
    elif weak or strong:
        gate.moved = track.newest
    elif now - at(track, gate.moved).t > gate.hold:
        after = gate.moved + 1
        recent = gate.first >= track.settled and now - at(track, gate.first).t < REACH
        if recent and distance(at(track, gate.first - 1), at(track, after)) < gate.min_amplitude:
            after = gate.first  # a spike comes back to where it started
        relabel(track, after, track.newest, otherwise)
        close_gate(gate, track)
    return gate.is_open


@kernel
def _lagged(gate: Gate, track: Track, index: int) -> int:
    """The earliest point within the gate's delay before `index`, leaving one before it to start from."""
    edge = at(track, index).t - gate.delay
    while index > oldest_tracked(track) + 1 and at(track, index - 1).t >= edge:
        index -= 1
    return index
