"""Engines on threads of this process, for tests in which a child's start would only cost time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from rtgaze.live import launch
from rtgaze.live.pump import Pump
from rtgaze.live.source import open_source


def open_here(source, screen=None, **options):
    """As `rtgaze.open`."""
    kind, opened, settings = open_source(source, screen, options)
    opened.kind = kind
    return launch.open(opened, **settings)


@contextmanager
def serving_here(source, port=None, **options):
    """As `rtgaze serve --wait`: the pump and its port."""
    pump = Pump(source, port, **options)
    with ThreadPoolExecutor() as threads:
        served = threads.submit(pump.run, wait=True)
        try:
            yield pump, int(pump.address.rpartition(":")[2])
        finally:
            pump.stop()
        served.result()
