"""A local ring that follows a server's `gaze` topic, for clients that share no memory with it."""

import threading
from contextlib import suppress

import zmq

from rtgaze.entries import UNREADABLE
from rtgaze.live import wire
from rtgaze.live.inbox import Inbox
from rtgaze.live.ring import Ring

FIRST_SAMPLE = 0.25  # seconds to wait for it


def mirror(socket: zmq.Socket[bytes], inbox: Inbox) -> Ring:
    """Fill a new ring from a subscribed socket, on a thread that ends with the socket's context.

    Draining on demand would not do: a socket that nobody reads keeps its oldest messages, not its newest.
    """
    ring, flowing = Ring.create(), threading.Event()

    def copy() -> None:
        with suppress(zmq.ContextTerminated), socket:
            while True:
                try:
                    fields = wire.decode(socket.recv_multipart()[-1])
                    inbox.count("gaze", fields["seq"])
                    ring.write(wire.to_samples(fields))
                except (*UNREADABLE, KeyError, TypeError, OverflowError):
                    inbox.missed["garbage"] += 1
                flowing.set()

    threading.Thread(target=copy, daemon=True).start()
    flowing.wait(FIRST_SAMPLE)
    return ring
