"""A simulator and its driver, in this process. No test may reach a vendor's discovery or its real link."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from unittest import mock

import numpy as np
import pytest

import rtgaze
from rtgaze import log, plugins
from rtgaze.live.pump import Pump
from rtgaze.simulate import simulate
from tests.conftest import ROOT
from tests.helpers import running, until

SCREEN = rtgaze.Screen((1920, 1080), (531, 299), 600)
NEEDS = {"lsl": "pylsl", "eyelink": "pylink", "tobii": "tobii_research", "neon": "pupil_labs.realtime_api"}
DEVICES = ["lsl", "eyelink", "tobii", "pupil", "neon", "gazepoint"]


@cache
def looking(seconds, rate=200):
    """Simulated binocular gaze."""
    return simulate(seconds, rate=rate, binocular=True, seed=3).samples


def staring(seconds, rate=200, x=2.0, y=-3.0):
    """Gaze in which any saccade is the driver's fault."""
    t = np.arange(round(seconds * rate)) / rate
    left, right = {"left_x": x - 0.2, "left_pupil": 3.0}, {"right_x": x + 0.2, "right_pupil": 4.0}
    return log.samples(len(t), t=t, eyes=log.BOTH, left_y=y, right_y=y, **left, **right)


@cache
def real():
    """Two seconds of a real binocular EyeLink recording at 500 Hz, or None without `../shared`."""
    path = ROOT.parent / "shared/files/eyelink_asc/cili_binoRemote500.asc"
    if not path.exists():
        return None
    samples = rtgaze.read(path, screen=rtgaze.Screen((1024, 768), (400, 300), 600)).samples[:1000].copy()
    samples["t"] = np.round(samples["t"] - samples["t"][0], 4)
    return samples


@contextmanager
def simulated(device, samples, form=None, faults=()):
    if device in NEEDS:
        pytest.importorskip(NEEDS[device])
    with plugins.load("simulator", device, {})(samples, SCREEN, form, faults) as simulator:
        yield simulator


@contextmanager
def source_of(device, simulator):
    """An EyeLink through the driver's own connection, with the simulator in place of pylink's constructor."""
    if device == "eyelink":
        with mock.patch("pylink.EyeLink", simulator.connect):
            yield "eyelink:127.0.0.1"
    else:
        yield simulator.source


class Heard:
    """An output that keeps everything."""

    def __init__(self):
        self.messages, self._rows = [], bytearray()
        self.first = None  # when gaze first came

    def publish(self, topic, fields):
        self.messages.append(rtgaze.messages.BY_TOPIC[topic](**fields))

    def publish_gaze(self, samples):
        self.first = self.first or time.perf_counter()
        self._rows += samples.tobytes()

    @property
    def samples(self):
        return np.frombuffer(self._rows.copy(), log.SAMPLE)


@contextmanager
def rigged(device, samples, form=None, faults=(), screen=SCREEN, **options):
    """The simulator, a pump on its driver that has not started, and all that the pump gives out."""
    with simulated(device, samples, form, faults) as simulator, source_of(device, simulator) as source:
        heard = Heard()
        yield simulator, Pump(source, None, screen, [heard], **{"detector": "ivt"} | simulator.options | options), heard


@contextmanager
def served(*arguments, **options):
    """The same with the pump running, and a session in its place."""
    with rigged(*arguments, **options) as (simulator, pump, heard), running(pump) as session:
        yield simulator, session, heard


def play(simulator, pump, heard, expected=None):
    """All of the samples through the driver: the simulator, what was heard, and the last status."""
    pump._source.can_stall = False  # a silence could only be a busy machine's
    with running(pump):
        assert simulator.finished.wait(60)
        until(lambda: len(heard.samples) >= (simulator.sent if expected is None else expected), 10)
        time.sleep(0.02)  # for any that is doubled
    return simulator, heard, heard.messages[-1]


def played(*arguments, expected=None, **options):
    with rigged(*arguments, **options) as rig:
        return play(*rig, expected)


def together(job, rigs):
    """A future of `job(*rig)` for each of a dict of rigs. Simulators play in real time, so tests share it."""
    futures, ready = {key: Future() for key in rigs}, {}
    with ExitStack() as stack:
        for key, rig in rigs.items():  # first, since making one would hold up those that are playing
            try:
                ready[key] = stack.enter_context(rig)
            except (Exception, pytest.skip.Exception) as error:
                futures[key].set_exception(error)
        with ThreadPoolExecutor(len(rigs)) as threads:
            return futures | {key: threads.submit(job, *rig) for key, rig in ready.items()}
