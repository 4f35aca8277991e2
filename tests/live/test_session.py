import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

import rtgaze
from rtgaze import log
from rtgaze.live import pipes, remote
from rtgaze.live.inbox import Inbox
from rtgaze.live.pump import OVERDUE, Pump
from rtgaze.live.source import Source
from rtgaze.messages.stream import Marker
from tests.conftest import ROOT
from tests.helpers import engines, free_port, of, running, topics, until
from tests.live.rig import open_here, serving_here


def test_a_session_gives_the_messages_and_samples_of_replay(arff):
    replayed = rtgaze.replay(arff)
    with rtgaze.open(f"replay:{arff}", speed=30) as gaze:
        assert list(gaze) == replayed.messages
        assert np.array_equal(gaze.samples()["label"], replayed.live_labels)
        assert (gaze.latest().t, gaze.screen.px, gaze.status.state) == (11.996, (1920, 1080), "ended")
        assert not gaze.missed
        with pytest.raises(rtgaze.Error, match="the source is over"):
            gaze.standing()
    assert not engines()


def test_an_experiments_calls():
    with rtgaze.open("sim") as gaze:
        saccade = gaze.wait("onset.saccade", timeout=30)
        assert gaze.wait("event.loss", timeout=0.01) is None
        assert saccade.t <= until(gaze.latest).t + 0.002 <= gaze.now() + 0.002
        before, stamp, after = gaze.now(), gaze.mark("flip"), gaze.now()
        assert before <= stamp <= after
        assert gaze.wait("marker", timeout=30) == Marker(stamp, "flip")
        assert topics(gaze.poll())[0] == "onset.fixation"
        with pytest.raises(rtgaze.Error, match=r"no topic starts with 'saccade'"):
            gaze.wait("saccade")
        assert gaze.request("target", x=np.float32(1), y=np.int64(2))["ok"]
        with pytest.raises(rtgaze.Error, match="cannot be sent"):
            gaze.mark("\udc80")
        gaze.mark("last")
    last = gaze.poll()
    assert of(last, "event.")[-1].truncated
    assert of(last, "marker")[0].text == "last"
    with pytest.raises(rtgaze.Error, match="closed"):
        gaze.latest()


def test_wait_passes_over_a_stale_onset_but_poll_keeps_it():
    with open_here("sim") as gaze:
        first = gaze.wait("event.saccade", timeout=30)
        assert gaze.wait("onset.saccade", timeout=30).onset >= first.offset
        assert of(gaze.poll(), "onset.saccade")[0].onset < first.offset


def test_a_looped_replay_runs_on_in_time(arff):
    with open_here(f"replay:{arff}", speed=100, loop=True) as gaze:
        ends = [gaze.wait("block", timeout=30).t for _ in range(2)]
        assert ends == pytest.approx([11.996, 24.092])
        assert gaze.now() >= ends[-1]


def test_a_client_survives_a_restart():
    with serving_here("sim", free_port()) as (_, port):
        gaze = rtgaze.connect(port, timeout=30)
        first_run, sample = gaze.status.run, until(gaze.latest)
    with gaze, serving_here("sim", port):
        until(lambda: gaze.status.run != first_run)
        restarted = gaze.mark("again")
        assert gaze.wait("marker", timeout=30).text == "again"
        assert until(lambda: gaze.latest().t > restarted > sample.t)
        assert gaze.now() == pytest.approx(time.perf_counter(), abs=1)


def test_a_client_that_joins_late_can_ask_for_the_regions():
    with open_here("sim") as owner:
        owner.set_regions([rtgaze.Circle("face", 1, 2, 3)])
        assert owner.wait("regions", timeout=30)
        with rtgaze.connect(owner.address) as guest:
            assert [command.regions for command in guest.standing()] == [(rtgaze.Circle("face", 1, 2, 3),)]


def test_a_distant_server_s_clock_is_read_however_slowly_it_replies(monkeypatch):
    class Distant(Pump):
        def obey(self, request):
            time.sleep(1.5 * remote.QUICK_REPLY)
            return super().obey(request) | {"host": time.perf_counter() + 1000}

    monkeypatch.setattr(remote, "FIRST_REPLY", 30)
    with running(Distant("sim", None, detector="ivt")) as gaze:
        assert gaze.now() == pytest.approx(time.perf_counter() + 1000, abs=30)


@pytest.mark.parametrize(
    ("options", "expected"), [({"screen": (1920, 1080)}, "is no screen"), ({"seed": object()}, "cannot be sent")]
)
def test_an_option_of_the_wrong_kind_is_explained(options, expected):
    with pytest.raises(rtgaze.Error, match=expected):
        rtgaze.open("sim", **options)


def test_a_frozen_program_never_starts_itself_again(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(rtgaze.Error, match="rtgaze serve"):
        rtgaze.open("sim")


def main():
    """A child that lasts until it is told to finish."""
    list(pipes.receive(pipes.claim_streams()[0]))


def test_a_child_finishes_though_a_forked_worker_holds_its_pipe():
    child = pipes.spawn(__name__)
    with os.fdopen(os.dup(child.stdin.fileno()), "wb"):
        pipes.reap(child, 60)
    assert child.returncode == 0


def test_no_server_and_a_wrong_source_are_explained():
    with pytest.raises(rtgaze.Error, match="rtgaze serve"):
        rtgaze.connect(str(free_port()), timeout=0.1)
    with pytest.raises(rtgaze.Error, match=r"no source is called 'simm'; use one of .*sim"):
        rtgaze.open("simm")
    assert not engines()


def test_a_dead_engine_is_an_error_not_a_silence():
    with rtgaze.open("sim") as gaze:
        (child,) = engines()
        child.kill()
        with pytest.raises(rtgaze.Error, match="died"):
            gaze.wait("block")
        for read in (gaze.latest, gaze.samples):
            with pytest.raises(rtgaze.Error, match="died"):
                until(lambda read=read: read() is False)
        for call in (lambda: gaze.mark("unheard"), gaze.standing, lambda: gaze.start_recording("unwritten.mcap")):
            with pytest.raises(rtgaze.Error, match="died"):
                call()


def test_a_script_needs_no_main_guard_and_its_engine_dies_with_it(tmp_path):
    script = tmp_path / "experiment.py"
    script.write_text(
        "import rtgaze\ngaze = rtgaze.open('sim')\nprint(gaze.wait('metrics').topic, flush=True)\ninput()"
    )
    with subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline().strip() == b"metrics"
        child = psutil.Process(parent.pid).children(recursive=True)[-1]  # on Windows, launchers come between
        parent.kill()
    with suppress(psutil.NoSuchProcess):
        until(lambda: child.status() == psutil.STATUS_ZOMBIE)


def test_a_script_that_quits_without_closing_leaves_a_whole_recording(tmp_path):
    script = "from tests.live.rig import open_here; import sys\n"
    script += "gaze = open_here('sim', record=sys.argv[1], detector='ivt'); gaze.wait(); gaze.mark('last')"
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.mcap"], cwd=ROOT, check=True)
    recording = rtgaze.read(tmp_path / "a.mcap")
    assert (recording.markers[0].text, recording.info()["assumptions"]) == ("last", [])


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_a_forked_copy_of_the_script_quits_and_leaves_the_engine_alone():
    script = """
import os, signal, sys, rtgaze
with rtgaze.open("sim", detector="ivt") as gaze:
    if not os.fork():
        signal.alarm(60)
        sys.exit()
    assert os.wait()[1] == 0
    gaze.mark("after")
    assert gaze.wait("marker", timeout=30)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_an_engine_ends_with_its_parent_though_a_forked_copy_lives_on():
    script = """
import os, psutil, rtgaze
gaze = rtgaze.open("sim", detector="ivt")
(engine,) = psutil.Process().children()
if not os.fork():
    print(engine.pid, flush=True)
os.read(0, 1)
os._exit(0)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        engine = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
        with suppress(psutil.NoSuchProcess):
            until(lambda: engine.status() == psutil.STATUS_ZOMBIE)


class Dying(Source):
    """Gives half a second of gaze, and then nothing."""

    def start(self):
        self._left = [log.samples(50, t=time.perf_counter() + np.arange(-50, 0) / 100, x=0, y=0)]

    def read(self, timeout):
        time.sleep(timeout)
        return [self._left.pop()] if self._left else []


def test_a_source_that_falls_silent_is_reported_and_its_events_close():
    with rtgaze.open(Dying("", None, None), detector="ivt") as gaze:
        assert (gaze.status.source, gaze.status.detector) == ("custom", "ivt")
        assert gaze.wait("event.fixation", timeout=30).duration == pytest.approx(0.5)
        until(lambda: gaze.status.state == "stalled")
        assert "onset.loss" in topics(gaze.poll())


class HeldUp(Source):
    """Gives gaze at every read but one, after which its process gets no turn for a while."""

    def start(self):
        gaze = log.samples(100, t=time.perf_counter() + np.arange(100) / 100, x=0, y=0)
        self._reads = iter([[gaze[:50]], [], [gaze[50:]], [log.End()]])

    def read(self, timeout):
        if not (entries := next(self._reads)):
            time.sleep(1.2 * OVERDUE)
        return entries


def test_a_pump_that_is_held_up_reports_no_loss():
    with rtgaze.open(HeldUp("", None, None), detector="ivt") as gaze:
        assert topics(list(gaze), "event.") == ["event.fixation"]


def test_an_inbox_counts_gaps_but_not_restarts():
    inbox = Inbox()
    for seq in (5, 6, 9, 0, 1):
        inbox.count("metrics", seq)
    assert inbox.missed == {"metrics": 2}
