import json
import os
import threading
from contextlib import closing

import numpy as np
import pytest

import rtgaze
from rtgaze import log
from rtgaze.live.pump import Pump
from rtgaze_drivers.lsl import Lsl
from rtgaze_drivers.lsl.layout import Layout
from tests.drivers.rig import SCREEN, looking, played, served, simulated, staring
from tests.helpers import of, running, until

pylsl = pytest.importorskip("pylsl")


def layout(labels, **options):
    return Layout("mine", [{"label": label} for label in labels], SCREEN, Lsl.Options(**options))


def test_liblsl_is_kept_on_loopback():
    assert os.environ["LSLAPICFG"].endswith("lsl_api.cfg")
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo("any", source_id="any"))
    assert outlet.get_info().session_id() == "rtgaze-test"  # so the file was read


@pytest.mark.parametrize("relay", ["pupil", "neon", "tobii", "titta", "eyelink", "gazepoint"])
def test_each_relay_is_known_by_its_channels(relay):
    gaze = looking(0.4).copy()
    for name in ("left_x", "left_y", "right_x", "right_y", "x", "y"):
        gaze[name][30:50] = np.nan
    gaze["right_pupil"] += 1
    _, heard, status = played("lsl", gaze, relay, ["wrong-rate"])
    got = heard.samples
    assert status.device["relay"] == relay.replace("tobii", "generic")
    assert (status.screen is None) == (relay in ("pupil", "neon"))
    np.testing.assert_allclose(got["x"], gaze["x"], atol=1e-3)
    np.testing.assert_allclose(got["y"], gaze["y"], atol=1e-3)
    np.testing.assert_allclose(np.diff(got["t"]), 0.005, atol=1e-4)
    if relay != "gazepoint":
        for name in ("left_pupil", "right_pupil"):
            np.testing.assert_allclose(got[name][:30], gaze[name][:30], atol=1e-3)


def test_the_eyelink_relays_unrecorded_eye_is_not_the_corner_of_the_screen():
    gaze = staring(0.1)
    gaze["eyes"] = log.RIGHT
    got = played("lsl", gaze, "eyelink")[1].samples
    assert (got["eyes"] == log.RIGHT).all() and got["x"] == pytest.approx(2.2)


def test_a_stream_without_metadata_needs_a_map():
    with simulated("lsl", staring(0.1), faults=["no-metadata"]) as relay, pytest.raises(rtgaze.Error, match="columns="):
        Lsl(relay.source[4:], SCREEN, Lsl.Options())
    options = {"columns": "right_x=4,right_y=5,right_pupil=6", "units": "px"}
    got = played("lsl", staring(0.1), faults=["no-metadata"], **options)[1].samples
    assert (got["x"], got["y"], got["pupil"]) == (pytest.approx(2.2), pytest.approx(-3), pytest.approx(4))


def test_a_map_by_label_with_validity_and_a_lost_value():
    read = layout(["ok", "h", "v"], columns="x=h,y=v,valid=ok", units="norm", origin="bottom-left", lost_value=-1).read
    assert read([1, 0.1, 0.9], 0)[3][:2] == pytest.approx(SCREEN.to_degrees(192, 108))
    assert np.isnan([read(values, 0)[3][0] for values in ([0, 0.1, 0.9], [1, -1, -1], [1, 1e8, 1e8])]).all()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "does not settle its units"),
        ({"columns": "x=1,y=9"}, "no channel '9'"),
        ({"columns": "x=1"}, "lack a position"),
        ({"columns": "t=1,x=1,y=2"}, "no use for the column t"),
    ],
)
def test_what_is_unclear_is_refused(options, expected):
    with pytest.raises(rtgaze.Error, match=expected):
        layout("xy", **options)


def test_stamps_on_the_trackers_own_clock_are_brought_to_the_hosts():
    relay, heard, _ = played("lsl", staring(0.2), faults=["other-clock"])
    assert heard.samples["t"][0] == pytest.approx(relay.started, abs=0.5)


def test_the_one_gaze_stream_is_taken_and_two_are_a_question():
    with simulated("lsl", staring(1), "gazepoint"):
        with closing(Lsl("", SCREEN, Lsl.Options())) as source:
            assert source.status()["stream"] == "GazepointEyeTracker"
        with simulated("lsl", staring(1), "tobii"), pytest.raises(rtgaze.Error, match=r"2 such.*'Tobii'"):
            Lsl("", SCREEN, Lsl.Options())


def test_marker_streams_may_come_late_and_keep_their_stamps_though_their_clock_is_slow_to_answer(monkeypatch):
    pushed, correction = threading.Event(), pylsl.StreamInlet.time_correction

    def slow(inlet, timeout):
        if inlet.channel_count == 1 and not hasattr(inlet, "asked"):
            inlet.asked = pushed.wait(60)
            raise pylsl.util.TimeoutError
        return correction(inlet, timeout)

    monkeypatch.setattr(pylsl.StreamInlet, "time_correction", slow)
    with served("lsl", staring(60), markers="*") as (_, session, _):
        words = pylsl.StreamOutlet(pylsl.StreamInfo("words", "Markers", 1, 0, "string", "w"))
        codes = pylsl.StreamOutlet(pylsl.StreamInfo("codes", "Markers", 1, 0, "int32", "c"))
        until(lambda: session.status.device["markers"] == ["codes", "words"])
        now, stamp = session.now(), pylsl.local_clock()
        words.push_sample(["x" * (2 << 20)])
        words.push_sample(["één"], stamp - 5)
        codes.push_sample([17], stamp - 4)
        pushed.set()
        heard = sorted((marker.t, marker.text) for marker in (session.wait("marker", 30), session.wait("marker", 30)))
        assert heard == [(pytest.approx(now - 5, abs=0.1), "één"), (pytest.approx(now - 4, abs=0.1), "17")]
        until(lambda: session.status.device["garbage"] == 1)


def test_gaze_and_events_go_out_as_streams_only_when_asked():
    with running(Pump("sim", None)):
        assert not pylsl.resolve_byprop("name", "rtgaze", timeout=0.2)
    with running(Pump("sim", None, lsl_out=True, binocular=True)) as session:
        found = [pylsl.resolve_byprop("name", name, timeout=30)[0] for name in ("rtgaze", "rtgaze events")]
        gaze, events = map(pylsl.StreamInlet, found)
        assert gaze.info(30).get_channel_labels()[:4] == ["x", "y", "pupil", "left_x"]
        session.samples()
        values, stamp = gaze.pull_sample(30)
        ahead = pylsl.local_clock() - session.now()
        until(lambda: session.latest().t > stamp - ahead + 0.1)
        own = session.samples()
        assert own["t"][own["x"] == values[0]] + ahead == pytest.approx([stamp], abs=0.05)
        while (event := events.pull_sample(30))[0][0] != "event.saccade":
            pass
        fields = json.loads(event[0][1])
        assert event[1] - ahead == pytest.approx(fields["onset"], abs=0.05)
        until(lambda: fields["amplitude"] in [saccade.amplitude for saccade in of(session.poll(), "event.saccade")])
        del gaze, events


def test_a_relay_that_was_replaced_without_hanging_up_is_found(monkeypatch):
    monkeypatch.setattr("rtgaze_drivers.lsl.source.PROBE_PERIOD", 0.1)
    with simulated("lsl", staring(0.1)) as relay, closing(Lsl(relay.source[4:], SCREEN, Lsl.Options())) as source:
        source.start()
        source._uid = "that of a stream whose machine has since restarted"
        until(lambda: not source.read(0.01) and source.status()["reconnects"])
