"""The real window on real sockets."""

import math

import numpy as np
import pytest

import rtgaze
from rtgaze.cli import main
from rtgaze.messages.alarms import Limit
from rtgaze.messages.stream import Marker
from tests.helpers import free_port, of, serving

HOSTILE = "<b>bold</b><img src=x> & more"


def test_it_attaches_loses_the_server_and_gets_it_back(view, wait, press, monkeypatch):
    from rtgaze.dashboard import streams

    monkeypatch.setattr(streams, "GONE", math.inf)  # or a busy machine might miss the state before
    port = free_port()
    with serving("sim", "--detector", "ivt", "--set", "binocular=true", port=port) as (server, _):
        with rtgaze.connect(str(port)) as experiment:
            experiment.set_regions([rtgaze.Circle(HOSTILE, 0, 0, 5)])
            experiment.request("time")
        window = view(port)
        state = window.state
        wait(lambda: len(state.history.events) > 2 and window.status.readings()["rate"] == "500 Hz")
        assert [region.name for region in state.regions()[0]] == [HOSTILE]
        assert {"left_x", "right_y", "speed", "left_pupil"} <= set(window.traces.signals)
        press(window, "Ctrl+R")
        assert "rtgaze serve --record" in window.banner.news()[0]
        server.kill()
        wait(lambda: state.condition.word == "No data")
        assert state.is_stale and window.status.readings()["rate"] == "–"
        monkeypatch.setattr(streams, "GONE", streams.STALE)
        wait(lambda: state.condition.word == "No server")
        press(window, "M")
        assert "nothing was sent" in window.banner.news()[0]
    monkeypatch.setattr(streams, "GONE", math.inf)
    first, last = state.history.first, state.history.last
    with serving("sim", "--detector", "ivt", port=port):
        wait(lambda: state.condition.word == "Live" and state.history.events.t[-1] > last)
        assert state.history.first == first and not state.is_stale and not state.regions()[0]


def test_it_records_marks_and_sets_an_alarm(view, wait, press, answer, qtbot, tmp_path):
    window, path = view("sim", detector="ivt", speed=4), tmp_path / "p01.mcap"
    answer(path.with_suffix(""))
    press(window, "Ctrl+R")
    wait(lambda: "RECORDING" in window.status.recording())
    qtbot.keyClicks(window.controls.marker, HOSTILE + "\r")
    panel = window.alarms
    panel.chosen.setCurrentText("Sampling rate")
    panel.side.setCurrentText("below")
    panel.level.setValue(900)
    panel.set.click()
    wait(lambda: window.banner.news()[0].startswith("▲ Alarm: Sampling rate below 900 Hz"))
    window.picture()
    assert panel.table.item(0, 1).text().strip() == "▲ raised"
    assert [marker.text for marker in window.state.history.notes(Marker)] == [HOSTILE]
    panel.remove.click()
    wait(lambda: window.state.alarms() == ({}, ()))
    press(window, "Ctrl+R")
    wait(lambda: window.status.recording() == "not recording")

    size = path.stat().st_size
    press(window, "Ctrl+R")
    assert window.banner.news()[1] and path.stat().st_size == size
    said = rtgaze.replay(path).messages
    assert [(m.raised, m.limit) for m in said if m.topic == "alarm"] == [
        (on, Limit("rate_hz", below=900)) for on in (1, 0)
    ]
    assert [m.text for m in of(said, "marker")] == [HOSTILE]
    assert main(["replay", "--verify", str(path)]) == 0


def test_every_panel_keeps_up_until_it_is_paused_and_the_stream_goes_on(view, wait, press):
    window = view("sim", detector="ivt", speed=20)
    history, head = window.state.history, window.state.playhead
    then = history.last + 5
    wait(lambda: window.traces.t[-1] > then and (window.scene.path.onset > then).any())
    wait(lambda: window.events.table.model().onsets[-1] > then and window.main_sequence.points["combined"][1].size)

    wait(lambda: history.last - history.first > 20)
    press(window, "Space")
    stop, drawn = head.stop, window.traces.signals["x"].copy()
    wait(lambda: history.last > stop + 5)
    assert head.stop == stop and "Paused" in window.banner.news()[0]
    assert np.array_equal(window.traces.signals["x"][:100], drawn[:100], equal_nan=True)
    press(window, "PgUp")
    assert head.stop == pytest.approx(stop - 8)
    press(window, "Space")
    wait(lambda: head.cursor == history.last)


def test_a_stream_whose_clock_starts_again_is_shown_afresh_and_says_when_it_ends(view, wait, tmp_path):
    times = [(start + step / 100, x) for start, x in ((50, 1), (0, 2)) for step in range(300)]
    times.insert(500, (1e12, 2))  # a wild stamp is no new clock
    rows = "".join(f"{t},{x},0,{x},0\n" for t, x in times)
    (path := tmp_path / "reset.csv").write_text("time_s,left_x_deg,left_y_deg,right_x_deg,right_y_deg\n" + rows)
    window = view(f"replay:{path}", detector="ivt", speed=6, eyes="separate")
    wait(lambda: window.state.condition.word == "Ended")
    window.picture()
    history = window.state.history
    assert history.first == 0 and history.last < 4 and set(window.traces.signals["left_x"]) == {2}
    assert list(window.traces.lanes) == ["left eye", "right eye"] and window.state.is_stale


def test_the_chooser_opens_only_what_is_picked(dashboard, answer, arff, tmp_path):
    from rtgaze.dashboard.chooser import Chooser

    opened = []
    chooser = Chooser(lambda name: opened.append(name) or dashboard.open_feed(name, None, {"detector": "ivt"}))
    assert {"sim", "tobii", "eyelink", "lsl"} <= set(chooser.names)
    for row in range(len(chooser.names)):
        chooser.sources.setCurrentRow(row)
    assert not opened
    answer(tmp_path / "absent.asc")
    chooser.file.click()
    assert chooser.feed is None and "absent.asc" in chooser.trouble.text()
    answer(arff)
    chooser.file.click()
    assert chooser.feed.name == arff.name
