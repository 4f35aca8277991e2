"""Child processes of our own, and the maps that pass over their standard streams."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Any
from weakref import WeakSet

from rtgaze.errors import Error
from rtgaze.live import wire

GOODBYE = bytes(4)  # an empty frame. Closing a pipe is not enough: a process that a library forked may hold it open

_inputs: WeakSet[Any] = WeakSet()  # of our children


def _let_go() -> None:
    """In a forked copy of us, which would otherwise keep an engine recording after our death."""
    for stream in _inputs:
        stream.raw.close()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_let_go)


def spawn(module: str, descriptors: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    """Run a module, never the user's script. Its input closes when we die, and Ctrl-C reaches only us."""
    if getattr(sys, "frozen", False):  # its executable would run the experiment again, and that another
        raise Error("a frozen program cannot start an engine; run 'rtgaze serve SOURCE', and use rtgaze.connect")
    child = subprocess.Popen(
        [sys.executable, "-c", f"import sys; sys.path[:] = sys.argv[1:]; import {module} as m; m.main()", *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        pass_fds=descriptors,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    _inputs.add(child.stdin)
    return child


def reap(child: subprocess.Popen[bytes], patience: float) -> None:
    """Ask a child to finish, and end it if it does not."""
    assert child.stdin and child.stdout
    with suppress(OSError), child.stdin:  # it may be dead already
        child.stdin.write(GOODBYE)
    with child.stdout, suppress(subprocess.TimeoutExpired):
        child.wait(patience)
    child.kill()
    child.wait()


def claim_streams() -> tuple[IO[bytes], IO[bytes]]:
    """In a child: take the standard streams for ourselves, since vendors' libraries print.

    The input is moved too: on Windows, loading a library hangs while another thread reads standard input.
    """
    inward, outward = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return inward, outward


def frame(fields: dict[str, Any]) -> bytes:
    payload = wire.encode(fields)
    return len(payload).to_bytes(4, "little") + payload


def send(stream: IO[bytes], fields: dict[str, Any]) -> None:
    """If the other side has died, `receive` shows it. Windows calls that no broken pipe, but a wrong argument."""
    with suppress(OSError):
        stream.write(frame(fields))
        stream.flush()


def receive(stream: IO[bytes]) -> Iterator[dict[str, Any]]:
    """Maps, until the other side says goodbye or dies."""
    while size := int.from_bytes(stream.read(4), "little"):
        payload = stream.read(size)
        if len(payload) < size:
            return
        yield wire.decode(payload)
