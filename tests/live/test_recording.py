import errno
import io
import os
import sys
import time

import msgpack
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

import rtgaze
from rtgaze import log
from rtgaze.cli import main
from rtgaze.cli.verify import verify
from rtgaze.files import File, mcap
from rtgaze.live import recorder
from rtgaze.live.pump import Pump
from tests.conftest import ROOT
from tests.helpers import engines, of, running, serving, until
from tests.live.followers import Counting
from tests.live.rig import open_here

COUNTING = {f"{Counting.__module__}:Counting": {}}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A whole recording, and the messages that its session heard."""
    path = tmp_path_factory.mktemp("recorded") / "whole.mcap"
    options = {"binocular": True, "loss": 0.01, "seconds": 20, "speed": 10, "detector": "ivt", "threshold": 55}
    screen = rtgaze.Screen((1920, 1080), (531, 299), 600)
    with rtgaze.open("sim", screen=screen, record=path, followers=COUNTING, **options) as gaze:
        gaze.mark("één")
        gaze.target(1, 2)
        gaze.pause()
        assert gaze.status.recording
        heard, samples = list(gaze), gaze.samples()
        assert not gaze.status.recording
    return path, heard, samples


def rewritten(source, path, change):
    """A copy in which `change(channel, fields)` has had its way; it drops a record by returning True."""
    writer, channels = Writer(str(path)), {}
    writer.start("rtgaze")
    for channel, payload in mcap.Stored(File(source)).records():
        if not change(channel, fields := msgpack.unpackb(payload)):
            channels[channel] = channels.get(channel) or writer.register_channel(channel, "msgpack", 0)
            writer.add_message(channels[channel], 0, msgpack.packb(fields), 0)
    writer.finish()
    return path


def test_a_recording_replays_to_what_was_heard_with_its_own_settings(recorded):
    path, heard, samples = recorded
    replayed = rtgaze.replay(path).messages
    assert {"marker", "target", "tally", "event.saccade"} <= {message.topic for message in heard}
    for topic in {message.topic for message in heard + replayed}:
        assert of(replayed, topic) == of(heard, topic)
    recording = rtgaze.read(path)
    for name in ("t", "left_x", "right_y", "left_pupil", "eyes"):
        assert np.array_equal(recording.samples[name], samples[name], equal_nan=True)
    assert (recording.screen.px, recording.markers[0].text) == ((1920, 1080), "één")
    info = recording.info()
    assert (info["samples"], info["version"], info["assumptions"]) == (10_000, rtgaze.__version__, [])


def test_a_recording_can_be_served_again(recorded):
    with open_here(f"replay:{recorded[0]}", speed=100, followers=COUNTING) as gaze:
        assert of(list(gaze), "event.") == of(recorded[1], "event.")


def test_a_recording_is_private_and_other_mcap_tools_open_it(recorded):
    assert sys.platform == "win32" or recorded[0].stat().st_mode & 0o777 == 0o600
    with recorded[0].open("rb") as stream:
        found = make_reader(stream, validate_crcs=True).iter_messages("said/marker")
        assert [msgpack.unpackb(message.data)["text"] for *_, message in found] == ["één"]


def test_verify_passes_and_counts(recorded, capsys):
    assert main(["replay", str(recorded[0]), "--verify"]) == 0
    assert f"all {len(recorded[1])} messages" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda c, f: c == "said/event.saccade" and f.update(x=99.0), r"event.saccade number 0, .* with x=99.0, but"),
        (lambda c, f: c == "said/tally" and f.update(saccades=-1), r"tally number 0, .* saccades=-1"),
        (lambda c, f: c == "said/tally" and f["samples"] > 0, "tally .* is in replay but was not sent"),
        (lambda c, f: c == "log" and f["command"] == "marker", "marker number 0, .* replay lacks it"),
        (lambda c, f: c == "setup" and f["settings"].update(threshold=20.0), "but replay gives"),
        (lambda c, f: c == "setup" and f.update(format=2), "newer format; upgrade"),
    ],
)
def test_verify_names_the_first_difference(recorded, tmp_path, change, expected):
    with pytest.raises(rtgaze.Error, match=expected):
        verify([rewritten(recorded[0], tmp_path / "changed.mcap", change)])


def test_columns_are_found_by_name(recorded, tmp_path):
    def reshape(channel, fields):
        if "columns" in fields:
            fields["columns"] = {"of_another_version": ["<i2", b"\0\0"], **dict(reversed(fields["columns"].items()))}

    verify([rewritten(recorded[0], tmp_path / "other.mcap", reshape)])


def test_format_1_stays_readable():
    path = ROOT / "tests/live/simulated_format_1.mcap"
    info = rtgaze.read(path).info()
    assert (info["samples"], info["markers"], info["targets"]) == (120, 1, 1)
    assert of(rtgaze.replay(path).messages, "event.saccade")


def test_a_file_cut_anywhere_verifies_up_to_the_cut(recorded, tmp_path):
    whole, path, counts = recorded[0].read_bytes(), tmp_path / "cut.mcap", []
    for share, tail in ((0.31, b""), (0.5, bytes(5000)), (0.77, b""), (0.999, b"")):
        path.write_bytes(whole[: int(share * len(whole))] + tail)
        verify([path])
        counts.append(rtgaze.read(path).info()["samples"])
    assert counts == sorted(counts) and counts[0] > 0 and counts[-1] == 10_000


def test_damage_costs_only_its_chunk_and_is_named(recorded, tmp_path):
    data = bytearray(recorded[0].read_bytes())
    data[len(data) // 2] ^= 0xFF
    (path := tmp_path / "damaged.mcap").write_bytes(data)
    info = rtgaze.read(path).info()
    assert 5000 < info["samples"] < 10_000 and "damaged" in info["assumptions"][0]
    with pytest.raises(rtgaze.Error, match="damaged"):
        verify([path])


def test_other_files_are_refused(tmp_path, arff):
    with pytest.raises(rtgaze.Error, match="holds no messages"):
        verify([arff])
    writer = Writer(str(tmp_path / "robot.mcap"))
    writer.start("ros2")
    writer.finish()
    with pytest.raises(rtgaze.Error, match="rtgaze did not record it"):
        rtgaze.read(tmp_path / "robot.mcap")


def test_after_kill_9_only_the_last_moment_is_missing(tmp_path, capsys):
    path = tmp_path / "killed.mcap"
    with serving("sim", "--record", path) as (server, port), rtgaze.connect(str(port)) as gaze:
        gaze.wait("event.saccade", timeout=30)
        size = path.stat().st_size
        until(lambda: path.stat().st_size > size)  # a busy machine may have held the writer back until now
        time.sleep(0.15)
        last = until(gaze.latest).t
        server.kill()
        server.wait()
    assert rtgaze.read(path).t[-1] > last - 0.5
    verify([path])
    assert "cut short" in capsys.readouterr().out


def test_recordings_begun_in_mid_stream_verify(tmp_path):
    paths = [tmp_path / "first.mcap", tmp_path / "second.mcap"]
    with rtgaze.open("sim", speed=5, followers=COUNTING) as gaze:
        gaze.target(3, 4)
        gaze.set_regions([rtgaze.Rectangle("all", 0, 0, 100, 100)])
        gaze.mark("far ahead", gaze.now() + 1e6)
        for path in paths:
            gaze.wait("tally", timeout=30, since=gaze.now())
            gaze.mark("before")
            gaze.start_recording(path)
            assert gaze.status.recording
            with pytest.raises(rtgaze.Error, match="already running"):
                gaze.start_recording(tmp_path / "third.mcap")
            gaze.wait("tally", timeout=30, since=gaze.mark("during") + 0.5)
            gaze.stop_recording()
            assert not gaze.status.recording
            verify([path])
        with pytest.raises(rtgaze.Error, match="never overwritten"):
            gaze.start_recording(paths[0])
        with rtgaze.connect(gaze.address) as guest, pytest.raises(rtgaze.Error, match="only the owner"):
            guest.start_recording(tmp_path / "third.mcap")
    assert [marker.text for marker in of(gaze.poll(), "marker")] == ["before", "during"] * 2 + ["far ahead"]
    for path in paths:
        recording = rtgaze.read(path)
        assert [(target.x, target.y) for target in recording.targets] == [(3, 4)]
        assert of(rtgaze.replay(path).messages, "region.enter")[0].name == "all"
        assert {"during", "far ahead"} <= {marker.text for marker in recording.markers}
    assert sorted(tmp_path.iterdir()) == paths


@pytest.mark.parametrize(
    ("name", "expected"), [("old.mcap", "never overwritten"), ("no/new.mcap", "check the folder"), ("a.csv", "mcap")]
)
def test_a_bad_path_is_refused_before_anything_starts(tmp_path, name, expected):
    (tmp_path / "old.mcap").write_text("precious")
    with pytest.raises(rtgaze.Error, match=expected):
        Pump("sim", None, record=tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
    assert not engines()


class Disk(io.FileIO):
    """A file on a disk with `room` bytes left."""

    room = 0

    def write(self, data):
        if not Disk.room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        written = super().write(data[: Disk.room])
        Disk.room -= written
        return written


@pytest.mark.parametrize("freed", [True, False])
def test_a_full_disk_is_reported_while_events_go_on(tmp_path, monkeypatch, capsys, freed):
    monkeypatch.setattr(recorder, "open", lambda path, *_, **__: Disk(path, "x"), raising=False)
    Disk.room, path = 60_000, tmp_path / "full.mcap"
    pump = Pump("sim", None, record=path, speed=3)
    with running(pump) as gaze:
        until(lambda: "No space left" in gaze.status.error)
        assert gaze.wait("event.saccade", timeout=30, since=(later := gaze.now()))
        if freed:
            Disk.room = 1 << 30
            until(lambda: not gaze.status.error)
            pump.record(None)
        else:
            with pytest.raises(rtgaze.Error, match=r"stopped early \(No space left"):
                pump.record(None)
    assert "No space left" in capsys.readouterr().err
    verify([path])
    t = rtgaze.read(path).t
    assert (t[-1] > later) == freed and np.allclose(np.diff(t), 0.002)


def test_a_refused_command_is_not_recorded(tmp_path):
    with running(Pump("sim", None, record=tmp_path / "a.mcap")) as gaze:
        until(gaze.latest)
        with pytest.raises(rtgaze.Error, match="not a usable time"):
            gaze.request("marker", text="never", t=1e300)
        gaze.request("pause")
    assert [entry for entry in rtgaze.read(tmp_path / "a.mcap").log() if not hasattr(entry, "dtype")] == [log.Pause()]
