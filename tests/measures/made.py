"""Gaze, targets and events whose measures are known."""

import numpy as np

import rtgaze
from rtgaze import log
from rtgaze.measures.catalogue import evaluate, select
from rtgaze.measures.span import Settings, Span
from rtgaze.measuring import measure
from rtgaze.messages.stream import Target
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import fixation
from tests.helpers import of

DETECTORS = sorted({"ibdt", rtgaze.detectors.DEFAULT})


def row(table, *names):
    """Mark a test as checking these rows of one of the review's tables."""

    def mark(test):
        test.rows = {*getattr(test, "rows", ()), *((table, name) for name in names)}
        return test

    return mark


def blank(cls, onset, offset, **fields):
    """An event with only these measures."""
    known = {"t": offset, "eye": "combined", "onset": onset, "offset": offset, "duration": offset - onset}
    return cls(**dict.fromkeys(cls.__struct_fields__, np.nan) | known | {"truncated": False, "sample": 0} | fields)


def targets(t, z):
    return [Target(float(a), float(b.real), float(b.imag)) for a, b in zip(t, np.asarray(z, complex), strict=True)]


def of_span(names, t, z, events=(), target=(), **settings):
    """Numbers and curves in one map, with no engine in between."""
    z, stop = np.asarray(z, complex), t[-1] + t[1] - t[0]
    span = Span(t[0], stop, stop - t[0], t, z.real, z.imag, events, events, target, settings=Settings(**settings))
    numbers, curves = evaluate(span, select(names))
    return numbers | curves


def of_events(names, events, **settings):
    t = np.arange(0, events[-1].offset, 0.001)
    return of_span(names, t, 0 * t, events, **settings)


def through_engine(names, t, z, target=(), **options):
    z = np.asarray(z, complex)
    entries = [*target, log.samples(len(t), t=t, x=z.real, y=z.imag)]
    return measure(entries, names, **options).recording.row(0, named=True)


def events_of(movements, topic, **tracker):
    gaze = simulate(movements=[fixation(1), *movements, fixation(1)], **tracker)
    return of(rtgaze.detect(gaze.t, gaze.x, gaze.y, detector="ibdt").messages, topic)


def noise(t, size=0.02, seed=0):
    return np.random.default_rng(seed).normal(0, size, (len(t), 2)) @ [1, 1j]


def jump(t, onset, step):
    """A minimum-jerk saccade on the main sequence."""
    u = np.clip((t - onset) / (0.021 + 0.0022 * abs(step)), 0, 1)
    return step * u**3 * (10 - 15 * u + 6 * u**2)
