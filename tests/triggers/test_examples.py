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
from tests.helpers import serving

EXAMPLES = ROOT / "docs" / "examples"


class Window:
    def __init__(self, size, units):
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
    def __init__(self, window, text="picture", **looks):
        self.window, self.text = window, text

    def draw(self):
        self.window.drawn.append(self.text)


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs an example on gaze that rests at each `x` in turn; gives its output and the frames that it showed."""

    def run(name, places, seconds, *arguments):
        visual = SimpleNamespace(Window=Window, TextStim=Stimulus, Rect=Stimulus)
        psychopy = SimpleNamespace(visual=visual, event=SimpleNamespace(getKeys=lambda keys: []))
        x = np.convolve(np.repeat(places, round(500 * seconds)), np.hanning(25) / np.hanning(25).sum(), "valid")
        rows = "".join(f"{index / 500},{value:.4f},0\n" for index, value in enumerate(x))
        (tmp_path / "gaze.csv").write_text("time_s,x_deg,y_deg\n" + rows)
        monkeypatch.setitem(sys.modules, "psychopy", psychopy)
        monkeypatch.setattr(sys, "argv", [name, f"replay:{tmp_path / 'gaze.csv'}", *arguments])
        frames = runpy.run_path(str(EXAMPLES / name))["window"].frames
        return capsys.readouterr().out, frames

    return run


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_each_is_short(path):
    assert len(path.read_text("utf-8").splitlines()) < 60


def test_the_boundary_paradigm(run):
    said, frames = run("boundary.py", [-2, 8] * 20, 0.3)
    assert frames[:2] == [["They walked to the", "brxol"], ["They walked to the", "beach"]]
    assert said.startswith("beach")
    assert "ms from landing" in said


def test_the_moving_window(run):
    said, frames = run("moving_window.py", [-5, 5] * 20, 0.3, "1.5")
    assert "frames" in said
    assert any("brown" in "".join(frame) and "lazy" not in "".join(frame) for frame in frames)
    assert any("lazy" in "".join(frame) and "brown" not in "".join(frame) for frame in frames)


def test_the_gated_trial(run):
    said, _ = run("gated_trial.py", [0.8, 13] * 6, 0.9)
    assert "chose right; seconds in each: {'left': 0.0, 'right': 0." in said


def test_the_subscriber_needs_no_rtgaze():
    assert f"import {rtgaze.__name__}" not in (EXAMPLES / "subscriber.py").read_text("utf-8")
    with serving("sim", "--set", "speed=5") as (_, port):
        command = [sys.executable, EXAMPLES / "subscriber.py", str(port), "40"]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert {"region.enter", "region.dwell", "boundary", "trial"} <= set(said.split())
