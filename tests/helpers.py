import random
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import psutil

import rtgaze

RTGAZE = [sys.executable, "-m", "rtgaze"]


def of(messages, prefix):
    return [message for message in messages if message.topic.startswith(prefix)]


def topics(messages, prefix=""):
    return [message.topic for message in of(messages, prefix)]


def still(seconds, rate, x=0.0, y=0.0):
    t = np.arange(round(seconds * rate)) / rate
    return t, np.full_like(t, x), np.full_like(t, y)


def until(condition, timeout=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


def engines():
    """This process's children that are rtgaze's, or were and have not been reaped; other tests may leave others."""
    children = psutil.Process().children()
    return [
        child for child in children if child.status() == psutil.STATUS_ZOMBIE or "rtgaze.live" in str(child.cmdline())
    ]


def free_port():
    """The first of three free ports on loopback."""
    for _ in range(100):
        port = random.SystemRandom().randrange(10_000, 20_000)
        try:
            with ExitStack() as stack:
                for offset in range(3):
                    stack.enter_context(socket.socket()).bind(("127.0.0.1", port + offset))
        except OSError:
            continue
        return port
    raise AssertionError("no free ports")


@contextmanager
def serving(*arguments, port=None):
    """A real `rtgaze serve`, once it is ready: its process and its port."""
    port = port or free_port()
    command = [*RTGAZE, "serve", *map(str, arguments), "--publish", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = []
            for line in server.stderr:
                if "serving" in line:
                    break
                said.append(line)
            else:
                raise AssertionError("".join(said))
            yield server, port
        finally:
            server.kill()


@contextmanager
def running(pump, **options):
    """A session on a pump that runs on a thread of this process."""
    with ThreadPoolExecutor() as threads:
        served = threads.submit(pump.run, wait=True)
        try:
            with rtgaze.connect(pump.address, timeout=30, **options) as session:
                yield session
        finally:
            pump.stop()
        served.result()
