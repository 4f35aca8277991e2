"""Tables whose cells have types already: Parquet, and the arrays of a binary format."""

from __future__ import annotations

import io
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rtgaze.errors import Error
from rtgaze.files.parts.delimited import MOST_COLUMNS
from rtgaze.files.parts.file import File

if TYPE_CHECKING:
    import polars as pl


class InMemory:
    preamble = ""

    def __init__(self, file: File, columns: Mapping[str, ArrayLike]) -> None:
        self.file, self.names = file, list(columns)
        self._columns = [np.asarray(values) for values in columns.values()]

    def pieces(self) -> Iterator[int]:
        yield 0

    def parser(
        self, numbers: Collection[int], texts: Collection[int], ragged: bool, notes: list[str]
    ) -> Callable[[int], pl.DataFrame]:
        import polars as pl

        chosen = {str(place): self._columns[place] for place in sorted({*numbers, *texts})}
        return lambda _: pl.DataFrame(chosen).with_row_index("line", 1)


class Parquet:
    """Read by Arrow, since polars ends the whole process on some damaged pages."""

    preamble = ""

    def __init__(self, file: File) -> None:
        import pyarrow.parquet as pq

        self.file = file
        with file.open() as stream:
            self._unzipped = stream.read() if file.gzipped else None
        with self._reading() as stream:
            self._metadata = pq.read_metadata(stream)
            self.names: list[str] = self._metadata.schema.to_arrow_schema().names
        if len(self.names) > MOST_COLUMNS:
            raise Error(f"{file.path} has over {MOST_COLUMNS:,} columns, the limit; export fewer")

    def pieces(self) -> Iterator[tuple[int, int]]:
        """Each group of rows, and the number of its first."""
        first = 1
        for group in range(self._metadata.num_row_groups):
            yield group, first
            first += self._metadata.row_group(group).num_rows

    def parser(
        self, numbers: Collection[int], texts: Collection[int], ragged: bool, notes: list[str]
    ) -> Callable[[tuple[int, int]], pl.DataFrame]:
        import polars as pl
        import pyarrow.parquet as pq

        places = sorted({*numbers, *texts})
        if repeated := [self.names[place] for place in places if self.names.count(self.names[place]) > 1]:
            raise Error(f"{self.file.path} has several columns named {repeated[0]!r}; keep one")
        seconds = (pl.selectors.datetime() | pl.selectors.duration()).dt.cast_time_unit("ns").cast(pl.Int64) / 1e9
        text = pl.selectors.by_dtype(pl.Categorical, pl.Enum).cast(pl.String)

        def parse(piece: tuple[int, int]) -> pl.DataFrame:
            with self._reading() as stream:
                parquet = pq.ParquetFile(stream, metadata=self._metadata, page_checksum_verification=True)
                cells = parquet.read_row_group(piece[0], [self.names[place] for place in places], use_threads=False)
                cells.validate(full=True)
                named = {str(place): cells[self.names[place]] for place in places}
                return pl.DataFrame(named).with_columns(seconds, text).with_row_index("line", piece[1])

        return parse

    @contextmanager
    def _reading(self) -> Iterator[io.BufferedIOBase]:
        import polars as pl
        import pyarrow as pa

        with self.file.open() if self._unzipped is None else io.BytesIO(self._unzipped) as stream:
            try:
                yield stream
            except (pa.ArrowException, pl.exceptions.PolarsError, OSError, ValueError, KeyError) as error:
                cause = repr(str(error).strip().partition("\n")[0][:200])
                raise Error(f"{self.file.path} is not a whole Parquet table ({cause}); export it again") from None
