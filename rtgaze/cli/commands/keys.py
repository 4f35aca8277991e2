from pathlib import Path
from typing import Annotated

import typer


def command(folder: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Make the keys that serving beyond this machine needs."""
    from rtgaze.live import keys

    keys.make(folder)
    print(f"On the server:  rtgaze serve SOURCE --publish 0.0.0.0:5590 --keys {folder}")
    print("On each client: rtgaze listen HOST:5590 --keys FOLDER, with client.key_secret and server.key copied there")
