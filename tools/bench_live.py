"""The live path on simulated gaze, beside bare programs that only move the same data.

python tools/bench_live.py [--seconds 3] [--runs 3] [--detector NAME]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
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

NAME, PORT = "bench_live", 15590
USUAL, TENFOLD = 1000, 10_000  # hertz
LIFE = 600.0  # seconds after which a child ends by itself
RTGAZE = [sys.executable, "-m", "rtgaze"]
SCREEN = rtgaze.Screen((1920, 1080), (531, 299), 600)
WARMING = 1.0  # seconds of each run that are not counted

# The least that any program that prints messages must do.
BARE_LISTENER = f"""
import msgspec, zmq
events = zmq.Context().socket(zmq.SUB)
events.subscribe(b"")
events.connect("tcp://127.0.0.1:{PORT}")
while events.recv():
    print(msgspec.json.encode(msgspec.msgpack.decode(events.recv())).decode(), flush=True)
"""


def push(rate: int) -> None:
    """Simulated binocular gaze in pixels, each sample stamped as it is pushed."""
    import pylsl

    from rtgaze.simulate import simulate

    gaze = simulate(20, rate=rate, binocular=True).samples
    eyes = [(*SCREEN.from_degrees(gaze[f"{e}_x"], gaze[f"{e}_y"]), gaze[f"{e}_pupil"]) for e in ("left", "right")]
    rows = np.column_stack([*eyes[0], *eyes[1]]).tolist()
    info = pylsl.StreamInfo(NAME, "Gaze", 6, rate, "double64", NAME)
    info.set_channel_labels([f"{eye}_{name}" for eye in ("left", "right") for name in ("x", "y", "pupil")])
    info.set_channel_units("pixels")
    outlet, start = pylsl.StreamOutlet(info, chunk_size=1), time.perf_counter()
    for index in range(int(LIFE * rate)):
        time.sleep(max(start + index / rate - time.perf_counter(), 0))
        outlet.push_sample(rows[index % len(rows)], pylsl.local_clock())


def relay(rate: int) -> None:
    """The least that any program between LSL and ZMQ must do."""
    import pylsl

    inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", NAME, timeout=30)[0], max_chunklen=1)
    publisher, encode = zmq.Context().socket(zmq.PUB), msgspec.msgpack.Encoder().encode
    publisher.bind(f"tcp://127.0.0.1:{PORT + 1}")
    for _ in range(int(LIFE * rate)):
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


def subscribe(server: psutil.Process, rate: int, seconds: float) -> tuple[Floats, float]:
    """Milliseconds from each push to its message here, and the server's share of a core."""
    from pylsl import local_clock

    with zmq.Context() as context, context.socket(zmq.SUB) as gaze:
        gaze.rcvtimeo, gaze.rcvhwm = 120_000, 0
        gaze.subscribe(b"")
        gaze.connect(f"tcp://127.0.0.1:{PORT + 1}")
        for lasting in (WARMING, seconds):
            delays: list[float] = []
            server.cpu_percent()
            while len(delays) < lasting * rate:
                gaze.recv()
                payload, now = gaze.recv(), local_clock()
                delays += [now - stamp for stamp in msgspec.msgpack.decode(payload)["device_t"]]
        return 1e3 * np.array(delays), server.cpu_percent()


def race(rate: int, seconds: float, runs: int, detector: str) -> None:
    serve = [*RTGAZE, "serve", f"lsl:{NAME}", "--publish", str(PORT), "--set", "timeout=60", "--detector", detector]
    serve += ["--screen", "1920x1080", "--size-mm", "531x299", "--distance-mm", "600"]
    results: list[list[tuple[Floats, float]]] = [[], [], []]
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            jobs: list[list[Any]] = [[relay, rate], serve, [*serve, "--record", str(Path(folder, "gaze.mcap"))]]
            for own, job in zip(results, jobs, strict=True):
                with started(*job) as server:
                    own.append(subscribe(server, rate, seconds))
    figures = []
    for own in results:
        median, tail = np.percentile(np.concatenate([delays for delays, _ in own]), [50, 99])
        load = np.median([load for _, load in own])
        figures.append(f"{median:.3f} ms; 99th percentile {tail:.2f} ms; {load:.0f}% of a core")
    row(f"LSL push to `gaze` message, two simulated eyes at {rate:,} Hz", figures[1], f"a bare relay: {figures[0]}")
    row("the same with `--record`", figures[2])


def cost(call: Callable[[], object]) -> str:
    """In short runs, so that the receiver of whatever is sent keeps up."""
    return duration(float(np.median(timeit.repeat(call, lambda: time.sleep(0.01), number=50, repeat=51))) / 50)


def session(seconds: float, detector: str) -> None:
    with rtgaze.open(f"lsl:{NAME}", screen=SCREEN, detector=detector, timeout=60) as gaze:
        gaze.wait("metrics", since=gaze.now() + WARMING)
        ages, end = [], time.perf_counter() + seconds
        while time.perf_counter() < end:
            sum(range(2000))  # the caller never sleeps
            ages.append(time.perf_counter() - gaze.latest().t)
        median, tail = 1e3 * np.percentile(ages, [50, 99])
        age = f"{median:.2f} ms old; 99th percentile {tail:.2f} ms"
        row("`Session.latest()`, with the caller busy", cost(gaze.latest), age)
        with zmq.Context() as context, context.socket(zmq.DEALER) as bare:
            host, _, port = gaze.address.rpartition(":")
            bare.linger = 0
            bare.connect(f"{host}:{int(port) + 2}")
            looks = cost(gaze.poll), cost(lambda: gaze.wait("onset.saccade", 0))
            row("`poll()`; `wait` with no timeout left", "; ".join(looks), f"pyzmq's own: {cost(lambda: bare.poll(0))}")
            frames = [b"", msgspec.msgpack.encode({"command": "marker", "text": "flip"})]
            floor = cost(lambda: bare.send_multipart(frames))
            row("`mark`", cost(lambda: gaze.mark("flip")), f"pyzmq's send of the ready bytes: {floor}")


def listen(seconds: float) -> None:
    costs = []
    with started(*RTGAZE, "serve", "sim", "--publish", str(PORT), "--speed", "100", "--detector", "ivt"):
        rtgaze.connect(str(PORT), timeout=120).close()
        for command in ([*RTGAZE, "listen", str(PORT), "--json"], [sys.executable, "-c", BARE_LISTENER]):
            with psutil.Popen(command, stdout=subprocess.PIPE) as listener:
                listener.stdout.readline()
                before, count = sum(listener.cpu_times()[:2]), int(2000 * seconds)
                for _ in range(count):
                    listener.stdout.readline()
                costs.append((sum(listener.cpu_times()[:2]) - before) / count)
                listener.kill()
    ours, bare = map(duration, costs)
    row("`rtgaze listen --json`, a message, on `sim` at 100× speed", f"{ours} of CPU", f"a bare subscriber: {bare}")


def opening(runs: int, detector: str) -> None:
    ours, floor = [], []
    for _ in range(runs):
        start = time.perf_counter()
        with rtgaze.open("sim", detector=detector) as gaze:
            while not gaze.latest():
                time.sleep(0.001)
            ours.append(time.perf_counter() - start)
        floor.append(timeit.timeit(lambda: subprocess.run([sys.executable, "-c", "import numba"]), number=1))
    row("`rtgaze.open` to the first sample", duration(min(ours)), f"numba alone starts in {duration(min(floor))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--detector", default=rtgaze.detectors.DEFAULT)
    chosen = parser.parse_args()
    opening(chosen.runs, chosen.detector)
    with started(push, USUAL):
        race(USUAL, chosen.seconds, chosen.runs, chosen.detector)
        session(2 * chosen.seconds, chosen.detector)
    with started(push, TENFOLD):
        race(TENFOLD, chosen.seconds, 1, chosen.detector)
    listen(chosen.seconds)


if __name__ == "__main__":
    main()
