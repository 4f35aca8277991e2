"""The tables that span a study."""

import csv
import hashlib
import io
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from rtgaze.batch.finding import STUDY
from rtgaze.batch.job import FORMAT, Outcome, record_in
from rtgaze.batch.text import as_text
from rtgaze.errors import Error

TABLES = "summary.csv", "trials.csv"


class _Written(msgspec.Struct):
    format: int = FORMAT
    digests: list[str] = []  # of the tables as rtgaze left them


class Study:
    """Its tables cover every output in the folder, so writing them again loses nothing, unless someone changed them."""

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self._folder = folder
        if folder.exists() and not folder.is_dir():
            raise Error(f"{folder} is a file; give --out a folder")
        try:
            self._written = msgspec.json.decode((folder / STUDY).read_bytes(), type=_Written)
        except (OSError, msgspec.DecodeError):
            self._written = _Written()
        for path in (folder / name for name in TABLES):
            if not overwrite and path.exists() and _digest(path.read_bytes()) not in self._written.digests:
                raise Error(f"{path} is not as rtgaze left it; move it, add --overwrite, or choose another --out")
        self._replace(STUDY, msgspec.json.encode(self._written))

    def write(self, outcomes: Sequence[Outcome]) -> None:
        failed = {each.name: each for each in outcomes if each.status == "failed"}
        records = {path.name: record_in(path) for path in self._folder.iterdir() if not path.name.startswith(".")}
        summary: list[dict[str, Any]] = []
        trials: list[dict[str, Any]] = []
        for name in sorted({*records, *failed}):
            if record := records.get(name):
                summary += [{"name": name, "source": record.source, "error": "", **row} for row in record.summary]
                trials += [{"name": name, **row} for row in record.trials]
            if name in failed:
                summary.append({"name": name, "source": str(failed[name].source), "error": failed[name].error})
        tables = {name: _csv(rows) for name, rows in zip(TABLES, (summary, trials), strict=True) if rows}
        # Those of the last run stay, in case this one is stopped before its tables are in place.
        digests = [*self._written.digests[-len(TABLES) :], *map(_digest, tables.values())]
        self._written.digests = list(dict.fromkeys(reversed(digests)))[::-1]
        self._replace(STUDY, msgspec.json.encode(self._written))
        for name, table in tables.items():
            self._replace(name, table)
        stale = self._folder / TABLES[1]
        if not trials and stale.is_file() and _digest(stale.read_bytes()) in self._written.digests:
            stale.unlink()

    def _replace(self, name: str, content: bytes) -> None:
        partial = self._folder / f".partial-{uuid.uuid4().hex}"
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(content)
            partial.replace(self._folder / name)
        except OSError as error:
            raise Error(
                f"cannot write {self._folder / name} ({error.strerror}); close it, or choose another --out"
            ) from None


def _csv(rows: Sequence[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {name: as_text(cell) if isinstance(cell, str) else cell for name, cell in row.items()} for row in rows
    )
    return text.getvalue().encode(errors="replace")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
