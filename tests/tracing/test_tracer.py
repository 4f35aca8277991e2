import itertools
import json
import re
from pathlib import Path

import msgspec
import numpy as np
import pytest

import rtgaze
from rtgaze import files, log
from rtgaze.cli import main
from rtgaze.files import Recording
from rtgaze.tracing import Grammar, Tracer, protocol, read_regions
from rtgaze.tracing.protocols import Place, Protocol
from tests.conftest import ROOT
from tests.tracing.helpers import KEYS, REGIONS, TABLE_1, looking, write_csv

METHODS = ["target", "fixation", "point"]


def traced(keys, method, model=TABLE_1, **tracker):
    return Tracer(Grammar.parse(model), REGIONS, method).trace(protocol(*looking(keys, **tracker)))


@pytest.mark.parametrize("rate", [30, 60, 500])
@pytest.mark.parametrize("method", METHODS)
def test_a_clean_protocol(method, rate):
    trace = traced("trap ", method, rate=rate)
    assert (str(trace), trace.strategy) == ("T R A P Space", "T R A P end")
    assert trace.rules == ["type -> T R A P end", "end -> Space"]
    assert [fixation.offset - fixation.onset for fixation in trace.fixations] == pytest.approx([0.3] * 5, abs=0.08)


@pytest.mark.parametrize("method", METHODS)
def test_extra_and_missing_looks_are_told_and_cost(method):
    clean, extra, short = (traced(keys, method) for keys in ("part ", "pamrt ", "prt "))
    assert (str(extra), str(short), short.missed) == ("P A ? R T Space", "P (A) R T Space", ["A"])
    assert [(fixation.x, fixation.y) for fixation in extra.unpredicted] == [pytest.approx(KEYS["m"], abs=0.1)]
    assert 0 <= clean.mismatch < min(extra.mismatch, short.mismatch)


@pytest.mark.parametrize("method", METHODS)
def test_strategies_are_coded_and_models_compared(method):
    model = "solve -> across\nsolve -> pairs\nacross -> Q R U P\npairs -> Q U more\nmore -> R P more\nmore ->"
    assert [traced(keys, method, model).strategy for keys in ("qrup", "qurprprp")] == ["across", "pairs"]
    assert traced("qrup", method, model).mismatch < traced("qrup", method, TABLE_1).mismatch


@pytest.mark.parametrize("method", ["fixation", "point"])
def test_the_models_see_through_an_offset_that_puts_gaze_on_the_neighbours(method):
    assert str(traced("part ", method, offset=-1.45)) == "P A R T Space"


def edits(seen, predicted):
    row = list(range(len(predicted) + 1))
    for index, one in enumerate(seen, 1):
        above, row = row, [index]
        for place, other in enumerate(predicted):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (one != other)))
    return row[-1]


def test_target_tracing_finds_the_fewest_edits():
    tracer, random = Tracer(Grammar.parse(TABLE_1), REGIONS, "target"), np.random.default_rng(0)
    for _ in range(100):
        seen = [key for key, _ in itertools.groupby(random.choice(list("ratpm "), random.integers(1, 9)))]
        places = [Place(index, index + 0.3, *KEYS[key]) for index, key in enumerate(seen)]
        mismatch = tracer.trace(Protocol([], [], [], places)).mismatch
        # Coming back to the region of the last predicted look, with an edit between, is free.
        fewest = min(edits(seen, word) for word in ("rat ", "trap ", "part "))
        assert mismatch * len(seen) == pytest.approx(fewest) or any(map(str.__eq__, seen, seen[2:]))
        assert mismatch * len(seen) <= fewest + 1e-9


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("count", [0, 1, 50])
def test_a_protocol_without_gaze_misses_everything(method, count):
    lost = protocol(np.arange(count) / 60, np.full(count, np.nan), np.full(count, np.nan))
    trace = Tracer(Grammar.parse(TABLE_1), REGIONS, method).trace(lost)
    assert (trace.fixations, trace.missed) == ([], ["R", "A", "T", "Space"])


def test_wrong_units_are_refused():
    t, x, y = looking("rat ")
    for gaze in ((t * 1000, x, y), (t, x + 900, y + 500)):
        with pytest.raises(rtgaze.Error, match="seconds and degrees"):
            protocol(*gaze)


def test_regions_in_pixels(tmp_path):
    path = tmp_path / "r.toml"
    path.write_text('units = "px"\nregions = [{shape = "circle", name = "dot", x = 960, y = 540, radius = 50}]')
    (dot,) = read_regions(path, rtgaze.Screen((1920, 1080), (531, 299), 600))
    assert np.hypot(*np.transpose(dot.outline())) == pytest.approx(1.32, abs=0.01)
    with pytest.raises(rtgaze.Error, match="--screen"):
        read_regions(path)
    path.write_text('regions = [{shape = "circle", name = "dot", x = 0, y = 0}]')
    with pytest.raises(rtgaze.Error, match="radius"):
        read_regions(path)


def test_the_command_writes_the_trace_and_its_picture(tmp_path, capsys, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "p01.csv", *looking("pamrt "))
    (tmp_path / "words.txt").write_text(TABLE_1)
    (tmp_path / "other.txt").write_text("only -> Q W")
    (tmp_path / "keys.json").write_bytes(msgspec.json.encode({"regions": REGIONS}))
    call = ["trace", "p01.csv", "--model", "other.txt", "--model", "words.txt", "--regions", "keys.json"]
    assert main(call) == 0
    best, worse = json.loads((tmp_path / "p01.trace.json").read_text())["traces"]
    assert (best["model"], best["strategy"], worse["model"]) == ("words.txt", "P A R T end", "other.txt")
    assert [fixation["target"] for fixation in best["fixations"]] == ["P", "A", None, "R", "T", "Space"]
    assert (tmp_path / "p01.trace.png").read_bytes().startswith(b"\x89PNG")
    assert main(call) == 1
    assert "nothing is overwritten" in capsys.readouterr().err


@pytest.fixture
def trace_file(tmp_path, monkeypatch, capsys):
    """What the command says of a file."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.txt").write_text(TABLE_1)
    (tmp_path / "keys.json").write_bytes(msgspec.json.encode({"regions": REGIONS}))

    def trace_file(*arguments):
        assert main(["trace", *arguments, "--model", "words.txt", "--regions", "keys.json", "--no-picture"]) == 0
        return capsys.readouterr().out

    return trace_file


def test_the_command_takes_the_reader_s_options(trace_file):
    np.savetxt("bare.csv", np.column_stack(looking("trap ")) * [1000, 1, 1], "%.3f", ",")
    said = trace_file("bare.csv", "--columns", "t=1,x=2,y=3", "--time-unit", "ms", "--units", "deg")
    assert "T R A P end" in said


def test_the_command_uses_a_recording_s_own_settings(trace_file, monkeypatch):
    (t, x, y), (_, other_x, other_y) = (np.array(looking(keys))[:, :150] for keys in ("trap ", "qwerty"))
    eyes = log.samples(len(t), t=t, left_x=x, left_y=y, right_x=other_x, right_y=other_y, eyes=log.BOTH)
    made = Recording(Path("made"), "made", lambda: [eyes.copy()], settings={"eyes": "left", "detector": "ivt"})
    monkeypatch.setattr(files, "read", lambda *_, **__: made)
    assert "T R A P end; mismatch" in (left := trace_file("left")) and "0 of 4 fixations unpredicted" in left
    assert "0 of 4 fixations unpredicted" not in trace_file("right", "--eyes", "right")


def test_the_manual_s_command_on_its_model_and_regions(tmp_path, monkeypatch, capsys):
    page = (ROOT / "docs/tracing.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    Path("screen.toml").write_text(page.split("```toml")[1].split("```")[0])
    Path("solve.txt").write_text("solve -> R A Space")
    Path("guess.txt").write_text("guess -> Space")
    looks = np.repeat([(700, 400), (400, 500), (950, 730)] * 2, 150, axis=0)
    rows = [f"{1000 + 2 * index}\t{x}.0\t{y}.0\t900.0\t..." for index, (x, y) in enumerate(looks)]
    rows[450:450], rows[:0] = ["MSG\t1900 TRIALID 2"], ["MSG\t990 TRIALID 1", "START\t1000 \tLEFT\tSAMPLES\tEVENTS"]
    Path("p01.asc").write_text("\n".join(["** CONVERTED FROM p01.edf", *rows]))
    call = re.search("^rtgaze (trace .*)", page, re.M)[1].split()
    assert main([*call, "--screen=1920x1080", "--size-mm=531x299", "--distance-mm=600", "--no-picture"]) == 0
    said = capsys.readouterr().out.splitlines()
    assert [line.split(":")[0] for line in said[:4]] == ["1 solve.txt", "1 guess.txt", "2 solve.txt", "2 guess.txt"]
    assert Path("traces/p01.trace.json").exists()
