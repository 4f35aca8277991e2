"""Where a table begins in a text, as programs and spreadsheets save them, and what separates its cells."""

from __future__ import annotations

import csv
import itertools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from rtgaze.errors import Error
from rtgaze.files.parts.file import File, Lines, count

if TYPE_CHECKING:
    import polars as pl

MOST_COLUMNS = 10_000
KEPT = 3  # pieces at the top of a file, which each guess about it reads again
SEPARATORS = "\t;,|"
COMMENTS = "#", "%"
CELL_ERRORS = "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"  # which are not comments
MISSING = ["", "nan", "-nan", "na", "n/a", "#n/a", "#num!", "null", "none", "-", ".", "?"]
GROUPED = r"^-?[1-9],\d{3}$"  # a number whose comma may mark thousands
NUMBER = re.compile(r"\s*[-+]?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")


@dataclass
class Delimited:
    file: File
    names: Sequence[str]
    separator: str  # " " stands for any run of white space
    skip: int  # lines before the first row

    @property
    def preamble(self) -> str:
        return "\n".join(self.file.lines[: self.skip])

    def parser(
        self, numbers: Collection[int], texts: Collection[int], ragged: bool, notes: list[str]
    ) -> Callable[[Lines], pl.DataFrame]:
        from rtgaze.files.parts.cells import Parser

        return Parser(self, numbers, texts, ragged, notes)

    def pieces(self) -> Iterator[Lines]:
        pieces = self.file.pieces()
        for index, (text, first, last) in enumerate(pieces):
            # Each piece has a fixed cost, so they come joined, the more for wide rows: but not the first.
            if index >= KEPT and (more := list(itertools.islice(pieces, 3 if len(self.names) < 60 else 7))):
                text, last = b"".join([text, *(each.text for each in more)]), more[-1].last
            if first <= self.skip:
                text, first = b"".join(text.split(b"\n", self.skip + 1 - first)[self.skip + 1 - first :]), self.skip + 1
            if not last and b'"' in text and count(text, b'"') % 2:  # a quoted cell may run over several lines
                rest, _, last = next(pieces)
                text += rest
            yield Lines(text, first, last)


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(None if separator == " " else separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]


def separator_of(line: str) -> str:
    """The one that occurs most outside quotes and brackets. Commas may be decimal, so others come first."""
    bare = re.sub(r'"[^"]*"|\([^()]*\)|\[[^][]*\]', "", line)
    best = max(SEPARATORS, key=lambda mark: bare.count(mark) * (1 if mark == "," else 3))
    return best if best in bare else " "


@lru_cache(maxsize=1)
def headers(file: File) -> list[Delimited]:
    """The table that would begin at each line of words near the top of a file, up to the first run of numbers."""
    found: list[Delimited] = []
    numeric = 0
    for number, line in enumerate(file.lines, 1):
        if len(line) >= MOST_COLUMNS and max(map(line.count, SEPARATORS + " ")) >= MOST_COLUMNS:
            raise Error(f"{file.path}, line {number}: over {MOST_COLUMNS:,} columns, the limit; export fewer")
        names = split(line.lstrip("#% "), separator := separator_of(line))
        if len(list(itertools.islice(filter(NUMBER.fullmatch, names), 2))) < 2:
            found += [Delimited(file, [name.strip() for name in names], separator, number)] * (len(names) > 1)
            numeric = 0
        elif (numeric := numeric + 1) > 20:
            break
    return found


def headerless(file: File, names: Sequence[str] | None = None, skip: int = 0) -> Delimited | None:
    """The table that begins at the first row of numbers after `skip` lines. Its columns are named 1, 2, ..."""
    for number, line in enumerate(file.lines[skip:], skip):
        cells = split(line, separator := separator_of(line))
        if len(cells) > 1 and any(map(NUMBER.fullmatch, cells[:2])) and not is_comment(cells[0]):
            places = [str(place + 1) for place in range(len(cells))]
            return Delimited(file, names or places, separator, skip if names else number)
    return Delimited(file, names, ",", skip) if names else None


def is_comment(first: str) -> bool:
    return first.startswith(COMMENTS) and first not in CELL_ERRORS
