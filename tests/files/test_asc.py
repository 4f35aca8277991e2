import numpy as np
import pytest

import rtgaze
from rtgaze import log
from rtgaze.files.parts import file
from rtgaze.messages.stream import Marker
from tests.files import made


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "a.asc").write_bytes(text.encode("latin-1"))
        return rtgaze.read(tmp_path / "a.asc", **options)

    return read


def block(start, eyes="LEFT", rows=50):
    fields = "\t  960.0\t  540.0\t  800.0" * len(eyes.split())
    return f"START\t{start} \t{eyes}\tSAMPLES\n" + "".join(f"{start + 2 * row}{fields}\t...\n" for row in range(rows))


def test_2000_hz_keeps_both_samples_of_each_millisecond(read):
    rows = "".join(f"{t}\t  1.0\t  2.0\t  3.0\t...\n" for t in (1000, 1000, 1001, 1001))
    assert read("START\t1000 \tLEFT\n" + rows).t.tolist() == [1.0, 1.0005, 1.001, 1.0015]


def test_a_block_may_start_lost_and_lack_its_flags(read):
    recording = read("START\t1 \tRIGHT\n1 . . 0.0\n2 916.5 -575.5 655.0 ...\n3 100000000.0 100000000.0 9.0 ...\n")
    np.testing.assert_array_equal(recording.raw["right_y"], [np.nan, -575.5, np.nan])


def test_a_pause_is_no_event_and_each_block_has_its_own_eyes(read):
    recording = read(block(1000) + "  12 calibration\n" + block(1300, "LEFT\tRIGHT"), screen=made.SCREEN)
    assert recording.blocks == [slice(0, 50), slice(50, 100)]
    assert recording.raw["eyes"][[0, 50]].tolist() == [log.LEFT, log.BOTH]
    assert rtgaze.replay(recording, detector="ivt").events["name"].to_list() == ["fixation"] * 2


@pytest.mark.parametrize(("eyes", "said"), [("LEFT", "combined"), ("LEFT\tRIGHT", "left+right")])
def test_samples_alone_show_their_eyes(read, eyes, said):
    lines = [line for line in made.asc(eyes).splitlines() if line[0].isdigit()]
    info = read("\n".join(lines)).info()
    assert (info["eyes"], round(info["rate_hz"])) == (said, 100)
    assert "no header" in info["assumptions"][0]


def test_messages_keep_their_text_and_their_true_time(read):
    recording = read("MSG\t990 -6 shown\nMSG\t991 3 4\nMSG\t992 caf\xe9\n2 lines long\n" + block(1000))
    assert recording.markers == [Marker(0.996, "shown"), Marker(0.991, "3 4"), Marker(0.992, "caf\ufffd")]


def test_the_log_does_not_depend_on_where_the_file_is_cut_into_pieces(read, monkeypatch):
    text = made.asc().replace("MSG\t10300 go\n", "").replace("10360\t", "MSG\t10300 go\n10360\t")
    whole = rtgaze.replay(read(text), detector="ivt").messages
    for size in range(300, 400, 7):
        monkeypatch.setattr(file, "HEAD", size)
        monkeypatch.setattr(file, "LONGEST_LINE", size)
        assert rtgaze.replay(read(text), detector="ivt").messages == whole


def test_each_log_has_fresh_arrays(read):
    recording = read(made.asc())
    before = recording.t.copy()
    for entry in recording.log():
        if isinstance(entry, np.ndarray):
            entry["t"] = 0
    np.testing.assert_array_equal(
        np.concatenate([e["t"] for e in recording.log() if isinstance(e, np.ndarray)]), before
    )


@pytest.mark.parametrize("damage", ["10100\t  31", "10100\t  3x2.0\t  1.0\t  800.0\t..."])
def test_a_damaged_sample_is_reported_with_its_line(read, damage):
    lines = made.asc().splitlines()
    lines[16] = damage
    with pytest.raises(rtgaze.Error, match="line 17: '10100"):
        read("\n".join(lines)).info()


def test_head_referenced_positions_are_not_taken_for_pixels(read):
    with pytest.raises(rtgaze.Error, match="HREF"):
        _ = read(made.asc().replace("SAMPLES\tGAZE", "SAMPLES\tHREF"), screen=made.SCREEN).x


def test_the_tracker_s_events_label_samples_and_a_blink_takes_its_saccade(read):
    events = "EFIX L   1000\t1008\nESACC L  1010\t1012\nEBLINK L 1018\t1020\nESACC L  1016\t1022\n"
    assert read(block(1000, rows=13) + events).vendor_labels.tolist() == [1] * 5 + [2] * 2 + [0] + [5] * 4 + [0]


def test_a_given_screen_that_differs_from_the_file_s_is_noted(read):
    notes = read(made.asc(), screen=rtgaze.Screen((1024, 768), (400, 300), 600)).assumptions
    assert notes == ["the screen given is used, though the file says 1920x1080 px"]


@pytest.mark.filterwarnings("ignore")
def test_real_samples_agree_with_pymovements(shared):
    pm = pytest.importorskip("pymovements")
    path = shared / "files" / "eyelink_asc" / "cili_bino1000.asc"
    theirs = np.array(pm.gaze.from_asc(path).samples["pixel"].to_list(), float)
    np.testing.assert_array_equal(rtgaze.read(path).raw[["left_x", "left_y", "right_x", "right_y"]].tolist(), theirs)
