"""The live path beside a bare relay, at 1000 Hz over LSL; and the age and cost of `Session.latest()`.

python tools/bench_live.py [--seconds 5] [--runs 5] [--detector NAME]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import psutil
import zmq
from table import duration, row

import rtgaze
from rtgaze.geometry import Floats

# Before liblsl loads, here or in a child. Without this file it would multicast.
os.environ["LSLAPICFG"] = str((Path(__file__).parent.parent / "tests/lsl_api.cfg").resolve(strict=True))

NAME, RATE, PORT = "bench_live", 1000, 15590
SCREEN = rtgaze.Screen((1920, 1080), (531, 299), 600)
WARMING = 1.0  # seconds of each run that are not counted


def push(seconds: float) -> None:
    """Simulated binocular gaze in pixels, each sample stamped as it is pushed."""
    import pylsl

    from rtgaze.simulate import simulate

    gaze = simulate(20, rate=RATE, binocular=True).samples
    eyes = [(*SCREEN.from_degrees(gaze[f"{e}_x"], gaze[f"{e}_y"]), gaze[f"{e}_pupil"]) for e in ("left", "right")]
    rows = np.column_stack([*eyes[0], *eyes[1]]).tolist()
    info = pylsl.StreamInfo(NAME, "Gaze", 6, RATE, "double64", NAME)
    info.set_channel_labels([f"{eye}_{name}" for eye in ("left", "right") for name in ("x", "y", "pupil")])
    info.set_channel_units("pixels")
    outlet, start = pylsl.StreamOutlet(info, chunk_size=1), time.perf_counter()
    for index in range(int(seconds * RATE)):
        time.sleep(max(start + index / RATE - time.perf_counter(), 0))
        outlet.push_sample(rows[index % len(rows)], pylsl.local_clock())


def relay(seconds: float) -> None:
    """The least that any program between LSL and ZMQ must do."""
    import pylsl

    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", NAME, timeout=30)[0], max_chunklen=1)
    publisher, encode = zmq.Context().socket(zmq.PUB), msgspec.msgpack.Encoder().encode
    publisher.bind(f"tcp://127.0.0.1:{PORT + 1}")
    for _ in range(int(seconds * RATE)):
        values, stamp = inlet.pull_sample(0.1)
        if values:
            publisher.send(b"gaze", zmq.SNDMORE)
            publisher.send(encode({"device_t": [stamp], "values": values}))


@contextmanager
def started(job: Any, *arguments: Any) -> Iterator[psutil.Process]:
    """A function, or a command line, in a process that ends with the block."""
    if callable(job):
        child: Any = multiprocessing.get_context("spawn").Process(target=job, args=arguments, daemon=True)
        child.start()
    else:
        child = subprocess.Popen([job, *arguments], stderr=subprocess.DEVNULL)
    try:
        yield psutil.Process(child.pid)
    finally:
        child.terminate()
        child.join() if callable(job) else child.wait()


def listen(server: psutil.Process, seconds: float) -> tuple[Floats, float]:
    """Milliseconds from each push to its message here, and the server's share of a core."""
    from pylsl import local_clock

    with zmq.Context() as context, context.socket(zmq.SUB) as gaze:
        gaze.rcvtimeo = 120_000
        gaze.subscribe(b"")
        gaze.connect(f"tcp://127.0.0.1:{PORT + 1}")
        for _ in range(int(WARMING * RATE)):
            gaze.recv_multipart()
        delays: list[float] = []
        server.cpu_percent()
        while len(delays) < seconds * RATE:
            gaze.recv()
            payload, now = gaze.recv(), local_clock()
            delays += [now - stamp for stamp in msgspec.msgpack.decode(payload)["device_t"]]
        return 1e3 * np.array(delays), server.cpu_percent()


def race(seconds: float, runs: int, detector: str) -> None:
    serve = [sys.executable, "-m", "rtgaze", "serve", f"lsl:{NAME}", "--publish", str(PORT), "--set", "timeout=60"]
    serve += ["--screen", "1920x1080", "--size-mm", "531x299", "--distance-mm", "600", "--detector", detector]
    jobs: dict[str, list[Any]] = {"bare relay": [relay, seconds + 120], "rtgaze": serve}
    results: dict[str, list[tuple[Floats, float]]] = {name: [] for name in jobs}
    for _ in range(runs):
        for name, job in jobs.items():
            with started(*job) as server:
                results[name].append(listen(server, seconds))
    figures = []
    for own in results.values():
        median, tail = np.percentile(np.concatenate([delays for delays, _ in own]), [50, 99])
        load = np.median([load for _, load in own])
        figures.append((median, tail, load))
    (bare, bare_tail, bare_load), (ours, tail, load) = figures
    row("LSL push to `gaze` message at 1000 Hz, median", f"{ours:.3f} ms", f"{ours / bare:.2f}× a bare relay's")
    row("the same, 99th percentile", f"{tail:.3f} ms", f"{tail - bare_tail:+.3f} ms on a bare relay's")
    row("serving it", f"{load:.1f}% of a core", f"a bare relay: {bare_load:.1f}%")


def newest(seconds: float, detector: str) -> None:
    with rtgaze.open(f"lsl:{NAME}", screen=SCREEN, detector=detector, timeout=60) as gaze:
        gaze.wait("metrics", since=gaze.now() + WARMING)
        ages, end = [], time.perf_counter() + seconds
        while time.perf_counter() < end:
            sum(range(2000))  # the caller never sleeps
            ages.append(time.perf_counter() - gaze.latest().t)
        call = np.median(timeit.repeat(gaze.latest, number=1000, repeat=51)) / 1000
    median, tail = 1e3 * np.percentile(ages, [50, 99])
    row(
        "`Session.latest()`, with the caller busy",
        duration(call),
        f"{median:.2f} ms old; 99th percentile {tail:.2f} ms",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--detector", default=rtgaze.detectors.DEFAULT)
    chosen = parser.parse_args()
    with started(push, (2 * chosen.runs + 1) * (chosen.seconds + 120)):
        race(chosen.seconds, chosen.runs, chosen.detector)
        newest(2 * chosen.seconds, chosen.detector)


if __name__ == "__main__":
    main()
