"""Finding a gaze stream, and pulling from it."""

import math
import time
from collections.abc import Sequence
from typing import Any

from rtgaze import log
from rtgaze.errors import Error, UsageError
from rtgaze.extras import require
from rtgaze.geometry import Screen
from rtgaze.live.lsl_out import SOURCE_ID, lsl_ahead
from rtgaze_drivers.lsl.layout import Layout, LslOptions, describe_channels
from rtgaze_drivers.lsl.markers import MarkerStreams
from rtgaze_drivers.parts.clock import BELIEF, DeviceClock
from rtgaze_drivers.parts.driver import LARGEST_BURST, Driver

PROBE_PERIOD = 1.0
OTHERS = 0.6  # seconds for other gaze streams to answer, before the first is taken to be the only one
PATIENCE = 3.0  # seconds for a stream that has been found to answer


class Lsl(Driver):
    """`lsl` for the one stream of type Gaze, or `lsl:NAME`, where a source id will also do."""

    Options = LslOptions
    SILENT = "the LSL stream is there but sends nothing; check that its relay is linked to a calibrated tracker"

    def __init__(self, address: str, screen: Screen | None, options: LslOptions) -> None:
        super().__init__(address, screen, options)
        self._pylsl = require("pylsl", "lsl")
        self._wanted, self._options, self._given_screen = address, options, screen
        self._ahead = -lsl_ahead(self._pylsl)
        self._identity: tuple[str, str] | None = None
        self._inlet: Any = None
        self._lookout: Any = None
        self._markers: MarkerStreams | None = None
        self.open()
        if self._layout.device_t is None:
            self.device_clock = DeviceClock(leeway=BELIEF)  # a relay that plays a file may well run ahead
        names = [name.strip() for name in options.markers.split(",")] if options.markers else []
        if options.markers is None and self._layout.relay == "neon":
            names = [self.details["stream"].removesuffix("Gaze") + "Events"]
        if names:
            self._markers = MarkerStreams(self._pylsl, names, self._ahead)

    def connect(self, patience: float) -> None:
        found = self._find(patience)
        if found.channel_format() == self._pylsl.cf_string:
            raise UsageError(f"the stream {found.name()!r} holds text; name a gaze stream, and give this as markers")
        # Without liblsl's own processing: its smoothing hides gaps, and its clock correction makes stamps step.
        self._inlet = inlet = self._pylsl.StreamInlet(found, max_chunklen=1, recover=False)
        try:
            channels, self._correction = describe_channels(inlet.info(PATIENCE)), inlet.time_correction(PATIENCE)
        except RuntimeError:
            raise Error(
                f"the stream {found.name()!r} was found, but does not answer; "
                f"let its relay through the firewall of {found.hostname()}"
            ) from None
        self._layout = layout = Layout(found.name(), channels, self._given_screen, self._options)
        self._identity, self._uid = (found.name(), found.hostname()), found.uid()
        self.screen = self._given_screen if layout.on_screen else None
        self.details |= {"stream": found.name(), "relay": layout.relay, "frame": layout.units}

    def begin(self) -> None:
        self._inlet.open_stream(PATIENCE)
        self._probe_due, self._is_silent = -math.inf, False

    def receive(self, timeout: float) -> None:
        inlet, layout = self._inlet, self._layout
        if time.perf_counter() > self._probe_due:
            self._probe()
        values, stamp = inlet.pull_sample(timeout)
        arrival, taken = time.perf_counter(), 0
        while values is not None:
            if layout.device_t is None:
                self.add(stamp, arrival, *layout.read(values, stamp))
            else:
                relayed = stamp + self._correction + self._ahead
                self.add(values[layout.device_t] / 1e3, relayed, *layout.read(values, stamp))
            taken += 1
            self._is_silent = False
            if taken == LARGEST_BURST or not inlet.samples_available():
                return
            values, stamp = inlet.pull_sample(0.0)

    def read(self, timeout: float) -> Sequence[log.Entry]:
        entries = super().read(timeout)
        if not (self._markers and self._markers.heard):
            return entries
        heard = [self._markers.heard.popleft() for _ in range(len(self._markers.heard))]
        self.counts["garbage"] += heard.count(None)
        return [*filter(None, heard), *entries]

    def disconnect(self) -> None:
        self._inlet = self._lookout = None

    def status(self) -> dict[str, Any]:
        return super().status() | ({"markers": sorted(self._markers.open.copy().values())} if self._markers else {})

    def close(self) -> None:
        if self._markers:
            self._markers.close()
        super().close()

    def _probe(self) -> None:
        """liblsl keeps measuring the other machine's clock, and raises once the stream has gone."""
        self._probe_due = time.perf_counter() + PROBE_PERIOD
        self._correction = self._inlet.time_correction(0.0)
        self.is_alive()
        # A relay that restarts while its cable is out never hangs up, so silence calls for a look around.
        self._lookout = (self._lookout or self._pylsl.ContinuousResolver()) if self._is_silent else None
        self._is_silent = True
        found = [info.uid() for info in self._lookout.results() if self._is_wanted(info)] if self._lookout else []
        if found and self._uid not in found:
            raise Error("the LSL stream has been replaced; its relay must have restarted")
        if self._layout.device_t is None:
            self.device_clock.probed(0.0, offset := self._correction + self._ahead, offset)

    def _find(self, patience: float) -> Any:
        resolver, deadline = self._pylsl.ContinuousResolver(), time.perf_counter() + patience
        while not any(map(self._is_wanted, resolver.results())) and time.perf_counter() < deadline:
            time.sleep(0.01)
        if not (self._wanted or self._identity):
            time.sleep(OTHERS)
        streams = resolver.results()
        wanted = [info for info in streams if self._is_wanted(info)]
        if len(wanted) == 1:
            return wanted[0]
        if wanted:
            names = [info.name() for info in wanted]
            choices = names if len(set(names)) == len(names) else [info.source_id() for info in wanted]
            raise Error(f"there are {len(wanted)} such LSL streams; name one, as lsl:NAME: {sorted(choices)}")
        name = self._identity[0] if self._identity else self._wanted
        sought = f"called {name!r}" if name else "of type Gaze"
        others = f", only {sorted(info.name() for info in streams)}" if streams else ""
        raise Error(f"there is no LSL stream {sought}{others}; start the tracker's relay, and check the firewall")

    def _is_wanted(self, info: Any) -> bool:
        if self._identity and self._identity != (info.name(), info.hostname()):
            return False  # after an outage, never the tracker in the next room
        if self._wanted:
            return self._wanted in (info.name(), info.source_id())
        return bool(info.type().lower() == "gaze" and not info.source_id().startswith(SOURCE_ID))
