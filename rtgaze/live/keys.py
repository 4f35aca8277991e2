"""ZMQ CURVE keys: a folder of certificates, which both encrypts a connection and says who may make one."""

import os
import threading
from contextlib import suppress
from pathlib import Path

import zmq
from zmq.utils import z85

from rtgaze.errors import Error

DOMAIN = "rtgaze"  # of authentication

Folder = str | os.PathLike[str]


def make(folder: Path) -> None:
    """A new folder that only its owner can open, with a pair of keys for a server and one for its clients."""
    from zmq.auth import create_certificates  # slow to import, as below

    try:
        folder.mkdir(0o700, parents=True)
        for name in ("server", "client"):
            Path(create_certificates(folder, name)[1]).chmod(0o600)
    except FileExistsError:
        raise Error(f"{folder} exists, and keys are never overwritten; name a new folder") from None
    except OSError as error:
        raise Error(f"cannot make keys in {folder} ({error.strerror}); check the path") from None


def guard(context: zmq.Context[zmq.Socket[bytes]], folder: Folder) -> None:
    """Make the context's next sockets admit only the holders of the folder's keys, for as long as it lasts.

    pyzmq's own authenticator needs an event loop that Windows does not have by default.
    """
    public, secret = _pair(folder, "server")
    names = {"client.key", *(path.name for path in Path(folder).glob("[!.]*.key"))}
    admitted = {z85.decode(_load(folder, name)[0]) for name in names}
    handler = context.socket(zmq.REP)
    handler.bind("inproc://zeromq.zap.01")  # where ZMQ asks about each new connection (its RFC 27)

    def answer() -> None:
        with suppress(zmq.ContextTerminated), handler:
            while True:
                version, request, *_, key = handler.recv_multipart()
                handler.send_multipart([version, request, b"200" if key in admitted else b"400", b"", b"", b""])

    threading.Thread(target=answer, daemon=True).start()
    for option, value in ((zmq.CURVE_PUBLICKEY, public), (zmq.CURVE_SECRETKEY, secret), (zmq.CURVE_SERVER, 1)):
        context.setsockopt(option, value)


def identify(context: zmq.Context[zmq.Socket[bytes]], folder: Folder) -> None:
    """Make the context's next sockets present the client's key, and trust only the folder's server."""
    public, secret = _pair(folder, "client")
    context.setsockopt(zmq.CURVE_PUBLICKEY, public)
    context.setsockopt(zmq.CURVE_SECRETKEY, secret)
    context.setsockopt(zmq.CURVE_SERVERKEY, _load(folder, "server.key")[0])


def _pair(folder: Folder, name: str) -> tuple[bytes, bytes]:
    public, secret = _load(folder, f"{name}.key_secret")
    if secret is None:
        raise Error(f"{name}.key_secret in {folder} holds no secret key; make keys with 'rtgaze keys FOLDER'")
    return public, secret


def _load(folder: Folder, name: str) -> tuple[bytes, bytes | None]:
    from zmq.auth import load_certificate

    try:
        keys = load_certificate(Path(folder, name))
    except (OSError, ValueError):
        keys = b"", None
    # pyzmq passes over a context's option that a socket refuses, which would leave that socket open to all.
    try:
        for key in keys:
            if key is not None:
                zmq.curve_public(key)
    except (ValueError, zmq.ZMQError):
        raise Error(f"{folder} has no readable {name}; copy it there, or make keys with 'rtgaze keys FOLDER'") from None
    return keys
