"""A source, read on a thread of its own. Gaze on a keyboard is the typed text, so it reaches no socket or file."""

import queue
import threading
import time

import numpy as np

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.live.source import Source

READ_TIMEOUT = 0.01
SILENT = 1.0  # seconds


class Feed:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._entries: queue.SimpleQueue[log.Entry] = queue.SimpleQueue()
        self._heard = time.perf_counter()
        self._failure = ""
        self._stopping = False
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def take(self) -> list[log.Entry]:
        return [self._entries.get() for _ in range(self._entries.qsize())]

    def advice(self) -> str:
        """Why no gaze comes, if none does."""
        if self._failure:
            return f"The tracker has stopped: {self._failure}."
        if time.perf_counter() - self._heard > SILENT:
            return f"No gaze is arriving: {self._source.why_silent()}."
        return ""

    def close(self) -> None:
        self._stopping = True
        self._thread.join()

    def _read(self) -> None:
        try:
            self._source.start()
            while not self._stopping:
                for entry in self._source.read(READ_TIMEOUT):
                    self._entries.put(entry)
                    if isinstance(entry, log.End):
                        raise Error("it has no more gaze; start the keyboard again")
                    if isinstance(entry, np.ndarray) and len(entry):
                        self._heard = time.perf_counter()
        except Error as error:
            self._failure = str(error)
