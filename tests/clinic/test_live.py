"""Exams through the whole live path: sockets, pump, the followers' process, the recorder and the window."""

import os

import pytest

import rtgaze
from rtgaze import examining
from rtgaze.cli import main
from rtgaze.clinic import plan
from rtgaze.messages.stream import Target
from rtgaze.stimulus import running
from tests.clinic.sitting import EXACT, column, some_norms, trials

SCREEN = ["--screen", "1920x1080", "--size-mm", "531x299", "--distance-mm", "600"]


def run(name, stimulus, **options):
    sitting, finished = running.run_exam(name, "sim", stimulus=stimulus, showing=None, **options)
    assert finished
    return sitting


def test_slowed_antisaccades_come_back():
    traits = {"latency": 0.26, "saccade_gain": 0.85, "top_speed": 50, "errors": 1, **EXACT}
    found = trials(run("antisaccade", {"trials": 3}, **traits).trials, "antisaccade")
    assert [trial.outcome for trial in found] == ["error"] * 3
    assert column(found, "error_latency").mean() == pytest.approx(0.26, abs=0.004)


def test_a_recording_holds_all_that_scoring_needs(tmp_path):
    pytest.importorskip("sklearn")
    path, traits = tmp_path / "exam.mcap", {"pursuit_gain": 0.75, "lag": 0.05, "wobble": 0}
    live = run("pursuit", {"trials": 1, "seconds": 8}, norms=some_norms(), record=path, **traits)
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
        (["saccade", "mouse"], "true geometry"),
        (["saccade", "mouse", "--no-window", *SCREEN], "only the source sim"),
        (["viewing", "sim"], "stored controls"),
        (["saccade", "missing.csv"], "missing.csv"),
        (["saccade", "sim", "--record", "taken.mcap"], "exists"),
        (["lissajous", "sim", "--norms", "NORMS"], "another stimulus"),
        (["saccade", "sim", "--norms", "NORMS"], "lacks"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_shown(arguments, cause, tmp_path, monkeypatch, capsys):
    norms = os.path.dirname(__file__) + "/simulated_norms_format_1.json"  # noqa: PTH120
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken.mcap").touch()
    assert main(["exam", *(norms if each == "NORMS" else each for each in arguments)]) in (1, 2)
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["taken.mcap"]


def test_the_window_draws_the_target_that_it_reports_and_stops_on_escape(tmp_path, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    pytest.importorskip("PySide6")
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtTest import QTest

    for name in ("READING", "RETURN", "POINT"):
        monkeypatch.setattr(plan, name, 0.2)
    app, seen = running.windows.application(), []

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
        sitting, finished = running.run_exam("fixation", "sim", stimulus={"seconds": 5}, record=tmp_path / "exam.mcap")
    finally:
        timer.stop()
    assert seen and not finished
    assert {trial.withheld["accuracy"] for trial in sitting.trials} == {"the trial was cut short"}
    last = rtgaze.read(tmp_path / "exam.mcap").targets[-1]
    assert last == Target(last.t, -10.0, 7.0)
