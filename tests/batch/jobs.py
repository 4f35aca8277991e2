"""Jobs that misbehave. Workers import this, so it imports little."""

import os
import time
from contextlib import suppress
from pathlib import Path

from rtgaze.batch import workers
from rtgaze.batch.job import Job


class Dying(Job):
    def run(self):
        return os._exit(1) if self.source.name == "fatal" else self.failed("lived")


class Stalling(Job):
    def run(self):
        os.write(1, b".")
        for _ in range(1000):
            time.sleep(0.1)


def stall():
    with suppress(KeyboardInterrupt):
        list(workers.run([Stalling(Path(name), Path(name), None, False) for name in "abcd"], 2, None))
