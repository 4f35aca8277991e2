"""Live onsets, and taking back those that prove wrong. Each is either borne out by a settled event or cancelled."""

import math

import numpy as np

from rtgaze.compiled import Struct, kernel
from rtgaze.compiled.apart import apart
from rtgaze.compiled.outbox import Outbox, poster
from rtgaze.compiled.track import Point, Track, at, is_lost
from rtgaze.engine.events import LONGEST_BLINK
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE, UNCLASSIFIED
from rtgaze.messages.onsets import BlinkOnset, Cancel, FixationOnset, LossOnset, PursuitOnset, SaccadeOnset

# An onset's kind is its label, but for one: the two kinds of loss share a label.
BLINK, LOSS = LOST, LOST + 1
_TOPIC_INDEX = np.zeros(LOSS + 1)
_TOPIC_INDEX[[FIXATION, SACCADE, PURSUIT, BLINK, LOSS]] = range(5)

_post_onset, _post_cancel = poster(FixationOnset, SaccadeOnset, PursuitOnset, BlinkOnset, LossOnset), poster(Cancel)


class Onsets(Struct):
    eye: int
    kind: int  # what subscribers believe is going on
    index: int  # the point that told them
    onset: float
    kind_before: int
    x: float  # where gaze was before the last loss
    y: float
    claim: int  # the kind of an onset that settled points have reached but not yet borne out
    claim_onset: float


@kernel
def label_of(point: Point) -> int:
    return LOST if point.lid or is_lost(point) else int(point.label)


@kernel
def _cancel(onsets: Onsets, outbox: Outbox, now: float, kind: int, onset: float) -> None:
    message = _post_cancel(outbox, now)
    message.eye, message.which, message.onset = onsets.eye, _TOPIC_INDEX[kind], onset


@kernel
def withdraw(onsets: Onsets, point: Point, outbox: Outbox, now: float) -> None:
    """Cancel the saccade onset that an unsettled point set off, if any."""
    if point.announced == SACCADE:
        point.announced = 0
        _cancel(onsets, outbox, now, SACCADE, point.onset)


@kernel
def _was_retracted(onsets: Onsets, track: Track) -> bool:
    """Whether nothing is left of the saccade that was announced."""
    if onsets.index <= track.settled:
        return False
    for index in range(onsets.index - 1, track.newest):
        if label_of(at(track, index)) == SACCADE:
            return False
    return True


@kernel
def _change(onsets: Onsets, track: Track, outbox: Outbox, now: float, kind: int) -> None:
    if kind == PSO:
        # It has no onset of its own, but a saccade after it is a new one.
        onsets.kind = PSO if onsets.kind == SACCADE else onsets.kind
        return
    if onsets.kind == SACCADE and _was_retracted(onsets, track):
        withdraw(onsets, at(track, onsets.index), outbox, now)
        if kind == onsets.kind_before:
            onsets.kind = kind
            return

    label, first = min(kind, LOST), track.newest
    while first > max(track.settled, onsets.index + (onsets.kind != 0)) and label_of(at(track, first - 1)) == label:
        first -= 1
    if not (kind == LOSS and onsets.kind == BLINK):
        onsets.onset = at(track, first).t
    onsets.kind_before, onsets.kind, onsets.index = onsets.kind, kind, track.newest
    point = at(track, track.newest)
    point.announced, point.onset = kind, onsets.onset
    message = _post_onset(outbox, now, int(_TOPIC_INDEX[kind]))
    message.eye, message.onset, message.p = (
        onsets.eye,
        onsets.onset,
        math.nan if point.lid or is_lost(point) else point.p,
    )
    message.x, message.y = (onsets.x, onsets.y) if is_lost(point) else (point.x, point.y)


@apart
def announce(onsets: Onsets, track: Track, outbox: Outbox, now: float, label: int) -> None:
    """Say so if the newest point, with this live label, starts something."""
    point = at(track, track.newest)
    kind = label
    if label == LOST:
        outlasted = onsets.kind == BLINK and is_lost(point) and point.t - onsets.onset > LONGEST_BLINK
        kind = LOSS if point.absent or outlasted or onsets.kind == LOSS else BLINK
    if kind != onsets.kind and label != UNCLASSIFIED:
        _change(onsets, track, outbox, now, kind)


@kernel
def drop_claim(onsets: Onsets, outbox: Outbox, now: float) -> None:
    if onsets.claim:
        _cancel(onsets, outbox, now, onsets.claim, onsets.claim_onset)
        onsets.claim = 0


@kernel
def check_claim(onsets: Onsets, point: Point, outbox: Outbox, now: float, label: int, label_before: int) -> None:
    """Hold the onsets against a point that settles with `label`."""
    if point.announced:
        drop_claim(onsets, outbox, now)
        if min(point.announced, LOST) != label_before:  # a brief event may be over by the time it is noticed
            onsets.claim, onsets.claim_onset = int(point.announced), point.onset
    if min(onsets.claim, LOST) == label:
        onsets.claim = 0
