"""The dashboard with software rendering: the cost of a frame, memory over an hour, and an hour-long file.

All gaze is simulated, binocular, at 2000 Hz for the stream and 1000 Hz for the file.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from shiboken6 import delete
from table import duration, row

from rtgaze import Engine, log
from rtgaze.dashboard import app
from rtgaze.dashboard.feed import Feed
from rtgaze.dashboard.recordings import FileFeed
from rtgaze.dashboard.state import Scenery
from rtgaze.dashboard.streams import StreamFeed
from rtgaze.dashboard.window import FRAME, Window
from rtgaze.entries import to_fields
from rtgaze.live.recorder import Recorder
from rtgaze.simulate import simulate

HOUR, MINUTE = 3600, 60
SIZES = (1366, 768), (1920, 1080), (3840, 2160)


def window_on(feed: Feed, folder: Path) -> Window:
    window = Window(feed, Scenery(), QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    window.timer.stop()
    window.show()
    resize(window, SIZES[0])
    return window


def resize(window: Window, size: tuple[int, int]) -> None:
    window.resize(*size)
    QApplication.processEvents()
    window.arrange()
    frames(window, 20)  # the first ones at a new size paint everything


def frames(window: Window, count: int, before: Callable[[], object] = lambda: None) -> tuple[str, str]:
    """Processor time to take in what came, refresh, and paint, at the window's own pace."""
    costs = []
    for _ in range(count):
        start = time.thread_time()
        before()
        window.frame()
        for _ in range(2):  # a plot asks to be painted only once its scene has heard of the change
            QApplication.processEvents()
        costs.append(1e3 * (time.thread_time() - start))
        time.sleep(max(FRAME - costs[-1], 0) / 1e3)
    return f"{np.median(costs):.1f} ms", f"95th percentile {np.percentile(costs, 95):.1f} ms"


def stream(folder: Path) -> None:
    feed = app.open_feed("sim", None, {"rate": 2000, "binocular": True})
    window = window_on(feed, folder)
    frames(window, 10_000 // FRAME)
    for size in SIZES:
        resize(window, size)
        row("a frame of two simulated eyes at 2000 Hz, {}×{}".format(*size), *frames(window, 200))
    resize(window, SIZES[0])
    samples, events, traces = feed.history.samples, feed.history.events, window.traces
    saccades = np.flatnonzero((events["label"] == 2) & (events.t > traces.t[0]))
    kept = [
        np.nanmax(traces.signals["speed"][(traces.t > onset - 0.02) & (traces.t <= offset)])
        >= np.nanmax(samples["speed"][samples.between(onset, offset)])
        for onset, offset in zip(events.t[saccades], events["offset"][saccades], strict=True)
    ]
    print(f"peaks drawn: {sum(kept)} of {len(kept)}")

    # An hour goes straight into the history, as fast as the engine makes it.
    assert isinstance(feed, StreamFeed)
    feed.session.close()
    engine, minute, start = Engine(), simulate(MINUTE, rate=2000, binocular=True).samples, feed.history.last + 1
    memory = []
    for index in range(HOUR // MINUTE):
        for rows in np.split(minute.copy(), 30):
            rows["t"] += start + index * MINUTE
            messages = engine.feed(rows)
            feed.history.add_samples(rows)
            feed.history.add_messages(messages)
        window.state.playhead.advance(0)
        window.picture()
        memory.append(psutil.Process().memory_info().rss / 1e6)
    row(
        "an hour of that stream", f"{max(memory[-10:]):.0f} MB at the end", f"{max(memory[10:20]):.0f} MB at 20 minutes"
    )
    delete(window)


def long_file(folder: Path) -> None:
    path, minute = folder / "hour.mcap", simulate(MINUTE, rate=1000, binocular=True).samples
    recorder = Recorder(path, {"settings": Engine().settings, "source": "sim", "screen": None})
    for index in range(HOUR // MINUTE):
        for rows in np.split(minute.copy(), 10):
            rows["t"] += index * MINUTE
            recorder.take(to_fields(rows), [])
        time.sleep(0.05)
    recorder.take(to_fields(log.End()), [])
    recorder.close()

    start = time.perf_counter()
    feed = app.open_feed(str(path), None, {})
    window = window_on(feed, folder)
    shown = time.perf_counter() - start
    while isinstance(feed, FileFeed) and feed.is_loading:
        window.frame()
        QApplication.processEvents()
    row(
        "opening an hour's recording at 1000 Hz",
        duration(shown),
        f"all labelled after {duration(time.perf_counter() - start)}",
    )
    random = np.random.default_rng(0)
    row("a frame while scrubbing it", *frames(window, 150, lambda: window.state.playhead.seek(random.uniform(0, HOUR))))
    delete(window)


if __name__ == "__main__":
    app.start()
    with tempfile.TemporaryDirectory() as scratch:
        for part in (stream, long_file):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
