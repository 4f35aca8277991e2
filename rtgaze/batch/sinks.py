"""Tables that are written a piece at a time."""

import gzip
from pathlib import Path
from typing import Any

import polars as pl

from rtgaze import labels
from rtgaze.batch.job import write_json
from rtgaze.batch.text import FORMULA


class Csv:
    """All of one recording's tables."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, table: str, rows: pl.DataFrame) -> None:
        with (self._folder / f"{table}.csv").open("ab") as stream:
            _guarded(rows).write_csv(stream, include_header=not stream.tell())

    def close(self, info: dict[str, Any]) -> None:
        pass


class Parquet(Csv):
    """A Parquet file cannot be added to, so pieces are joined at the end."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._pieces: dict[str, list[Path]] = {}

    def add(self, table: str, rows: pl.DataFrame) -> None:
        pieces = self._pieces.setdefault(table, [])
        pieces.append(self._folder / f"{table}.{len(pieces)}")
        rows.write_parquet(pieces[-1], compression="lz4")

    def close(self, info: dict[str, Any]) -> None:
        for table, pieces in self._pieces.items():
            whole = self._folder / f"{table}.parquet"
            if len(pieces) == 1:
                pieces[0].rename(whole)
                continue
            pl.scan_parquet(pieces, glob=False).sink_parquet(whole, compression="lz4")
            for piece in pieces:
                piece.unlink()


class Bids(Csv):
    """Samples as `physio` and events as `physioevents`, for each eye followed. BIDS has no place for other tables."""

    def __init__(self, folder: Path, name: str, eyes: dict[str, str]) -> None:
        super().__init__(folder)
        self._eyes = eyes  # the prefix of its columns among the samples: the eye
        self._stems = {side: f"{name}_recording-eye{number}" for number, side in enumerate(eyes, 1)}
        self._columns: dict[str, list[str]] = {}

    def add(self, table: str, rows: pl.DataFrame) -> None:
        if table not in ("samples", "events"):
            super().add(table, rows)
            return
        for side, stem in self._stems.items():
            if table == "samples":
                names = {"x": "x_coordinate", "y": "y_coordinate", "pupil": "pupil_size", "label": "label"}
                own = rows.select(
                    pl.col("t").alias("timestamp"), *(pl.col(side + a).alias(b) for a, b in names.items())
                )
            else:
                own = rows.filter(eye=self._eyes[side]) if side else rows
                own = own.select(
                    "onset", "duration", pl.col("name").alias("trial_type"), pl.exclude("onset", "duration", "name")
                )
            suffix = "physio" if table == "samples" else "physioevents"
            self._columns[suffix] = own.columns
            text = own.fill_nan(None).write_csv(separator="\t", include_header=False, null_value="n/a")
            with (self._folder / f"{stem}_{suffix}.tsv.gz").open("ab") as stream:
                stream.write(gzip.compress(text.encode(), 1, mtime=0))

    def close(self, info: dict[str, Any]) -> None:
        position = {"Units": "deg", "Description": "From the centre; x right, y up"}
        described: dict[str, dict[str, Any]] = {
            "physio": {
                "PhysioType": "eyetrack",
                "SamplingFrequency": info["rate_hz"],
                "StartTime": 0,
                "SampleCoordinateSystem": "gaze-on-screen" if info["screen"] else "custom",
                "SampleCoordinateSystemDescription": "Degrees from the screen's centre or the scene camera's axis",
                "timestamp": {"Units": "s"},
                "x_coordinate": position,
                "y_coordinate": position,
                "pupil_size": {"Units": "arbitrary"},
                "label": {"Levels": dict(enumerate(labels.NAMES))},
            },
            "physioevents": {
                "Description": "Eye movements found by rtgaze, in seconds and degrees",
                "OnsetSource": "timestamp",
                "onset": {"Units": "s"},
                "duration": {"Units": "s"},
            },
        }
        for side, stem in self._stems.items():
            described["physio"]["RecordedEye"] = self._eyes[side].replace("combined", "cyclopean")
            for suffix, columns in self._columns.items():
                write_json(self._folder / f"{stem}_{suffix}.json", {"Columns": columns, **described[suffix]})


def _guarded(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(pl.selectors.string().str.replace(FORMULA, "'$1")).fill_nan(None)
