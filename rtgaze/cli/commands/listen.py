from pathlib import Path
from typing import Annotated

import typer

import rtgaze


def command(
    address: Annotated[str, typer.Argument(help="Where the server publishes.")] = "127.0.0.1:5590",
    topic: Annotated[list[str] | None, typer.Option(metavar="PREFIX", help="Only topics that start so.")] = None,
    json: Annotated[bool, typer.Option("--json", help="A JSON object a line.")] = False,
    keys: Annotated[Path | None, typer.Option(metavar="FOLDER", help="If the server has keys.")] = None,
) -> None:
    """Print a running server's messages, until its source is over."""
    from rtgaze.cli.lines import describe
    from rtgaze.live.session import check_topic
    from rtgaze.live.wire import to_json

    prefixes = tuple(topic or [""])
    for prefix in prefixes:
        check_topic(prefix)
    with rtgaze.connect(address, keys=keys) as session:
        for message in session:
            if message.topic.startswith(prefixes):
                print(to_json(message) if json else describe(message), flush=True)
        if missed := sum(count for name, count in session.missed.items() if name.startswith(prefixes)):
            raise rtgaze.Error(f"{missed} messages were missed; read the output faster, or use 'serve --record'")
