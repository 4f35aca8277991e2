"""A table's cells as numbers and text, by role."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import polars as pl

from rtgaze.errors import Error
from rtgaze.files.parts.delimited import CELL_ERRORS, COMMENTS
from rtgaze.files.parts.dialect import JOINED, TEXTS, Dialect, Places
from rtgaze.files.parts.file import damaged

MISSING = ["", "nan", "-nan", "na", "n/a", "#n/a", "#num!", "null", "none", "-", ".", "?"]
FLAGS = {"valid": "1", "true": "1", "yes": "1", "invalid": "0", "false": "0", "no": "0"}


class Table(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    def cells(
        self, numbers: Collection[int], texts: Collection[int], ragged: bool, notes: list[str]
    ) -> Iterator[pl.DataFrame]: ...


@dataclass
class Rows:
    """Yields frames with a column for each role, `line`, and whether each row is a `sample`."""

    path: Path
    table: Table
    dialect: Dialect
    places: Places
    notes: list[str]
    _marks: set[str] = field(default_factory=set)  # the decimal marks seen

    def __iter__(self) -> Iterator[pl.DataFrame]:
        texts = {place for role, places in self.places.items() if role in TEXTS for place in places}
        numbers = {places[0] for role, places in self.places.items() if role not in TEXTS}
        for cells in self.table.cells(numbers, texts, self.dialect.ragged, self.notes):
            self._check_types(cells.schema)
            if len(rows := self._by_role(self._without_asides(cells))):
                yield rows

    def _check_types(self, schema: pl.Schema) -> None:
        """Parquet's cells can be of any type."""
        for role, places in self.places.items():
            for place in places:
                kind = held = schema[str(place)]
                if role in self.dialect.items and isinstance(kind, pl.List | pl.Array):
                    held = kind.inner if kind.inner.is_numeric() else kind  # type: ignore[assignment]
                if not (held.is_numeric() or held in (pl.String, pl.Boolean, pl.Null)):
                    name = self.table.names[place]
                    raise Error(f"{self.path} has cells of type {kind} in {name!r}; save a number or text in each")

    def _without_asides(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Leave out comments, and the header where files were joined."""
        place = self.places.get("t", next(iter(self.places.values())))[0]
        if cells.schema[str(place)] != pl.String:
            return cells
        cell = pl.col(str(place)).fill_null("").str.strip_chars()
        comment = pl.any_horizontal(cell.str.starts_with(mark) for mark in COMMENTS) & (place == 0)
        comment &= ~cell.is_in(CELL_ERRORS)
        named = (cell == self.table.names[place]) & (not self.table.names[place].isdigit())
        return cells.filter(~comment & ~named)

    def _by_role(self, cells: pl.DataFrame) -> pl.DataFrame:
        columns = {role: self._text(cells, role) for role in self.places if role in TEXTS}
        is_sample = None
        if "kind" in columns:
            is_sample = columns.pop("kind").str.contains(f"(?i)^(?:{self.dialect.sample_kind})$").fill_null(False)
        numbers = [role for role in self.places if role not in TEXTS]
        columns |= {role: self._numbers(cells, role, is_sample) for role in numbers}
        rows = pl.DataFrame({"line": cells["line"], **columns})
        if is_sample is None:
            # A row with a time alone is a lost sample, unless it is there for its message.
            measures = [pl.col(role).is_null() for role in numbers if role not in ("t", "event_t")]
            empty = pl.all_horizontal(pl.lit(True), *measures)
            timeless = pl.col("t").is_null() if "t" in columns else pl.lit(False)
            aside = timeless | pl.col("marker").is_not_null() if "marker" in columns else timeless
            rows = rows.with_columns(sample=~(empty & aside))
        else:
            rows = rows.with_columns(sample=is_sample)
        if "t" in columns and not (timed := rows["t"].is_finite().fill_null(False)).all():
            untimed = rows.filter(~timed & rows["sample"])["line"]
            if len(untimed):
                raise damaged(self.path, untimed[0], "a sample has no time")
        return rows

    def _text(self, cells: pl.DataFrame, role: str) -> pl.Series:
        parts = [pl.col(str(place)).cast(pl.String).str.strip_chars().replace("", None) for place in self.places[role]]
        text = pl.concat_str(parts, separator=" ", ignore_nulls=True) if role in JOINED else parts[0]
        if role == "marker":
            text = text.str.extract(self.dialect.marker)
        return cells.select(text.replace("", None)).to_series()

    def _numbers(self, cells: pl.DataFrame, role: str, is_sample: pl.Series | None) -> pl.Series:
        place = self.places[role][0]
        written = text = cells.get_column(str(place))
        item = self.dialect.items.get(role)
        if item is not None and text.dtype.is_nested():
            return text.cast(pl.List(pl.Float64)).list.get(item, null_on_oob=True)
        if text.dtype != pl.String:
            return text if text.dtype == pl.Float64 else text.cast(pl.Float64)
        if is_sample is not None and role not in ("t", "event_t"):
            text = text.set(~is_sample, None)
        if role.endswith("valid"):
            spelled = {cell: FLAGS.get(cell.strip().lower(), cell) for cell in text.drop_nulls().unique()}
            text = text.replace(spelled) if spelled else text
        if item is not None and text.str.contains(r"[(\[]").any():
            text = text.str.strip_chars("()[] ").str.replace_all(r"[,\s]+", " ").str.split(" ")
            text = text.list.get(item, null_on_oob=True)
        else:
            text = self._with_points(text.str.strip_chars(), cells["line"])
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() > text.null_count():
            text = text.str.to_lowercase().str.replace("−", "-", literal=True)
            numbers = text.cast(pl.Float64, strict=False)
            if len(wrong := (numbers.is_null() & ~text.is_in(MISSING)).arg_true()):
                fault = f"{written[wrong[0]][:40]!r} in the column {self.table.names[place]!r} is not a number"
                raise damaged(self.path, cells["line"][wrong[0]], fault)
        return numbers

    def _with_points(self, text: pl.Series, lines: pl.Series) -> pl.Series:
        """Decimal commas become points, unless a comma or a point may mark thousands."""
        if not text.str.contains("[,.]").any():
            return text
        shown = (
            (row, mark)
            for mark in {",", "."} - self._marks
            for row in text.str.contains(rf"^[-+]?\d*\{mark}(?:\d\d+|[1-9])$").arg_true().head(1)
        )
        for row, mark in sorted(shown):
            if self._marks:
                fault = f"{text[row]!r} has {mark!r} where other numbers have {min(self._marks)!r}"
                raise damaged(self.path, lines[row], f"{fault}, so one may mark thousands")
            self._marks.add(mark)
        commas = text.str.contains(",", literal=True).sum()
        if not commas:
            return text
        grouped = text.str.contains(r"^-?[1-9],\d{3}$")
        if grouped.sum() == commas and text.str.contains(r"^-?\d{3}$").any():  # as in 998, 999, "1,000"
            first = grouped.arg_true()[0]
            raise damaged(self.path, lines[first], f"the comma in {text[first]!r} may mark thousands")
        return text.str.replace(",", ".", literal=True)
