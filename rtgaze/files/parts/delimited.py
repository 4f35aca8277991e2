"""Tables in text, as programs and spreadsheets save them."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from rtgaze.errors import Error
from rtgaze.files.parts.file import File, Lines, count, damaged, decode, leave_out

if TYPE_CHECKING:
    import polars as pl

MOST_COLUMNS = 10_000
MOST_TITLE_ROWS = 1000
SEPARATORS = "\t;,|"
COMMENTS = "#", "%"
CELL_ERRORS = "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"  # which are not comments
NUMBER = re.compile(r"\s*[-+]?(\d+(?:[.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?\s*")


@dataclass
class Delimited:
    file: File
    names: Sequence[str]
    separator: str  # " " stands for any run of white space
    skip: int  # lines before the first row

    @property
    def preamble(self) -> str:
        return "\n".join(self.file.text.split("\n", self.skip)[: self.skip])

    def cells(
        self, numbers: Collection[int], texts: Collection[int], ragged: bool, notes: list[str]
    ) -> Iterator[pl.DataFrame]:
        """The columns at these places, named by them, and each row's `line`. Numbers may come as text.

        In a `ragged` table, rows may stop early.
        """
        import polars as pl

        wanted = [str(place) for place in sorted({*numbers, *texts})]
        typed, commas = {str(place) for place in numbers if place not in texts}, False
        first = self._first_row()
        least = 1 if ragged else max((i + 1 for i, cell in enumerate(first) if NUMBER.fullmatch(cell)), default=1)
        least = min(least, len(self.names))
        for lines in self._pieces():
            if lines.last:
                lines = self._without_cut_line(lines, least, notes)
            table = self._regular(lines, wanted, typed, commas)
            if table is None and (table := self._regular(lines, wanted)) is not None:
                # Learn which columns the next piece can have parsed as numbers, and with which decimal mark.
                cells = table.select(sorted(typed))
                commas = self.separator != "," and any(column.str.contains(r"^-?\d+,\d+$").any() for column in cells)
                parsed = cells.select(pl.all().str.replace(",", ".", literal=True, n=int(commas)))
                parsed = parsed.cast(pl.Float64, strict=False)
                typed = {name for name in typed if parsed[name].null_count() == cells[name].null_count()}
            yield self._irregular(lines, wanted, least) if table is None else table

    def _regular(
        self, lines: Lines, wanted: list[str], typed: Collection[str] = (), commas: bool = False
    ) -> pl.DataFrame | None:
        """The quick way, for lines that are each a full row."""
        import polars as pl

        rows, width = count(lines.text, b"\n"), len(self.names)
        if not rows or count(lines.text, self.separator.encode()) != rows * (width - 1):
            return None
        schema = {str(place): pl.Float64 if str(place) in typed else pl.String for place in range(width)}
        try:
            scan = pl.scan_csv(
                lines.text,
                has_header=False,
                separator=self.separator,
                schema=schema,
                encoding="utf8-lossy",
                decimal_comma=commas,
            )
            table = scan.select(wanted).collect()
        except pl.exceptions.PolarsError:
            return None
        return table.with_row_index("line", lines.first) if len(table) == rows else None

    def _irregular(self, lines: Lines, wanted: list[str], least: int) -> pl.DataFrame:
        import polars as pl

        width, rows, numbers = len(self.names), [], []
        reader = csv.reader(io.StringIO(decode(lines.text)), delimiter=self.separator, skipinitialspace=True)
        line = lines.first
        try:
            for row in reader:
                if any(row) and not _is_comment(row[0]):
                    if len(row) != width:
                        if len(row) < least or any(row[width:]):
                            raise damaged(self.file.path, line, self._miscount(len(row)))
                        row += [""] * (width - len(row))
                    if lines.first + reader.line_num > line + 1 and self._swallows_rows(row):
                        raise damaged(self.file.path, line, "a quotation mark is never closed")
                    rows.append(row)
                    numbers.append(line)
                line = lines.first + reader.line_num
        except csv.Error:
            raise damaged(self.file.path, line, "a quotation mark is never closed, or a cell is too long") from None
        columns = {name: [row[place] for row in rows] for name, place in zip(wanted, map(int, wanted), strict=True)}
        schema = {"line": pl.UInt32} | dict.fromkeys(wanted, pl.String)
        return pl.DataFrame({"line": numbers} | columns, schema)

    def _swallows_rows(self, row: list[str]) -> bool:
        below = (line for cell in row for line in cell.split("\n")[1:])
        return any(line.count(self.separator) >= len(self.names) - 1 for line in below)

    def _miscount(self, found: int) -> str:
        commas = self.separator == "," and found > len(self.names)
        return f"{found} cells, not {len(self.names)}" + commas * " (with decimal commas, separate cells by ; or tabs)"

    def _pieces(self) -> Iterator[Lines]:
        pieces = self.file.pieces()
        for index, (text, first, last) in enumerate(pieces):
            # Each piece has a fixed cost, so wide rows come in larger ones: but not the first, which are read twice.
            if index > 2 and (more := list(itertools.islice(pieces, min(len(self.names) // 12, 7)))):
                text, last = b"".join([text, *(each.text for each in more)]), more[-1].last
            if first <= self.skip:
                text, first = b"".join(text.split(b"\n", self.skip + 1 - first)[self.skip + 1 - first :]), self.skip + 1
            if not last and b'"' in text and count(text, b'"') % 2:  # a quoted cell may run over several lines
                rest, _, last = next(pieces)
                text += rest
            yield Lines(self._tidy(text), first, last)

    def _tidy(self, text: bytes) -> bytes:
        if self.separator == " ":
            text = re.sub(rb"  +", b" ", text.replace(b"\t", b" "))
            return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
        if self.separator == "," and b"(" in text and b'"' not in text:
            return re.sub(rb"(?m)(?:(?<=,)|^) ?(\([-+\w., ]*\))(?=,|$)", rb'"\1"', text)  # Python's tuples, unquoted
        return text

    def _first_row(self) -> list[str]:
        lines = self.file.text.split("\n", self.skip + 100)[self.skip : self.skip + 100]
        rows = (split(decode(self._tidy(line.encode())), self.separator) for line in lines)
        return next((row for row in rows if any(row) and not _is_comment(row[0])), [])

    def _without_cut_line(self, lines: Lines, least: int, notes: list[str]) -> Lines:
        """A last line is cut if it lacks cells, or has no line end and fewer decimals than the lines above."""
        text = lines.text.rstrip(b"\n\0\x1a")
        *above, final = (split(decode(line), self.separator) or [""] for line in text.rsplit(b"\n", 21)[-21:])
        if lines.text.endswith(b"\n"):
            cut = len(final) < least and count(text, b'"') % 2 == 0
        else:
            ends = [_decimals(row[-1]) for row in above if NUMBER.fullmatch(row[-1])]
            shorter = len(set(ends)) == 1 or not _decimals(final[-1])
            numeric = not re.search(r"[a-df-zA-DF-Z]", final[-1]) and (final[-1] or len(ends) == len(above))
            cut = len(final) < min([len(self.names), *(len(row) for row in above[-1:] if len(row) > 1)])
            cut |= bool(len(ends) > 5 and numeric and shorter and _decimals(final[-1]) < min(ends))
            cut |= final[-1].count("(") > final[-1].count(")") or (
                len(ends) > 5 and final[-1] in ("n", "na", "N", "Na")
            )
        is_total = final[0].strip().lower() in ("total", "sum", "mean", "average")
        if is_total or (cut and any(final) and not _is_comment(final[0])):
            leave_out(lines.first + count(text, b"\n"), notes, "a total" if is_total else "cut short")
            return lines._replace(text=text[: text.rfind(b"\n") + 1])
        return lines._replace(text=text + b"\n")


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
    for number, line in enumerate(file.text.split("\n", MOST_TITLE_ROWS)[:MOST_TITLE_ROWS], 1):
        if max(map(line.count, SEPARATORS + " ")) >= MOST_COLUMNS:
            raise Error(f"{file.path}, line {number}: over {MOST_COLUMNS:,} columns, the limit; export fewer")
        names = split(line.lstrip("#% "), separator := separator_of(line))
        if sum(bool(NUMBER.fullmatch(name)) for name in names) < 2:
            found += [Delimited(file, [name.strip() for name in names], separator, number)] * (len(names) > 1)
            numeric = 0
        elif (numeric := numeric + 1) > 20:
            break
    return found


def headerless(file: File, names: Sequence[str] | None = None, skip: int = 0) -> Delimited | None:
    """The table that begins at the first row of numbers after `skip` lines. Its columns are named 1, 2, ..."""
    for number, line in enumerate(file.text.split("\n", MOST_TITLE_ROWS)[skip:MOST_TITLE_ROWS], skip):
        cells = split(line, separator := separator_of(line))
        if len(cells) > 1 and any(map(NUMBER.fullmatch, cells[:2])) and not _is_comment(cells[0]):
            places = [str(place + 1) for place in range(len(cells))]
            return Delimited(file, names or places, separator, skip if names else number)
    return Delimited(file, names, ",", skip) if names else None


def _is_comment(first: str) -> bool:
    return first.startswith(COMMENTS) and first not in CELL_ERRORS


def _decimals(cell: str) -> int:
    return len(re.sub(r"^[^.,]*[.,]?", "", cell.strip()))
