"""Files that are damaged, or set up unlike most. Each is read rightly or refused."""

import json
import struct
import zipfile
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rtgaze
from rtgaze.cli import main
from rtgaze.tracing import read_regions, typing_grammar
from tests.files import made
from tests.files.made import DEGREES, OK, ROWS, SCREEN, T
from tests.files.test_formats import assert_is_the_scene
from tests.live.test_recording import rewritten


def written(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    ("coords", "place"),
    [
        ("-960 -540 959 539", lambda x, y: (x - 960, y - 540)),
        ("-960 540 960 -540", lambda x, y: (x - 960, 540 - y)),
        ("0 1080 1920 0", lambda x, y: (x, 1080 - y)),
        ("1920 0 3839 1079", lambda x, y: (x + 1920, y)),
    ],
)
def test_eyelink_counts_from_where_its_coordinates_say(tmp_path, monkeypatch, coords, place):
    monkeypatch.setattr(made, "ROWS", [(t, *place(x, y), ok) for t, x, y, ok in ROWS])
    path = written(tmp_path / "a", made.asc().replace("0 0 1919 1079", coords))
    assert_is_the_scene(rtgaze.read(path), "eyelink_asc")


@pytest.mark.parametrize("per_second", [1, 1e3])
def test_a_vendor_s_stamps_that_a_script_rescaled(tmp_path, monkeypatch, per_second):
    columns = made.sdk_columns() | {"system_time_stamp": T * per_second}
    monkeypatch.setattr(made, "sdk_columns", lambda: columns)
    assert_is_the_scene(recording := rtgaze.read(written(tmp_path / "a", made.sdk())), "tobii_sdk", has_marker=False)
    assert "which gives 100 Hz" in recording.assumptions[0]


def test_columns_that_say_gaze_come_before_the_eye_s_place(tmp_path):
    rows = [(t, 300, 200, 500, 400, x * ok, y * ok) for t, x, y, ok in ROWS]
    text = made.table(["time", "eye_x", "eye_y", "raw_gaze_x", "raw_gaze_y", "gaze_x", "gaze_y"], rows)
    assert_is_the_scene(rtgaze.read(written(tmp_path / "a", text), screen=SCREEN), "plain", has_marker=False)


def test_a_player_export_brings_its_pupils(tmp_path):
    rows = [(t, eye, 0.9 * ok, 40, size) for t, _, _, ok in ROWS for eye in (0, 1) for size in ("", 3 + eye)]
    header = ["pupil_timestamp", "eye_id", "confidence", "diameter", "diameter_3d"]
    written(tmp_path / "pupil_positions.csv", made.table(header, rows, ","))
    recording = rtgaze.read(written(tmp_path / "gaze_positions.csv", made.player()))
    np.testing.assert_allclose(recording.pupil, np.where(OK, 3.5, np.nan))


def test_a_player_export_with_no_depth_is_flat(tmp_path):
    with pytest.raises(rtgaze.Error, match="has 2D gaze"):
        _ = rtgaze.read(written(tmp_path / "a", made.player().replace("gaze_point_3d_z", "other"))).x


@pytest.mark.parametrize("eye", [{"diameter": "wide"}, msgspec.msgpack.Ext(13, b"\xc1")])
def test_a_damaged_pupil_within_gaze(tmp_path, eye):
    datum = {"timestamp": 1, "confidence": 1, "norm_pos": (0, 0), "base_data": [eye]}
    with pytest.raises(rtgaze.Error, match="damaged near byte"):
        rtgaze.read(written(tmp_path / "gaze.pldata", made.pldata([datum])))


@pytest.mark.parametrize("fields", ['("x", "float32")', '("x", "float32"), ("y", "float8")', '("x", "int8"), ' * 2])
def test_neon_s_layout_must_be_known_in_full(tmp_path, fields):
    written(made.neon(tmp_path) / "gaze.dtype", f"[{fields}]")
    with pytest.raises(rtgaze.Error, match=r"gaze\.dtype does not describe"):
        rtgaze.read(tmp_path)


@pytest.mark.parametrize("change", [{"RecordedEye": []}, {"Columns": 3}, {"timestamp": 1}, {"SamplingFrequency": -1}])
def test_a_wrong_bids_field_is_named(tmp_path, change):
    written(next(made.bids(tmp_path).rglob("*eye1_physio.json")), json.dumps(change))
    with pytest.raises(rtgaze.Error, match=f"is wrong.*{min(change)}"):
        rtgaze.read(tmp_path)


def test_xdf_that_is_cut_says_so_and_one_that_is_damaged_is_refused(tmp_path, caplog):
    pytest.importorskip("pyxdf")
    channels = [f"<label>{axis}</label><unit>degrees</unit>" for axis in "xy"]
    data = made.xdf(("a", "Gaze", channels, T, DEGREES.T), ("b", "Markers", [], [10.3], [["go"]]))
    assert_is_the_scene(recording := rtgaze.read(written(tmp_path / "a", data[:-3])), "xdf", has_marker=False)
    assert "cut short" in str(recording.assumptions)
    for count in (2, 4_000_000_000):
        more = data.replace(struct.pack("<BIB", 4, 1, 8), struct.pack("<BIB", 4, count, 8))
        with pytest.raises(rtgaze.Error, match="damaged XDF"):
            rtgaze.read(written(tmp_path / "a", more))
    assert not caplog.records


@pytest.mark.parametrize(
    ("channel", "change"),
    [
        ("setup", {"format": "one"}),
        ("setup", {"settings": 3}),
        ("setup", {"screen": {"px": [1, 1]}}),
        ("log", {"command": None}),
        ("log", {"command": "samples", "columns": 3}),
        ("log", {"command": "samples", "columns": {"x": ["<f8", bytes(8)]}}),
        ("log", {"command": "samples", "columns": {"t": ["<f8", bytes(7)]}}),
        ("log", {"command": "samples", "columns": {"t": ["<f8", bytes(16)], "x": ["<f8", bytes(8)]}}),
        ("log", {"command": "samples", "columns": {"t": ["text", bytes(8)]}}),
    ],
)
def test_a_recording_that_was_rewritten_wrongly(tmp_path, channel, change):
    source = Path(__file__).parents[1] / "live/simulated_format_1.mcap"
    path = rewritten(source, tmp_path / "a", lambda name, fields: fields.update(change if name == channel else {}))
    with pytest.raises(rtgaze.Error, match="a record that rtgaze did not write"):
        rtgaze.read(path).info()


@pytest.mark.parametrize("value", ["9" * 5000, "[" * 5000], ids=["long", "deep"])
def test_toml_that_python_itself_refuses(tmp_path, arff, capsys, value):
    path = written(tmp_path / "a.toml", f"regions = {value}")
    assert main(["replay", str(arff), "--config", str(path)]) == 2
    assert "is not TOML" in capsys.readouterr().err
    with pytest.raises(rtgaze.Error, match="not a file of regions"):
        read_regions(path)


@pytest.mark.parametrize("member", [b"no array", b"\x93NUMPY\1\0\x09\0{'descr':"])
def test_a_model_whose_array_is_damaged(tmp_path, member):
    with zipfile.ZipFile(path := tmp_path / "a.npz", "w") as archive:
        for name in ("detector", "version"):
            archive.writestr(f"{name}.npy", member)
    with pytest.raises(rtgaze.Error, match="not a whole irf model"):
        rtgaze.Engine("irf", model=path)


def test_parquet_s_categories_are_text_and_its_other_types_are_named(tmp_path):
    valid = pl.Series(np.where(OK, "Valid", "Invalid")).cast(pl.Categorical)
    (table := pl.DataFrame({"time": T, "x": made.X, "y": made.Y, "valid": valid})).write_parquet(path := tmp_path / "a")
    assert_is_the_scene(rtgaze.read(path, screen=SCREEN), "plain", has_marker=False)
    for column in (
        pl.concat_list("x", "y"),
        pl.struct("x"),
        pl.lit(b"\xff").alias("marker"),
        pl.date(2020, 1, 1).alias("time"),
    ):
        table.with_columns(column).write_parquet(path)
        with pytest.raises(rtgaze.Error, match="has cells of type"):
            rtgaze.read(path)


def test_parquet_s_repeated_names_matter_only_in_columns_that_are_read(tmp_path):
    pq.write_table(pa.table([T, made.X, made.Y, T, T], ["time", "x", "y", "a", "a"]), path := tmp_path / "a")
    assert len(rtgaze.read(path).t) == len(T)
    pq.write_table(pa.table([T, made.X, made.Y, T], ["time", "x", "y", "x"]), path)
    with pytest.raises(rtgaze.Error, match="several columns named 'x'"):
        rtgaze.read(path)


@pytest.mark.parametrize(("format", "rest"), [("csv", 0.0), ("parquet", 0.0), ("parquet", np.nan)])
def test_a_trigger_line_of_floats_says_nothing_at_rest(tmp_path, format, rest):
    trigger = np.select([np.arange(len(T)) == 10, np.arange(len(T)) == 20], [0.5, 10], rest)
    table = pl.DataFrame({"time": T, "x": made.X, "y": made.Y, "trigger": trigger})
    getattr(table, f"write_{format}")(path := tmp_path / "a")
    assert [marker.text for marker in rtgaze.read(path).markers] == ["0.5", "10.0"]


def test_a_damaged_parquet_page_gives_a_result_or_an_error(tmp_path):
    """At some of these bytes polars' own reader ends the process."""
    pl.DataFrame({"time": T, "x": made.X, "y": made.Y}).write_parquet(path := tmp_path / "a")
    whole, refusals = path.read_bytes(), []
    for place in range(4, 40):
        path.write_bytes(whole[:place] + b"x" + whole[place + 1 :])
        try:
            len(rtgaze.read(path).t)
        except rtgaze.Error as error:
            refusals.append(str(error))
    assert any("not a whole Parquet table" in refusal for refusal in refusals)


@pytest.mark.parametrize("name", ["data_collection/events", "data_collection/events/eyetracker/SampleEvent"])
def test_hdf5_with_the_right_names_and_the_wrong_things(tmp_path, name):
    with pytest.importorskip("h5py").File(path := tmp_path / "a", "w") as root:
        root[name] = [1]
    with pytest.raises(rtgaze.Error, match="damaged or unfinished"):
        rtgaze.read(path)


@pytest.mark.parametrize(
    "text", ["** DATE: x\nSAMPLES" + " " * 900_000, "1" * 900_000 + "x,a\n"], ids=["spaces", "digits"]
)
def test_a_long_run_does_not_stall_a_pattern(tmp_path, text):
    """One that takes quadratic time would need hours here."""
    with pytest.raises(rtgaze.Error, match="no gaze"):
        rtgaze.read(written(tmp_path / "a", text))


def test_frequencies_too_large_to_add_up():
    with pytest.raises(rtgaze.Error, match="below 1e100"):
        typing_grammar("full", {"a": 1e308, "b": 1e308})
