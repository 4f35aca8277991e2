import numpy as np
import pytest

import rtgaze
from rtgaze.files.parts import file
from rtgaze.messages.stream import Marker, Target
from tests.files import made
from tests.files.made import SCREEN


@pytest.fixture
def read(tmp_path):
    def read(text, screen=SCREEN, **options):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return rtgaze.read(tmp_path / "a.csv", screen=screen, **options)

    return read


def rows(header, *cells, step=0.01):
    return made.table(header.split(","), [(round(step * row, 6), *cells) for row in range(10)], ",")


CLEAN = made.plain()
SAVED = {
    "semicolons and decimal commas": made.plain(";").replace(".", ","),
    "tabs": made.plain("\t"),
    "quotes and decimal commas": "".join(f'"{line}"\n' for line in made.plain('","').replace(".", ",").splitlines()),
    "spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace("time,x,y", "TIME,Gaze X,gaze_Y"),
    "title rows": "Study 4, session 2\nsep=,\n\n" + CLEAN,
    "a commented header": "# made by hand\n# " + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "a trailing separator": CLEAN.replace("\n", ",\n"),
    "no empty last cells": CLEAN.replace("3.5,\n", "3.5\n"),
    "other marks of loss": CLEAN.replace(",,,,", ",NA,n/a,-,"),
    "zeros for loss": CLEAN.replace(",,,,", ",0,0,0,"),
    "a second header": CLEAN.replace("10400,", "time,x,y,pupil,message\n10400,"),
    "R's marks of loss and quotes": CLEAN.replace(",,,,", ",NA,NA,NA,").replace("go", '"go"'),
    "comments among the rows": CLEAN.replace("10400,", "# a break, then more\n\n10400,") + "%\n",
    "a total": CLEAN + "Total,1,2,3,\n",
}


@pytest.mark.parametrize("piece", [None, 200])
@pytest.mark.parametrize("saved", SAVED)
def test_a_table_as_people_save_it(read, monkeypatch, saved, piece):
    clean = read(CLEAN)
    samples, markers = clean.samples.tobytes(), clean.markers
    if piece:
        monkeypatch.setattr(file, "HEAD", piece)
        monkeypatch.setattr(file, "LONGEST_LINE", piece)
    recording = read(SAVED[saved])
    assert (recording.samples.tobytes(), recording.markers) == (samples, markers)


@pytest.mark.parametrize(
    ("row", "says"),
    [
        ("10100,312.0", "2 cells, not 5"),
        ("10100,312,0,270,0,3,5,", "8 cells, not 5.*decimal commas"),
        ("10100,3l2.0,270.0,3.5,", "'3l2.0' in the column 'x' is not a number"),
        ("#REF!,312.0,270.0,3.5,", "'#REF!' in the column 'time'"),
        (",312.0,270.0,3.5,", "a sample has no time"),
        ('10100,312.0,270.0,"1,312",', "'1,312' .* may mark thousands"),
        ('10100,312.0,270.0,3.5,"open', "a quotation mark is never closed"),
    ],
)
def test_a_damaged_row_is_reported_with_its_line(read, row, says):
    lines = ("Title\n\n" + CLEAN).splitlines()
    lines[13] = row
    with pytest.raises(rtgaze.Error, match=f"line 14: {says}"):
        read("\n".join(lines) + "\n").info()


@pytest.mark.parametrize("quote", ["", '"'])
def test_a_line_end_in_the_wrong_place_is_not_read_as_gaze(read, quote):
    text = rows("t,x,y,unused", 512, 384, f"{quote}7{quote}").replace("\n0.05,", ",0.05\n")
    with pytest.raises(rtgaze.Error, match="line 6: 5 cells, not 4"):
        read(text)


@pytest.mark.parametrize("times", [("998", "999", "1,000"), ("9.998", "9.999", "10.000")])
def test_thousands_are_not_taken_for_decimals(read, times):
    with pytest.raises(rtgaze.Error, match="may mark thousands"):
        read(made.table(["t", "x", "y"], [(t, "512,5", 384) for t in times], ";"))


def test_a_word_that_stays_on_through_a_blink_leaves_its_samples(read):
    cells = [(t, *((x, y, "open") if ok else ("", "", "blink"))) for t, x, y, ok in made.ROWS]
    recording = read(made.table(["t", "x", "y", "event"], cells))
    assert (len(recording.t), [marker.text for marker in recording.markers]) == (made.COUNT, ["open", "blink", "open"])


def test_a_file_that_grew_since_it_was_opened_is_read_as_it_is_now(read, tmp_path):
    recording = read(CLEAN)
    (tmp_path / "a.csv").write_text(CLEAN + "10600,1.0,2.0,3.5,\n")
    assert len(recording.t) == made.COUNT + 1


def test_a_number_cut_short_at_the_end_is_not_a_saccade(read):
    assert read(rows("t,x,y", "512.5", "384.25") + "0.1,512.5,38").info()["samples"] == 10
    assert read(rows("t,x,y", "512.5", "384.25") + "0.1,512.5,384.25").info()["samples"] == 11


@pytest.mark.parametrize(
    ("x", "y", "units", "origin"),
    [
        (192, 108, "px", "top-left"),
        (192, 972, "px", "bottom-left"),
        (-768, 432, "px", "centre"),
        (-768, -432, "px", "centre-down"),
        (0.1, 0.1, "norm", "top-left"),
        (0.1, 0.9, "norm", "bottom-left"),
        (-0.8, 0.8, "norm", "centre"),
        (-768 / 1080, 0.4, "height", "centre"),
        (52.8, 29.7, "mm", "top-left"),
        (-21.12, 11.88, "cm", "centre"),
    ],
)
def test_every_frame_gives_one_point(read, x, y, units, origin):
    recording = read(rows("t,x,y", x, y), units=units, origin=origin)
    assert (recording.x[0], recording.y[0]) == pytest.approx(SCREEN.to_degrees(192, 108))


@pytest.mark.parametrize(
    ("header", "x", "y", "option"),
    [
        ("t,x,y", 0.4, 0.6, "--units"),
        ("t,x,y", 9, -3, "--units"),
        ("t,x,y", -400, 9, "--origin"),
        ("t,x_norm,y_norm", 0.4, 0.6, "--origin"),
    ],
)
def test_degrees_are_not_guessed(read, header, x, y, option):
    recording = read(rows(header, x, y))
    assert recording.info()["samples"] == 10
    with pytest.raises(rtgaze.Error, match=option):
        _ = recording.x


@pytest.mark.parametrize(("step", "unit"), [(0.004, "s"), (4, "ms"), (4000, "us"), (4e6, "ns")])
def test_the_one_unit_of_time_that_fits_is_taken_and_said(read, step, unit):
    info = read(rows("time,x_deg,y_deg", 1, 2, step=step)).info()
    assert info["rate_hz"] == pytest.approx(250)
    assert f"'time' is taken to be in {unit}, which gives 250 Hz" in info["assumptions"]


def test_units_that_cannot_be_right_are_refused(read):
    with pytest.raises(rtgaze.Error, match="512, too large to be in deg"):
        _ = read(rows("t,x,y", 512, 384), units="deg").x


def test_a_table_with_padded_numbers_is_not_taken_for_eyelink_s(read):
    text = "t\tx\ty\tpupil\n" + "".join(f"{row * 4000}\t  512.0\t  384.0\t    3.1\n" for row in range(9))
    assert read(text).t[1] == 0.004


def test_times_are_not_guessed(read):
    with pytest.raises(rtgaze.Error, match="--time-unit"):
        read(rows("time,x,y", 500, 400, step=0.15))
    counted = rows("n,x,y", 500, 400, step=1)
    with pytest.raises(rtgaze.Error, match="--rate-hz"):
        read(counted)
    assert (read(counted, rate_hz=50).t[1], read(counted, time_unit="ms").t[1]) == (0.02, 0.001)


@pytest.mark.parametrize("columns", ["t=when,x=across,y=Down", "t,_,x,y", {"t": 1, "x": 3, "y": "down"}])
def test_columns_by_name_or_place(read, columns):
    text = rows("when,x,across,down", 7, 192, 108)
    assert read(text, columns=columns).x[0] == SCREEN.to_degrees(192, 108)[0]


def test_a_table_with_no_header_keeps_its_first_row(read, tmp_path):
    recording = read(rows("t,x,y", 1.5, 2).partition("\n")[2].replace(",", "  "), columns="t,x,y", units="deg")
    assert (len(recording.t), recording.x[0]) == (10, 1.5)
    assert len(rtgaze.replay(tmp_path / "a.csv", columns="t,x,y", units="deg", detector="ivt").labels) == 10


@pytest.mark.parametrize(
    "names", ["left_x,left_y,right_x,right_y", "lx,ly,rx,ry", "x_left_pix,y_left_pix,x_right_pix,y_right_pix"]
)
def test_both_eyes(read, names):
    raw = read(rows(f"time,{names}", 501, 502, 503, 504)).raw
    assert raw[["left_x", "left_y", "right_x", "right_y"]][0].tolist() == (501, 502, 503, 504)


def test_a_target_is_said_at_each_change(read):
    text = "t,x_deg,y_deg,xT,yT\n0,0,0,,\n0.01,0,0,5,1\n0.02,0,0,5,1\n0.03,0,0,NaN,NaN\n0.04,0,0,,\n"
    assert read(text).targets == [Target(0.01, 5.0, 1.0), Target(0.03, np.nan, np.nan)]


def test_trials_are_marked_and_a_gap_between_them_is_a_pause(read):
    times = [0, 0.01, 0.02, 0.03, 0.04, 0.05, 3, 3.01, 3.02, 0, 0.01, 0.02]
    recording = read(made.table(["t", "x_deg", "y_deg", "trial"], [(t, 1, 1, i // 3) for i, t in enumerate(times)]))
    assert recording.markers == [Marker(t, f"trial {n}") for n, t in enumerate([0.0, 0.03, 3.0, 0.0])]
    assert recording.blocks == [slice(0, 6), slice(6, 9), slice(9, 12)]


def test_a_message_may_have_a_row_of_its_own_and_span_lines(read):
    recording = read(rows("t,x,y,msg", 500, 400, "").replace("0.05,", '0.045,,,"a, ""b""\nc"\n0.05,'))
    assert (len(recording.t), recording.markers) == (10, [Marker(0.045, 'a, "b"\nc')])
