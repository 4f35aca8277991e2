"""Marker streams, which may come and go while gaze flows."""

import threading
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from rtgaze.live.lsl_out import SOURCE_ID
from rtgaze.messages.stream import Marker
from rtgaze_drivers.parts.driver import LARGEST_MESSAGE

NAP = 0.1  # seconds between looks for new streams, and for the end
PATIENCE = 2.0


class MarkerStreams:
    """Fills `heard` from a thread for each stream, since opening one blocks. None stands for an unusable marker."""

    def __init__(self, pylsl: Any, names: Collection[str], ahead: float) -> None:
        """`ahead` is the host's clock less LSL's."""
        self.heard: deque[Marker | None] = deque()
        self.open: dict[str, str] = {}  # the name of each stream, by its unique id
        self._pylsl, self._names, self._ahead = pylsl, names, ahead
        self._closing = threading.Event()
        self._finder = threading.Thread(target=self._find, daemon=True)
        self._finder.start()

    def close(self) -> None:
        self._closing.set()
        self._finder.join()

    def _find(self) -> None:
        resolver = self._pylsl.ContinuousResolver()
        listeners: dict[str, threading.Thread] = {}
        while not self._closing.wait(NAP):
            listeners = {uid: thread for uid, thread in listeners.items() if thread.is_alive()}
            for info in resolver.results():
                any_marker = info.type().lower() == "markers" and not info.source_id().startswith(SOURCE_ID)
                if (info.name() in self._names or ("*" in self._names and any_marker)) and info.uid() not in listeners:
                    listeners[info.uid()] = threading.Thread(target=self._listen, args=[info], daemon=True)
                    listeners[info.uid()].start()
        for thread in listeners.values():
            thread.join()

    def _listen(self, info: Any) -> None:
        with suppress(RuntimeError):  # the stream has gone; if it is back, it is found again
            inlet = self._pylsl.StreamInlet(info, recover=False)
            inlet.open_stream(PATIENCE)
            self.open[info.uid()] = info.name()
            while not self._closing.is_set():
                try:
                    offset = inlet.time_correction(PATIENCE) + self._ahead
                    values, stamp = inlet.pull_sample(NAP)
                except self._pylsl.util.TimeoutError:  # its clock is slow to answer; the inlet keeps what comes
                    continue
                except UnicodeDecodeError:
                    self.heard.append(None)
                    continue
                if values is not None:
                    text = " ".join(f"{value:.15g}" if isinstance(value, float) else str(value) for value in values)
                    usable = len(text) <= LARGEST_MESSAGE and abs(stamp + offset) < 1e10
                    self.heard.append(Marker(stamp + offset, text) if usable else None)
        self.open.pop(info.uid(), None)
