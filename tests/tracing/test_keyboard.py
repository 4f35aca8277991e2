import sys
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import rtgaze
from rtgaze import log, windows
from rtgaze.cli import main
from rtgaze.keyboard.board import Board
from rtgaze.keyboard.layout import LAYOUTS, SLOTS, layout
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import blink
from rtgaze.simulate.typist import Typist
from tests.helpers import until
from tests.tracing.helpers import CAREFUL, LEXICON, write_csv

SCREEN = rtgaze.Screen((1920, 1080), (531, 299), 600)
KEYS = layout("qwerty")
PLACES = {name.replace("space", " "): SCREEN.to_degrees(key.x, key.y, "norm") for name, key in KEYS.items()}


class User:
    """A simulated person at a board."""

    def __init__(self, awake=True, lexicon=LEXICON):
        self.copied = []
        self.board = Board(KEYS, lexicon, SCREEN, self.copied.append)
        self.typist = Typist({key: place for key, place in PLACES.items() if len(key) == 1}, **CAREFUL)
        self.t = 0.0
        if awake:
            self.hold("rest", seconds=2)

    def do(self, movements, **tracker):
        gaze = simulate(movements=movements, **{"rate": 60, "noise": 0.15} | tracker)
        gaze.samples["t"] += self.t
        self.t = gaze.t[-1] + 1 / 60
        self.board.feed(gaze.samples[2:])  # each simulation starts from the centre
        self.typist.restart()
        return self.board.text.value

    def type(self, text):
        return self.do(self.typist.type(text))

    def hold(self, *names, seconds=1.3):
        return self.do([move for name in names for move in self.typist.look(PLACES[name], seconds)])

    def slide(self, *names, travel=20):
        """As a mouse goes from the space key, over all the keys between, in `travel` samples."""
        share, points = (1 - np.cos(np.linspace(0, np.pi, travel))) / 2, [complex(*PLACES[" "])] * 20
        for name in names:
            start, end = points[-1], complex(*PLACES[name])
            points += [*(start + share * (end - start)), *[end] * (15 if len(name) == 1 else 75)]
        t = self.t + np.arange(len(points)) / 60
        self.board.feed(log.samples(len(t), t=t, x=np.real(points), y=np.imag(points)))
        self.t = t[-1] + 1 / 60
        return self.board.text.value

    def pick(self, label):
        return self.hold(next(name for name, face in self.board.faces().items() if face.label == label))


def test_words_candidates_and_marks():
    user = User()
    assert user.type("i want to") == "I want to "
    assert user.pick("too") == "I want too "
    assert user.hold("full stop") == "I want too. "
    user.hold(*"ple", seconds=0.3)
    assert user.pick("please") == "I want too. Please "
    assert user.hold("delete") == "I want too. "
    assert user.hold("h", "delete") == "I want too"


def test_all_of_the_space_key_ends_a_word():
    user = User()
    user.hold(*"help", seconds=0.3)
    corner = SCREEN.to_degrees(0.59, 0.85, "norm")
    assert user.do(Typist(user.board.centres, scatter=0).look(corner, 0.4)) == "Help "


def test_a_mark_ends_the_word_under_way():
    user = User()
    user.hold(*"help", seconds=0.3)
    assert user.hold("question mark") == "Help? "


def test_a_mark_ends_a_word_of_two_letters_beside_it():
    user = User(lexicon={"am": 1, "a": 5})
    assert user.slide(*"am", "question mark", travel=0) == "Am? "


@pytest.mark.parametrize(
    ("keys", "text"),
    [([*"water", "full stop"], "Water. "), (["full stop", *"he", " "], ". He ")],
)
def test_letters_on_the_way_to_or_from_a_mark_are_not_typed(keys, text):
    user = User(lexicon={"water": 9, "waters": 1, "he": 2, "she": 1, "the": 1})
    assert user.slide(*keys) == text


def test_a_word_can_be_replaced_after_its_mark():
    user = User()
    user.type("i want")
    user.hold(*"to", seconds=0.3)
    assert user.hold("question mark") == "I want to? "
    assert user.pick("too") == "I want too? "
    assert user.hold("delete") == "I want too"


def test_deleting_a_word_takes_back_what_it_taught():
    user = User()
    user.typist.offset = 0.8
    user.type("hello")
    before = user.board.composer.drift.offset
    user.type("world")
    assert user.board.composer.drift.offset != before != 0
    assert user.hold("delete") == "Hello "
    assert user.board.composer.drift.offset == before


def test_the_keys_follow_the_drift():
    user = User()
    for step in range(12):
        user.typist.offset = -0.35 * step
        user.type("water")
    assert user.hold("spell", "k").endswith("water k")


def test_spelling_a_name_and_correcting_it():
    user = User()
    user.type("call")
    user.hold("spell")
    user.pick("Capital")
    assert user.hold("z", "o", "r") == "Call Zor"
    other = user.board.faces()[SLOTS[0]].label
    assert other in "etdf" and user.hold(SLOTS[0]) == "Call Zo" + other
    assert user.hold("delete", "e", " ") == "Call Zoe "
    user.pick("123")
    assert user.hold("w", "full stop", "t") == "Call Zoe 2.5"
    user.pick("Words")
    assert user.type("please") == "Call Zoe 2.5 please "


def test_a_stare_counts_once_and_a_glance_or_shut_eyes_never():
    user = User()
    user.type("hello world")
    assert user.hold("delete", "copy", "rest", *SLOTS, seconds=0.6) == "Hello world "
    assert user.do([*user.typist.look(PLACES["delete"], 0.5), blink(3)]) == "Hello world "
    assert user.hold("delete", seconds=6) == "Hello "
    user.hold("rest", seconds=6)
    assert user.board.mode == "rest"


def test_a_word_under_way_can_be_cancelled():
    user = User()
    user.type("hello")
    user.hold(*"wat", seconds=0.3)
    assert user.hold("delete", " ") == "Hello "


def test_at_rest_nothing_is_typed():
    user = User(awake=False)
    user.type("hello")
    assert user.hold("spell", "a", "full stop", "rest") == ""
    assert user.board.mode == "rest"


def test_copy_then_clear_then_undo():
    user = User()
    user.type("hello")
    assert (user.hold("copy", seconds=4), user.copied) == ("Hello ", ["Hello"])
    assert user.hold("delete", seconds=0.3) and user.hold("copy") == ""
    assert not user.hold("delete", seconds=0.3) and user.hold("copy") == "Hello "


@pytest.mark.parametrize(
    ("tracker", "place", "advice"),
    [
        ({}, (0, 0), ""),
        ({"loss": 1}, (0, 0), "cannot see the eyes"),
        ({"loss": 0.6}, (0, 0), "keeps losing"),
        ({"noise": 2}, (0, 0), "shaky"),
        ({}, (0, -25), "off the screen"),
    ],
)
def test_a_carer_is_told_when_tracking_is_the_trouble(tracker, place, advice):
    user = User(awake=False)
    user.do([*user.typist.look(place, 2), blink(0.3), *user.typist.look(place, 2)], **tracker)
    assert advice in user.board.trouble.advice() and bool(advice) == bool(user.board.trouble.advice())


@pytest.mark.parametrize("name", LAYOUTS)
def test_no_keys_overlap_and_the_space_works(name):
    keys = layout(name)
    centres, sizes = np.split(np.array([(key.x, key.y, key.width, key.height) for key in keys.values()]), 2, axis=1)
    overlap = (abs(centres[:, None] - centres) < (sizes[:, None] + sizes) / 2 - 1e-9).all(axis=2)
    assert overlap.sum() == len(keys) and (abs(centres - 0.5) + sizes / 2 < 0.5).all()
    word = LAYOUTS[name][:7:3]
    board = Board(keys, {word: 1}, SCREEN, print)
    typist = Typist(board.centres, **CAREFUL)
    board.feed(simulate(movements=typist.look(PLACES["rest"], 2) + typist.type(word), rate=60).samples)
    board.feed(log.End())
    assert board.text.value == word.capitalize() + " "


@pytest.fixture
def qt(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    pytest.importorskip("PySide6.QtWidgets")
    from rtgaze.keyboard import app

    return app


def test_a_sentence_through_the_real_window(qt, tmp_path, monkeypatch):
    from PySide6.QtCore import Qt, QTimer
    from PySide6.QtTest import QTest

    typist = User(awake=False).typist
    movements = typist.look(PLACES["rest"], 2) + typist.type("please call the nurse")
    movements += typist.look(PLACES["full stop"], 1.3) + typist.look(PLACES["copy"], 1.3)
    gaze = simulate(movements=movements, rate=60, noise=0.3)
    path = write_csv(tmp_path / "simulated.csv", gaze.t, gaze.x, gaze.y)
    monkeypatch.chdir(tmp_path)
    sockets = psutil.Process().net_connections("all")
    with qt.keyboard(f"replay:{path}", KEYS, LEXICON, SCREEN, speed=20) as window:
        blank = window.grab().toImage()
        watch = QTimer(interval=20)
        watch.timeout.connect(lambda: "stopped" in window.warning and QTest.keyClick(window, Qt.Key.Key_Escape))
        watch.start()
        windows.run(window)
        watch.stop()
        assert set(psutil.Process().net_connections("all")) <= set(sockets)
        assert window.grab().toImage() != blank
    assert qt.application().clipboard().text() == "Please call the nurse."
    assert list(tmp_path.iterdir()) == [path]


def test_the_mouse_is_watched_on_the_keyboard_s_monitor(qt, monkeypatch):
    def refuse(source, *_):
        raise rtgaze.Error(source)

    application = qt.application()
    monkeypatch.setattr(qt, "application", lambda: SimpleNamespace(screens=lambda: application.screens() * 2))
    monkeypatch.setattr(qt, "open_source", refuse)
    with pytest.raises(rtgaze.Error, match="mouse:2"), qt.keyboard("mouse", KEYS, LEXICON, SCREEN, monitor=2):
        pass


def test_a_fault_in_painting_is_reported_and_the_text_lives_on(qt, monkeypatch):
    reported = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, *_: reported.append(kind))
    with qt.keyboard("sim", KEYS, LEXICON, SCREEN) as window:
        monkeypatch.setattr(window, "_paint_key", lambda *_: 1 / 0)
        window.grab()
        window.grab()
    assert reported == [ZeroDivisionError]


def test_the_command_as_the_manual_gives_it(qt, tmp_path, monkeypatch):
    pytest.importorskip("wordfreq")
    typist = User(awake=False).typist
    gaze = simulate(movements=typist.look(PLACES["rest"], 2) + typist.type("i see zoe"), rate=60)
    path, said = write_csv(tmp_path / "simulated.csv", gaze.t, gaze.x, gaze.y), tmp_path / "said.txt"
    (tmp_path / "names.txt").write_text("Zoë\n", "utf-8")
    monkeypatch.setattr(windows, "run", lambda window: until(lambda: window.refresh() or "stopped" in window.warning))
    options = ["--words=2000", "--set=speed=50", "--screen=1920x1080", "--size-mm=531x299", "--distance-mm=600"]
    assert main(["type", f"replay:{path}", "--add", str(tmp_path / "names.txt"), "--save", str(said), *options]) == 0
    assert said.read_text("utf-8") == "I see Zoë "


def test_the_text_is_saved_if_asked_and_overwrites_nothing(qt, tmp_path):
    path = tmp_path / "said.txt"
    with qt.keyboard("sim", KEYS, LEXICON, SCREEN, save=path) as window:
        text = window.board.text
        for change in (lambda: text.add_word("zoë"), text.clear, lambda: text.add_word("help"), text.delete_letter):
            change()
            window.refresh()
    assert path.read_text("utf-8") == "Zoë \nHelp"
    with pytest.raises(rtgaze.Error, match="choose a new file"), qt.keyboard("sim", KEYS, LEXICON, SCREEN, save=path):
        pass


@pytest.mark.parametrize(("platform", "complaint"), [("offscreen", "rtgaze[gui]"), ("", "no display")])
def test_without_qt_or_a_display_it_says_so(platform, complaint, monkeypatch, capsys):
    for name, value in {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": platform}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setitem(sys.modules, "PySide6.QtWidgets", None)
    for name in ("rtgaze.keyboard.app", "rtgaze.keyboard.window"):  # so that an import of Qt ahead of the check fails
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.delattr(rtgaze.keyboard, "app", raising=False)
    assert main(["type", "sim"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert complaint in line
