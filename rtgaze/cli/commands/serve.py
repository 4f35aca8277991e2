import gc
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from rtgaze.cli.shared import Setup

LAST_SAMPLES = 0.2  # seconds for them to arrive, once a simulator has sent them

if sys.platform == "win32":
    _HANG_UP = signal.SIGBREAK  # Ctrl-Break
else:
    _HANG_UP = signal.SIGHUP  # the terminal has closed


def command(
    source: Annotated[str, typer.Argument(help="sim, replay:FILE, or a tracker; 'rtgaze doctor' lists them.")],
    setup: Setup,
    publish: Annotated[str, typer.Option(metavar="ADDRESS", help="Also takes the next two ports.")] = "127.0.0.1:5590",
    record: Annotated[Path | None, typer.Option(metavar="FILE.mcap", help="Record to this new file.")] = None,
    lsl_out: Annotated[bool, typer.Option("--lsl-out", help="Also offer gaze and events as LSL streams.")] = False,
    keys: Annotated[Path | None, typer.Option(metavar="FOLDER", help="From 'rtgaze keys'; admit only them.")] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Start only once someone subscribes.")] = False,
    speed: Annotated[float | None, typer.Option(help="Play a file this many times as fast.")] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play a file over and over.")] = False,
) -> None:
    """Run the live engine and publish its messages."""
    flags = {"record": record, "keys": keys, "speed": speed, "lsl_out": lsl_out or None, "loop": loop or None}
    options = setup.options | {name: value for name, value in flags.items() if value is not None}
    serve(source, source, publish, setup._replace(options=options), wait)


def serve(name: str, source: Any, publish: str, setup: Setup, wait: bool, over: threading.Event | None = None) -> None:
    """Until the source ends, a signal comes, or `over` is set."""
    from rtgaze.live.pump import Pump

    pump = Pump(source, publish, setup.screen, **setup.options)
    for stop in (signal.SIGINT, signal.SIGTERM, _HANG_UP):
        if stop != _HANG_UP or signal.getsignal(stop) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(stop, lambda *_: pump.stop())

    def stop_when(event: threading.Event) -> None:
        event.wait()
        time.sleep(LAST_SAMPLES)
        pump.stop()

    if over:
        threading.Thread(target=stop_when, args=[over], daemon=True).start()
    print(f"rtgaze: serving {name} on {pump.address}; Ctrl-C stops it", file=sys.stderr, flush=True)
    gc.freeze()  # a full collection over numba's objects would hold up samples for tens of milliseconds
    pump.run(wait)
    if pump.lost_data:
        raise typer.Exit(1)
