"""What has been typed."""

import re
from collections.abc import Callable

CLOSING = ".,?!:"

_LAST_WORD = re.compile(rf"([{CLOSING}]|\S*[^\s{CLOSING}]) *\Z")


class Text:
    """`forget` is called once for each selection that taught the drift and is then deleted."""

    def __init__(self, forget: Callable[[], None]) -> None:
        self.value = ""
        self.earlier: list[str] = []  # what was cleared
        self._forget = forget
        self._taught: list[int] = []  # where those selections end

    @property
    def starts_sentence(self) -> bool:
        return not self.value.strip() or self.value.endswith((". ", "? ", "! "))

    def add_word(self, word: str) -> None:
        self.add_space()
        self.add_letter(word[0].upper() + word[1:] if self.starts_sentence else word)
        self.add_space()

    def replace_word(self, word: str) -> None:
        """The marks after it stay."""
        words = self.value.rstrip(CLOSING + " ")
        after, self.value = self.value[len(words) :], words
        self.value = words[: self._last_word()]
        self._taught.pop()
        self.add_word(word)
        self.value = self.value.rstrip() + after

    def add_letter(self, letter: str) -> None:
        self.value += letter
        self._taught.append(len(self.value))

    def add_mark(self, mark: str) -> None:
        """It joins the word before it. After a digit it may be a decimal point, so no space follows."""
        follows = "" if self.value[-1:].isdigit() else " "
        self.value = self.value.rstrip() + mark + follows

    def add_space(self) -> None:
        if self.value and not self.value.endswith(" "):
            self.value += " "

    def delete_word(self) -> None:
        self._cut(self._last_word())

    def delete_letter(self) -> None:
        self._cut(len(self.value) - 1)

    def clear(self) -> None:
        self.earlier.append(self.value)
        self.value, self._taught = "", []

    def restore(self) -> None:
        self.value = self.earlier.pop()

    def _last_word(self) -> int:
        tail = max(self.value.rstrip().rfind(" "), 0)
        found = _LAST_WORD.search(self.value, tail)
        return found.start() if found else 0

    def _cut(self, length: int) -> None:
        self.value = self.value[: max(length, 0)]
        while self._taught and self._taught[-1] > length:
            self._taught.pop()
            self._forget()
