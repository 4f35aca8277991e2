"""Gaze and messages as LSL streams, so that LabRecorder stores them beside EEG."""

import operator
import socket
import time
from typing import Any

import msgspec

from rtgaze import log
from rtgaze.extras import require
from rtgaze.live.source import Source

SOURCE_ID = "rtgaze-out"  # starts that of each stream, so that the `lsl` source never takes one of them by chance

_KINDS = {"x": ("ScreenX", "degrees"), "y": ("ScreenY", "degrees"), "pupil": ("Diameter", "")}
_CHANNELS = {
    prefix + name: (eye, *kind)
    for prefix, eye in {"": "both", "left_": "left", "right_": "right"}.items()
    for name, kind in _KINDS.items()
} | {"label": ("both", "Label", "")}
_values = operator.itemgetter(*map(log.COLUMNS.index, _CHANNELS))


def lsl_ahead(pylsl: Any) -> float:
    """LSL's clock less the host's. Both are this machine's, so it lasts; the least delayed reading gives it best."""
    return float(max(pylsl.local_clock() - time.perf_counter() for _ in range(20)))


class LslOut:
    def __init__(self, source: Source, port: int) -> None:
        pylsl = require("pylsl", "lsl")
        self._source = source
        self._ahead = lsl_ahead(pylsl)
        identity = f"{SOURCE_ID}:{socket.gethostname()}:{port}"
        # No nominal rate: with one, readers would smooth the stamps and so hide every gap.
        gaze = pylsl.StreamInfo("rtgaze", "Gaze", len(_CHANNELS), 0, "double64", f"{identity}:gaze")
        channels = gaze.desc().append_child("channels")
        for label, described in _CHANNELS.items():
            channel = channels.append_child("channel")
            for key, value in zip(("label", "eye", "type", "unit"), (label, *described), strict=True):
                channel.append_child_value(key, value)
        events = pylsl.StreamInfo("rtgaze events", "Markers", 2, 0, "string", f"{identity}:events")
        events.set_channel_labels(["topic", "fields"])
        self._gaze, self._events = pylsl.StreamOutlet(gaze), pylsl.StreamOutlet(events)

    def publish(self, topic: str, fields: dict[str, Any]) -> None:
        """Stamped when the thing began, not when it was noticed, since that is what EEG is cut by."""
        if topic != "status" and not topic.startswith("metrics"):
            began = fields.get("onset", fields["t"])
            self._events.push_sample([topic, msgspec.json.encode(fields).decode()], self._stamp(began))

    def publish_gaze(self, samples: log.Samples) -> None:
        for row in samples.tolist():
            self._gaze.push_sample(_values(row), self._stamp(row[0]))

    def close(self) -> None:
        if self._gaze.have_consumers() or self._events.have_consumers():
            time.sleep(0.2)  # an outlet drops what it has not yet sent
        del self._gaze, self._events

    def _stamp(self, t: float) -> float:
        clock = self._source.clock
        return float(clock.host + (t - clock.t) / clock.speed + self._ahead)
