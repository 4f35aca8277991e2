"""Reading a target's positions as what it did: steps, smooth motions and rests."""

import math
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from rtgaze.geometry import Floats
from rtgaze.measures.gaze import NOWHERE, Points
from rtgaze.measures.span import Span
from rtgaze.messages.stream import Target

SMALLEST_STEP = 0.5  # degrees
ABRUPT = 4.0  # a step is this many times as fast as the changes beside it; a dropped frame is not
REST = 0.2  # seconds without a change that end a motion; a sinusoid in whole pixels stands for less at its turns
LONGEST_BLANK = 0.5  # seconds; after longer without a target, the eye need not be where it last was
LONGEST_FRAME = 0.1
VELOCITY_SPAN = 0.04  # seconds on either side, which hides whole pixels and uneven frames


class Step(NamedTuple):
    """The target jumped at `t`, or came back elsewhere, and stayed `until` its next change."""

    t: float
    start: complex
    end: complex
    until: float


class Motion(NamedTuple):
    """The target moved smoothly through these points. The first is where it set out."""

    t: Floats
    z: Points
    stalls: tuple[tuple[float, float], ...] = ()  # from when to when the display froze on the way

    def position(self, t: Floats) -> Points:
        return np.interp(t, self.t, self.z)

    def velocity(self, t: Floats) -> Points:
        """NaN outside the motion."""
        before, after = np.maximum(t - VELOCITY_SPAN, self.t[0]), np.minimum(t + VELOCITY_SPAN, self.t[-1])
        seconds = np.where((t >= self.t[0]) & (t <= self.t[-1]), after - before, math.nan)
        return (self.position(after) - self.position(before)) * (1 / seconds)


class Stimulus(NamedTuple):
    steps: list[Step]
    motions: list[Motion]
    t: Floats  # the target is at `z` from each of these times on; NaN while there is none
    z: Points


def read_stimulus(targets: Sequence[Target]) -> Stimulus:
    """From targets in order of time. They may come on every frame or sample, or only when the position changes."""
    t, x, y = (np.fromiter(map(attrgetter(name), targets), float, len(targets)) for name in "txy")
    last_of_stamp = np.diff(t, append=math.inf) > 0
    t, z = t[last_of_stamp], np.where(np.isfinite(x + y), x + 1j * y, NOWHERE)[last_of_stamp]
    changed = np.ones(len(t), bool)
    changed[1:] = (z[1:] != z[:-1]) & ~(np.isnan(z[1:]) & np.isnan(z[:-1]))
    t, z = t[changed], z[changed]

    shown = np.flatnonzero(~np.isnan(z))
    before, after = shown[:-1], shown[1:]  # each change of position
    size, wait, unbroken = np.abs(z[after] - z[before]), t[after] - t[before], after - before == 1
    stay = np.append(np.diff(t), math.inf)[after]
    pace = size / np.minimum(np.minimum(wait, stay), REST)
    earlier = np.where(wait < REST, np.append(0, size / np.minimum(wait, REST))[:-1], 0)
    later = np.where(stay < REST, np.append(size / np.minimum(wait, REST), 0)[1:], 0)
    lone = (wait >= REST) & (stay >= REST)
    jumps = (size >= SMALLEST_STEP) & (~unbroken | (pace > ABRUPT * np.maximum(earlier, later)))
    counted = jumps & (t[after] - t[before + 1] <= LONGEST_BLANK)
    steps = [
        Step(float(t[b]), complex(z[a]), complex(z[b]), float(t[b] + seconds))
        for a, b, seconds in zip(before[counted], after[counted], stay[counted], strict=True)
    ]

    smooth = unbroken & ~jumps & ~lone
    begins = smooth & ((wait >= REST) | ~np.append(False, smooth)[:-1])
    motions = []
    for run in np.split(np.flatnonzero(smooth), np.flatnonzero(begins[smooth])[1:]):
        if len(run) > 2:
            own = slice(before[run[0]], after[run[-1]] + 1)
            times = t[own].copy()
            # It was last at rest one frame before its first change.
            times[0] = max(times[0], times[1] - min(times[2] - times[1], LONGEST_FRAME))
            motions.append(Motion(times, z[own]))
    return Stimulus(steps, motions, t, z)


def stimulus_of(span: Span) -> Stimulus:
    return read_stimulus(span.targets)
