from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Reading, Setup
from rtgaze.errors import UsageError


def command(
    paths: Annotated[list[Path], typer.Argument(help="Recordings, folders or globs.")],
    setup: Setup,
    reading: Reading,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Write tables here, a folder a recording.")] = None,
    format: Annotated[str | None, typer.Option(metavar="KIND", help="csv (the default), parquet or bids.")] = None,
    no_samples: Annotated[bool, typer.Option("--no-samples", help="Leave out the labelled samples.")] = False,
    measures: Annotated[str | None, typer.Option(metavar="NAME,..|all", help="Also write these measures.")] = None,
    trials: Annotated[
        str | None, typer.Option(metavar="START[,END]", help="Measure each trial that these markers bound.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier outputs.")] = False,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Replay this many files at once.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Replay on this Dask scheduler.")] = None,
    json: Annotated[bool, typer.Option("--json", help="Print every message, a JSON object a line.")] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Check rtgaze's recordings against a replay.")] = False,
) -> None:
    """Run the engine over files at full speed, and print the events or write tables."""
    from rtgaze import batch
    from rtgaze.cli import replaying

    flags = {"format": format, "measures": measures, "trials": trials, "jobs": jobs, "cluster": cluster}
    flags |= {"no-samples": no_samples or None, "overwrite": overwrite or None}
    given = {name: value for name, value in flags.items() if value is not None}
    options = setup.options | reading
    if clash := options.keys() & {"paths", "out", "samples", "report", *flags} - {"measures"}:
        raise UsageError(f"{min(clash)} is not a setting; see 'rtgaze replay --help' for its flag")
    if given and not out:
        raise UsageError(f"--{next(iter(given))} is for written outputs; add --out DIR")
    if verify:
        from rtgaze.cli.verify import verify as check

        vouched = {name for name in ("detector", "base", "followers") if ":" in str(options.get(name))}
        if out or json or setup.screen or options.keys() - vouched:
            raise UsageError("--verify uses each recording's own settings, and writes nothing; give it only paths")
        check(list(batch.find(paths)), options)
        return
    if out:
        options |= {"samples": not given.pop("no-samples", False), **given}
        succeeded = replaying.write_study(paths, out, setup.screen, options, json)
    else:
        succeeded = replaying.print_messages(list(batch.find(paths)), setup.screen, options, json)
    if not succeeded:
        raise typer.Exit(1)
