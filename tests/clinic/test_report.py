"""Pages: whole, self-contained, private, and with users' text kept as text."""

import os
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import rtgaze
from rtgaze.cli import main
from rtgaze.clinic.viewing.looks import Viewing
from rtgaze.files import Recording
from rtgaze.messages.stream import Target
from rtgaze.report import exam, write_cohort_report, write_report
from rtgaze.report.chart import Chart
from rtgaze.report.recording import Replayed
from rtgaze.simulate import simulate
from tests.clinic.sitting import sit, stalled, write_table
from tools.bench_clinic import simulated_events

MARKUP = '</svg><script>alert("x")</script><img src=x> & {{ 7 * 7 }}'
TAGS = "html head meta title style body h1 h2 h3 p dl dt dd div table thead tr th td figure figcaption b i span footer"


class Parsed(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags = "", set()
        self.feed(source := path.read_text("utf-8"))
        assert self.tags <= {*TAGS.split(), "svg", "g", "path", "circle", "rect", "text"}
        assert not re.search(r"\b(nan|inf)\b|url\(|https?:", source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        assert not {"src", "href"} & dict(attributes).keys()

    def handle_data(self, data):
        self.text += data + "\n"


def table(path, seconds, rate=250, **columns):
    gaze = simulate(seconds, rate=rate)
    pl.DataFrame({"time_s": gaze.t, "x_deg": gaze.x, "y_deg": gaze.y} | columns).write_csv(path)
    return path


def test_a_recording(tmp_path):
    path = table(tmp_path / "a & b's.csv", 20, marker=[MARKUP] + [None] * 4999)
    write_report(path, page := tmp_path / "page.html", detector="ivt")
    text = Parsed(page).text
    parts = (
        "horizontal",
        "Scanpath",
        "Heat map",
        "Main sequence",
        "Scores",
        "Data quality",
        "Exclusions",
        "detector ivt",
    )
    assert all(part in text for part in (*parts, MARKUP, "a & b's.csv", rtgaze.__version__, "250 Hz"))
    assert os.name == "nt" or page.stat().st_mode & 0o777 == 0o600
    before = page.read_bytes()
    with pytest.raises(rtgaze.Error, match="exists"):
        write_report(path, page)
    assert page.read_bytes() == before


@pytest.mark.parametrize(
    ("seconds", "rate", "columns"),
    [
        (0.02, 250, {}),
        (4, 30, {}),
        (4, 250, {"x_deg": [1.0] + [None] * 999}),
        (4, 250, {"x_deg": np.ones(1000), "y_deg": np.ones(1000)}),
        (4, 250, {"time_s": np.arange(1000) % 500 / 250}),
    ],
    ids=["a few samples", "a slow tracker", "all but lost", "frozen", "a clock that restarts"],
)
def test_poor_recordings_still_give_a_page(seconds, rate, columns, tmp_path):
    write_report(table(tmp_path / "p.csv", seconds, rate, **columns), page := tmp_path / "page.html")
    assert "Data quality" in Parsed(page).text


def test_a_long_recording_gives_a_small_page(tmp_path):
    write_report(table(tmp_path / "p.csv", 600), page := tmp_path / "page.html", detector="ivt")
    assert page.stat().st_size < 400_000


@pytest.mark.parametrize(("name", "part"), [("antisaccade", "Direction errors"), ("fixation", "BCEA 95%")])
def test_an_exam_in_a_table(name, part, tmp_path):
    path = write_table(tmp_path / "p.csv", sit(name, {"trials": 4, "seconds": 8}, rate=120, errors=0.5)[0])
    write_report(path, page := tmp_path / "page.html", exam=name)
    text = Parsed(page).text
    assert part in text and "no accuracy check" in text
    assert ("it needs 180 Hz or more" in text) == (name == "antisaccade")


def test_a_stalled_ramp_is_drawn_from_its_start_and_a_hidden_target_not_at_all(monkeypatch):
    entries, _ = sit("step-ramp", {"trials": 1}, blinks=0)
    start = next(entry.t for entry in entries if isinstance(entry, Target) and abs(entry.x) > 0)
    entries = stalled(entries, (start + 0.7, start + 0.9))
    replayed, lines = Replayed(Recording(Path("p"), "test", lambda: entries), {"detector": "ivt"}), []
    assert np.isnan(replayed.target(np.array([100.1])).imag)
    monkeypatch.setattr(Chart, "line", lambda self, x, y, *style: lines.append((x, y)))
    exam._overlaid(replayed.sitting.trials[:1], replayed)
    assert np.interp(0.02, *lines[0]) == pytest.approx(-1.8, abs=0.2)


def test_a_folder_of_recordings(tmp_path):
    for name in "ab":
        table(tmp_path / f"{name}.csv", 5)
    (tmp_path / "empty.csv").touch()
    assert list(write_report(tmp_path, page := tmp_path / "page.html")) == ["empty"]
    assert "Group of recordings" in Parsed(page).text


def test_the_tables_of_a_replay_are_not_taken_for_recordings(tmp_path):
    (study := tmp_path / "study").mkdir()
    path, page = table(study / "p.csv", 2), tmp_path / "page.html"
    for out in (tmp_path / "out", study):
        assert main(["replay", str(path), "--out", str(out), "--detector", "ivt"]) == 0
    for wrong in ("out", "out/p", "out/p/events.csv"):
        with pytest.raises(rtgaze.Error, match="give the recordings themselves"):
            write_report(tmp_path / wrong, page)
    write_report(study, page, detector="ivt")
    assert "Gaze recording" in Parsed(page).text


def test_names_in_a_cohort_stay_text(tmp_path):
    events = simulated_events(12, 2, 10)
    viewings = [
        Viewing.of(person + MARKUP, group if group == "controls" else MARKUP, clip + MARKUP, own)
        for person, group, clip, own in events
    ]
    write_cohort_report(viewings, page := tmp_path / "page.html", excluded={MARKUP: MARKUP})
    assert f"p11{MARKUP} ({MARKUP})" in Parsed(page).text
