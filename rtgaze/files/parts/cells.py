"""Lines of a table in text become cells. polars parses them, once they are known to be full rows."""

import csv
import io
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from rtgaze.files.parts.delimited import GROUPED, MISSING, NUMBER, Delimited, is_comment, split
from rtgaze.files.parts.file import Lines, count, damaged, decode, leave_out


class _Style(NamedTuple):
    """How polars can parse numbers by itself, which is several times as fast as handing over text."""

    typed: list[str]  # the columns that hold nothing else
    commas: bool = False  # as the decimal mark
    missing: str | None = None  # such as NA


class Parser:
    """Gives the columns at the places wanted, named by them, and each row's `line`. Numbers may come as text.

    In a `ragged` table, rows may stop early.
    """

    def __init__(
        self, table: Delimited, numbers: Collection[int], texts: Collection[int], ragged: bool, notes: list[str]
    ) -> None:
        self._path, self._separator, self._width = table.file.path, table.separator, len(table.names)
        self._notes = notes
        self._wanted = [str(place) for place in sorted({*numbers, *texts})]
        self._style = _Style([str(place) for place in numbers if place not in texts])
        first = [] if ragged else self._first_row(table)
        numeric = [place for place, cell in enumerate(first) if NUMBER.fullmatch(cell)]
        self._least = min(max(numeric, default=0) + 1, self._width)  # cells in a row

    def __call__(self, lines: Lines) -> pl.DataFrame:
        lines = lines._replace(text=self._tidy(lines.text))
        if lines.last:
            lines = self._without_cut_line(lines)
        # polars sees a row that is too long only if it reads every column.
        is_quoted = b'"' in lines.text
        if is_quoted or len(self._wanted) == self._width:
            rows = count(lines.text, b"\n")
            is_even = count(lines.text, self._separator.encode()) == rows * (self._width - 1)
            table = self._parse(lines.text, rows, every=True) if is_even or is_quoted else None
            if table is not None and (is_even or not table[:, -1].has_nulls()):
                return table[self._wanted].with_row_index("line", lines.first)
        if not is_quoted:
            text, numbers = self._full_rows(lines)
            if (table := self._parse(text, len(numbers), every=False)) is not None:
                return table.insert_column(0, pl.Series("line", numbers, pl.UInt32))
        return self._row_by_row(lines)

    def _parse(self, text: bytes, rows: int, every: bool) -> pl.DataFrame | None:
        """None unless there are so many `rows`. It has `every` column, or those wanted."""

        def parse(typed: list[str], commas: bool = False, missing: str | None = None) -> pl.DataFrame | None:
            schema = {name: pl.Float64 if name in typed else pl.String for name in map(str, range(self._width))}
            try:
                scan = pl.scan_csv(
                    text,
                    has_header=False,
                    separator=self._separator,
                    schema=schema,
                    encoding="utf8-lossy",
                    decimal_comma=commas,
                    null_values=dict.fromkeys(typed, missing) if missing else None,
                )
                table = (scan if every else scan.select(self._wanted)).collect()
            except pl.exceptions.PolarsError:
                return None
            return table if len(table) == rows else None

        table = parse(*self._style)
        if table is None and (table := parse([])) is not None and self._style.typed:
            return table.with_columns(self._learn(table[self._style.typed]))
        return table

    def _learn(self, cells: pl.DataFrame) -> list[pl.Series]:
        """Set the style for the next piece. Returns as numbers the columns in which no mark can be for thousands."""
        stacked = pl.concat(cells.get_columns())
        commas = self._separator != "," and stacked.str.contains(r"^-?\d+,\d+$").any()
        numbers = (stacked.str.replace(",", ".", literal=True) if commas else stacked).cast(pl.Float64, strict=False)
        words = stacked.filter(is_word := numbers.is_null() & stacked.is_not_null()).unique(maintain_order=True)
        missing = next((word for word in words.head(100) if word and word.lower() in MISSING), self._style.missing)
        is_text = (is_word & stacked.ne_missing(missing)).to_numpy().reshape(cells.width, -1)
        typed = {name: index for index, name in enumerate(cells.columns) if not is_text[index].any()}
        self._style = _Style(list(typed), commas, missing)
        if all(stacked.str.contains(mark, literal=True).any() for mark in ",."):
            return []
        grouped = stacked.str.contains(GROUPED).fill_null(False).to_numpy().reshape(cells.width, -1)
        rows = len(cells)
        return [numbers.slice(i * rows, rows).alias(name) for name, i in typed.items() if not grouped[i].any()]

    def _full_rows(self, lines: Lines) -> tuple[bytes, NDArray[np.intp]]:
        """Lines without quotes as full rows, and their numbers. Only the odd ones take a step in Python."""
        text, codes = lines.text, np.frombuffer(lines.text, np.uint8)
        starts = np.append(0, np.flatnonzero(codes == ord("\n")) + 1)
        widths = 1 + np.add.reduceat(codes == ord(self._separator), starts[:-1], dtype=np.uint16)
        odd, kept = np.flatnonzero(widths != self._width), np.ones(len(widths), bool)
        parts, done = list[bytes](), 0
        for index, start, stop in zip(odd.tolist(), starts[odd].tolist(), starts[odd + 1].tolist(), strict=True):
            cells = decode(text[start : stop - 1]).split(self._separator)
            row = self._full([cell.lstrip(" ") for cell in cells], lines.first + index)
            parts += text[done:start], (self._separator.join(row) + "\n").encode() if row else b""
            done, kept[index] = stop, bool(row)
        return b"".join([*parts, text[done:]]), lines.first + np.flatnonzero(kept)

    def _row_by_row(self, lines: Lines) -> pl.DataFrame:
        """The slow way, which a quoted cell that runs over several lines needs."""
        rows, numbers = [], []
        reader = csv.reader(io.StringIO(decode(lines.text)), delimiter=self._separator, skipinitialspace=True)
        line = lines.first
        try:
            for cells in reader:
                if row := self._full(cells, line):
                    if lines.first + reader.line_num > line + 1 and self._swallows_rows(row):
                        raise damaged(self._path, line, "a quotation mark is never closed")
                    rows.append(row)
                    numbers.append(line)
                line = lines.first + reader.line_num
        except csv.Error:
            raise damaged(self._path, line, "a quotation mark is never closed, or a cell is too long") from None
        places = zip(self._wanted, map(int, self._wanted), strict=True)
        columns = {name: [row[place] for row in rows] for name, place in places}
        schema = {"line": pl.UInt32} | dict.fromkeys(self._wanted, pl.String)
        return pl.DataFrame({"line": numbers} | columns, schema)

    def _full(self, row: list[str], line: int) -> list[str]:
        """A cell for each column; none for an empty row or a comment."""
        if not any(row) or is_comment(row[0]):
            return []
        if len(row) < self._least or any(row[self._width :]):
            commas = self._separator == "," and len(row) > self._width
            hint = " (with decimal commas, separate cells by ; or tabs)" * commas
            raise damaged(self._path, line, f"{len(row)} cells, not {self._width}{hint}")
        return row[: self._width] + [""] * (self._width - len(row))

    def _swallows_rows(self, row: list[str]) -> bool:
        below = (line for cell in row for line in cell.split("\n")[1:])
        return any(line.count(self._separator) >= self._width - 1 for line in below)

    def _tidy(self, text: bytes) -> bytes:
        if self._separator == " ":
            text = re.sub(rb"  +", b" ", text.replace(b"\t", b" "))
            return text.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")
        if self._separator == "," and b"(" in text and b'"' not in text:
            return re.sub(rb"(?m)(?:(?<=,)|^) ?(\([-+\w., ]*\))(?=,|$)", rb'"\1"', text)  # Python's tuples, unquoted
        return text

    def _first_row(self, table: Delimited) -> list[str]:
        rows = (split(decode(self._tidy(line.encode())), self._separator) for line in table.file.lines[table.skip :])
        return next((row for row in rows if any(row) and not is_comment(row[0])), [])

    def _without_cut_line(self, lines: Lines) -> Lines:
        """A last line is cut if it lacks cells, or has no line end and fewer decimals than the lines above."""
        text = lines.text.rstrip(b"\n\0\x1a")
        *above, final = (split(decode(line), self._separator) or [""] for line in text.rsplit(b"\n", 21)[-21:])
        if lines.text.endswith(b"\n"):
            cut = len(final) < self._least and count(text, b'"') % 2 == 0
        else:
            ends = [_decimals(row[-1]) for row in above if NUMBER.fullmatch(row[-1])]
            shorter = len(set(ends)) == 1 or not _decimals(final[-1])
            numeric = not re.search(r"[a-df-zA-DF-Z]", final[-1]) and (final[-1] or len(ends) == len(above))
            cut = len(final) < min([self._width, *(len(row) for row in above[-1:] if len(row) > 1)])
            cut |= bool(len(ends) > 5 and numeric and shorter and _decimals(final[-1]) < min(ends))
            cut |= final[-1].count("(") > final[-1].count(")") or (
                len(ends) > 5 and final[-1] in ("n", "na", "N", "Na")
            )
        is_total = final[0].strip().lower() in ("total", "sum", "mean", "average")
        if is_total or (cut and any(final) and not is_comment(final[0])):
            leave_out(lines.first + count(text, b"\n"), self._notes, "a total" if is_total else "cut short")
            return lines._replace(text=text[: text.rfind(b"\n") + 1])
        return lines._replace(text=text + b"\n")


def _decimals(cell: str) -> int:
    return len(re.sub(r"^[^.,]*[.,]?", "", cell.strip()))
