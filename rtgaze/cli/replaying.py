"""What `rtgaze replay` shows. Results go to standard output, and all else to standard error."""

import itertools
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from rtgaze import batch, files, log
from rtgaze.batch.text import spelled
from rtgaze.cli.lines import describe
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen

MOST_ASSUMPTIONS = 20  # shown in one run


def print_messages(paths: Sequence[Path], screen: Screen | None, options: dict[str, Any], json: bool) -> bool:
    """Return whether every file could be read."""
    from rtgaze.engine.engine import as_messages
    from rtgaze.offline import engine_for

    reading, settings = files.split_options(options)
    notes, succeeded = _Assumptions(), True
    for path in paths:
        try:
            recording = files.read(path, screen=screen, **reading)
            engine = engine_for(recording, settings)
            source = {"file": spelled(path)} if len(paths) > 1 else {}
            if source and not json:
                print(printable(f"{path}:"))
            for entry in itertools.chain(recording.log(), [log.End()]):
                for message in as_messages(engine.feed_packed(entry)):
                    if json:
                        print(msgspec.json.encode({"topic": message.topic, **message.fields(), **source}).decode())
                    elif message.topic.startswith(("event.", "trial")):
                        print(describe(message))
            notes.show(path, recording.assumptions)
        except UsageError:
            raise
        except Error as error:
            succeeded = False
            _say(str(error))
    return succeeded


def write_study(paths: Sequence[Path], out: Path, screen: Screen | None, options: dict[str, Any], json: bool) -> bool:
    """Return whether every file was done."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console, notes = Console(stderr=True), _Assumptions()
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("replaying", total=None)

        def report(outcome: batch.Outcome, total: int) -> None:
            bar.update(task, total=total, advance=1)
            notes.show(outcome.source, outcome.assumptions)
            if outcome.error:
                _say(outcome.error)

        outcomes = batch.run(paths, out, screen=screen, report=report, **options)
    counts = Counter(outcome.status for outcome in outcomes)
    if json:
        print("\n".join(msgspec.json.encode(outcome, enc_hook=spelled).decode() for outcome in outcomes))
    else:
        tally = f"{counts['done']} done, {counts['skipped']} already done, {counts['failed']} failed"
        print(f"{tally}; see {out / 'summary.csv'}")
    return not counts["failed"]


def printable(text: str) -> str:
    """Text from a file cannot drive the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)


class _Assumptions:
    """Each is shown once, with the first file that it was made for."""

    def __init__(self) -> None:
        self._shown: set[str] = set()

    def show(self, path: Path, assumptions: Iterable[str]) -> None:
        for text in assumptions:
            kind = re.sub(r"[\d.]+", "", text)
            if kind not in self._shown and len(self._shown) <= MOST_ASSUMPTIONS:
                self._shown.add(kind)
                more = "more is assumed; 'rtgaze info' lists it for each file"
                _say(f"{path.name}: {text}" if len(self._shown) <= MOST_ASSUMPTIONS else more)


def _say(text: str) -> None:
    print(f"rtgaze: {printable(text)}", file=sys.stderr)
