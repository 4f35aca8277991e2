import os
import subprocess
import sys

import pytest

from rtgaze.cli import main
from tests.helpers import RTGAZE


def test_demo_and_view_save_a_screenshot(dashboard, tmp_path, arff):
    for name, what in (("demo", []), ("view", [str(arff), "--compare", "human", "--theme", "light"])):
        path = tmp_path / f"{name}.png"
        arguments = [name, *what, "--detector", "ivt", "--seconds", "0.5", "--screenshot", str(path)]
        assert main(arguments) == 0
        saved = path.read_bytes()
        assert len(saved) > 20_000
        assert main(arguments) == 1 and path.read_bytes() == saved


def test_view_alone_offers_a_choice_and_takes_the_scenery_from_files(dashboard, tmp_path, arff, answer, monkeypatch):
    from rtgaze.dashboard.chooser import Chooser

    (regions := tmp_path / "regions.toml").write_text(
        'regions = [{shape = "circle", name = "a", x = 0, y = 0, radius = 3}]'
    )
    (model := tmp_path / "model.txt").write_text("look -> a")
    shown = []
    answer(arff)
    monkeypatch.setattr(Chooser, "exec", lambda chooser: chooser.file.click())
    monkeypatch.setattr(dashboard, "run", lambda feed, scenery, *_: shown.extend((feed, scenery)))
    assert main(["view", "--detector", "ivt", "--regions", str(regions), "--model", str(model), "--trial", "go"]) == 0
    feed, scenery = shown
    assert (feed.name, [region.name for region in scenery.regions], scenery.trial) == (arff.name, ["a"], "go")
    assert scenery.tracer


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.asc"], "absent.asc"),
        (["tobi"], "the sources are"),
        (["5590", "--detector", "ivt"], "its own settings"),
        (["FILE", "--theme", "pink"], "dark or light"),
        (["FILE", "--compare", "tracker"], "no tracker labels"),
        (["FILE", "--model", "m.txt"], "--regions"),
        (["FILE", "--stimulus", "FILE"], "as a picture"),
        (["FILE", "--record", "x.mcap"], "already a file"),
    ],
)
def test_a_wrong_call_is_one_line(dashboard, arff, capsys, arguments, cause):
    detector = ["--detector", "ivt"] * ("FILE" in arguments)
    assert main(["view", *(str(arff) if each == "FILE" else each for each in arguments), *detector])
    assert cause in capsys.readouterr().err.splitlines()[-1]


def test_without_pyqtgraph_the_demo_runs_in_the_terminal(dashboard, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "pyqtgraph", None)
    assert main(["demo", "--detector", "ivt", "--seconds", "3", "--set", "speed=20"]) == 0
    out, err = capsys.readouterr()
    assert "saccade" in out and "pip install 'rtgaze[gui]'" in err


linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")


@linux
def test_without_a_display_there_is_no_window(monkeypatch, capsys):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert main(["view"]) == 1 and "no display" in capsys.readouterr().err


@linux
def test_with_a_broken_display_the_demo_runs_in_the_terminal(dashboard):
    kept = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}
    command = [*RTGAZE, "demo", "--detector", "ivt", "--seconds", "3", "--set", "speed=20"]
    done = subprocess.run(command, env=kept | {"DISPLAY": "unix:absent"}, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "saccade" in done.stdout and "For the window" in done.stderr


def test_a_window_on_a_stream_need_not_load_numba(dashboard):
    code = "import sys, rtgaze.dashboard.app, rtgaze.dashboard.window; assert 'numba' not in sys.modules"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
