"""The manual's commands and config files. Those of the other pages run with their features' tests."""

import re
import shlex
import shutil

import pytest
import typer

from rtgaze.cli import application, main
from tests.conftest import ROOT
from tests.dashboard.conftest import dashboard  # noqa: F401
from tests.files import made
from tests.helpers import free_port

PAGES = {page.name: page.read_text("utf-8") for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}

# What stands in for a tracker, for a person who closes the window, and for the network.
STAND_INS = {
    r"^serve (lsl|SOURCE)": "serve sim --set seconds=2 --speed 50",
    r"^doctor lsl": "doctor sim --seconds 0.5",
    r"^view tobii": "view sim",
    r"^(demo|view \S+)": r"\1 --seconds 0.2",
    r"0\.0\.0\.0:5590": "PORT",
    r"^serve (?!.*--publish)": "serve --publish PORT ",
}
# These need a corpus, a second process or a click, and have tests of their own.
ELSEWHERE = r"CORPUS|^simulate pupil|^listen|^view$|^view 5590"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.M | re.S)


def commands(page):
    found = re.findall(r"(?m)(?:^ *|&& |do )rtgaze ([^#;\n]*)", "".join(blocks(page, "sh")))
    return [command.strip() for command in found]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_each_command_is_a_right_call(page):
    known = typer.main.get_command(application()).commands
    for name, *arguments in map(shlex.split, commands(page)):
        assert known[name].make_context(name, arguments).args == []


@pytest.fixture
def lab(tmp_path, monkeypatch, arff):
    """The files that the examples speak of."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "replay_data", "replay_data")
    (tmp_path / "labelled").mkdir()
    shutil.copy(arff, "labelled")
    (tmp_path / "p01.asc").write_text(made.asc())
    (tmp_path / "lab.toml").write_text(blocks("dashboard.md", "toml")[0])


@pytest.mark.parametrize("page", ["dashboard.md", "detectors.md", "devices.md", "protocol.md", "recording.md"])
def test_the_commands_run(page, lab, request, capsys):
    if page == "dashboard.md":
        request.getfixturevalue("dashboard")
    if page == "detectors.md":
        pytest.importorskip("sklearn")
    for command in (command for command in commands(page) if not re.search(ELSEWHERE, command)):
        for pattern, stand_in in STAND_INS.items():
            command = re.sub(pattern, stand_in, command)
        assert main(shlex.split(command.replace("PORT", str(free_port())))) == 0, (command, capsys.readouterr().err)


@pytest.mark.parametrize("page", ["api.md", "dashboard.md"])
def test_the_config_files_work(page, arff, tmp_path, capsys):
    (config := tmp_path / "lab.toml").write_text(blocks(page, "toml")[0])
    assert main(["replay", str(arff), "--config", str(config)]) == 0
    assert "event.saccade" in capsys.readouterr().out
