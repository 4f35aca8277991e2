"""Simulated exams without sockets: the same plan, observer, engine and follower, in one loop."""

import itertools
from functools import cache

import numpy as np

import rtgaze
from rtgaze import log, plugins
from rtgaze.clinic.cues import Open
from rtgaze.clinic.plan import Plan
from rtgaze.simulate.observer import Observer, Traits

EXACT = {"blinks": 0, "latency_sd": 0}


def sit(name, stimulus=None, **traits):
    """The log of an exam, and its observer."""
    plan, observer = Plan(name, {"seed": 1, **(stimulus or {})}), Observer(plugins.configure(Traits, traits, "sim"))
    entries = []
    for t in (100 + frame / 60 for frame in itertools.count()):
        if not (frame := plan.frame(t)):
            break
        for cue in frame.marks:
            observer.anti = isinstance(cue, Open) and cue.kind == "antisaccade"
        entries += [*frame.entries(t), observer.see(t, frame.target)]
    return entries, observer


def scored(entries, norms=None, detector="ivt", eyes="separate"):
    engine = rtgaze.Engine(detector, eyes=eyes, followers={"exam": {"norms": norms}})
    copies = (entry.copy() if isinstance(entry, np.ndarray) else entry for entry in [*entries, log.End()])
    return [message for entry in copies for message in engine.feed(entry) if message.topic.startswith("exam.")]


def trials(messages, kind, eye="left"):
    return [m for m in messages if m.topic == "exam.trial" and m.kind == kind and m.eye == eye]


def column(found, name):
    return np.array([trial.values[name] for trial in found])


@cache
def lissajous(**traits):
    return sit("lissajous", **traits)[0]
