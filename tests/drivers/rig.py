"""A simulator and its driver, in this process. No test may reach a vendor's discovery or its real link."""

import time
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
        self.messages, self._samples = [], []

    def publish(self, topic, fields):
        self.messages.append(rtgaze.messages.BY_TOPIC[topic](**fields))

    def publish_gaze(self, samples):
        self._samples.append(samples.copy())

    @property
    def samples(self):
        return np.concatenate([log.samples(0), *self._samples])


@contextmanager
def served(device, samples, form=None, faults=(), screen=SCREEN, **options):
    """The simulator, a session on its driver, and all that the pump gave out."""
    with ExitStack() as stack:
        simulator = stack.enter_context(simulated(device, samples, form, faults))
        source, heard = stack.enter_context(source_of(device, simulator)), Heard()
        pump = Pump(source, None, screen, [heard], **{"detector": "ivt"} | simulator.options | options)
        yield simulator, stack.enter_context(running(pump)), heard


def played(device, samples, form=None, faults=(), expected=None, **options):
    """All of `samples` through a driver: the simulator, what was heard, and the last status."""
    with served(device, samples, form, faults, **options) as (simulator, _, heard):
        assert simulator.finished.wait(60)
        until(lambda: len(heard.samples) >= (simulator.sent if expected is None else expected), 10)
        time.sleep(0.02)  # for any that is doubled
    return simulator, heard, heard.messages[-1]
