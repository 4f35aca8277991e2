"""The manual's examples, against a stand-in for PsychoPy that keeps a 240 Hz frame rate."""

import runpy
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

import rtgaze
from tests.conftest import ROOT
from tests.helpers import of, serving

EXAMPLES = ROOT / "docs" / "examples"


class Window:
    clientSize = np.array([1920, 1080])

    def __init__(self):
        self.drawn, self.frames, self.calls = [], [], []

    def callOnFlip(self, *call):
        self.calls.append(call)

    def clearBuffer(self):
        self.drawn = []

    def flip(self):
        time.sleep(1 / 240)
        for function, *arguments in self.calls:
            function(*arguments)
        self.frames.append(self.drawn)
        self.drawn, self.calls = [], []

    def close(self):
        pass


class Stimulus:
    def __init__(self, window, text="picture", pos=(0, 0), **looks):
        self.window, self.text, self.pos = window, text, np.array(pos)

    def draw(self):
        self.window.drawn.append(self.text)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs an example on gaze that rests at each `x` in turn, and presses Esc once it has shown `enough`.

    Gives its output and its frames.
    """

    def run(name, places, seconds, enough, *arguments):
        window = Window()
        visual = SimpleNamespace(Window=lambda fullscr, units: window, TextStim=Stimulus, Rect=Stimulus)
        event = SimpleNamespace(getKeys=lambda keys: keys if enough(window.frames) else [])
        psychopy = SimpleNamespace(visual=visual, event=event)
        x = np.convolve(np.repeat(places, round(500 * seconds)), np.hanning(25) / np.hanning(25).sum(), "valid")
        rows = "".join(f"{index / 500},{value:.4f},0\n" for index, value in enumerate(x))
        (tmp_path / "gaze.csv").write_text("time_s,x_deg,y_deg\n" + rows)
        monkeypatch.setitem(sys.modules, "psychopy", psychopy)
        monkeypatch.setattr(sys, "argv", [name, f"replay:{tmp_path / 'gaze.csv'}", *arguments])
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out, window.frames

    return run


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_each_is_short(path):
    assert len(path.read_text("utf-8").splitlines()) < 60


def test_the_boundary_paradigm_and_its_recording(run, tmp_path):
    said, frames = run("boundary.py", [-7.4, 2] * 20, 0.5, bool, str(tmp_path / "p01.mcap"))
    assert frames == [["+"], ["They walked to the", "brxol"], ["They walked to the", "beach"]]
    (trial,) = of(rtgaze.replay(tmp_path / "p01.mcap").messages, "trial")
    assert said == f"1 beach: {trial.verdict}\n"
    assert trial.name == "1 beach" and trial.onset < trial.trigger < trial.offset


def test_the_moving_window(run):
    def each_word_alone(frames):
        return {(True, False), (False, True)} <= {("brown" in text, "lazy" in text) for text in map("".join, frames)}

    said, frames = run("moving_window.py", [-6.5, 8] * 20, 0.3, each_word_alone)
    assert "frames" in said and each_word_alone(frames)


def test_the_gated_trial(run):
    said, _ = run("gated_trial.py", [0.8, 9] * 6, 0.9, lambda frames: ["picture"] * 2 in frames)
    assert "chose right; seconds in each: {'left': 0.0, 'right': 0." in said


def test_the_subscriber_needs_no_rtgaze():
    assert f"import {rtgaze.__name__}" not in (EXAMPLES / "subscriber.py").read_text("utf-8")
    with serving("sim", "--set", "speed=10") as (_, port):
        command = [sys.executable, EXAMPLES / "subscriber.py", str(port), "40"]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert {"region.enter", "region.dwell", "boundary", "trial"} <= set(said.split())
