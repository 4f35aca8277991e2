"""`rtgaze.open`: an engine of one's own, in a child process so that a busy drawing loop cannot delay it."""

import threading
from contextlib import ExitStack
from typing import IO, Any, cast

import msgspec

from rtgaze import plugins
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.live import pipes
from rtgaze.live.ring import Handle, Ring
from rtgaze.live.session import Session

PATIENCE = 40.0  # seconds for the child to flush and finish


def open(source: str, *, screen: Screen | None = None, publish: str | None = None, **options: Any) -> Session:
    """Start an engine on `source`, and return a session that owns it.

    `options` go to the source or to `Engine`, by name. The server takes free ports unless `publish` names an address.
    """
    if isinstance(detector := options.get("detector"), type):
        if detector.__module__ == "__main__":
            raise UsageError(f"the engine's process cannot import {detector.__name__}; move it to a module of its own")
        options["detector"] = f"{detector.__module__}:{detector.__qualname__}"
    with ExitStack() as on_failure:
        ring = Ring.create()
        on_failure.callback(ring.close)
        setup = {"source": source, "publish": publish, "screen": screen, "ring": ring.handle, "options": options}
        child = pipes.spawn(__name__, [ring.handle.descriptor] if ring.handle.descriptor >= 0 else [])
        on_failure.callback(pipes.reap, child, 0.5)
        pipes.send(cast(IO[bytes], child.stdin), plugins.plain(setup))
        reply = next(pipes.receive(cast(IO[bytes], child.stdout)), {"error": _DIED})
        if "error" in reply:
            raise (UsageError if reply.get("usage") else Error)(reply["error"])
        session = Session(reply["address"], ring=ring, engine=_Child(child))
        on_failure.pop_all()
        return session


_DIED = "the engine's process died; its traceback, if any, is on standard error"


class _Child:
    def __init__(self, process: Any) -> None:
        self._process = process

    def check(self) -> None:
        if self._process.poll():
            raise Error(_DIED)

    def stop(self) -> None:
        pipes.reap(self._process, PATIENCE)


def main() -> None:
    from rtgaze.live.pump import Pump  # numba is for the child alone

    inward, outward = pipes.claim_streams()
    setup = next(pipes.receive(inward))
    try:
        screen = msgspec.convert(setup["screen"], Screen | None)
        pump = Pump(setup["source"], setup["publish"], screen, Ring(Handle(*setup["ring"])), **setup["options"])
    except Error as error:
        pipes.send(outward, {"error": str(error), "usage": isinstance(error, UsageError)})
        return

    def stop_with_parent() -> None:
        inward.read()
        pump.stop()

    threading.Thread(target=stop_with_parent, daemon=True).start()
    pipes.send(outward, {"address": pump.address})
    try:
        pump.run(wait=True)
    except Error:
        return  # the status message has told the parent
