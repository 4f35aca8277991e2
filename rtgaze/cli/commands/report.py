from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Reading, Setup


def command(
    path: Annotated[Path, typer.Argument(help="A recording, an exam, or a folder of them.")],
    setup: Setup,
    reading: Reading,
    out: Annotated[Path, typer.Option(metavar="PAGE.html", help="A new file for the page.")],
    exam: Annotated[str | None, typer.Option(metavar="NAME", help="Score files with target columns as this.")] = None,
    norms: Annotated[Path | None, typer.Option(metavar="FILE", help="From 'rtgaze norms'.")] = None,
    people: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Columns person, and age or md.")] = None,
    fields: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Perimetry: person, eye, x, y, db.")] = None,
) -> None:
    """Write one self-contained, printable page about a recording, an exam or a group."""
    from rtgaze.cli.exam_scores import print_exclusions
    from rtgaze.report import write_report

    options = setup.options | reading | {"people": people, "fields": fields}
    print_exclusions(write_report(path, out, exam=exam, norms=norms, screen=setup.screen, **options))
    print(f"Wrote {out}.")
