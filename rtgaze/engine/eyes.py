"""Making one gaze point from two eyes, without a jump when one of them comes or goes."""

import math

import numpy as np

from rtgaze.compiled import Struct, kernel
from rtgaze.log import BOTH, LEFT, RIGHT

HORIZON = 180.0  # degrees; anything beyond is a marker for loss, such as -32768 or 1e8
STALE = 0.05  # seconds for which an eye's last position stands in for it, when the eyes come in separate rows
SETTLING = 0.5  # seconds over which the distance between the eyes is averaged, and a jump is eased out


class HeldEye(Struct):
    t: float
    x: float
    y: float
    pupil: float
    tracked: bool


class Pair(Struct):
    left: HeldEye
    right: HeldEye
    paired: int  # samples with both eyes
    half_x: float  # half the usual offset from the right eye to the left
    half_y: float
    ease_x: float  # what is left of the last jump
    ease_y: float
    seen: int  # the eyes in the last point
    t: float
    x: float
    y: float


@kernel
def is_position(x: float, y: float) -> bool:
    return abs(x) <= HORIZON and abs(y) <= HORIZON


@kernel
def _hold(eye: HeldEye, reported: bool, t: float, x: float, y: float, pupil: float) -> bool:
    """Keep an eye's newest position; return whether it is tracked now."""
    if reported and (t >= eye.t or not eye.tracked):
        eye.tracked = is_position(x, y)
        if eye.tracked:
            eye.t, eye.x, eye.y, eye.pupil = t, x, y, pupil
    return eye.tracked and t - eye.t <= STALE


@kernel
def _point(pair: Pair, eyes: int) -> tuple[float, float]:
    """The midpoint, as the given eyes put it."""
    if eyes == LEFT:
        return pair.left.x - pair.half_x, pair.left.y - pair.half_y
    if eyes == RIGHT:
        return pair.right.x + pair.half_x, pair.right.y + pair.half_y
    return (pair.left.x + pair.right.x) / 2, (pair.left.y + pair.right.y) / 2


@kernel
def combine(pair: Pair, row: np.record) -> None:
    """Fill in a sample's gaze point from its eyes."""
    left = _hold(pair.left, row.eyes & LEFT != 0, row.t, row.left_x, row.left_y, row.left_pupil)
    right = _hold(pair.right, row.eyes & RIGHT != 0, row.t, row.right_x, row.right_y, row.right_pupil)
    seen, before = LEFT * left + RIGHT * right, pair.seen
    elapsed = max(row.t - pair.t, 0.0)
    pair.seen, pair.t = seen, row.t
    if seen == 0:
        row["x"], row["y"], row["pupil"] = math.nan, math.nan, math.nan
        return

    x, y = _point(pair, seen)
    gain = elapsed / (SETTLING + elapsed)
    if before == 0:
        pair.ease_x, pair.ease_y = 0.0, 0.0
    elif seen & before == 0:
        pair.ease_x, pair.ease_y = pair.x - x, pair.y - y
    elif seen != before:
        # Go on from where the earlier set of eyes would be now. An eye that has just gone counts where it was last.
        earlier_x, earlier_y = _point(pair, before)
        pair.ease_x, pair.ease_y = pair.ease_x + earlier_x - x, pair.ease_y + earlier_y - y
    else:
        pair.ease_x, pair.ease_y = pair.ease_x * (1 - gain), pair.ease_y * (1 - gain)
    pair.x, pair.y = x + pair.ease_x, y + pair.ease_y

    pupil = pair.left.pupil if left else pair.right.pupil
    if seen == BOTH:
        pair.paired += 1
        gain = max(gain, 1 / pair.paired)
        pair.half_x += gain * ((pair.left.x - pair.right.x) / 2 - pair.half_x)
        pair.half_y += gain * ((pair.left.y - pair.right.y) / 2 - pair.half_y)
        pupil = (pair.left.pupil + pair.right.pupil) / 2
    row["x"], row["y"], row["pupil"] = pair.x, pair.y, pupil
