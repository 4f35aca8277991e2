"""The dashboard with software rendering: the cost of a frame, memory over an hour, and hour-long files.

All gaze is simulated: the stream has two eyes at 2000 Hz, and the files are at 1000 Hz.
"""

import gc
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pyqtgraph as pg
from bench_files import GEOMETRY, SCREEN, write
from peers import race
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from shiboken6 import delete
from table import against, duration, row

from rtgaze import Engine, log, replay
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
POINTS = 9
WARM_UP = 10  # frames; the first ones paint everything


def window_on(feed: Feed, folder: Path, size: tuple[int, int] = SIZES[0]) -> Window:
    """With text as large as it is on a display of that size."""
    font = QApplication.font()
    font.setPointSizeF(POINTS * max(size[1] / app.TALLEST, 1))
    QApplication.setFont(font)
    window = Window(feed, Scenery(), QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
    window.timer.stop()
    window.resize(*size)
    window.show()
    return window


def frames(count: int, draw: Callable[[], object]) -> tuple[float, float]:
    """The median and the 95th percentile of the processor time to draw and paint, at the window's own pace."""
    costs = []
    for _ in range(WARM_UP + count):
        start = time.thread_time()
        draw()
        for _ in range(2):  # a plot asks to be painted only once its scene has heard of the change
            QApplication.processEvents()
        costs.append(time.thread_time() - start)
        time.sleep(max(FRAME / 1e3 - costs[-1], 0))
    return float(np.median(costs[WARM_UP:])), float(np.percentile(costs[WARM_UP:], 95))


def plain_pyqtgraph(window: Window) -> float:
    """A frame of the traces alone, as pyqtgraph's own curves with their own downsampling, which also keeps peaks."""
    plots, samples = (
        pg.GraphicsLayoutWidget(show=True, size=window.traces.size().toTuple()),
        window.state.history.samples,
    )
    rows = {name: plots.addPlot(row=index, col=0) for index, name in enumerate(("x", "y", "speed", "pupil"))}
    options = {"autoDownsample": True, "downsampleMethod": "peak", "connect": "finite", "antialias": True}
    curves = {name: rows[name.rpartition("_")[2]].plot(**options) for name in window.traces.signals}

    def draw() -> None:
        window.state.feed.update()
        shown = samples.between(samples.t[-1] - window.state.playhead.span, samples.t[-1])
        for name, curve in curves.items():
            curve.setData(samples.t[shown], samples[name][shown])

    median = frames(30, draw)[0]
    delete(plots)
    return median


def stream(folder: Path) -> None:
    feed = app.open_feed("sim", None, {"rate": 2000, "binocular": True})
    frames(10_000 // FRAME, feed.update)
    for size in SIZES:
        window = window_on(feed, folder, size)
        median, slow = frames(150, window.frame)
        job = "a frame of two simulated eyes at 2000 Hz, {}×{}".format(*size)
        peer = against("pyqtgraph's traces alone", plain_pyqtgraph(window), median)
        row(job, f"{duration(median)}; 95th percentile {duration(slow)}", peer)
        delete(window)
    frames(1, (window := window_on(feed, folder)).frame)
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


def record(path: Path) -> Path:
    minute = simulate(MINUTE, rate=1000, binocular=True).samples
    recorder = Recorder(path, {"settings": Engine().settings, "source": "sim", "screen": None})
    for index in range(HOUR // MINUTE):
        for rows in np.split(minute.copy(), 10):
            rows["t"] += index * MINUTE
            recorder.take(to_fields(rows), [])
        time.sleep(0.05)
    recorder.take(to_fields(log.End()), [])
    recorder.close()
    return path


def long_file(path: Path) -> None:
    """The command is timed from its start until it has shown a frame and closed."""
    call = [sys.executable, "-m", "rtgaze", "view", str(path), *GEOMETRY, "--seconds", "0"]
    own = os.environ | {"XDG_CONFIG_HOME": str(path.parent)}
    best = race(
        {
            "replay": lambda: replay(path, screen=SCREEN).events,
            "command": lambda: subprocess.run(call, env=own, check=True, capture_output=True),
        },
        rounds=2,
    )
    start = time.perf_counter()
    window = window_on(feed := app.open_feed(str(path), SCREEN, {}), path.parent)
    while isinstance(feed, FileFeed) and feed.is_loading:
        window.frame()
        QApplication.processEvents()
    result = f"first frame in {duration(best['command'])}; all of it {duration(time.perf_counter() - start)} later"
    row(f"`rtgaze view` on an hour of {path.suffix}", result, f"`replay` alone takes {duration(best['replay'])}")
    if path.suffix == ".mcap":

        def scrub() -> None:
            window.state.playhead.seek(random.uniform(0, HOUR))
            window.frame()

        random = np.random.default_rng(0)
        median, slow = frames(100, scrub)
        row(
            "a frame while scrubbing it",
            f"{duration(median)}; 95th percentile {duration(slow)}",
            f"frames are {FRAME} ms apart",
        )
    delete(window)


def long_files(folder: Path) -> None:
    for name in ("hour.asc", "hour.csv"):
        long_file(write(folder / name, 1000 * HOUR))
    long_file(record(folder / "hour.mcap"))


if __name__ == "__main__":
    app.start()
    gc.freeze()  # as `rtgaze view` does
    with tempfile.TemporaryDirectory() as scratch:
        for part in (stream, long_files):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
