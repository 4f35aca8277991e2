from pathlib import Path
from typing import Annotated

import typer

import rtgaze
from rtgaze.cli.shared import Reading, Setup


def command(
    path: Path,
    setup: Setup,
    reading: Reading,
    json: Annotated[bool, typer.Option("--json", help="As one JSON object.")] = False,
) -> None:
    """Say what a file holds, and what was assumed in reading it."""
    import msgspec

    from rtgaze.cli.replaying import printable
    from rtgaze.files import split_options

    info = rtgaze.read(path, screen=setup.screen, **split_options(setup.options)[0] | reading).info()
    if json:
        print(msgspec.json.encode(info).decode())
        return
    if screen := info["screen"]:
        info["screen"] = "{:g}x{:g} px, {:.0f}x{:.0f} mm, at {:.0f} mm".format(
            *screen["px"], *screen["mm"], screen["distance_mm"]
        )
    px = info.pop("screen_px")
    info["screen"] = info["screen"] or ("{:g}x{:g} px".format(*px) if px else "not given")
    assumptions = [("assumed", text) for text in info.pop("assumptions")]
    for key, value in [*info.items(), *assumptions]:
        print(printable(f"{key:12} {round(value, 3) if isinstance(value, float) else value}"))
