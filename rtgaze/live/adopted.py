"""An engine in the experiment's own process, for a device object that cannot leave it."""

import threading
import time
from contextlib import suppress
from os import PathLike
from typing import Any

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.geometry import Screen
from rtgaze.live import wire
from rtgaze.live.link import OVER, Link
from rtgaze.live.pump import READ_TIMEOUT, Pump
from rtgaze.live.remote import Owned
from rtgaze.live.ring import Ring, RingOutput
from rtgaze.live.source import find_source


def adopt(device: object, publish: str | None, screen: Screen | None, ring: Ring, options: dict[str, Any]) -> Link:
    link = _Threaded if find_source(device)[1].thread_safe else _Passive
    return link(device, publish, screen, ring, options)


class _Threaded(Owned):
    def __init__(
        self, device: object, publish: str | None, screen: Screen | None, ring: Ring, options: dict[str, Any]
    ) -> None:
        self._pump = Pump(device, publish, screen, [RingOutput(ring)], **options)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()
        try:
            super().__init__(self._pump.address, options.get("keys"), ring)
        except BaseException:
            self._stop()
            raise

    def _serve(self) -> None:
        with suppress(Error):  # the status message tells of it
            self._pump.run(owned=True)

    def _record(self, path: str | PathLike[str] | None) -> None:
        self._pump.record(path)

    def _stop(self) -> None:
        self._pump.stop()
        self._thread.join()


class _Passive(Link):
    """No thread touches the device: the pump turns within the session's calls, and hands it messages directly."""

    passive = True

    def __init__(
        self, device: object, publish: str | None, screen: Screen | None, ring: Ring, options: dict[str, Any]
    ) -> None:
        super().__init__(ring)
        self._pump = Pump(device, publish, screen, [self], **options)
        self.address = self._pump.address
        try:
            self._pump.start()
            self._pump.turn(0)  # gives the first status
        except BaseException as error:
            self._pump.finish(error)
            raise

    def publish(self, topic: str, fields: dict[str, Any]) -> None:
        self._deliver(wire.to_message(topic, wire.decode(wire.encode(fields))))

    def publish_gaze(self, samples: log.Samples) -> None:
        self.gaze().write(samples)

    def receive(self) -> None:
        self.wait(0)

    def wait(self, seconds: float) -> None:
        if self.is_over:
            time.sleep(seconds)
            return
        try:
            going = self._pump.turn(min(seconds, READ_TIMEOUT))
        except Error as error:
            self._pump.finish(error)
        else:
            if not going:
                self.close()

    def post(self, request: dict[str, Any]) -> None:
        self.request(request)

    def request(self, request: dict[str, Any]) -> dict[str, Any]:
        self.receive()  # a command must not act on samples from before it was given
        if self.is_over:
            raise Error(OVER)
        return {"ok": True, **self._pump.obey(wire.decode(wire.pack(request)))}

    def record(self, path: str | PathLike[str] | None) -> None:
        self.receive()
        self._pump.record(path)

    def close(self) -> None:
        if not self.is_over:
            with suppress(Error):  # closing must go on
                self._pump.turn(0)
            self._pump.finish()
