"""`rtgaze.open`: an engine of one's own, in a child process so that a busy drawing loop cannot delay it."""

import gc
import os
import subprocess
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.live import pipes, wire
from rtgaze.live.remote import Owned
from rtgaze.live.ring import Handle, Ring, RingOutput
from rtgaze.live.session import Session

PATIENCE = 60.0  # seconds for the child to flush and finish

_DIED = "the engine's process died; its traceback, if any, is on standard error"


def open(source: object, *, screen: Screen | None = None, publish: str | None = None, **options: Any) -> Session:
    """Start an engine on `source`, and return a session that owns it.

    `source` is a name, or a tracker's own object that the experiment has already connected. `record=FILE`, `lsl_out`
    and `keys` are as for `rtgaze serve`; other `options` go to the source or to `Engine`, by name. The server takes
    free ports unless `publish` names an address.
    """
    if not isinstance(screen, Screen | None):
        raise UsageError(f"{screen!r:.80} is no screen; give rtgaze.Screen(px=..., mm=..., distance_mm=...)")
    if isinstance(detector := options.get("detector"), type):
        if detector.__module__ == "__main__":
            raise UsageError(f"the engine's process cannot import {detector.__name__}; move it to a module of its own")
        options["detector"] = f"{detector.__module__}:{detector.__qualname__}"
    with ExitStack() as on_failure:
        ring = Ring.create()
        on_failure.callback(ring.close)
        if isinstance(source, str):
            setup = {"source": source, "publish": publish, "screen": screen, "ring": ring.handle, "options": options}
            request = wire.decode(wire.pack(setup))
            child = pipes.spawn(__name__, ring.handle.inherited)
            on_failure.callback(pipes.reap, child, 0.5)
            session = Session(_Child(child, request, ring))
        else:
            from rtgaze.live.adopted import adopt  # it brings numba into this process

            session = Session(adopt(source, publish, screen, ring, options))
        on_failure.pop_all()
        return session


class _Child(Owned):
    """Files are named over the child's standard streams, which nobody else can reach."""

    def __init__(self, process: subprocess.Popen[bytes], setup: dict[str, Any], ring: Ring) -> None:
        self._process = process
        super().__init__(self._call(setup)["address"], setup["options"].get("keys"), ring)

    def check(self) -> None:
        super().check()
        if self._process.poll():
            raise Error(_DIED)

    def _record(self, path: str | os.PathLike[str] | None) -> None:
        self._call({"record": None if path is None else str(Path(path).absolute())})

    def _stop(self) -> None:
        pipes.reap(self._process, PATIENCE)

    def _call(self, request: dict[str, Any]) -> dict[str, Any]:
        pipes.send(cast(IO[bytes], self._process.stdin), request)
        reply = next(pipes.receive(cast(IO[bytes], self._process.stdout)), {"error": _DIED})
        if "error" in reply:
            raise (UsageError if reply.get("usage") else Error)(reply["error"])
        return reply


def main() -> None:
    inward, outward = pipes.claim_streams()  # first, since even an import may print
    requests = pipes.receive(inward)

    from rtgaze.live.pump import Pump  # numba is for the child alone

    def refuse(error: Error) -> None:
        pipes.send(outward, {"error": str(error), "usage": isinstance(error, UsageError)})

    def obey_parent() -> None:
        try:
            for request in requests:
                try:
                    pump.record(request["record"])
                    pipes.send(outward, {})
                except Error as error:
                    refuse(error)
        finally:
            pump.stop()

    if not (setup := next(requests, None)):
        return
    try:
        screen, ring = msgspec.convert(setup["screen"], Screen | None), Ring(Handle(*setup["ring"]))
        pump = Pump(setup["source"], setup["publish"], screen, [RingOutput(ring)], **setup["options"])
    except Error as error:
        refuse(error)
        return
    listener = threading.Thread(target=obey_parent, daemon=True)
    listener.start()
    pipes.send(outward, {"address": pump.address})
    gc.freeze()  # a full collection over numba's objects would hold up samples for tens of milliseconds
    with suppress(Error):  # the status message has told the parent
        pump.run(owned=True)
    listener.join()  # the parent may still ask, and then deserves an answer
