from pathlib import Path
from typing import Annotated

import typer

import rtgaze
from rtgaze.cli.shared import Setup


def command(
    paths: Annotated[list[Path], typer.Argument(help="Recordings.")],
    setup: Setup,
    json: Annotated[bool, typer.Option("--json", help="Print every message, a JSON object a line.")] = False,
) -> None:
    """Run the engine over files at full speed."""
    from rtgaze.cli.lines import describe
    from rtgaze.live.wire import to_json

    for path in paths:
        for message in rtgaze.replay(path, screen=setup.screen, **setup.options).messages:
            if json or message.topic.startswith("event."):
                print(to_json(message) if json else describe(message))
