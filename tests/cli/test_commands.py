import errno
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections import Counter
from unittest import mock

import pytest

import rtgaze
from rtgaze.cli import main
from rtgaze.cli.lines import describe
from rtgaze.live.pump import Pump
from rtgaze.messages.stream import Marker
from tests.helpers import RTGAZE, free_port
from tests.live.rig import open_here, serving_here


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run


def test_demo_shows_events_in_the_terminal(run, monkeypatch):
    monkeypatch.setattr(rtgaze, "open", open_here)
    status, out, _ = run("demo", "--terminal", "--seconds", 3, "--set", "speed=10")
    assert status == 0
    assert all(word in out for word in ("simulated", "fixation", "saccade", "500 Hz"))


def test_doctor_tries_the_pipeline(run):
    status, out, _ = run("doctor")
    assert status == 0
    assert "works" in out


def test_listen_prints_until_the_source_is_over(run, arff):
    with serving_here(f"replay:{arff}", speed=50) as (_, port):
        status, out, _ = run("listen", port, "--topic", "event.", "--json")
    expected = [m.topic for m in rtgaze.replay(arff).messages if m.topic.startswith("event.")]
    assert (status, [json.loads(line)["topic"] for line in out.splitlines()]) == (0, expected)


def test_listen_fails_if_it_has_missed_what_it_was_to_print(run, monkeypatch):
    monkeypatch.setattr(rtgaze.Session, "missed", Counter({"event.saccade": 3, "metrics": 2}))
    with serving_here("sim", seconds=0.05) as (_, port):
        status, _, err = run("listen", port, "--topic", "event")
    assert status == 1 and "3 messages were missed" in err


def test_a_marker_s_text_is_always_shown():
    assert describe(Marker(1.0, "combined")).split() == ["1.000", "marker", "text='combined'"]


@pytest.mark.parametrize("name", ["SIGTERM", "SIGBREAK" if sys.platform == "win32" else "SIGHUP"])
def test_serve_finishes_its_recording_when_told_to_end(run, monkeypatch, tmp_path, name):
    handlers = {}
    monkeypatch.setattr(signal, "signal", handlers.__setitem__)
    monkeypatch.setattr(signal, "getsignal", lambda _: signal.SIG_DFL)
    monkeypatch.setattr("gc.freeze", lambda: None)
    turn = Pump.turn
    monkeypatch.setattr(Pump, "turn", lambda *given: turn(*given) and not handlers[getattr(signal, name)]())
    assert run("serve", "sim", "--publish", free_port(), "--record", tmp_path / "a.mcap")[0] == 0
    assert rtgaze.read(tmp_path / "a.mcap").info()["assumptions"] == []


def test_output_that_cannot_be_written_is_one_line(run):
    with mock.patch("sys.stdout", **{"write.side_effect": [OSError(errno.ENOSPC, "No space left"), 0, 0]}):
        status, _, err = run("--version")
    assert (status, err.count("\n")) == (1, 1) and "No space left" in err


def test_output_is_utf_8_whatever_the_console_expects(arff, tmp_path):
    named = shutil.copy(arff, tmp_path / "眼.arff")
    command = [*RTGAZE, "replay", named, arff, "--json", "--detector", "ivt"]
    run = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True, check=True)
    assert "眼" in run.stdout.decode()


def test_options_come_from_a_config_file_and_flags_win(run, arff, tmp_path):
    config = tmp_path / "lab.toml"
    config.write_text("detector = 'ivt'\nwindow = 2\n[screen]\npx = [1920, 1080]\nmm = [531, 299]\ndistance_mm = 900")
    _, out, _ = run("replay", arff, "--json", "--config", config, "--distance-mm", 300, "--set", "threshold=90")
    screen = rtgaze.Screen((1920, 1080), (531, 299), 300)
    expected = rtgaze.replay(arff, screen=screen, detector="ivt", window=2, threshold=90).messages
    assert [json.loads(line).get("x") for line in out.splitlines()] == [getattr(m, "x", None) for m in expected]


@pytest.mark.parametrize(
    ("arguments", "status", "cure"),
    [
        ("replay --fast", 2, "rtgaze replay --help"),
        ("replay {arff} --detector ivy", 2, "use one of"),
        ("replay {arff} --screen 1920x1080", 2, "add --size-mm and --distance-mm"),
        ("replay {arff} --screen wide", 2, "WIDTHxHEIGHT"),
        ("replay {arff} --set window", 2, "NAME=VALUE"),
        ("replay {arff} --config {arff}", 2, "not TOML"),
        ("replay missing.arff", 1, "check the path"),
        ("listen --topic saccade", 2, "no topic starts with 'saccade'"),
        ("doctor sim --set screen=1920x1080", 2, "screen cannot be set"),
        ("serve sim --set lsl_out=perhaps", 2, "for lsl_out"),
        ("serve sim --publish {free} --set publish=5590", 2, "no option 'publish'"),
        ("serve sim --publish nowhere", 2, "give one like"),
        ("serve sim --publish 0.0.0.0:5590", 2, "not loopback"),
        ("serve sim --publish {busy}", 1, "choose others with --publish"),
    ],
)
def test_a_mistake_gets_one_line_with_its_cure(run, arff, arguments, status, cure):
    busy = free_port()
    with socket.create_server(("127.0.0.1", busy + 1)):
        got, out, err = run(*(word.format(arff=arff, busy=busy, free=busy + 2) for word in arguments.split()))
    assert (got, out, err.count("\n")) == (status, "", 1)
    assert cure in err
