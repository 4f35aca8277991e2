"""Replaying a study into a folder of tables."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from rtgaze import plugins
from rtgaze.batch import workers
from rtgaze.batch.finding import find, lies_in_outputs, name_outputs, whole
from rtgaze.batch.job import Job, Outcome, Request
from rtgaze.batch.study import Study
from rtgaze.errors import UsageError
from rtgaze.geometry import Screen

__all__ = ["Outcome", "find", "run"]


def run(
    paths: Iterable[str | PathLike[str]],
    out: str | PathLike[str],
    *,
    screen: Screen | None = None,
    format: str = "csv",
    samples: bool = True,
    measures: str | list[str] | None = None,
    trials: str | None = None,
    overwrite: bool = False,
    jobs: int = 1,
    cluster: str | None = None,
    report: Callable[[Outcome, int], None] = lambda outcome, total: None,
    **options: Any,
) -> list[Outcome]:
    """Write a folder for each recording, and `summary.csv`. One that fails is an outcome, and stops no other.

    `paths` are files, folders or globs, and `options` are those of `rtgaze.replay`. `report` hears of each outcome as
    it comes, and of how many there will be.
    """
    if jobs < 1 or (cluster and jobs > 1):
        raise UsageError("--jobs is at least 1, and a cluster sets its own; give one or the other")
    measures, measuring = measures or ("all" if trials else None), {}
    if measures:  # a wrong call is refused before any work
        from rtgaze.measures import catalogue, span, tables

        measuring = {name: options.pop(name) for name in span.Settings.__struct_fields__ if name in options}
        plugins.configure(span.Settings, measuring, "measures")
        catalogue.select(measures)
        tables.read_patterns(trials)
    fields = {"format": format, "samples": samples, "measures": measures, "trials": trials, "measuring": measuring}
    request = plugins.configure(Request, fields | {"screen": screen, "options": options}, "replay")
    folder = whole(Path(out))
    named = name_outputs({path: base for path, base in find(paths).items() if not lies_in_outputs(whole(path), folder)})
    study = Study(folder, overwrite)
    everything = [Job(whole(path), folder / name, request, overwrite) for name, path in named.items()]
    outcomes: dict[str, Outcome] = {}

    def note(outcome: Outcome) -> None:
        outcomes[outcome.name] = outcome
        report(outcome, len(everything))

    for outcome in filter(None, map(Job.without_work, everything)):
        note(outcome)
    due = [job for job in everything if job.folder.name not in outcomes]
    for outcome in workers.run(due, jobs, cluster):
        note(outcome)
    ordered = [outcomes[name] for name in named]
    study.write(ordered)
    return ordered
