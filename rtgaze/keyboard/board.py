"""The keyboard without its window: gaze goes in, and text and the look of each key come out."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np

from rtgaze import log
from rtgaze.engine import Engine
from rtgaze.geometry import Screen
from rtgaze.keyboard.layout import SLOTS, STOPS, SYMBOLS
from rtgaze.keyboard.text import CLOSING, Text
from rtgaze.keyboard.trouble import Trouble
from rtgaze.messages import Message
from rtgaze.messages.triggers import Dwell, Enter, Leave, Progress
from rtgaze.messages.words import Word
from rtgaze.regions import Pair, Polygon, Rectangle, Region, all_in_degrees
from rtgaze.tracing import Composer, WordDecoder

Mode = Literal["rest", "words", "letters", "symbols"]

READING, WAKING = 1.25, 2.0  # times the dwell: for a key that must be read or that undoes work; to end a rest
UNDER_WAY = 2  # letters looked at; one may be only a stop on the way to another key


class Face(NamedTuple):
    """What a key shows, and what a dwell on it does, if anything."""

    label: str
    action: Callable[[], object] | None = None
    note: str = ""
    on: bool = False


class Board:
    """It starts at rest. `copy` is given the text when the user asks, and `settings` are those of `Engine`."""

    def __init__(
        self,
        keys: Mapping[str, Rectangle],
        lexicon: Mapping[str, float],
        screen: Screen,
        copy: Callable[[str], object],
        dwell: float = 0.8,
        **settings: Any,
    ) -> None:
        self.keys, self.screen, self._to_clipboard, self._dwell = keys, screen, copy, dwell
        self._letters = [name for name in keys if len(name) == 1]
        self._controls = {name: _centre(key, screen) for name, key in keys.items()}
        self.centres = {name.replace("space", " "): self._controls.pop(name) for name in [*self._letters, "space"]}
        self.composer = Composer(WordDecoder(self.centres, lexicon), len(SLOTS) + 1)
        self.text = Text(self.composer.undo)
        self.trouble = Trouble(screen, self.composer.decoder.pitch, self.composer.drift)
        self.mode: Mode = "rest"
        self.looked_at: str | None = None
        self.progress: dict[str, float] = {}
        self.gaze = math.nan, math.nan  # in degrees, less the drift
        self._awake: Mode = "words"
        self._chosen: list[str] = []  # the last word, then the others that it might have been
        self._completions: list[str] = []
        self._neighbours: list[str] = []  # the letters that the last one might have been
        self._capital: bool | None = None  # by default, at the start of a sentence
        self._copied = ""
        self._dwelt = Dwell(0.0, "combined", "", 0.0, 0.0, 0.0)
        self._engine = Engine(**settings)
        self._engine.prepare()  # or a first start would compile with the window open
        self._shapes = all_in_degrees(list(keys.values()), "norm", screen)
        self._placed: object = None
        self._place_regions()

    def feed(self, entry: log.Entry) -> None:
        """Samples go one at a time, since each may change what the next one means."""
        if not isinstance(entry, np.ndarray):
            if isinstance(entry, log.Tick | log.Pause | log.End):  # a replayed experiment's regions are not for us
                self._hear(self._engine.feed(entry))
            return
        for index in range(len(entry)):
            sample = entry[index : index + 1]
            self._hear(self._engine.feed(sample))
            if self.mode == "words":
                self._glance(sample["t"].item(), complex(sample["x"].item(), sample["y"].item()))
            self._place_regions()
        if len(entry):
            self.trouble.take(entry)
            offset = self.composer.drift.offset
            self.gaze = entry["cursor_x"].item(-1) - offset.real, entry["cursor_y"].item(-1) - offset.imag

    def faces(self) -> dict[str, Face]:
        """The keys that are there now."""
        if self.mode == "rest":
            return {"rest": Face("Start" if not self.text.value else "Go on", partial(self._enter, self._awake))}
        faces = self._word_faces() if self.mode == "words" else self._spelling_faces()
        faces |= {
            name: Face(mark, partial(self._mark, mark), name if mark == "." else "") for name, mark in STOPS.items()
        }
        faces["rest"] = Face("Rest", partial(self._enter, "rest"))
        if not self.text.value:
            if self.text.earlier:
                faces["copy"] = Face("Undo\nclear", self.text.restore)
        elif self.text.value == self._copied:
            faces["copy"] = Face("Clear", self._clear, "copied")
        else:
            faces["copy"] = Face("Copy", self._copy)
        return faces

    def _word_faces(self) -> dict[str, Face]:
        faces = {letter: Face(letter) for letter in self._letters}
        faces["spell"] = Face("Spell", partial(self._enter, "letters"))
        if self._completions:
            faces["space"], faces["delete"] = Face("space"), Face("Cancel\nword", self._settle)
            offered = [Face(word, partial(self._complete, word)) for word in self._completions]
        else:
            faces["space"] = Face(self._chosen[0], note="space") if self._chosen else Face("space")
            faces["delete"] = Face("Delete\nword", partial(self._delete, self.text.delete_word))
            offered = [Face(word, partial(self._choose, word)) for word in self._chosen[1:]]
        return faces | dict(zip(SLOTS, offered, strict=False))

    def _spelling_faces(self) -> dict[str, Face]:
        symbols = self.mode == "symbols"
        capital = self.text.starts_sentence if self._capital is None else self._capital
        labels = SYMBOLS if symbols else self._letters
        faces = {
            name: Face(shown := label.upper() if capital else label, partial(self._letter, name, shown))
            for name, label in zip(self._letters, labels, strict=False)
        }
        for slot, letter in zip(SLOTS, self._neighbours, strict=False):
            faces[slot] = Face(letter, partial(self._correct, letter), f"not {self.text.value[-1]}")
        return faces | {
            SLOTS[2]: Face("Capital", partial(setattr, self, "_capital", not capital), on=capital),
            SLOTS[3]: Face("abc" if symbols else "123", partial(self._enter, "letters" if symbols else "symbols")),
            "space": Face("space", self._space),
            "spell": Face("Words", partial(self._enter, "words")),
            "delete": Face("Delete\nletter", partial(self._delete, self.text.delete_letter)),
        }

    def _hear(self, messages: list[Message]) -> None:
        for message in messages:
            match message:
                case Enter(name=name):
                    self.looked_at = name
                case Progress(name=name):
                    self.progress[name] = message.progress
                    self.looked_at = name if message.progress else self.looked_at
                    if message.progress and name in self._controls:
                        self._read(self.composer.visit(message.t, self._controls[name]))
                case Leave(name=name):
                    self.progress.pop(name, None)
                    self.looked_at = None if self.looked_at == name else self.looked_at
                case Dwell(name=name):
                    self.progress[name], self._dwelt = 1.0, message
                    if (face := self.faces().get(name)) and face.action:
                        face.action()

    def _glance(self, t: float, gaze: complex) -> None:
        """The decoder knows only centres: all of the space key counts as its centre, and other keys as nothing."""
        if self.looked_at == "space" and not math.isnan(gaze.real):
            gaze = complex(*self.centres[" "]) + self.composer.drift.offset
        if self.looked_at not in self._controls:
            self._read(self.composer.push(t, gaze.real, gaze.imag))

    def _read(self, word: Word | None) -> None:
        if word is None:
            return
        words = [candidate.word for candidate in word.candidates]
        if word.final:
            self.text.add_word(word.word)
            self._chosen, self._completions = words, []
        elif self.composer.looks >= UNDER_WAY:
            self._chosen, self._completions = [], words
        else:
            self._completions = []

    def _place_regions(self) -> None:
        """They follow the drift. A key keeps its name in every mode, so a stare at it counts only once."""
        offset = self.composer.drift.offset
        if self._placed != (offset, self.mode):
            self._placed = offset, self.mode
            self._hear(self._engine.set_regions(self._region(shape, offset) for shape in self._shapes))

    def _region(self, shape: Region, offset: complex) -> Polygon:
        dwell: float | None = self._dwell * READING
        if self.mode == "rest":
            dwell = self._dwell * WAKING if shape.name == "rest" else None
        elif shape.name not in self._controls:
            dwell = None if self.mode == "words" else self._dwell
        points = [(x + offset.real, y + offset.imag) for x, y in shape.outline()]
        return Polygon(shape.name, points=tuple(points), dwell=dwell, margin=0.2 * self.composer.decoder.pitch)

    def _settle(self) -> None:
        """Nothing that was offered still applies."""
        self.composer.cancel(self._dwelt.t)
        self._chosen, self._completions, self._neighbours = [], [], []

    def _enter(self, mode: Mode) -> None:
        self._settle()
        self.composer.end_spelling()
        self.mode, self._awake = mode, self.mode if mode == "rest" else mode

    def _complete(self, word: str) -> None:
        self.composer.complete(word)
        self.text.add_word(word)
        self._chosen, self._completions = [word, *(other for other in self._completions if other != word)], []

    def _choose(self, word: str) -> None:
        self.composer.choose(word)
        self.text.replace_word(word)
        chosen, place = self._chosen, self._chosen.index(word)
        chosen[0], chosen[place] = word, chosen[0]

    def _letter(self, name: str, shown: str) -> None:
        if shown in CLOSING:
            self._mark(shown)
            return
        key = self.composer.spell(self._dwelt.t, name, self._dwelt.x, self._dwelt.y)
        self.text.add_letter(shown)
        others = [other.upper() if shown.isupper() else other for other in key.keys if other != name]
        self._neighbours, self._capital = others[:2] if self.mode == "letters" else [], None

    def _correct(self, letter: str) -> None:
        wrong = self.text.value[-1]
        self.text.delete_letter()
        self.composer.drift.learn(0j)  # so that deleting it has something to undo
        self.text.add_letter(letter)
        self._neighbours = [wrong if other == letter else other for other in self._neighbours]

    def _mark(self, mark: str) -> None:
        if self._completions:
            self._read(self.composer.end(self._dwelt.t))
        chosen = self._chosen  # the word may still be replaced
        self._settle()
        self._chosen = chosen
        self.composer.end_spelling()
        self.text.add_mark(mark)

    def _space(self) -> None:
        self._settle()
        self.composer.end_spelling()
        self.text.add_space()

    def _delete(self, delete: Callable[[], None]) -> None:
        self._settle()
        delete()

    def _copy(self) -> None:
        self._settle()
        self._copied = self.text.value
        self._to_clipboard(self.text.value.strip())

    def _clear(self) -> None:
        self._settle()
        self.text.clear()


def _centre(key: Rectangle, screen: Screen) -> Pair:
    x, y = screen.to_degrees(key.x, key.y, "norm")
    return float(x), float(y)
