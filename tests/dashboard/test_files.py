"""The real window on files."""

import numpy as np
import pytest

import rtgaze
from rtgaze import log
from rtgaze.messages.exams import OutlierScore, TrialScores
from rtgaze.messages.stream import Marker
from rtgaze.simulate import simulate
from rtgaze.simulate.typist import Typist
from rtgaze.tracing import Grammar, Tracer


def as_file(path, t, x, y):
    np.savetxt(path, np.column_stack([t, x, y]), "%.5f", ",", header="time_s,x_deg,y_deg", comments="")
    return path


def click(qtbot, widget, x, y):
    from PySide6.QtCore import QPoint, Qt

    qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPoint(round(x), round(y)))


def test_it_shows_the_events_of_replay_and_steps_through_them(view, press, arff):
    window, events = view(arff, detector="ivt"), rtgaze.replay(arff, detector="ivt").events
    head = window.state.playhead
    assert window.state.history.events.t.tolist() == events["onset"].to_list()
    press(window, "Home", "Right", "Right", "Right", "Left")
    assert head.cursor == pytest.approx(events["onset"][2], abs=1e-3)
    table = window.events.table
    assert table.currentIndex().row() == 2
    assert table.model().index(2, 2).data() == f"{1e3 * events['duration'][2]:.0f}"
    assert (
        sum(part.shape[1] for part in window.main_sequence.points["combined"]) == events.filter(name="saccade").height
    )


def test_it_scrubs_zooms_and_plays_to_the_end(view, press, wait, qtbot, arff):
    window = view(arff, detector="ivt")
    head, history, bar = window.state.playhead, window.state.history, window.overview.bar
    press(window, "Up", "Up")
    click(qtbot, window.overview, bar.left() + bar.width() / 4, 10)
    window.picture()
    assert head.cursor == pytest.approx(0.75 * history.first + 0.25 * history.last, abs=0.05) and head.span == 2.5
    assert window.traces.t[0] <= head.start <= head.cursor <= head.stop <= window.traces.t[-1]
    click(qtbot, window.traces, window.traces.width() / 2, 60)
    assert head.cursor == pytest.approx(head.start + head.span / 2, abs=0.15)
    press(window, *"]]]]]", "Space")
    wait(lambda: not head.playing)
    assert head.speed == 32 and head.cursor == history.last


def test_labellings_lie_side_by_side(view, wait, arff):
    window = view(arff, detector="ivt")
    for name in ("human", "idt"):
        window.controls.actions[name].trigger()
    wait(lambda: not window.state.feed.is_loading)
    window.picture()
    assert list(window.traces.lanes) == ["ivt", "human", "idt"]
    recording, others = rtgaze.read(arff), window.state.feed.others
    assert np.array_equal(
        others["human"]["label"][others["human"].t.searchsorted(recording.t, "right") - 1], recording.truth
    )
    assert others["idt"].t.tolist() == rtgaze.replay(arff, detector="idt").events["onset"].to_list()
    window.controls.actions["human"].trigger()
    assert list(window.traces.lanes) == ["ivt", "idt"]


def test_no_peak_is_lost_to_downsampling(view, tmp_path):
    seen = simulate(12, rate=2000)
    window = view(as_file(tmp_path / "fast.csv", seen.t, seen.x, seen.y), detector="ivt")
    samples, events, traces = window.state.history.samples, window.state.history.events, window.traces
    assert len(traces.t) < 2 * traces.width()
    saccades = np.flatnonzero((events["label"] == 2) & (events["offset"] < 9.9))
    assert len(saccades) > 10
    for onset, offset, peak in zip(
        events.t[saccades], events["offset"][saccades], events["peak_velocity"][saccades], strict=True
    ):
        drawn = np.nanmax(traces.signals["speed"][(traces.t > onset - 0.02) & (traces.t < offset)])
        assert drawn >= np.nanmax(samples["speed"][samples.between(onset, offset - 0.001)])
        assert not peak > 100 or drawn == pytest.approx(peak, rel=0.15)


def test_a_clock_that_starts_again_loses_nothing(view, tmp_path):
    seen = simulate(3, rate=100)
    window = view(
        as_file(tmp_path / "twice.csv", *(np.tile(each, 2) for each in (seen.t, seen.x, seen.y))), detector="ivt"
    )
    history = window.state.history
    assert len(history.samples) == 600 and (np.diff(history.events.t) > 0).all()


@pytest.mark.parametrize("stamp", [1e12, -1e12])
def test_a_wild_stamp_costs_one_sample(view, tmp_path, stamp):
    seen = simulate(3, rate=100)
    path = as_file(tmp_path / "wild.csv", np.where(np.arange(300) == 100, stamp, seen.t), seen.x, seen.y)
    history = view(path, detector="ivt").state.history
    assert len(history.samples) == 299
    assert history.events.t.tolist() == rtgaze.replay(path, detector="ivt").events["onset"].to_list()


def test_a_marker_before_a_block_goes_with_its_clock(dashboard, arff, monkeypatch):
    from rtgaze.dashboard.recordings import FileFeed

    def entries():
        for name in ("first", "second"):
            yield from (Marker(0.5, name), log.samples(200, t=np.arange(200) / 100, x=0, y=0), log.Pause())

    monkeypatch.setattr(recording := rtgaze.read(arff), "log", entries)
    feed = FileFeed(recording, {"detector": "ivt"})
    while feed.is_loading:
        feed.update()
    assert [(m.text, round(m.t, 2)) for m in feed.history.notes(Marker)] == [("first", 0.5), ("second", 3.49)]


@pytest.mark.parametrize("pixels", [10, 30], ids=["plain", "dense"])
def test_a_curve_keeps_its_peaks_and_its_gaps(dashboard, pixels):
    from PySide6.QtCore import QRectF
    from PySide6.QtGui import QColor, QFont, QImage, QPainter

    from rtgaze.dashboard.drawing import Sheet

    x = np.arange(1000) / 10
    y = np.select([x == 20, (x > 40) & (x < 50)], [2.5, np.nan], 30.5)
    image, font = QImage(100, 40, QImage.Format.Format_Grayscale8), QFont()
    image.fill(0)
    font.setPixelSize(pixels)
    with QPainter(image) as painter:
        painter.setFont(font)
        Sheet(painter, QRectF(image.rect())).curve(x, y, QColor("white"), (x < 70) | (x > 80))
    drawn = np.frombuffer(image.constBits(), np.uint8).reshape(40, 100) > 0
    assert drawn[30, np.r_[1:19, 22:39, 52:69, 82:99]].all() and not drawn[:, np.r_[42:49, 72:79]].any()
    assert drawn[3:30, 19:22].any(axis=1).all() and drawn[:, 10].sum() == (2 if pixels > 20 else 1)


def test_of_separate_eyes_the_screen_shows_the_one_whose_events_it_shows(view, press, tmp_path):
    rows = "".join(f"{step / 100},-5,0,5,0\n" for step in range(300))
    (path := tmp_path / "squint.csv").write_text("time_s,left_x_deg,left_y_deg,right_x_deg,right_y_deg\n" + rows)
    window = view(path, detector="ivt", eyes="separate")
    for x in (-5, 5):
        assert set(window.state.history.own("x")) == set(window.scene.path.x) == {x}
        press(window, "E")


def test_the_four_views(view, press, tmp_path):
    from rtgaze.dashboard.state import Scenery

    places = {"a": (-9, 0), "b": (-3, 0), "c": (3, 0), "d": (9, 0), "z": (0, 7)}
    regions = [rtgaze.Rectangle(name, x, y, 4, 4) for name, (x, y) in places.items()]
    seen = simulate(movements=Typist(places, scatter=0.05, strays=0).type("aczbd"), rate=250)
    path = as_file(tmp_path / "looks.csv", seen.t, seen.x, seen.y)
    scenery = Scenery(regions=regions, tracer=Tracer(Grammar.parse("solve -> a c b d"), regions))
    window, pictures = view(path, scenery, detector="ivt"), []
    for key in "2345":
        press(window, key)
        pictures.append(window.scene.grab().toImage())
        if key == "4":
            assert window.scene.targets[1:] == list("aczbd")  # gaze starts in the middle
    assert all(a != b for index, a in enumerate(pictures) for b in pictures[:index])
    unpredicted = [target is None for target in window.scene.targets]
    assert unpredicted[1:] == [False, False, True, False, False]
    scenery.tracer = None
    window.picture()
    assert "--model" in window.scene.caption


def test_a_stimulus_lies_where_it_was_on_the_screen(dashboard, tmp_path):
    from PySide6.QtGui import QColor, QImage

    from rtgaze.dashboard.backdrop import outline_of, read_stimulus

    screen, image = rtgaze.Screen((400, 200), (600, 300), 400), QImage(400, 200, QImage.Format.Format_RGB32)
    image.fill(QColor("black"))
    image.setPixelColor(320, 30, QColor("white"))
    image.save(str(tmp_path / "dot.png"))
    warped, outline = read_stimulus(tmp_path / "dot.png", screen), outline_of(screen)
    across, up = (screen.to_degrees(320.5, 30.5) - outline.min(axis=0)) / np.ptp(outline, axis=0)
    assert warped.pixelColor(int(across * warped.width()), int((1 - up) * warped.height())) == QColor("white")


def test_an_exam_brings_its_panel_forward(view, wait, arff):
    window = view(arff, detector="ivt")
    assert not window.exam.isVisible()
    scores = TrialScores(2, "left", 1, "saccade", 1, 2, "scored", {"gain": 0.9, "latency": 0.21}, {})
    window.state.history.add_messages([scores, OutlierScore(3, "left", 2, 3, 0, 0, 0, 4.2, True, False, "")])
    wait(lambda: window.exam.table.rowCount() == 1)
    assert window.exam.table.item(0, 0).text() == "1. Saccade, left eye: scored\nLatency 210 ms, Gain 0.90"


def test_the_layout_and_theme_are_remembered(view, press, arff):
    window = view(arff, detector="ivt")
    press(window, "T", "H")
    window.docks[window.directions].close()
    next(action for action in window.trends.menu().actions() if action.text() == "Pupil").trigger()
    window.close()
    again = view(arff, detector="ivt")
    assert again.state.theme.name == "light" and not again.state.heat_map and "pupil" in again.state.metrics
    assert again.scene.isVisible() and not again.directions.isVisible()
    again.controls.actions["Reset the layout"].trigger()
    assert again.directions.isVisible()


def test_it_fits_a_small_display_and_exports_a_picture(view, press, answer, arff, tmp_path):
    window = view(arff, detector="ivt")
    assert window.minimumSizeHint().width() < 1200 and window.minimumSizeHint().height() < 680
    answer(path := tmp_path / "picture.png")
    press(window, "Ctrl+E")
    saved = path.read_bytes()
    press(window, "T", "Ctrl+E")
    assert saved.startswith(b"\x89PNG") and path.read_bytes() == saved and window.banner.news()[1]


def test_a_stream_is_forgotten_as_fast_as_it_comes():
    from rtgaze.dashboard.history import History

    history, engine, seen = History(keep=5), rtgaze.Engine("ivt"), simulate(60, rate=250)
    for rows in np.split(seen.samples, 100):
        messages = engine.feed(rows)
        history.add_samples(rows)
        history.add_messages(messages)
    assert 5 <= history.last - history.first < 7 and history.events.t[0] > 50 and history.trend("loss")[0][0] > 50
    assert history.samples.t.base.size < 4 * 5 * 250
