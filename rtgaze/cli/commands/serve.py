import signal
import sys
from typing import Annotated, Any

import typer

from rtgaze.cli.shared import Setup


def command(
    source: Annotated[str, typer.Argument(help="sim, replay:FILE, or a tracker; 'rtgaze doctor' lists them.")],
    setup: Setup,
    publish: Annotated[str, typer.Option(metavar="ADDRESS", help="Also takes the next two ports.")] = "127.0.0.1:5590",
    wait: Annotated[bool, typer.Option("--wait", help="Start only once someone subscribes.")] = False,
    speed: Annotated[float | None, typer.Option(help="Play a file this many times as fast.")] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file over and over.")] = False,
) -> None:
    """Run the live engine and publish its messages."""
    from rtgaze.live.pump import Pump

    options: dict[str, Any] = (
        setup.options | ({"speed": speed} if speed is not None else {}) | ({"loop": True} if loop else {})
    )
    pump = Pump(source, publish, setup.screen, **options)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: pump.stop())
    print(f"rtgaze: serving {source} on {pump.address}; Ctrl-C stops it", file=sys.stderr, flush=True)
    pump.run(wait)
