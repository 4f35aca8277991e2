"""The shim, used as EyeLink scripts use pylink."""

import math

import numpy as np
import pytest

import rtgaze
import rtgaze_drivers.pylink as pylink
from rtgaze.cli.verify import verify
from rtgaze_drivers.pylink import constants
from rtgaze_drivers.pylink.parser import Parser
from rtgaze_drivers.pylink.tracker import Display, SampleData
from tests.drivers.rig import SCREEN
from tests.helpers import free_port, of, until
from tests.live.rig import open_here, serving_here


@pytest.fixture(autouse=True)
def fresh(monkeypatch, tmp_path):
    monkeypatch.setattr(pylink.EyeLink, "chosen", None)
    monkeypatch.chdir(tmp_path)
    yield
    if link := pylink.getEYELINK():
        link.close()


def test_a_script_runs_on_a_replay_and_its_data_file_is_a_recording(arff, tmp_path):
    pylink.use(f"replay:{arff}", speed=3, detector="ivt")
    tracker = pylink.EyeLink("127.0.0.1")
    tracker.openDataFile("P01.EDF")
    tracker.setOfflineMode()
    assert float(tracker.getTrackerVersionString().split()[-1]) > 5
    tracker.sendCommand("screen_pixel_coords = 0 0 959 539")
    pylink.openGraphicsEx(pylink.EyeLinkCustomDisplay())
    tracker.doTrackerSetup()
    assert (tracker.doDriftCorrect(480, 270, 1, 1), tracker.getNewestSample()) == (0, None)
    assert tracker.startRecording(1, 1, 1, 1) == 0 and tracker.waitForBlockStart(100, 1, 0)
    assert pylink.getEYELINK().eyeAvailable() == 1
    tracker.sendMessage("TRIALID 1")
    assert tracker.getNewestSample().getTime() == pytest.approx(tracker.trackerTime(), abs=2000)
    items = []
    while tracker.isRecording() == pylink.TRIAL_OK:
        pylink.msecDelay(5)
        while code := tracker.getNextData():
            items.append(tracker.getFloatData())
            assert items[-1].getType() == code
    tracker.stopRecording()
    items += tracker
    tracker.closeDataFile()
    assert tracker.receiveDataFile("P01.EDF", str(tmp_path / "p01.edf")) > 0
    tracker.close()
    with pytest.raises(RuntimeError, match="closed"):
        tracker.sendCommand("anything")

    samples = [item for item in items if isinstance(item, pylink.tracker.Sample)]
    recording = rtgaze.read(arff)
    assert len(samples) > 1000 and np.diff([sample.getTime() for sample in samples]) == pytest.approx(4)
    assert samples[-1].getLeftEye() is None and samples[-1].isRightSample()
    across = np.array([sample.getRightEye().getGaze()[0] for sample in samples])
    expected = np.nan_to_num(recording.raw["x"][-len(samples) :] / 2, nan=pylink.MISSING_DATA)
    assert across == pytest.approx(expected)

    codes = [item.getType() for item in items if item.getType() != pylink.SAMPLE_TYPE]
    assert all(end == start + 1 for start, end in zip(codes[::2], codes[1::2], strict=False))
    settled = [m.amplitude for m in of(rtgaze.replay(arff, detector="ivt").messages, "event.saccade")]
    ours = [math.hypot(*item.getAmplitude()) for item in items if isinstance(item, pylink.EndSaccadeEvent)]
    assert all(min(abs(amplitude - other) for other in ours) < 0.5 for amplitude in settled[-8:-1])
    verify([tmp_path / "p01.mcap"])
    assert [marker.text for marker in rtgaze.read(tmp_path / "p01.mcap").markers] == ["TRIALID 1"]


def test_a_script_joins_a_server_and_filters_its_events():
    with serving_here("sim", binocular=True, speed=3) as (_, port):
        tracker = pylink.EyeLink(f"tcp://127.0.0.1:{port}")
        with pytest.raises(RuntimeError, match="--record"):
            tracker.openDataFile("P01.EDF")
        tracker.sendCommand("link_event_filter = LEFT,SACCADE,FIXUPDATE")
        tracker.startRecording(1, 1, 0, 1)
        assert tracker.eyeAvailable() == 2 and until(tracker.getSampleRate) == 500
        items = []
        until(lambda: items.extend(tracker.waitForNextData()) or len({item.getType() for item in items}) >= 3)
    assert {item.getType() for item in items} == {pylink.STARTSACC, pylink.ENDSACC, pylink.FIXUPDATE}
    assert {item.getEye() for item in items} == {0}


def test_events_alternate_and_a_flicker_of_the_label_is_none():
    display, parser = Display(SCREEN, 0, 0, *SCREEN.px), Parser(1)
    labels = np.repeat([1, 2, 1, 2, 4, 1, 5, 3], [50, 2, 48, 20, 5, 75, 100, 30])
    x = np.where(labels == 5, np.nan, np.interp(np.arange(len(labels)), [99, 119], [0, 2]))
    points = [SampleData(display, float(t), x[t], -x[t] / 2, math.nan) for t in range(len(labels))]
    events = [event for point, label in zip(points, labels, strict=True) for event in parser.take(point, label)]
    events = [event for event in events if event.getType() != pylink.FIXUPDATE]
    assert [event.getType() for event in events] == [7, 8, 5, 6, 7, 8, 3, 4, 7]
    assert [(event.getStartTime(), event.getEndTime()) for event in events[1::2]] == [
        (0, 99), (100, 124), (125, 199), (200, 299),
    ]  # fmt: skip
    saccade = events[3]
    assert (saccade.getAmplitude(), saccade.getAngle()) == ((2, 1), pytest.approx(-26.57, abs=0.01))
    assert saccade.getPeakVelocity() == pytest.approx(111.8, abs=0.1)
    assert saccade.getStartGaze() == (960, 540) and saccade.getStartPPD() == pytest.approx((37.9, 37.8), abs=0.1)
    assert events[7].getStartGaze() == (pylink.MISSING_DATA,) * 2 and events[7].getStartPupilSize() == 0


def test_a_dummy_gives_no_data_and_a_failure_is_a_runtime_error(monkeypatch):
    monkeypatch.setattr(rtgaze, "open", open_here)
    dummy = pylink.EyeLink(None)
    assert (dummy.isConnected(), dummy.startRecording(1, 1, 1, 1), dummy.sendMessage("x")) == (-1, 0, 0)
    assert (dummy.getNextData(), dummy.getNewestSample(), dummy.eyeAvailable()) == (0, None, 2)
    with pytest.raises(RuntimeError, match="Gazepoint Control"):
        pylink.EyeLink(f"gazepoint:127.0.0.1:{free_port()}", screen=SCREEN)


def test_names_and_numbers_are_those_of_real_pylink():
    real = pytest.importorskip("pylink")
    numbers = {name: value for name, value in vars(constants).items() if name.isupper()}
    assert numbers == {name: getattr(real, name) for name in numbers}
    for name in ("EyeLink", "Sample", "EndSaccadeEvent", "StartFixationEvent"):
        ours = {method for method in dir(getattr(pylink, name)) if method[0].islower()}
        assert ours - set(dir(getattr(real, name))) <= {"chosen", "current", "session"}
