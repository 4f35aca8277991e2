"""An invisible line that fires on the first sample across it, unless that sample may be the lid's doing."""

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.outbox import Outbox, poster
from rtgaze.compiled.track import Track, at, is_lost
from rtgaze.messages.triggers import Boundary

PROOF = 0.05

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
    if is_lost(point):
        return
    if _beyond(line, point.x, point.y) <= 0:
        line.primed = True
    elif line.primed:
        line.fired, line.crossed = True, point.t
        message = _post(outbox, now)
        message.eye, message.name, message.crossed, message.x, message.y = (
            eye,
            line.name,
            line.crossed,
            point.x,
            point.y,
        )
