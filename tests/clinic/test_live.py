"""Exams through the whole live path: sockets, pump, the followers' process, the recorder and the window."""

import os
import re
import sys

import numpy as np
import pytest

import rtgaze
from rtgaze import examining
from rtgaze.cli import main
from rtgaze.clinic import plan
from rtgaze.messages.stream import Target
from rtgaze.stimulus import conductor, running
from tests.clinic.sitting import EXACT, column, some_norms, trials
from tests.conftest import ROOT

SCREEN = ["--screen", "1920x1080", "--size-mm", "531x299", "--distance-mm", "600"]


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    for name, seconds in {"READING": 0.2, "POINT": 1.3, "ENDING": 0.4}.items():
        monkeypatch.setattr(plan, name, seconds)


@pytest.fixture
def unscored(monkeypatch):
    """For exams that are scored from their recordings: the followers' process takes seconds to start."""
    whole = running.simulated_session
    monkeypatch.setattr(running, "simulated_session", lambda *given, followers, **rest: whole(*given, **rest))


@pytest.fixture
def app(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    pytest.importorskip("PySide6")
    return running.windows.application()


def run(name, stimulus, **options):
    sitting, finished = running.run_exam(name, "sim", stimulus=stimulus, showing=None, **options)
    assert finished
    return sitting


def test_slowed_antisaccades_come_back(unscored, tmp_path):
    traits = {"latency": 0.26, "saccade_gain": 0.85, "top_speed": 50, "errors": 1, **EXACT}
    run("antisaccade", {"trials": 4, "seed": 0}, record=tmp_path / "exam.mcap", **traits)
    found = trials(examining.score(tmp_path / "exam.mcap").trials, "antisaccade")
    assert [trial.outcome for trial in found] == ["error"] * 4
    assert column(found, "error_latency").mean() == pytest.approx(0.26, abs=0.004)


def test_seeds_repeat_an_exam(unscored, tmp_path):
    for name in "ab":
        run("saccade", {"trials": 1, "seed": 3}, record=tmp_path / f"{name}.mcap", seed=5)
    a, b = (rtgaze.read(tmp_path / f"{name}.mcap") for name in "ab")
    assert np.array_equal(a.x, b.x, equal_nan=True) and a.t[-1] == pytest.approx(a.targets[-1].t, abs=0.003)


def test_the_guides_commands(unscored, tmp_path, monkeypatch, capsys):
    """As they stand on the page, but short and without a window."""
    pytest.importorskip("sklearn")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(conductor, "FRAME_RATE", 25)
    monkeypatch.setattr(plan, "RETURN", 0.5)
    guide = (ROOT / "docs/clinic.md").read_text("utf-8").partition("### With a person")[0]
    for folder in re.search(r"^mkdir -p (.*)", guide, re.M)[1].split():
        (tmp_path / folder).mkdir(parents=True)
    turns = re.search(r"^for n in (.*); do", guide, re.M)[1].split()
    short = "--no-window --stimulus seconds=7 --stimulus trials=1 --stimulus seed=0 --set rate=120"
    for line in re.findall(r"^ *rtgaze (.*)", "".join(guide.split("```")[1::2]), re.M):
        for n in turns if "$n" in line else "1":
            assert main(f"{line} {short * line.startswith('exam')}".replace("$n", n).split()) == 0
    assert "Welch" in (tmp_path / "study.html").read_text("utf-8")
    assert main(["exam", "pursuit", "study/patients/p1.mcap", "--norms", "norms.json"]) == 0
    assert "above the threshold of 3.16, by 12 controls" in capsys.readouterr().out


def test_a_recording_holds_all_that_scoring_needs(tmp_path):
    pytest.importorskip("sklearn")
    path, traits = tmp_path / "exam.mcap", {"pursuit_gain": 0.75, "lag": 0.05, "wobble": 0}
    live = run("pursuit", {"trials": 1, "seconds": 8, "seed": 0}, norms=some_norms(), record=path, **traits)
    assert column(live.trials[2:], "gain") == pytest.approx(0.75, abs=0.02)
    assert column(live.trials[4:], "lag") == pytest.approx(0.05, abs=0.005)
    assert examining.score(path) == live and live.outlier_score > 0
    assert main(["replay", "--verify", str(path)]) == 0
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    assert main(["exam", "saccade", str(path)]) == 2

    page = tmp_path / "exam.html"
    assert main(["report", str(path), "--out", str(page)]) == 0
    text = page.read_text("utf-8")
    assert all(part in text for part in ("Simulated", f"The score is {live.outlier_score:.2f}", "Running score"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nystagmus", "sim"], "no exam is called"),
        (["saccade", "sim", "--stimulus", "amplitude=30"], "off this screen"),
        (["saccade", "sim", "--stimulus", "colour=red"], "no option 'colour'"),
        (["lissajous", "sim", "--stimulus", "seconds=5"], "less than one swing"),
        (["saccade", "sim", "--set", "latency=5"], "simulated observer"),
        (["saccade", "sim", "--no-window", "--set", "pursuit_gian=1"], "pursuit_gain"),
        (["saccade", "mouse"], "true geometry"),
        (["saccade", "mouse", "--no-window", *SCREEN], "only the source sim"),
        (["viewing", "sim"], "stored controls"),
        (["saccade", "missing.csv"], "missing.csv"),
        (["saccade", r"C:\data\missing.csv"], "missing.csv"),
        (["viewing", "missing.csv", "--record", "new.mcap"], "only scored"),
        (["saccade", "sim", "--record", "taken.mcap"], "exists"),
        (["lissajous", "sim", "--norms", "NORMS"], "another stimulus"),
        (["saccade", "sim", "--norms", "NORMS"], "lacks"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_shown(arguments, cause, tmp_path, monkeypatch, capsys):
    norms = str(ROOT / "tests/clinic/simulated_norms_format_1.json")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken.mcap").touch()
    assert main(["exam", *(norms if each == "NORMS" else each for each in arguments)]) in (1, 2)
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["taken.mcap"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_the_cure_is_named(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main(["exam", "pursuit", "sim", "--no-record"]) == 1 and "--no-window" in capsys.readouterr().err


def test_an_exam_that_was_never_begun_leaves_its_name_free(app, unscored, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(running, "_show", lambda *given, simulated: None)
    assert main(["exam", "pursuit", "sim", "--record", str(tmp_path / "p01.mcap")]) == 1
    assert "nothing was stored" in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_fault_in_painting_ends_the_exam_and_keeps_its_recording(app, unscored, tmp_path, monkeypatch, capsys):
    from rtgaze.stimulus.window import Stage

    def disc(self, painter, z, *given, **rest):
        if z == -10 + 7j:
            raise rtgaze.Error("no paint left")

    monkeypatch.setattr(Stage, "_disc", disc)
    monkeypatch.setattr(plan, "RETURN", 0.2)
    path = tmp_path / "p01.mcap"
    assert main(["exam", "fixation", "sim", "--record", str(path)]) == 1
    said = capsys.readouterr().err
    assert "no paint left" in said and f"recorded to {path}" in said
    recording = rtgaze.read(path)
    assert recording.markers and not any(target.x == -10 for target in recording.targets)


def test_the_window_draws_the_target_that_it_reports_and_stops_on_escape(app, unscored, tmp_path, monkeypatch):
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtTest import QTest

    shown = plan._still  # the corner stays until it has been seen, however busy the machine is
    monkeypatch.setattr(plan, "_still", lambda s, z, text="": shown(60 if z == -10 + 7j else 0.2, z, text))
    seen = []

    def look():
        for window in (each for each in app.topLevelWindows() if each.title() == "rtgaze exam" and each.isVisible()):
            image = window.screen().grabWindow(window.winId()).toImage()
            x, y = running.SIMULATED_SCREEN.from_degrees(-10 + 0.15, 7, "norm")
            if image.pixelColor(int(x * image.width()), int(y * image.height())).lightness() > 200:
                seen.append(True)
                QTest.keyClick(window, Qt.Key.Key_Escape)

    timer = QTimer(interval=20, timeout=look)
    timer.start()
    try:
        _, finished = running.run_exam("fixation", "sim", stimulus={"seconds": 5}, record=tmp_path / "exam.mcap")
    finally:
        timer.stop()
    assert seen and not finished
    sitting = examining.score(tmp_path / "exam.mcap")
    assert {trial.withheld["accuracy"] for trial in sitting.trials} == {"the trial was cut short"}
    last = rtgaze.read(tmp_path / "exam.mcap").targets[-1]
    assert last == Target(last.t, -10.0, 7.0)
