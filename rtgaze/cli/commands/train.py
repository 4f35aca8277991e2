from pathlib import Path
from typing import Annotated

import typer

from rtgaze.cli.shared import Setup


def command(
    name: Annotated[str, typer.Argument(help="irf, ihov, icnn, smoothed, or net to fine-tune it.")],
    paths: Annotated[list[Path], typer.Argument(help="Labelled ARFF or npz files, or folders of them.")],
    setup: Setup,
    out: Annotated[Path | None, typer.Option(metavar="FILE.npz", help="The model to write; NAME.npz if none.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For the fit, and for who is held out.")] = 0,
) -> None:
    """Fit a detector to your own labels, and score it on people that it did not see."""
    from rtgaze.evaluate import load, report
    from rtgaze.training import train

    out = out or Path(f"{name}.npz")
    result = train(name, load(paths, setup.screen), out, seed, **setup.options)
    if result.score:
        print(f"Fitted without {', '.join(result.held_out)}, and scored on them:\n{report.describe(result.score)}")
    else:
        print("No score: all the recordings are of one person, so nobody could be held out.")
    same = " and the same options" if setup.options else ""
    print(f"Wrote {out}, fitted on all the recordings. Use it with --detector {name} --set model={out}{same}")
