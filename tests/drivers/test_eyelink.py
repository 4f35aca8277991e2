import threading
from unittest import mock

import numpy as np
import pytest

import rtgaze
from rtgaze import log
from rtgaze.cli.verify import verify
from rtgaze.live.pump import Pump
from tests.drivers.rig import SCREEN, looking, played, simulated, source_of, staring
from tests.helpers import of, topics, until

pytest.importorskip("pylink")


@pytest.mark.parametrize("form", ["flagged", "fractional"])
def test_2000_hz_in_either_form_among_events_and_across_the_wrap(form):
    gaze = looking(0.3, 2000)
    _, heard, status = played("eyelink", gaze, form, ["events", "ms-wrap", "own-pixels"])
    got = heard.samples
    assert len(got) == 600 and not any(status.dropped.values())
    assert np.diff(got["t"]) == pytest.approx(0.0005, rel=0.011)
    assert got["left_x"] == pytest.approx(gaze["left_x"])
    assert status.device["clock_resets"] == 1


def test_one_eye_a_blink_and_an_overflow():
    gaze = staring(0.9)
    gaze["right_x"][120:145] = np.nan
    _, heard, status = played("eyelink", gaze, faults=["one-eye", "overflow"], expected=160)
    assert (heard.samples["eyes"] == log.RIGHT).all() and np.isnan(heard.samples["left_x"]).all()
    assert [name for name in topics(heard.messages, "event.") if name != "event.fixation"] == [
        "event.loss",
        "event.blink",
    ]
    assert (status.device["overflows"], status.dropped["out_of_range"]) == (1, 0)


def test_a_refusal_to_record_is_an_error():
    with simulated("eyelink", staring(1), faults=["start-fails"]) as host, source_of("eyelink", host) as source:
        with pytest.raises(rtgaze.Error, match=r"would not start recording \(code -1\)"):
            Pump(source, None, SCREEN).run()
        host.down()
        with pytest.raises(rtgaze.Error, match=r"no EyeLink answers at 127\.0\.0\.1"):
            Pump(source, None, SCREEN)


class Watched:
    """A link that notes who calls what."""

    def __init__(self, link):
        self._link, self.threads, self.calls = link, set(), set()

    def __getattr__(self, name):
        self.threads.add(threading.current_thread())
        self.calls.add(name)
        return getattr(self._link, name)


def test_the_experiments_own_link_is_only_read_and_only_on_its_thread(tmp_path):
    with simulated("eyelink", looking(60), faults=["between-trials"]) as host:
        link = Watched(host.source)
        with rtgaze.open(link, screen=SCREEN, detector="ivt") as gaze:
            gaze.start_recording(tmp_path / "own.mcap")
            assert until(gaze.latest).eyes == log.BOTH
            assert gaze.wait("block", timeout=30).reason == "pause"
            until(lambda: gaze.status.state == "paused")
            stamp = gaze.mark("next trial")
            assert gaze.wait("event.saccade", timeout=30, since=stamp)
            with pytest.raises(rtgaze.Error, match="not a usable time"):
                gaze.mark("never", 1e300)
        heard = gaze.poll()
    assert link.threads == {threading.current_thread()}
    assert not link.calls & {"close", "startRecording", "stopRecording", "setOfflineMode", "sendCommand"}
    assert not of(heard, "event.loss") and of(heard, "marker")[0].text == "next trial"
    assert of(heard, "event.")[-1].truncated
    verify([tmp_path / "own.mcap"])


def test_an_owned_link_that_breaks_or_closes_is_a_loss_and_is_left_alone():
    with simulated("eyelink", staring(60), faults=["outage"]) as host:
        link = Watched(host.source)
        with rtgaze.open(link, screen=SCREEN, detector="ivt") as gaze:
            until(lambda: gaze.latest() and host.elapsed > 0.8)
            until(lambda: host.elapsed >= 1)  # so that some samples wait in the queue right through the outage
            loss = until(lambda: (loss := gaze.wait("event.loss", timeout=30)).duration > 0.9 and loss)
            assert loss.onset < host.started + 1.1
            host.source.close()
            link.calls.clear()
            until(lambda: "closed" in gaze.status.error)
    assert link.calls == {"isConnected"}


def test_a_dummy_link_has_no_data_and_no_clock():
    answers = {"isConnected": -1, "getNextData": 0, "trackerTimeUsec": -1.0, "isRecording": 0, "resetData": 0}
    dummy = mock.Mock(["getFloatData", *answers], **{f"{name}.return_value": value for name, value in answers.items()})
    with rtgaze.open(dummy, screen=SCREEN, detector="ivt") as gaze:
        until(lambda: "sends no samples" in gaze.status.error)
        assert gaze.latest() is None and np.isnan(gaze.status.device["clock_offset"])


def test_an_unknown_object_is_refused():
    with pytest.raises(rtgaze.Error, match="no source takes a dict"):
        rtgaze.open({})
