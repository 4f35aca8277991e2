"""Each region's fixations, dwell times and transitions, from messages: a replay's, or those that a session has read."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from rtgaze.messages import Message
from rtgaze.messages.events import Event, Fixation, Pursuit
from rtgaze.messages.stream import BlockEnd
from rtgaze.messages.triggers import Enter, Leave, Regions


class Summary(NamedTuple):
    """Pursuit counts as fixation, since that is how a moving region is looked at. What never happened is NaN."""

    first_fixation: float  # how long after the region was set it began; 0 if it was under way
    first_duration: float
    fixations: int
    visits: int  # those with a fixation: a saccade that only flies over is none
    dwell_time: float  # fixation time in a visit, on average
    total_dwell: float
    fixation_ratio: float  # `total_dwell` over that of all regions
    transitions: dict[str, int]  # how often each other region was visited next


class _Visit(NamedTuple):
    name: str
    waited: float
    durations: list[float]


def summarise_regions(messages: Iterable[Message]) -> dict[str, Summary]:
    """By region. A fixation, cut to the time for which a region was set, belongs to the visit that holds its middle."""
    blocks: list[list[Message]] = [[]]
    for message in messages:
        blocks[-1].append(message)
        if isinstance(message, BlockEnd):
            blocks.append([])
    shown: dict[str, float] = {}
    visits = [_visits(block, shown) for block in blocks]
    own, transitions = defaultdict(list), defaultdict[str, Counter[str]](Counter)
    for block in visits:
        for visit in block:
            own[visit.name].append(visit)
        for before, after in pairwise(block):
            transitions[before.name].update({after.name} - {before.name})
    everywhere = sum(sum(visit.durations) for block in visits for visit in block)
    return {name: _summary(own[name], everywhere, dict(transitions[name])) for name in shown}


def _summary(visits: list[_Visit], everywhere: float, transitions: dict[str, int]) -> Summary:
    if not visits:
        return Summary(math.nan, math.nan, 0, 0, math.nan, 0.0, 0.0 if everywhere else math.nan, {})
    durations = [duration for visit in visits for duration in visit.durations]
    total, count = sum(durations), len(visits)
    return Summary(
        visits[0].waited, durations[0], len(durations), count, total / count, total, total / everywhere, transitions
    )


def _visits(block: list[Message], shown: dict[str, float]) -> list[_Visit]:
    """Those with a fixation, in order. `shown` is kept up with when each region was set, or NaN once it is gone."""
    spans: list[tuple[float, float, str, float, float]] = []  # a visit, and the life of its region
    entered: dict[str, tuple[float, float]] = {}
    eye = None
    for message in block:
        if isinstance(message, Regions):
            kept = {r.name: shown[r.name] for r in message.regions if not math.isnan(shown.get(r.name, math.nan))}
            shown |= dict.fromkeys(shown, math.nan) | {region.name: message.t for region in message.regions} | kept
        elif isinstance(message, Enter):
            eye, entered[message.name] = message.eye, (message.t, shown.setdefault(message.name, math.nan))
        elif isinstance(message, Leave):
            eye, (_, since) = message.eye, entered.pop(message.name, (0, shown.setdefault(message.name, math.nan)))
            until = message.offset if message.reason == "ended" else math.inf
            spans.append((message.onset, message.offset, message.name, since, until))
        elif isinstance(message, BlockEnd) and message.reason == "clock reset":
            shown |= dict.fromkeys(shown, math.nan)
    spans += [(onset, math.inf, name, since, math.inf) for name, (onset, since) in entered.items()]

    looks: list[Event] = [m for m in block if isinstance(m, Fixation | Pursuit) and m.eye == eye]
    starts, ends, visits = [look.onset for look in looks], [look.offset for look in looks], []
    for onset, offset, name, since, until in sorted(spans):
        near = looks[bisect_right(ends, onset) : bisect_left(starts, offset)]
        cut = [(max(look.onset, since), min(look.offset, until)) for look in near]
        if held := [(start, end) for start, end in cut if onset <= (start + end) / 2 < offset]:
            visits.append(_Visit(name, held[0][0] - since, [end - start for start, end in held]))
    return visits
