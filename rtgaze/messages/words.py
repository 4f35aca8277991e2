"""What is typed by gaze."""

import msgspec

from rtgaze.messages.base import Message


class Candidate(msgspec.Struct, frozen=True):
    word: str
    p: float


class Word(Message, frozen=True):
    """The likeliest words, best first: while one is under way, and once more, `final`, when gaze reaches the space."""

    topic = "word"
    word: str  # the best of them
    p: float
    final: bool
    candidates: tuple[Candidate, ...]


class Key(Message, frozen=True):
    """A letter was chosen by dwell. `keys` gives the chance that each was the one meant, best first."""

    topic = "key"
    key: str
    keys: dict[str, float]
