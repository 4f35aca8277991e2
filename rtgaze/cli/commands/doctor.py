import platform
import time
from importlib.metadata import PackageNotFoundError, version
from typing import Annotated

import typer

import rtgaze
from rtgaze.cli.shared import Setup

LIBRARIES = "numpy", "numba", "pyzmq", "msgspec", "polars", "mcap"
VENDORS = "pylsl", "sr-research-pylink", "tobii-research", "pupil-labs-realtime-api"


def command(
    setup: Setup,
    source: Annotated[str | None, typer.Argument(help="A tracker to examine, named as for 'serve'.")] = None,
    seconds: Annotated[float, typer.Option(min=0.5, max=30, help="How long to watch it.")] = 5,
) -> None:
    """Say what a tracker is sending; or, with no source, what is installed and whether the pipeline works."""
    from rtgaze import detectors, plugins

    if source:
        from rtgaze.cli.probe import probe

        with rtgaze.open(source, screen=setup.screen, **setup.options) as session:
            probe(session, seconds)
        return
    print(f"rtgaze     {rtgaze.__version__} on Python {platform.python_version()}, {platform.platform()}")
    print("libraries ", ", ".join(map(_installed, LIBRARIES)))
    print("vendors   ", ", ".join(map(_installed, VENDORS)))
    print("detectors ", ", ".join(detectors.names()), f"(default {detectors.DEFAULT})")
    print("sources   ", ", ".join(sorted(plugins.installed("source"))), flush=True)
    start = time.perf_counter()
    with rtgaze.open("sim", seconds=1.5) as session:
        ready = time.perf_counter() - start
        events = sum(message.topic.startswith("event.") for message in session)
        status = session.status
    print(f"pipeline   works: ready in {ready:.1f} s, {events} events from {status.samples} simulated samples")


def _installed(package: str) -> str:
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return f"no {package}"
