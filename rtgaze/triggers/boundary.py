"""An invisible line that fires on the first sample across it, unless that sample may be the lid's doing.

A doubted crossing is held back, not dropped: it fires once gaze has stayed across and the signs have passed.
"""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.outbox import Outbox, poster
from rtgaze.compiled.track import CAPACITY, Track, at, is_lost, speed
from rtgaze.messages.triggers import Boundary

REOPENING = 0.12  # seconds after a loss in which the lid may still cover part of the pupil
FASTEST, STRIDE = 1300.0, 0.0035  # degrees a second that no eye reaches, over at least this long
SWEEP = 0.03  # seconds over which the lid's fall is measured
FALL, STEEP = 1.0, 5.0  # it is at least this many degrees, and this many times the progress across the line
COVERED = 0.7  # of the pupil's recent size
PROOF = 0.05  # seconds for which doubted gaze has to stay across

_post = poster(Boundary)


class Line(Struct):
    name: int
    x: float
    y: float
    cos: float  # of the direction across it
    sin: float
    bend: float
    guard: bool
    primed: bool  # whether gaze has been on the near side
    doubted: bool  # whether gaze is across, and has yet to prove it
    fired: bool
    crossed: float


def beyond(line: Line, x: float, y: float) -> float:
    """How far across the line a point is."""
    x, y = x - line.x, y - line.y
    return x * line.cos + y * line.sin - line.bend * (y * line.cos - x * line.sin) ** 2


_beyond = kernel(beyond)


@kernel
def cross(line: Line, track: Track, index: int, outbox: Outbox, now: float, eye: int) -> None:
    point = at(track, index)
    if index and not line.primed:
        line.primed = _beyond(line, at(track, index - 1).x, at(track, index - 1).y) <= 0
    if not (line.primed and _beyond(line, point.x, point.y) > 0):
        line.doubted = False
        return
    if not line.doubted:
        line.crossed = point.t
    elif point.t - line.crossed < PROOF:
        return
    line.doubted = line.guard and _may_be_lid(line, track, index)
    if not line.doubted:
        line.fired = True
        message = _post(outbox, now)
        message.eye, message.name, message.crossed = eye, line.name, line.crossed
        message.x, message.y = point.x, point.y


@kernel
def _may_be_lid(line: Line, track: Track, index: int) -> bool:
    point = later = at(track, index)
    for back in range(index - 1, max(track.newest - CAPACITY, -1), -1):
        earlier = at(track, back)
        age = point.t - at(track, back + 1).t  # so that the sample before counts at any rate
        if age > REOPENING:
            break
        if is_lost(earlier) or point.pupil < COVERED * earlier.pupil:
            return True
        if age < PROOF and later.t - earlier.t >= STRIDE:
            if speed(earlier, later) > FASTEST:
                return True
            later = earlier
        if age < SWEEP <= point.t - earlier.t:
            progress = (point.x - earlier.x) * line.cos + (point.y - earlier.y) * line.sin
            if earlier.y - point.y > max(FALL, STEEP * progress):
                return True
    return False
