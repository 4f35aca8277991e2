"""Simulated exams without sockets: the same plan, observer, engine and follower, in one loop."""

from functools import cache

import numpy as np

import rtgaze
from rtgaze import log, plugins
from rtgaze.clinic.norms import fit_norms
from rtgaze.clinic.plan import Plan, Stimulus
from rtgaze.messages.stream import Target
from rtgaze.simulate.observer import Observer, Traits
from tools.bench_clinic import watched

EXACT = {"blinks": 0, "latency_sd": 0}
FIGURE = Stimulus(seconds=8).figure


def sit(name, stimulus=None, check=False, **traits):
    """The log of an exam, and its observer. Nobody reads the instructions, and the accuracy check is on request."""
    plan, observer = Plan(name, {"seed": 1, **(stimulus or {})}), Observer(plugins.configure(Traits, traits, "sim"))
    if not check:
        del plan.scenes[1 : next(i for i, scene in enumerate(plan.scenes) if i and scene.text)]
    plan.scenes = [scene._replace(seconds=0.3) if scene.text else scene for scene in plan.scenes]
    return watched(plan, observer, start=100), observer


def stalled(entries, *stalls):
    """As if the display had frozen from each start to each stop."""
    return [e for e in entries if not (isinstance(e, Target) and any(start < e.t < stop for start, stop in stalls))]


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
    return sit("lissajous", {"seconds": 8}, rate=250, **traits)[0]


def controls(count, seed=0):
    """Made-up features that are correlated, as real ones are."""
    mixing = np.array([[0.02, 0.01, 0.01], [0, 0.02, 0.01], [0, 0, 0.02]])
    return np.random.default_rng(seed).normal(size=(count, 3)) @ mixing + [0.02, 0.07, 0.1]


@cache
def some_norms():
    return fit_norms(controls(20), FIGURE, simulated=True)


def write_table(path, entries, restart=None):
    """As another program would save the exam: one gaze point and the target, and no cues."""
    rows = np.concatenate([entry for entry in entries if isinstance(entry, np.ndarray)])
    shown = np.array([(entry.t, entry.x, entry.y) for entry in entries if isinstance(entry, Target)])
    target = shown[np.searchsorted(shown[:, 0], rows["t"] + 1e-9) - 1, 1:]
    t = rows["t"] - (restart - 100) * (rows["t"] >= restart) if restart else rows["t"]
    table = np.column_stack([t, rows["x"], rows["y"], target])
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, table, "%.5f", ",", header="time_s,x_deg,y_deg,target_x,target_y", comments="")
    return path
