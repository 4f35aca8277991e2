"""One scene, written in every format, gives the same times, degrees and messages."""

import gzip
import pickle
import runpy
import subprocess
import sys

import msgspec
import numpy as np
import polars as pl
import pytest

import rtgaze
from rtgaze import log
from rtgaze.files import Recording
from rtgaze.files.parts import runs
from rtgaze.files.parts.timeline import in_chunks
from tests.files import made
from tests.files.made import DEGREES, OK, SCREEN, T, X, Y

TEXTS = {  # the text, its format, whether it gives its geometry, and whether it has the marker
    "asc": (made.asc(), "eyelink_asc", True, True),
    "asc of two eyes": (made.asc("LEFT\tRIGHT"), "eyelink_asc", True, True),
    "arff": (made.arff(), "arff", True, False),
    "coord": (made.coord(), "coord", True, False),
    "pro lab": (made.pro_lab(), "tobii_prolab", True, True),
    "pro lab with one clock": (made.pro_lab(tracker_stamps=False), "tobii_prolab", True, True),
    "glasses": (made.glasses(), "tobii_prolab", True, False),
    "studio 2": (made.studio_2(), "tobii_studio", False, True),
    "studio 3": (made.studio_3(), "tobii_studio", False, True),
    "sdk": (made.sdk(), "tobii_sdk", True, False),
    "sdk with bare tuples": (made.sdk(","), "tobii_sdk", True, False),
    "e-prime": (made.e_prime(), "tobii_sdk", False, False),
    "smi": (made.smi(), "smi", True, True),
    "begaze": (made.begaze(), "smi", False, True),
    "gazepoint": (made.gazepoint(), "gazepoint", False, True),
    "player": (made.player(), "pupil_player", True, False),
    "surface": (made.surface(), "pupil_player", False, False),
    "cloud": (made.cloud(), "neon_cloud", True, False),
    "plain": (made.plain(), "plain", False, True),
}
SAVED = {
    "as it is": str.encode,
    "gzipped": lambda text: gzip.compress(text.encode()),
    "on Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "with empty rows": lambda text: (text.replace("\n", "\n\n") + "\n").encode(),
    "with no last line end": lambda text: text.rstrip("\n").encode(),
}


def assert_is_the_scene(recording, format, has_marker=True):
    info = recording.info()
    assert (info["format"], info["samples"], info["lost"]) == (format, made.COUNT, len(made.LOST))
    np.testing.assert_allclose(recording.t, T, atol=1e-5)
    np.testing.assert_allclose([recording.x, recording.y], DEGREES, atol=0.01)
    assert [round(m.t, 4) for m in recording.markers if m.text == "go"] == [10.3] * has_marker


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", TEXTS)
def test_text_is_known_by_its_content(tmp_path, name, saved):
    text, format, has_geometry, has_marker = TEXTS[name]
    path = tmp_path / "recording.dat"
    path.write_bytes(SAVED[saved](text))
    assert_is_the_scene(rtgaze.read(path, screen=None if has_geometry else SCREEN), format, has_marker)
    if not has_geometry:
        with pytest.raises(rtgaze.Error, match="add --screen, --size-mm and --distance-mm"):
            _ = rtgaze.read(path).x


@pytest.mark.parametrize("name", [name for name in TEXTS if name != "asc of two eyes"])
def test_a_last_line_that_is_cut_short_is_left_out(tmp_path, name):
    text = TEXTS[name][0].partition("END\t")[0]
    last = text.splitlines()[-1]
    (path := tmp_path / "cut").write_text(text + last[: len(last) // 2], "utf-8")
    info = rtgaze.read(path).info()
    assert info["samples"] == made.COUNT
    assert any("cut short" in note for note in info["assumptions"])


@pytest.mark.parametrize("name", ["pro lab", "studio 2", "studio 3", "sdk", "smi", "plain"])
def test_pupil_size_comes_through(tmp_path, name):
    (path := tmp_path / "a").write_text(TEXTS[name][0], "utf-8")
    np.testing.assert_array_equal(rtgaze.read(path).pupil, np.where(OK, 3.5, np.nan))


def test_labels_of_people_and_of_the_vendor(tmp_path):
    (tmp_path / "a").write_text(made.arff())
    (tmp_path / "b").write_text(made.pro_lab(), "utf-8")
    people, vendor = rtgaze.read(tmp_path / "a"), rtgaze.read(tmp_path / "b")
    assert people.truth.tolist() == vendor.vendor_labels.tolist() == np.where(OK, 1, 5).tolist()
    assert people.vendor_labels is vendor.truth is None


def test_each_recording_of_an_export_is_a_block_with_its_own_screen(tmp_path):
    second = made.pro_lab(name="R2").replace("\t600\t", "\t300\t").partition("\n")[2]
    (path := tmp_path / "two.tsv").write_text(made.pro_lab() + second, "utf-8")
    recording = rtgaze.read(path)
    assert recording.blocks == [slice(0, 60), slice(60, 120)]
    assert [m.text for m in recording.markers] == ["Recording name R1", "go", "Recording name R2", "go"]
    near = rtgaze.Screen(SCREEN.px, SCREEN.mm, 300)
    assert recording.x[[0, 60]] == pytest.approx([DEGREES[0, 0], near.to_degrees(X[0], Y[0])[0]], abs=0.01)


def test_parquet_in_a_vendor_s_layout_or_a_plain_one(tmp_path):
    columns = {name: values.tolist() for name, values in made.sdk_columns().items()}
    pl.DataFrame(columns).write_parquet(tmp_path / "a[1]")
    assert_is_the_scene(rtgaze.read(tmp_path / "a[1]"), "tobii_sdk", has_marker=False)
    pl.read_csv(made.plain().encode()).with_columns(pl.col("time").cast(pl.Duration("ms"))).write_parquet(
        tmp_path / "b"
    )
    assert_is_the_scene(rtgaze.read(tmp_path / "b", screen=SCREEN), "plain")
    (tmp_path / "c").write_bytes((tmp_path / "b").read_bytes()[:200])
    with pytest.raises(rtgaze.Error, match="not a whole Parquet"):
        rtgaze.read(tmp_path / "c")


@pytest.mark.parametrize(
    ("make", "format"), [(made.pupil_core, "pupil_core"), (made.neon, "neon_raw"), (made.bids, "bids")]
)
def test_a_recording_that_is_a_folder(tmp_path, make, format):
    assert_is_the_scene(rtgaze.read(make(tmp_path)), format)


def test_blocks_may_be_of_different_eyes(tmp_path):
    blocks = [runs.narrow(T[:2], ["left_"]), runs.narrow(T[2:4], ["left_", "right_"])]
    for block in blocks:
        for value, name in enumerate(block.dtype.names[1:-1]):
            block[name] = value
    recording = Recording(tmp_path, "made", lambda: in_chunks(blocks))
    assert (recording.x.tolist(), recording.pupil.tolist()) == ([0, 0, 1.5, 1.5], [2, 2, 3.5, 3.5])
    for samples in (recording.raw, recording.samples):
        np.testing.assert_array_equal(samples["right_y"], [np.nan, np.nan, 4, 4])


def test_neon_s_dense_gaze_replaces_its_parts(tmp_path):
    made.neon(tmp_path)
    np.zeros((7, 2), "<f4").tofile(tmp_path / "gaze_200hz.raw")
    (np.arange(7) * 5_000_000 + 10**10).astype("<i8").tofile(tmp_path / "gaze_200hz.time")
    assert rtgaze.read(tmp_path).info()["samples"] == 7


def test_a_cloud_export_brings_its_events_and_pupils(tmp_path):
    (tmp_path / "gaze.csv").write_text(made.cloud())
    (tmp_path / "info.json").write_text("{}")
    (tmp_path / "events.csv").write_text("recording id,timestamp [ns],name,type\nr,10300000000,go,recording\n")
    eyes = "timestamp [ns],pupil diameter left [mm],pupil diameter right [mm]\n9000000000,3,4\n11000000000,3,4\n"
    (tmp_path / "3d_eye_states.csv").write_text(eyes)
    assert_is_the_scene(recording := rtgaze.read(tmp_path), "neon_cloud")
    assert recording.pupil[0] == 3.5


def test_flat_pupil_gaze_needs_its_camera(tmp_path):
    (path := tmp_path / "gaze_positions.csv").write_text(made.player(solid=False))
    with pytest.raises(rtgaze.Error, match="--camera-degrees"):
        _ = rtgaze.read(path).x
    assert rtgaze.read(path, camera_degrees="100x50").x[0] == pytest.approx(100 * (192 * 0.275 - 264) / 600)
    lens = {"resolution": (800, 400), "camera_matrix": [[800, 0, 400], [0, 400, 200], [0, 0, 1]]}
    lenses = {"version": 1, "(800, 400)": lens | {"dist_coefs": [[0] * 5], "cam_type": "radial"}}
    (tmp_path / "world.intrinsics").write_bytes(msgspec.msgpack.encode(lenses))
    assert_is_the_scene(rtgaze.read(path), "pupil_player", has_marker=False)


def test_bids_eyes_are_as_their_sidecars_say(tmp_path):
    raw = rtgaze.read(made.bids(tmp_path)).raw
    assert (raw["left_x"][0], raw["right_x"][0], raw["eyes"][0]) == (X[0] - 2, X[0] + 2, log.BOTH)
    with pytest.raises(rtgaze.Error, match="holds 2 recordings"):
        rtgaze.read(made.bids(tmp_path, "02"))


def test_xdf_streams(tmp_path):
    pytest.importorskip("pyxdf")
    channels = [f"<label>{axis}</label><type>Screen{axis}</type><unit>pixels</unit>" for axis in "XY"]
    gaze = ("Tracker", "Gaze", channels, T, np.where(OK, [X, Y], np.nan).T.tolist())
    others = ("Notes", "Markers", [], [10.3], [["go"]]), ("Brain", "EEG", [], T, [[1.0, 2.0]] * len(T))
    (path := tmp_path / "a").write_bytes(made.xdf(*others, gaze))
    assert_is_the_scene(rtgaze.read(path, screen=SCREEN), "xdf")
    path.write_bytes(gzip.compress(made.xdf(*others, gaze, ("Second", *gaze[1:]))))
    with pytest.raises(rtgaze.Error, match=r"2 gaze streams among 'Notes'.*--stream"):
        rtgaze.read(path)
    assert_is_the_scene(rtgaze.read(path, screen=SCREEN, stream="Second", columns="x=X,y=2"), "xdf")


def test_xdf_from_the_eyelink_relay_keeps_the_tracker_s_steps(tmp_path):
    pytest.importorskip("pyxdf")
    labels = "leftEyeX leftEyeY rightEyeX rightEyeY leftPupilArea rightPupilArea eyelink_timestamp".split()  # noqa: SIM905
    rows = [[*((x, y) if ok else (-32768, -32768)), 0, 0, 800, 0, 1e3 * t + 77] for t, x, y, ok in made.ROWS]
    arrivals = T + np.resize([0, 0.003, -0.003], len(T))
    (path := tmp_path / "a").write_bytes(
        made.xdf(("E", "Gaze", [f"<label>{n}</label>" for n in labels], arrivals, rows))
    )
    assert_is_the_scene(rtgaze.read(path, screen=SCREEN), "xdf", has_marker=False)


def test_iohub(tmp_path):
    pytest.importorskip("h5py")
    made.iohub(path := tmp_path / "a")
    assert_is_the_scene(rtgaze.read(path, screen=SCREEN), "iohub")


def test_titta_s_messages_are_read_without_unpickling(tmp_path, monkeypatch):
    pytest.importorskip("h5py")
    made.titta(path := tmp_path / "a")
    monkeypatch.delattr(pickle, "loads")
    assert_is_the_scene(recording := rtgaze.read(path), "titta")
    assert [marker.text for marker in recording.markers] == ["x", "go", "x"]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "is empty"),
        (b"Dear reader\n", "only the columns 'Dear', 'reader'"),
        (b"name,age\nP1,30\n", "only the columns 'name', 'age'"),
        (b"time,x,y\n", "no gaze samples"),
        (b"1,2,3\n2,3,4\n", "no header.*--columns"),
        (made.plain().encode("utf-16"), "save it as UTF-8"),
        (pickle.dumps(np.zeros(99)), "never loaded"),
        (b"PK\3\4" + bytes(99), "workbook"),
        (gzip.compress(made.plain().encode())[:-30], "damaged gzip"),
        (b"** CONVERTED FROM x\nMSG\t1 a\nMSG\t2 b\n", "2 messages but no gaze"),
        (made.gazepoint(fixations=True).encode(), "a row for each fixation"),
        (made.pldata([{}], "pupil.0.3d") + bytes(9), "other than gaze"),
        (made.pldata([{"timestamp": "soon"}]), "damaged near byte"),
        (b"SR_RESEARCH_1000FILE\n" + bytes(999), "edf2asc"),
        (b"x" * 3_000_000, "line 1: longer than 1 MB"),
        (b"time,x,y" + b",a" * 10_000 + b"\n", "over 10,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_gaze_says_what_it_holds(tmp_path, content, says):
    (path := tmp_path / "a").write_bytes(content)
    with pytest.raises(rtgaze.Error, match=says):
        rtgaze.read(path).info()


def test_formats_and_vendors_import_nothing_slow():
    code = "import sys, rtgaze.files as f; f._formats(); print({'polars', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "eyelinkio.edf._edf2py", None)
    (path := tmp_path / "a").write_bytes(b"SR_RESEARCH_1000FILE")
    with pytest.raises(rtgaze.Error, match=r"pip install 'rtgaze\[edf\]', or convert"):
        rtgaze.read(path)


def test_real_files(shared):
    for module in ("eyelinkio", "h5py", "pyxdf"):
        pytest.importorskip(module)
    assert runpy.run_path(shared / "checks" / "files.py")["check"](shared / "files")


def test_a_head_worn_trackers_file_has_no_pursuit_unless_asked(tmp_path, arff):
    (path := tmp_path / "gaze.csv").write_text(made.cloud())
    assert any("pursuit=true" in note for note in rtgaze.read(path).info()["assumptions"])
    pairs = (path, {}), (path, {"pursuit": True}), (arff, {}), (path, {"detector": "ivt"})
    found = [rtgaze.replay(file, **options).settings.get("pursuit") for file, options in pairs]
    assert found == [False, True, True, None]
