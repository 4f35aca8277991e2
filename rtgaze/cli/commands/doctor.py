import platform
import time
from importlib.metadata import version

import rtgaze

LIBRARIES = "numpy", "numba", "pyzmq", "msgspec", "polars"


def command() -> None:
    """Say what is installed, and try the whole pipeline."""
    from rtgaze import detectors, plugins

    print(f"rtgaze     {rtgaze.__version__} on Python {platform.python_version()}, {platform.platform()}")
    print("libraries ", ", ".join(f"{name} {version(name)}" for name in LIBRARIES))
    print("detectors ", ", ".join(detectors.names()), f"(default {detectors.DEFAULT})")
    print("sources   ", ", ".join(sorted(plugins.installed("source"))), flush=True)
    start = time.perf_counter()
    with rtgaze.open("sim", seconds=1.5) as session:
        ready = time.perf_counter() - start
        events = sum(message.topic.startswith("event.") for message in session)
        status = session.status
    print(f"pipeline   works: ready in {ready:.1f} s, {events} events from {status.samples} simulated samples")
