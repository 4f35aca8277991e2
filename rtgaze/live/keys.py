"""ZMQ CURVE keys: a folder of certificates, which both encrypts a connection and says who may make one."""

import os
from collections.abc import Callable
from pathlib import Path

import zmq
import zmq.auth

from rtgaze.errors import Error

DOMAIN = "rtgaze"  # of authentication

Folder = str | os.PathLike[str]


def make(folder: Path) -> None:
    """A new folder that only its owner can open, with a pair of keys for a server and one for its clients."""
    try:
        folder.mkdir(0o700, parents=True)
        for name in ("server", "client"):
            Path(zmq.auth.create_certificates(folder, name)[1]).chmod(0o600)
    except FileExistsError:
        raise Error(f"{folder} exists, and keys are never overwritten; name a new folder") from None
    except OSError as error:
        raise Error(f"cannot make keys in {folder} ({error.strerror}); check the path") from None


def guard(context: zmq.Context[zmq.Socket[bytes]], folder: Folder) -> Callable[[], None]:
    """Make the context's next sockets admit only the holders of the folder's keys. Returns what ends the guard."""
    from zmq.auth.thread import ThreadAuthenticator  # it brings asyncio, which is slow to import

    public, secret = _pair(folder, "server")
    _load(folder, "client.key")
    authenticator = ThreadAuthenticator(context)
    authenticator.start()
    authenticator.configure_curve(DOMAIN, os.fspath(folder))
    for option, value in ((zmq.CURVE_PUBLICKEY, public), (zmq.CURVE_SECRETKEY, secret), (zmq.CURVE_SERVER, 1)):
        context.setsockopt(option, value)
    return authenticator.stop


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
    try:
        keys = zmq.auth.load_certificate(Path(folder, name))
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
