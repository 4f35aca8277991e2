"""One recording's outputs: a folder that appears whole or not at all."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Any, Literal

import msgspec

import rtgaze
from rtgaze import files, plugins
from rtgaze.batch.text import spelled
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen

FORMAT = 1
SETTINGS = "settings.json"


class Request(plugins.Options, frozen=True):
    """All that the user chose which bears on the outputs."""

    format: Literal["csv", "parquet", "bids"]
    samples: bool
    measures: str | list[str] | None
    trials: str | None
    measuring: dict[str, Any]  # the measures' options
    screen: Screen | None
    options: dict[str, Any]


class Record(msgspec.Struct):
    """What stands beside the outputs, in `settings.json`."""

    format: int
    rtgaze: str
    source: str
    source_state: tuple[int, int]  # bytes, and when last changed, in ns; with its companions
    request: dict[str, Any]
    settings: dict[str, Any]  # of the engine, in full
    info: dict[str, Any]
    summary: list[dict[str, Any]]  # a row for each eye followed
    trials: list[dict[str, Any]]
    files: list[str]
    companions: list[str] = []  # such as sidecars


class Outcome(msgspec.Struct):
    name: str  # of its folder
    source: Path
    status: Literal["done", "skipped", "failed"]
    error: str = ""
    assumptions: list[str] = []


class Job(msgspec.Struct):
    source: Path
    folder: Path
    request: Request
    overwrite: bool

    def without_work(self) -> Outcome | None:
        """The outcome, if it is done already or its place is taken."""
        if not os.path.lexists(self.folder):
            return None
        record = record_in(self.folder)
        if record is None:
            return self.failed(
                f"{self.folder} exists, and is not an output of rtgaze; move it, or choose another --out"
            )
        if self.overwrite:
            return None
        differing = {
            "another file": record.source != spelled(self.source),
            "the file as it was before": self.source.exists()
            and record.source_state != _state(self.source, record.companions),
            "other settings": record.request != self._request(),
            f"rtgaze {record.rtgaze}": record.rtgaze != rtgaze.__version__,
            "a run whose files are no longer all there": not all((self.folder / n).exists() for n in record.files),
        }
        if cause := next((cause for cause, differs in differing.items() if differs), None):
            return self.failed(f"{self.folder} holds outputs from {cause}; add --overwrite, or choose another --out")
        return Outcome(self.folder.name, self.source, "skipped", assumptions=record.info["assumptions"])

    def run(self) -> Outcome:
        """Only a wrong call is raised, since it would fail for every file."""
        partial = self.folder.with_name(f".partial-{uuid.uuid4().hex}")
        try:
            record = self._write(partial)
            self._put_in_place(partial)
        except UsageError:
            raise
        except Error as error:
            return self.failed(str(error))
        except OSError as error:
            return self.failed(
                f"cannot write {self.folder} ({error.strerror or error}); check the disk, and close its files"
            )
        except Exception as error:
            return self.failed(f"{self.source} met a fault in rtgaze ({error!r}); please report it")
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        return Outcome(self.folder.name, self.source, "done", assumptions=record.info["assumptions"])

    def failed(self, error: str) -> Outcome:
        return Outcome(self.folder.name, self.source, "failed", spelled(error))

    def _write(self, partial: Path) -> Record:
        from rtgaze.batch.outputs import write_outputs
        from rtgaze.offline import engine_for

        reading, settings = files.split_options(self.request.options)
        recording = files.read(self.source, screen=self.request.screen, **reading)
        companions = list(map(spelled, recording.companions))
        engine, state = engine_for(recording, settings), _state(self.source, companions)
        partial.mkdir(parents=True)
        try:
            info, summary, trials = write_outputs(recording, engine, self.request, partial, self.folder.name)
        except Error as error:  # this file's fault, whoever raised it
            raise Error(str(error) if str(self.source) in str(error) else f"{self.source}: {error}") from None
        names = sorted(path.name for path in partial.iterdir())
        origin = FORMAT, rtgaze.__version__, spelled(self.source), state
        record = Record(*origin, self._request(), engine.settings, info, summary, trials, names, companions)
        write_json(partial / SETTINGS, record)
        return record

    def _put_in_place(self, partial: Path) -> None:
        old = record_in(self.folder) if self.overwrite else None
        if old is None:
            partial.rename(self.folder)  # which fails if something else has been put there
            return
        aside = self.folder.rename(partial.with_suffix(".old"))
        partial.rename(self.folder)
        for path in list(aside.iterdir()):
            if path.name not in (SETTINGS, *old.files) and not (self.folder / path.name).exists():
                path.rename(self.folder / path.name)  # the user's own
        shutil.rmtree(aside)

    def _request(self) -> dict[str, Any]:
        return msgspec.json.decode(msgspec.json.encode(self.request), type=dict[str, Any])


def record_in(folder: Path) -> Record | None:
    try:
        return msgspec.json.decode((folder / SETTINGS).read_bytes(), type=Record)
    except (OSError, msgspec.DecodeError):
        return None


def write_json(path: Path, value: Any) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def _state(source: Path, companions: list[str]) -> tuple[int, int]:
    others = {*map(Path, companions), *files.companions_of(source)}
    paths = [*(source.iterdir() if source.is_dir() else [source]), *others]
    states = [path.stat() for path in paths if path.is_file()]
    return sum(state.st_size for state in states), max(state.st_mtime_ns for state in states)
