import csv
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tracemalloc
from copy import copy

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rtgaze
from rtgaze import batch, files, log
from rtgaze.batch import outputs, workers
from rtgaze.batch.job import Job, Request
from rtgaze.cli import main
from rtgaze.files.parts import file
from rtgaze.files.parts.frames import DEGREES
from rtgaze.messages.stream import Marker
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import fixation, saccade
from tests.batch.jobs import Dying
from tests.conftest import ROOT
from tests.files import made


@pytest.fixture
def replay(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def replay(*arguments):
        status = main(["replay", *map(str, arguments), "--detector", "ivt"])
        return status, *capsys.readouterr()

    return replay


@pytest.fixture
def study(tmp_path, arff):
    folder = tmp_path / "study"
    (folder / "p2").mkdir(parents=True)
    shutil.copy(arff, folder / "p1.arff")
    (folder / "p2" / "run.asc").write_text(made.asc("LEFT\tRIGHT").replace(" go", " =cmd|calc"))
    (folder / "README.txt").write_text("Not a recording")
    return folder


def rows_of(path):
    with open(path, encoding="utf-8") as stream:  # noqa: PTH123
        return list(csv.DictReader(stream))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("eyes", ["combined", "separate"])
def test_tables_written_in_pieces_are_those_of_the_api(tmp_path, monkeypatch, format, eyes):
    gaze = simulate(30, rate=500)
    columns = {"t": gaze.t, "left_x_deg": gaze.x, "left_y_deg": gaze.y, "right_x_deg": -gaze.y, "right_y_deg": gaze.x}
    pl.DataFrame(columns).write_csv(path := tmp_path / "a.csv")
    monkeypatch.setattr(outputs, "WORDS", 1)
    monkeypatch.setattr(outputs, "ROWS", 1)
    batch.run([path], tmp_path / "out", format=format, detector="ivt", eyes=eyes)
    expected, read = rtgaze.replay(path, detector="ivt", eyes=eyes), getattr(pl, f"read_{format}")
    events, samples, metrics = (
        read(tmp_path / "out/a" / f"{name}.{format}") for name in ("events", "samples", "metrics")
    )
    assert_frame_equal(events.cast(expected.events.schema).fill_nan(None), expected.events.fill_nan(None))
    np.testing.assert_array_equal(samples.select("^(left_|right_)?label$").to_numpy().squeeze(), expected.labels)
    np.testing.assert_array_equal(samples.select("^.*live_label$").to_numpy().squeeze(), expected.live_labels)
    assert metrics["t"].to_list() == [m.t for m in expected.messages if m.topic == "metrics"]
    record = json.loads((tmp_path / "out/a/settings.json").read_text())
    assert (record["settings"], record["rtgaze"]) == (expected.settings, rtgaze.__version__)


@pytest.mark.filterwarnings("ignore")
def test_events_load_in_pymovements(replay, arff):
    pm = pytest.importorskip("pymovements")
    replay(arff, "--out", "out")
    events = pm.Events(pl.read_csv(f"out/{arff.stem}/events.csv"))
    expected = rtgaze.replay(arff, detector="ivt").events
    assert_frame_equal(events.frame.select("name", "onset", "offset"), expected.select("name", "onset", "offset"))


def test_separate_eyes_keep_the_gaze_of_a_file_that_names_no_eye(tmp_path):
    gaze = simulate(3)
    pl.DataFrame({"t": gaze.t, "x_deg": gaze.x, "y_deg": gaze.y}).write_csv(path := tmp_path / "a.csv")
    batch.run([path], tmp_path / "out", format="parquet", detector="ivt", eyes="separate")
    samples = pl.read_parquet(tmp_path / "out/a/samples.parquet")
    np.testing.assert_allclose(
        samples["left_x", "left_y", "right_x", "right_y"].to_numpy().T, [gaze.x, gaze.y] * 2, 1e-6
    )


@pytest.mark.parametrize(("format", "suffix"), [("csv", "csv"), ("parquet", "parquet"), ("bids", "csv")])
def test_verdicts_have_a_table_in_every_format(tmp_path, monkeypatch, format, suffix):
    gaze = simulate(movements=[fixation(1), saccade(10), fixation(2), saccade(-10), fixation(2)])
    there, back = np.array_split(gaze.samples, 2)
    entries = [log.ArmBoundary(x=5, y=0), Marker(1.03, "flip"), there, log.ArmBoundary(x=5, y=0, direction=180), back]
    recording = files.Recording(tmp_path, "plain", lambda: map(copy, entries), DEGREES)
    monkeypatch.setattr(outputs, "WORDS", 1)
    request = Request(format, True, None, None, {}, None, {})
    outputs.write_outputs(recording, rtgaze.Engine("ivt"), request, tmp_path, "a")
    verdicts = getattr(pl, f"read_{suffix}")(tmp_path / f"verdicts.{suffix}")
    assert verdicts["ok", "verdict"].rows() == [(True, "ok"), (False, "no flip")]


def test_bids_output_reads_back(replay, tmp_path):
    source = rtgaze.read(made.bids(tmp_path / "set"))
    assert replay("set", "--out", "out", "--format", "bids", "--eyes", "separate")[0] == 0
    stem = tmp_path / "out/sub-01_task-a/sub-01_task-a_recording-eye1"
    again = rtgaze.read(f"{stem}_physio.tsv.gz")
    np.testing.assert_allclose([again.t, again.samples["right_x"]], [source.t, source.samples["right_x"]], atol=1e-5)
    names = json.loads(stem.with_name(f"{stem.name}_physioevents.json").read_text())["Columns"]
    events = pl.read_csv(f"{stem}_physioevents.tsv.gz", separator="\t", has_header=False, new_columns=names)
    assert (names[:3], set(events["eye"]), events["onset"][0]) == (["onset", "duration", "trial_type"], {"left"}, 10)


def test_a_bad_file_is_listed_and_the_rest_finish(replay, study, tmp_path):
    (study / "=bad.asc").write_text(made.asc().replace("10500\t", "10500 damage"))
    status, out, err = replay(study, "--out", "out")
    assert (status, out.split(";")[0]) == (1, "2 done, 0 already done, 1 failed")
    assert "=bad.asc, line 58" in err
    summary = rows_of("out/summary.csv")
    assert [(row["name"], bool(row["error"])) for row in summary] == [("'=bad", True), ("p1", False), ("p2_run", False)]
    assert int(summary[1]["saccades"]) == (pl.read_csv("out/p1/events.csv")["name"] == "saccade").sum() > 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "p1",
        "p2_run",
        "rtgaze-study.json",
        "summary.csv",
    ]
    assert rows_of("out/p2_run/markers.csv")[-1]["text"] == "'=cmd|calc"


def test_a_rerun_skips_what_is_done_and_replaces_nothing(replay, study):
    out = study / "out"
    replay(study, "--out", out)
    (out / "p1" / "notes.txt").write_text("mine")
    before = contents(out)
    assert replay(study, "--out", out)[1].startswith("0 done, 2 already done, 0 failed")
    assert replay(study / "p1.arff", "--out", out)[0] == 0
    assert contents(out) == before
    status, _, err = replay(study, "--out", out, "--set", "threshold=90")
    assert (status, err.count("other settings; add --overwrite")) == (1, 2)
    assert all((out / path).read_bytes() == content for path, content in before.items() if len(path.parts) > 1)
    os.utime(study / "p1.arff", (0, 0))
    assert "the file as it was before" in replay(study, "--out", out)[2]
    assert replay(study, "--out", out, "--overwrite", "--no-samples")[1].startswith("2 done")
    assert [(out / "p1" / name).exists() for name in ("samples.csv", "notes.txt")] == [False, True]


@pytest.mark.parametrize("name", ["task-a_events.json", "sub-01/sub-01_task-a_events.json"], ids=["changed", "new"])
def test_a_rerun_notices_a_sidecar(tmp_path, name):
    study, out = made.bids(tmp_path / "study"), tmp_path / "out"
    assert batch.run([study], out, detector="ivt")[0].status == "done"
    (study / "task-c_events.json").write_text("{}")
    assert batch.run([study], out, detector="ivt")[0].status == "skipped"
    (study / name).write_text((study / "task-a_events.json").read_text().replace("0.6", "0.65"))
    assert "as it was before" in batch.run([study], out, detector="ivt")[0].error


@pytest.mark.parametrize("out", ["set/derivatives/rtgaze", "set/results"])
def test_a_data_set_s_outputs_and_hidden_files_are_no_recordings(replay, tmp_path, out):
    (made.bids(tmp_path / "set") / "sub-01/beh/._sub-01_task-a_recording-eye1_physio.tsv.gz").write_bytes(bytes(99))
    said = [replay("set", "--out", out, "--format", "bids")[1].split(";")[0] for _ in range(2)]
    assert said == ["1 done, 0 already done, 0 failed", "0 done, 1 already done, 0 failed"]


def test_a_glob_does_not_catch_the_outputs(replay, study):
    shutil.copy(study / "p1.arff", study / "p3.csv")
    replay("study/**/*.csv", "--out", "study/out")
    assert replay("study/**/*.csv", "--out", "study/out")[1].startswith("0 done, 1 already done, 0 failed")


def test_what_is_not_rtgaze_s_own_is_left_alone(replay, study, tmp_path):
    (tmp_path / "out" / "p1").mkdir(parents=True)
    (tmp_path / "out" / "summary.csv").write_text("mine")
    assert "summary.csv is not as rtgaze left it" in replay(study, "--out", "out")[2]
    assert (tmp_path / "out" / "summary.csv").read_text() == "mine"
    assert "p1 exists, and is not an output of rtgaze" in replay(study, "--out", "out", "--overwrite")[2]


def test_an_interrupted_file_leaves_nothing(arff, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(outputs._Samples, "write", interrupt)
    with pytest.raises(KeyboardInterrupt):
        batch.run([arff], tmp_path, detector="ivt")
    assert [path.name for path in tmp_path.iterdir()] == ["rtgaze-study.json"]


def test_globs_folders_and_names_that_clash(tmp_path):
    for name in ("a/p1.asc", "a/p1.csv", "b/P1.asc", "c/x/q.asc.gz", "c/x/video.mp4"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "c" / "walk").mkdir()
    made.neon(tmp_path / "c" / "walk")
    found = batch.find([tmp_path / "a", tmp_path / "b/*.asc", tmp_path / "a/p1.asc", tmp_path / "c"])
    assert list(batch.name_outputs(found)) == ["a_p1.asc", "p1.csv", "b_P1.asc", "walk", "x_q"]
    with pytest.raises(rtgaze.Error, match="no recording is in"):
        batch.find([tmp_path / "*.edf"])


def test_two_jobs_write_the_same(replay, study, tmp_path):
    replay(study, "--out", "one")
    assert replay(study, "--out", "two", "--jobs", 2)[0] == 0
    assert contents(tmp_path / "one") == contents(tmp_path / "two")


def test_a_process_that_dies_fails_its_own_file_alone(tmp_path):
    jobs = [Dying(tmp_path / name, tmp_path / name, None, False) for name in ("a", "fatal", "b")]
    errors = {outcome.name: outcome.error[:11] for outcome in workers.run(jobs, 2, None)}
    assert errors == {"a": "lived", "fatal": "the process", "b": "lived"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs groups of processes")
@pytest.mark.parametrize("end", ["Ctrl-C", "kill"])
def test_workers_end_with_their_study(end):
    command = [sys.executable, "-c", "from tests.batch import jobs; jobs.stall()"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, start_new_session=True, **pipes) as study:
        assert study.stdout.read(2) == b".."
        os.killpg(study.pid, signal.SIGINT) if end == "Ctrl-C" else study.kill()
        more, said = study.communicate(timeout=60)  # which waits for all who hold the pipes
    assert (more, b"Traceback" in said) == (b"", False)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_hidden_or_not_utf_8(replay, arff, tmp_path):
    shutil.copy(arff, name := os.fsdecode(b".caf\xe9.arff"))
    outcomes = [json.loads(replay(name, "--out", "out", "--json")[1]) for _ in range(2)]
    assert [(each["name"], each["status"]) for each in outcomes] == [("_caf_", "done"), ("_caf_", "skipped")]
    assert rows_of("out/summary.csv")[0]["name"] == "_caf_"
    pl.DataFrame({"t": made.T, "x_deg": 1, "y_deg": 2}).write_parquet("a")
    status, out, _ = replay((tmp_path / "a").rename(name + ".parquet"), name, "--json")
    assert (status, json.loads(out.splitlines()[-1])["file"]) == (0, ".caf\\udce9.arff")


@pytest.mark.filterwarnings("ignore")
def test_a_cluster_writes_the_same(replay, study, tmp_path):
    distributed = pytest.importorskip("distributed")
    (study / "bad.csv").write_text("a,b\n")
    replay(study, "--out", "here")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "worker_dashboard_address": None}
    local |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        assert replay(study, "--out", "there", "--cluster", cluster.scheduler_address)[0] == 1
    assert contents(tmp_path / "here") == contents(tmp_path / "there")


def test_measures_by_recording_and_by_trial(replay, tmp_path):
    gaze = simulate(9, rate=250)
    pl.DataFrame({"t": gaze.t, "x_deg": gaze.x, "y_deg": gaze.y, "trial": (gaze.t // 3).astype(int)}).write_csv("a.csv")
    assert (
        replay("a.csv", "--out", "out", "--measures", "saccade_rate", "--trials", "trial", "--set", "segment=2")[0] == 0
    )
    trials = rows_of("out/trials.csv")
    assert [(row["name"], row["marker"]) for row in trials] == [("a", f"trial {n}") for n in range(3)]
    whole = rows_of("out/summary.csv")[0]["saccade_rate"]
    assert whole == rows_of("out/a/measures.csv")[0]["saccade_rate"]
    assert np.mean([float(row["saccade_rate"]) for row in trials]) == pytest.approx(float(whole), rel=0.1)


def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch):
    for module, name in ((file, "HEAD"), (file, "LONGEST_LINE"), (outputs, "ROWS"), (outputs, "WORDS")):
        monkeypatch.setattr(module, name, getattr(module, name) // 16)
    peaks = []
    for rows in (1000, 100_000, 300_000):  # the first loads the engine
        path = tmp_path / f"{rows}.csv"
        pl.select(time_ms=pl.int_range(rows), x_deg=1.25, y_deg=2.5).write_csv(path)
        tracemalloc.start()
        batch.run([path], tmp_path / "out", format="parquet", detector="ivt")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_printing_goes_on_past_a_bad_file_and_says_each_assumption_once(replay, tmp_path):
    for name in "ac":
        (tmp_path / f"{name}.csv").write_text(made.plain().replace(".0,", "e-2,"))
    status, out, err = replay("a.csv", "b.csv", "c.csv", "--json", "--units", "deg", "--time-unit", "ms")
    assert (status, {json.loads(line)["file"] for line in out.splitlines()}) == (1, {"a.csv", "c.csv"})
    assert (err.count("the columns are taken to be"), err.count("cannot read b.csv")) == (1, 1)


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        ("--jobs 2", "add --out"),
        ("--out o --format xlsx", "format"),
        ("--out o --measures sacade_rate", "did you mean"),
        ("--out o --units inch", "units"),
        ("--out o --columns z=1", "no role 'z'"),
        ("--out o --set threshold=high", "threshold"),
        ("--out o --set jobs=2", "not a setting"),
        ("--verify", "give it only paths"),
    ],
)
def test_a_wrong_call_stops_the_study(replay, study, arguments, cure):
    status, _, err = replay(study, *arguments.split())
    assert (status, err.count("\n")) == (2, 1)
    assert cure in err


def test_the_manual_s_commands_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(workers, "_in_processes", lambda jobs, _: map(Job.run, jobs))  # which has its own tests
    shutil.copytree(ROOT / "replay_data", "replay_data")
    for folder in (tmp_path / "study", tmp_path / "pilot/day 1"):
        folder.mkdir(parents=True)
        (folder / "p1.asc").write_text(made.asc().replace("go", "TRIALID 1\nMSG\t10500 TRIAL_RESULT 0"))
    commands = re.findall(r"(?m)^rtgaze ((?:info|replay) .*)", (ROOT / "docs/files.md").read_text("utf-8"))
    assert [main(shlex.split(command, comments=True)) for command in commands] == [0] * 5, capsys.readouterr().err
    assert len(rows_of("measured/trials.csv")) == 1


def test_info_lists_assumptions(tmp_path, capsys):
    (tmp_path / "a.csv").write_text(made.plain())
    assert main(["info", str(tmp_path / "a.csv"), "--origin", "centre"]) == 0
    out = capsys.readouterr().out
    assert "px from the centre, y up" in out
    assert "assumed      'time' is taken to be in ms" in out
