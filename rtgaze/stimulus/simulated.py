"""A live engine whose source is a simulated observer, who sees each target that the engine is told of."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rtgaze import log
from rtgaze.clinic.cues import Open, read_cue
from rtgaze.geometry import Screen
from rtgaze.live.pump import Pump
from rtgaze.live.session import Session, connect
from rtgaze.live.source import Source
from rtgaze.simulate.observer import Observer

NAP, PATIENCE = 0.001, 60.0  # seconds


class _Watching(Source):
    """It samples only as far as the last frame, so that a busy machine cannot change what the observer does."""

    kind, can_stall = "sim", False

    def __init__(self, observer: Observer, screen: Screen | None) -> None:
        super().__init__("", screen, None)
        self._observer = observer
        self._samples: deque[log.Entry] = deque()

    def see(self, request: dict[str, Any]) -> None:
        if request["command"] == "target" and request.get("t") is not None:
            self._samples.append(self._observer.see(request["t"], complex(request["x"], request["y"])))
        elif request["command"] == "marker" and (cue := read_cue(request["text"])):
            self._observer.anti = isinstance(cue, Open) and cue.kind == "antisaccade"

    def end(self) -> None:
        """After the samples that are still waiting."""
        self._samples.append(log.End())

    def read(self, timeout: float) -> Sequence[log.Entry]:
        if not self._samples:
            time.sleep(min(timeout, NAP))
        return [self._samples.popleft() for _ in range(len(self._samples))]


class _WatchedPump(Pump):
    def __init__(self, watching: _Watching, publish: str | None, **options: Any) -> None:
        super().__init__(watching, publish, **options)
        self._watching = watching

    def obey(self, request: dict[str, Any]) -> dict[str, Any]:
        reply = super().obey(request)
        self._watching.see(request)
        return reply


@contextmanager
def simulated_session(
    observer: Observer, screen: Screen, record: Path | None, publish: str | None, **options: Any
) -> Iterator[Session]:
    """As `rtgaze.open`. After it, `poll` gives the last messages."""
    pump = _WatchedPump(watching := _Watching(observer, screen), publish, record=record, **options)
    thread = threading.Thread(target=pump.run, daemon=True)
    thread.start()
    try:
        with connect(pump.address, timeout=PATIENCE) as session:
            yield session
            session.request("time")  # its reply shows that every frame was seen
            watching.end()
            deadline = time.perf_counter() + PATIENCE
            while session.status.state not in ("ended", "failed") and time.perf_counter() < deadline:
                time.sleep(10 * NAP)
    finally:
        pump.stop()
        thread.join()
