"""How well exams give back known faults, through the live path: python tools/score_exams.py [LABELLED_NPZ_FOLDER...]

With folders, also how the exam's own saccades agree with people's labels on real gaze.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from rtgaze import labels
from rtgaze.clinic.movements import profile, with_own_events
from rtgaze.clinic.plan import Plan
from rtgaze.evaluate import load
from rtgaze.examining import Sitting
from rtgaze.geometry import Floats
from rtgaze.measures.span import Span
from rtgaze.messages.events import Saccade
from rtgaze.simulate.observer import Observer, Traits
from rtgaze.stimulus.conductor import Conductor
from rtgaze.stimulus.running import SIMULATED_SCREEN
from rtgaze.stimulus.simulated import simulated_session

SMALLEST = 2.0  # degrees of a labelled saccade, as of an answer to a step


def sit(name: str, stimulus: dict[str, int] | None = None, **traits: Any) -> tuple[Sitting, Observer]:
    observer = Observer(Traits(**traits))
    with simulated_session(observer, SIMULATED_SCREEN, None, None, eyes="separate", followers={"exam": {}}) as session:
        conductor = Conductor(Plan(name, {"seed": 0, **(stimulus or {})}), session, lambda message: None)
        conductor.run_unseen()
    conductor.listen()
    return Sitting.of(conductor.messages, None), observer


def values(sitting: Sitting, kind: str, name: str) -> Floats:
    """A row for each trial, and a column for each eye."""
    return np.array([trial.values[name] for trial in sitting.trials if trial.kind == kind]).reshape(-1, 2)


def errors(what: str, found: Floats, truth: Any, scale: float = 1) -> None:
    off = (found - truth) * scale
    scored = f"{np.isfinite(off).sum()} of {off.size}"
    print(f"{what}: mean error {np.nanmean(off):+.3f}, worst {np.nanmax(np.abs(off)):.3f}, over {scored}", flush=True)


def simulated() -> None:
    for rate, top_speed in ((60, 1000), (250, 1000), (1000, 1000), (500, 50)):
        sitting, observer = sit("saccade", rate=rate, top_speed=top_speed, saccade_gain=0.8, blinks=0)
        truth, case = [[answer.latency] for answer in observer.answers[-24:]], f"{rate} Hz, up to {top_speed}°/s"
        errors(f"latency in ms, {case}", values(sitting, "saccade", "latency"), truth, 1000)
        errors(f"gain, {case}", values(sitting, "saccade", "gain"), 0.8)
    errors("peak velocity in °/s, slowed", values(sitting, "saccade", "peak_velocity"), 50)
    sitting, observer = sit("antisaccade", errors=0.4, blinks=0)
    wrong = [[answer.wrong] for answer in observer.answers[-24:]]
    errors(f"antisaccade errors, {np.sum(wrong)} made", values(sitting, "antisaccade", "direction_errors"), wrong)
    for gain, lag in ((0.95, 0.01), (0.6, 0.08)):
        sitting, _ = sit("pursuit", pursuit_gain=gain, lag=lag, wobble=0.0)
        for kind in ("step-ramp", "sinusoid", "lissajous"):
            errors(f"{kind} gain of {gain}", values(sitting, kind, "gain"), gain)
            if kind != "step-ramp":
                errors(f"{kind} lag in ms, of {lag}", values(sitting, kind, "lag"), lag, 1000)
    for noise in (0.02, 0.05):
        found = values(sit("step-ramp", {"trials": 24}, noise=noise, blinks=0)[0], "step-ramp", "pursuit_latency")
        errors(f"pursuit latency in ms, with {noise}° of noise", found, Traits().pursuit_latency, 1000)
    for slow in (2, 15):
        found = values(sit("fixation", nystagmus=slow)[0], "fixation", "slow_phase_velocity")
        errors(f"slow phase in %, of {slow}°/s", found, slow, 100 / slow)


def real(folder: Path) -> None:
    delays = []
    for each in load([folder]):
        z, edges = each.x + 1j * each.y, np.diff(each.truth == labels.SACCADE, prepend=False, append=False)
        span = with_own_events(Span(each.t[0], each.t[-1], 0, each.t, each.x, each.y, [], []))
        for first, last in np.flatnonzero(edges).reshape(-1, 2):
            if abs(z[last - 1] - z[first]) >= SMALLEST:
                own = [s for s in span.of(Saccade) if s.onset < each.t[last - 1] and s.offset > each.t[first]]
                delays.append(profile(span.signal, own[0])[0] - each.t[first] if own else np.nan)
    low, middle, high = 1000 * np.nanquantile(delays, [0.1, 0.5, 0.9])
    found = f"{np.isfinite(delays).mean():.1%} of {len(delays)} labelled saccades found"
    print(f"{folder.name}: {found}; onset less the label's: median {middle:+.1f} ms, 10-90% {low:+.1f} to {high:+.1f}")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        real(Path(argument))
    simulated()
