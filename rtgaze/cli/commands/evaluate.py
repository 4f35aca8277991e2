import dataclasses
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from rtgaze.cli.shared import Setup
from rtgaze.errors import UsageError


def command(
    paths: Annotated[list[Path], typer.Argument(help="Labelled ARFF or npz files, or folders of them; all pooled.")],
    setup: Setup,
    every: Annotated[int, typer.Option(min=1, metavar="N", help="Keep every Nth sample, as a slower tracker.")] = 1,
    noise: Annotated[float, typer.Option(min=0, metavar="DEGREES", help="Add white noise.")] = 0,
    catch_up_is_pursuit: Annotated[
        bool, typer.Option("--catch-up-is-pursuit", help="The coders left catch-up saccades inside pursuit.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="As one JSON object; for all, one a line.")] = False,
    models: Annotated[Path | None, typer.Option(metavar="FOLDER", help="For all: where irf.npz and such are.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="For all: draw the table.")] = None,
    published: Annotated[bool, typer.Option("--published", help="For all: add the published Hollywood2 F1.")] = False,
) -> None:
    """Score a detector against people's labels, or compare them all with --detector all."""
    from rtgaze.evaluate import comparison, degraded, evaluate, load, report

    recordings = degraded(load(paths, setup.screen), every, noise)
    options = setup.options | {"catch_up_is_pursuit": catch_up_is_pursuit}
    if options.get("detector") != "all":
        if models or plot or published:
            raise UsageError("--models, --plot and --published compare detectors; add --detector all")
        result = evaluate(recordings, **options)
        print(_as_json(result) if json else report.describe(result))
        return

    del options["detector"]
    figure, rows = report.blank_figure(plot) if plot else None, []
    for row in comparison.compare(list(recordings), models, **options):
        if isinstance(row, str):
            print(f"left out: {row}", file=sys.stderr)
        else:
            rows.append(row)
    rows.sort(key=lambda row: -row.score.settled.mean_f1)
    print("\n".join(map(_as_json, rows)) if json else report.table(rows, published))
    if plot and figure:
        report.plot(figure, rows, plot, published)


def _as_json(result: Any) -> str:
    import msgspec

    from rtgaze import plugins

    return msgspec.json.encode(plugins.plain(dataclasses.asdict(result))).decode()
