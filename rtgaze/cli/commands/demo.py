from typing import Annotated

import typer

import rtgaze
from rtgaze.cli.shared import Setup


def command(setup: Setup, seconds: Annotated[float, typer.Option(help="How long to run.")] = 20) -> None:
    """Run the whole pipeline on a simulated tracker."""
    from rtgaze.cli.terminal import watch

    setup.options["seconds"] = seconds
    with rtgaze.open("sim", screen=setup.screen, **setup.options) as session:
        watch(session, "simulated gaze")
