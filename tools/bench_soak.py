"""Simulated binocular gaze at 2000 Hz, recorded, to eight subscribers of which one is frozen.

python tools/bench_soak.py [--seconds 600]

It fails if any of the seven misses a message, or the recording lacks a sample or does not verify.
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
import psutil
import zmq
from table import row

import rtgaze
from rtgaze.cli.verify import verify

RATE, PORT, READERS = 2000, 15600, 7


def subscribe(context: zmq.Context[zmq.Socket[bytes]]) -> list[zmq.Socket[bytes]]:
    sockets = [context.socket(zmq.SUB) for _ in range(2)]
    for offset, socket in enumerate(sockets):
        socket.linger = 0
        socket.subscribe(b"")
        socket.connect(f"tcp://127.0.0.1:{PORT + offset}")
    return sockets


def read(seconds: float) -> tuple[int, int]:
    """How many messages one subscriber missed, and how many samples it had."""
    context, poller = zmq.Context(), zmq.Poller()
    for socket in (sockets := subscribe(context)):
        poller.register(socket, zmq.POLLIN)
    counts: Counter[bytes] = Counter()
    last: dict[bytes, int] = {}
    samples, over, deadline = 0, False, time.perf_counter() + seconds + 300
    while time.perf_counter() < deadline and ((ready := poller.poll(500)) or not over):
        for socket, _ in ready:
            topic, fields = socket.recv(), msgspec.msgpack.decode(socket.recv())
            counts[topic] += 1
            last[topic] = fields["seq"]
            samples += len(fields["t"]) if topic == b"gaze" else 0
            over |= fields.get("state") in ("ended", "failed")
    for socket in sockets:
        socket.close()
    return sum(last[topic] + 1 - count for topic, count in counts.items()), samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(READERS) as pool:
        path = Path(folder, "soak.mcap")
        readers = pool.map_async(read, [seconds] * READERS, chunksize=1)
        time.sleep(10)  # for all of them to be dialling before the server is there
        command = [sys.executable, "-m", "rtgaze", "serve", "sim", "--publish", str(PORT), "--record", str(path)]
        options = [f"--set={option}" for option in (f"rate={RATE}", "binocular=true", f"seconds={seconds}")]
        frozen = subscribe(zmq.Context.instance())
        with subprocess.Popen([*command, *options, "--wait"]) as server:
            process, memory = psutil.Process(server.pid), []
            while server.poll() is None:
                if path.exists() and (used := process.memory_info().rss):
                    memory.append(used / 1e6)
                time.sleep(1)
        for socket in frozen:
            socket.close()
        missed, samples = zip(*readers.get(), strict=True)
        recorded = rtgaze.read(path).info()["samples"]
        first, *_, last = (np.median(part) for part in np.array_split(memory, 5))
        row(
            f"{seconds / 60:g} minutes of binocular `sim` at {RATE} Hz, recorded, to {READERS} + 1 frozen subscribers",
            f"{sum(missed)} messages missed; {min(recorded, *samples):,} of {seconds * RATE:,.0f} samples",
            f"{first:.0f} MB in the first fifth, {last:.0f} MB in the last",
        )
        verify([path])
    if any(missed) or {*samples, recorded} != {round(seconds * RATE)}:
        sys.exit("something was lost")


if __name__ == "__main__":
    main()
