"""Finding a dialect's table in a file. Only reading one imports polars."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from rtgaze.files.parts.columnar import InMemory, Parquet
from rtgaze.files.parts.delimited import Delimited, headers
from rtgaze.files.parts.dialect import Dialect, Names
from rtgaze.files.parts.file import File
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.recording import Recording
from rtgaze.messages.stream import Marker

if TYPE_CHECKING:
    import polars as pl

    from rtgaze.files.parts.rows import Rows

Table = Delimited | Parquet | InMemory


@lru_cache(maxsize=1)
def tables(file: File) -> Sequence[Table]:
    """Each way to see the file as a table with a header."""
    return [Parquet(file)] if file.head.startswith(b"PAR1") else headers(file)


def find(file: File, options: ReadOptions, dialects: Iterable[Dialect]) -> tuple[Table, Dialect] | None:
    """The first dialect that fits. None does if the user named the columns."""
    pairs = ((table, dialect) for dialect in dialects for table in tables(file) if dialect.fits(table.names))
    return None if options.columns else next(pairs, None)


def rows_of(table: Table, dialect: Dialect) -> Rows:
    from rtgaze.files.parts.rows import Rows

    return Rows(table.file.path, table, dialect, dialect.places(table.names), [])


def read_table(table: Table, dialect: Dialect) -> Recording:
    """A vendor's table, which needs no options."""
    from rtgaze.files.parts.table import recording

    return recording(rows_of(table, dialect), ReadOptions())


def beside(path: Path, dialect: Dialect) -> pl.DataFrame | None:
    """All rows of a table that accompanies a recording, if it is there and has the dialect's `needs`."""
    import polars as pl

    for table in tables(File(path)) if path.is_file() else ():
        if set(dialect.needs) <= dialect.places(table.names).keys():
            frames = list(rows_of(table, dialect))
            return pl.concat(frames) if frames else None
    return None


def markers_beside(path: Path, t: Names, text: Names, per_second: float = 1.0, start: float = 0.0) -> list[Marker]:
    rows = beside(path, Dialect("", {"t": t, "marker": text}, needs=("t", "marker")))
    pairs = [] if rows is None else rows.select("t", "marker").drop_nulls().rows()
    return [Marker(start + stamp / per_second, text) for stamp, text in pairs if text != "n/a"]
