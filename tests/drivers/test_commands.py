import re
import shlex
import subprocess

import pytest

import rtgaze
from rtgaze.cli import main
from tests.drivers.rig import looking, simulated, staring
from tests.helpers import RTGAZE, free_port
from tests.live.rig import open_here


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(rtgaze, "open", open_here)


def test_simulate_says_how_to_connect_and_doctor_reports_what_it_sees(arff, capsys):
    command = [*RTGAZE, "simulate", "gazepoint", arff, "--port", "0", "--fault", "acks"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as simulator:
        try:
            arguments = shlex.split(simulator.stderr.readline().partition("rtgaze serve")[2])
            assert main(["doctor", *arguments, "--seconds", "2"]) == 0
        finally:
            simulator.kill()
    report = capsys.readouterr().out
    assert float(re.search(r"rate +([\d.]+) Hz", report)[1]) == pytest.approx(250, rel=0.02)
    assert re.search(r"noise +0\.\d+ degrees", report) and re.search(r"clock +the host's is [-+]\d", report)


def test_doctor_gives_the_usual_cause_of_silence(capsys):
    with simulated("pupil", looking(60), faults=["uncalibrated"]) as capture:
        assert main(["doctor", capture.source, "--seconds", "1"]) == 1
    assert "until it is calibrated" in capsys.readouterr().err


def test_doctor_notices_gaze_off_the_screen(capsys):
    with simulated("gazepoint", staring(60, x=35)) as control:
        flags = ["--screen", "1920x1080", "--size-mm", "531x299", "--distance-mm", "600", "--seconds", "1.5"]
        assert main(["doctor", control.source, *flags]) == 0
    assert "most gaze is off the screen" in capsys.readouterr().out


def test_a_device_without_an_open_protocol_is_served_until_its_recording_ends(monkeypatch, capsys):
    pytest.importorskip("pylink")
    for process_wide in ("signal.signal", "gc.freeze"):
        monkeypatch.setattr(process_wide, lambda *_: None)
    assert main(["simulate", "eyelink", "--seconds", "0.3", "--publish", str(free_port())]) == 0
    assert "serving a simulated eyelink" in capsys.readouterr().err


def test_forms_and_faults_are_listed_and_checked(capsys):
    assert main(["simulate", "pupil", "--list"]) == 0
    assert "forms: 3d, 2d, surface" in capsys.readouterr().out
    assert main(["simulate", "pupil", "--fault", "fire", "--seconds", "1"]) == 2
    assert "use one of stall, outage" in capsys.readouterr().err
