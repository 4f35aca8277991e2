"""Finding a dialect's table in a file. Only reading one imports polars."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rtgaze.errors import Error
from rtgaze.files.parts.delimited import MOST_COLUMNS, Delimited, headers
from rtgaze.files.parts.dialect import Dialect, Names
from rtgaze.files.parts.file import File
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.recording import Recording
from rtgaze.messages.stream import Marker

if TYPE_CHECKING:
    import polars as pl

    from rtgaze.files.parts.rows import Rows

BATCH = 1 << 18  # rows, as in a group that polars writes


@dataclass
class Columnar:
    """A table whose cells have types already, as in Parquet."""

    file: File
    scan: pl.LazyFrame
    preamble = ""

    @cached_property
    def names(self) -> Sequence[str]:
        return self.scan.collect_schema().names()

    def pieces(self) -> Iterator[int]:
        """The row at which each begins."""
        import polars as pl

        with _whole(self.file):
            yield from range(0, self.scan.select(pl.len()).collect().item(), BATCH)

    def parser(
        self, numbers: Collection[int], texts: Collection[int], ragged: bool, notes: list[str]
    ) -> Callable[[int], pl.DataFrame]:
        import polars as pl

        scan = self.scan.select(pl.nth(place).alias(str(place)) for place in sorted({*numbers, *texts}))
        scan = scan.with_columns(pl.selectors.temporal().dt.cast_time_unit("ns").cast(pl.Int64) / 1e9)
        scan = scan.with_columns(pl.selectors.by_dtype(pl.Categorical, pl.Enum).cast(pl.String))

        def parse(start: int) -> pl.DataFrame:
            with _whole(self.file):
                return scan.slice(start, BATCH).collect().with_row_index("line", start + 1)

        return parse


Table = Delimited | Columnar


@lru_cache(maxsize=1)
def tables(file: File) -> Sequence[Table]:
    """Each way to see the file as a table with a header."""
    if not file.head.startswith(b"PAR1"):
        return headers(file)
    import polars as pl

    with _whole(file), file.open() as stream:
        can_open = not file.gzipped and str(file.path).isprintable()  # polars takes only names in UTF-8
        table = Columnar(file, pl.scan_parquet(file.path if can_open else stream.read(), glob=False))
        if len(table.names) > MOST_COLUMNS:
            raise Error(f"{file.path} has over {MOST_COLUMNS:,} columns, the limit; export fewer")
    return [table]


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


def in_memory(file: File, columns: Mapping[str, ArrayLike]) -> Columnar:
    """The arrays that a binary format holds, as a table."""
    import polars as pl

    return Columnar(file, pl.DataFrame({name: np.asarray(values) for name, values in columns.items()}).lazy())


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


@contextmanager
def _whole(file: File) -> Iterator[None]:
    import polars as pl

    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise Error(f"{file.path} is not a whole Parquet table ({cause}); copy or export it again") from None
