"""A user's detector, as docs/architecture.md describes."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.track import at
from rtgaze.detectors.contract import Detector
from rtgaze.labels import FIXATION, UNCLASSIFIED


class SideState(Struct):
    edge: float


@kernel
def step(state, track):
    return FIXATION if at(track, track.newest).x > state.edge else UNCLASSIFIED


class Side(Detector, frozen=True):
    State = SideState
    step = step
    edge: float = 0.0
