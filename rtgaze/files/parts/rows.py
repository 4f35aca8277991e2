"""A table's cells as numbers and text, by role."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from rtgaze.errors import Error
from rtgaze.files.parts.delimited import CELL_ERRORS, COMMENTS, GROUPED, KEPT, MISSING
from rtgaze.files.parts.dialect import JOINED, TEXTS, Dialect, Places
from rtgaze.files.parts.file import damaged

FLAGS = {"valid": "1", "true": "1", "yes": "1", "invalid": "0", "false": "0", "no": "0"}


class Table(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    def pieces(self) -> Iterator[Any]: ...

    def parser(
        self, numbers: Collection[int], texts: Collection[int], ragged: bool, notes: list[str]
    ) -> Callable[[Any], pl.DataFrame]: ...


@dataclass
class Rows:
    """Yields frames with a column for each role, `line`, and whether each row is a `sample`.

    Labels are read only where `with_labels`, since most uses of a file need none.
    """

    path: Path
    table: Table
    dialect: Dialect
    places: Places
    notes: list[str]
    with_labels: bool = False
    _marks: set[str] = field(default_factory=set, init=False)  # the decimal marks seen
    _kept: dict[int, tuple[Any, pl.DataFrame]] = field(default_factory=dict, init=False)

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for index, piece in enumerate(self.table.pieces()):
            known, rows = self._kept.get(index, (None, None))
            if rows is None or known != piece:
                cells = self._parse(piece)
                self._check_types(cells.schema)
                rows = self._by_role(self._without_asides(cells))
                if index < KEPT:
                    self._kept[index] = piece, rows
            if len(rows):
                yield rows

    @cached_property
    def _roles(self) -> list[str]:
        return [role for role in self.places if self.with_labels or not role.endswith("label")]

    @cached_property
    def _parse(self) -> Callable[[Any], pl.DataFrame]:
        texts = {place for role in self._roles if role in TEXTS for place in self.places[role]}
        numbers = {self.places[role][0] for role in self._roles if role not in TEXTS}
        return self.table.parser(numbers, texts, self.dialect.ragged, self.notes)

    def _check_types(self, schema: pl.Schema) -> None:
        """Parquet's cells can be of any type."""
        for role in self._roles:
            for place in self.places[role]:
                kind = held = schema[str(place)]
                if role in self.dialect.items and isinstance(kind, pl.List | pl.Array):
                    held = kind.inner if kind.inner.is_numeric() else kind  # type: ignore[assignment]
                if not (held.is_numeric() or held in (pl.String, pl.Boolean, pl.Null)):
                    name = self.table.names[place]
                    raise Error(f"{self.path} has cells of type {kind} in {name!r}; save a number or text in each")

    def _without_asides(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Leave out comments, and the header where files were joined."""
        place = self.places["t" if "t" in self.places else self._roles[0]][0]
        if cells[str(place)].dtype != pl.String:
            return cells
        cell = pl.col(str(place)).fill_null("").str.strip_chars()
        comment = pl.any_horizontal(cell.str.starts_with(mark) for mark in COMMENTS) & (place == 0)
        comment &= ~cell.is_in(CELL_ERRORS)
        named = (cell == self.table.names[place]) & (not self.table.names[place].isdigit())
        return cells.filter(~comment & ~named)

    def _by_role(self, cells: pl.DataFrame) -> pl.DataFrame:
        columns = {role: self._text(cells, role) for role in self._roles if role in TEXTS}
        is_sample = columns.pop("kind", None)
        tuples: dict[int, pl.DataFrame | None] = {}
        for role in self._roles:
            if role not in TEXTS:
                columns[role] = self._numbers(cells, role, is_sample, tuples).rechunk()
        if is_sample is None:
            is_sample = _are_samples(columns, len(cells))
        if "t" in columns and not (timed := np.isfinite(columns["t"].to_numpy())).all():
            for row in np.flatnonzero(is_sample.to_numpy() & ~timed)[:1].tolist():
                raise damaged(self.path, cells["line"][row], "a sample has no time")
        return pl.DataFrame({"line": cells["line"], **columns, "sample": is_sample})

    def _text(self, cells: pl.DataFrame, role: str) -> pl.Series:
        """Text seldom changes from row to row, so only its changes are worked on."""
        names = [str(place) for place in self.places[role]]
        cells = cells[names].fill_nan(None)  # Parquet's empty cell, in a column of numbers
        parts = [pl.col(name).cast(pl.String).str.strip_chars().replace("", None) for name in names]
        text = pl.concat_str(parts, separator=" ", ignore_nulls=True) if role in JOINED else parts[0]
        if role == "marker":
            text = text.str.extract(self.dialect.marker)
        text = text.replace("", None)
        if role == "kind":
            text = text.str.contains(f"(?i)^(?:{self.dialect.sample_kind})$").fill_null(False)
        changed = np.arange(len(cells)) == 0
        for name in names:
            changed[1:] |= cells[name][1:].ne_missing(cells[name][:-1]).to_numpy()
        return cells.filter(changed).select(text).to_series().gather(np.cumsum(changed, dtype=np.uint32) - 1)

    def _numbers(
        self, cells: pl.DataFrame, role: str, is_sample: pl.Series | None, tuples: dict[int, pl.DataFrame | None]
    ) -> pl.Series:
        """`tuples` keeps each column's items for the other roles that share it."""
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
        if item is not None and place not in tuples:
            tuples[place] = _items(text)
        if item is not None and (items := tuples[place]) is not None:
            text = items[:, item]
        else:
            text = self._with_points(text.str.strip_chars(), cells["line"])
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() > text.null_count():
            text = text.str.strip_chars().str.to_lowercase().str.replace("−", "-", literal=True)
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
        grouped = text.str.contains(GROUPED)
        if grouped.sum() == commas and text.str.contains(r"^-?\d{3}$").any():  # as in 998, 999, "1,000"
            first = grouped.arg_true()[0]
            raise damaged(self.path, lines[first], f"the comma in {text[first]!r} may mark thousands")
        return text.str.replace(",", ".", literal=True)


def _items(cells: pl.Series) -> pl.DataFrame | None:
    """The three items of each cell, if they are such as `(0.5, 0.4)` or, as numpy prints, `[0.5  0.4]`."""
    bare = cells.str.strip_chars("()[] ")
    items = bare.str.split_exact(", ", 2).struct.unnest()
    if items[:, 1].null_count() == cells.null_count() and (bare != cells).any():  # as Python prints
        return items
    if not cells.str.contains(r"[(\[]").any():
        return None
    return bare.str.replace_all(r"[,\s]+", " ").str.split_exact(" ", 2).struct.unnest()


def _are_samples(columns: dict[str, pl.Series], count: int) -> pl.Series:
    """A row with a time alone is a lost sample, unless it is there for a message that its neighbours lack."""
    aside = pl.Series(np.zeros(count, bool))
    if "t" in columns and columns["t"].has_nulls():
        aside |= columns["t"].is_null()
    if (marker := columns.get("marker")) is not None and marker.null_count() < count:
        aside |= marker.is_not_null() & marker.ne_missing(marker.shift(1)) & marker.ne_missing(marker.shift(-1))
    for role in columns.keys() - {"t", "event_t", *TEXTS} if aside.any() else ():
        aside &= columns[role].is_null()
    return ~aside
