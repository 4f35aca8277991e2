"""What every driver must do, shown against its simulator."""

import sys
import time
from functools import cache, partial

import numpy as np
import pytest

import rtgaze
from rtgaze import plugins
from rtgaze.engine import Engine
from rtgaze.offline import Result
from tests.drivers.rig import DEVICES, NEEDS, SCREEN, looking, play, real, rigged, staring, together
from tests.helpers import free_port, of, running, topics, until

# What each protocol's numbers can hold: degrees, and seconds.
PRECISION = {"gazepoint": (5e-4, 1e-5), "neon": (1e-5, 2e-5), "tobii": (1e-9, 2e-6)}


def test_the_contract_covers_every_simulator():
    assert set(plugins.installed("simulator")) == set(DEVICES) <= set(plugins.installed("source"))


@pytest.fixture(scope="module")
def recording():
    gaze = looking(2, 500) if real() is None else real()
    rigs = {device: rigged(device, gaze, "all" if device == "neon" else None) for device in DEVICES}
    alone = {"gazepoint": rigs.pop("gazepoint")}  # its times come from arrivals, which the others would delay
    whole = partial(play, expected=len(gaze))
    return gaze, together(whole, rigs) | together(whole, alone)


@pytest.mark.parametrize("device", DEVICES)
def test_a_recording_arrives_whole_and_gives_the_events_of_replay(recording, device):
    gaze, plays = recording
    simulator, heard, status = plays[device].result()
    degrees, seconds = PRECISION.get(device, (1e-9, 1e-6))
    got = heard.samples
    assert len(got) == len(gaze) and not any(status.dropped.values())
    for name in ("left_x", "left_y", "right_x", "right_y"):
        np.testing.assert_allclose(got[name], gaze[name], rtol=0, atol=degrees)
    for name in ("left_pupil", "right_pupil"):
        np.testing.assert_allclose(got[name], gaze[name], rtol=0, atol=0.01)
    np.testing.assert_allclose(got["device_t"] - got["device_t"][0], gaze["t"], rtol=0, atol=seconds)
    np.testing.assert_allclose(np.diff(got["t"]), np.diff(gaze["t"]), rtol=0.011, atol=seconds)
    latency = heard.first - simulator.started if device == "gazepoint" else 0  # its clock cannot be read
    assert -0.05 < got["t"][-1] - simulator.started - gaze["t"][-1] < 0.05 + latency  # on the host's clock

    gaze = gaze.copy()
    gaze["t"] = got["t"]  # how far a correction of the clock stretches them depends on the machine's load
    live, replayed = of(heard.messages, "event."), of(Result(Engine("ivt"), [gaze]).messages, "event.")
    assert len(of(replayed, "event.saccade")) >= 3
    assert [(m.topic, m.sample) for m in live] == [(m.topic, m.sample) for m in replayed]
    for one, other in zip(of(live, "event.saccade"), of(replayed, "event.saccade"), strict=True):
        assert one.amplitude == pytest.approx(other.amplitude, abs=4 * degrees)


STALLS = [(device, "stall") for device in DEVICES]
OUTAGES = [*((device, "outage") for device in DEVICES), ("lsl", "outage no-source-id"), ("neon", "silent-end")]


def recover(simulator, pump, heard):
    with running(pump) as session:
        since = until(lambda: simulator.started > 0 and simulator.started + 2)
        loss = session.wait("event.loss", timeout=30, since=since)
        until(lambda: session.status.state == "streaming" and not session.status.error)
        assert abs(session.now() - heard.samples["t"][-1]) < 0.5
    return loss, heard


@cache
def interrupted(are_stalls):
    """In two groups, since a process can hold only one simulated EyeLink or Tobii."""
    gaze, rigs = staring(60, 100), {}
    for name in ("left_x", "right_x"):
        gaze[name][gaze["t"] > 1.5] += 12  # the eyes move while nobody sees
    for device, fault in STALLS if are_stalls else OUTAGES:
        form = "tobii" if "no-source-id" in fault else None  # for a name of its own
        rigs[device, fault] = rigged(device, gaze, form, fault.split())
    return together(recover, rigs)


@pytest.mark.parametrize(("device", "fault"), STALLS + OUTAGES)
def test_an_interruption_is_reported_and_is_a_loss_never_a_saccade(device, fault):
    loss, heard = interrupted(fault == "stall")[device, fault].result()
    assert loss and loss.duration >= 0.99
    assert not {"onset.saccade", "event.saccade", "event.blink", "block"} & set(topics(heard.messages))
    stalled = next(m for m in of(heard.messages, "status") if m.state == "stalled" and m.t > loss.onset)
    assert stalled.error and stalled.t - loss.onset < 1
    assert heard.messages[-1].device["reconnects"] >= (fault != "stall")
    assert heard.messages[-1].device["connected"]
    assert heard.samples["x"][-1] == pytest.approx(14, abs=0.01)


@pytest.mark.parametrize("device", sorted(NEEDS))
def test_a_missing_package_is_named(device, monkeypatch):
    for name in [NEEDS[device], *(name for name in sys.modules if name.startswith(NEEDS[device] + "."))]:
        monkeypatch.setitem(sys.modules, name, None)
    source = plugins.load("source", device, {})
    with pytest.raises(rtgaze.Error, match=rf"pip install 'rtgaze\[{device}\]'"):
        source("127.0.0.1", SCREEN, source.Options())


@pytest.mark.parametrize(
    ("device", "cure"),
    [
        ("lsl", "start the tracker's relay"),
        ("pupil", "start it"),
        ("neon", "Companion"),
        ("gazepoint", "start Gazepoint"),
    ],
)
def test_an_absent_device_is_explained_in_time(device, cure):
    pytest.importorskip(NEEDS.get(device, "zmq"))
    source, start = plugins.load("source", device, {}), time.monotonic()
    with pytest.raises(rtgaze.Error, match=cure):
        source(f"127.0.0.1:{free_port()}", SCREEN, source.Options(timeout=0.2))
    assert time.monotonic() - start < 30


@pytest.mark.parametrize("device", ["eyelink", "gazepoint", "mouse"])
def test_geometry_is_never_invented(device, monkeypatch):
    monkeypatch.setitem(sys.modules, "pylink", None)
    source = plugins.load("source", device, {})
    with pytest.raises(rtgaze.Error, match="--screen, --size-mm and --distance-mm"):
        source("127.0.0.1", None, source.Options())
