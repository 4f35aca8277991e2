from pathlib import Path
from typing import Annotated

import typer

import rtgaze


def command(path: Path, json: Annotated[bool, typer.Option("--json", help="As one JSON object.")] = False) -> None:
    """Say what a file holds."""
    import msgspec

    info = rtgaze.read(path).info()
    print(msgspec.json.encode(info).decode() if json else "\n".join(f"{key:12} {value}" for key, value in info.items()))
