"""A small TCP server on loopback that can be switched off under its clients."""

import socket
import socketserver
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from rtgaze.errors import Error
from rtgaze_drivers.simulators.base import LOOPBACK


class Server(socketserver.ThreadingTCPServer):
    """Calls `talk` with each connection, on a thread of its own."""

    allow_reuse_address = sys.platform != "win32"  # where it would let two servers have one port

    def __init__(self, port: int, talk: Callable[[socket.socket], None]) -> None:
        self._talk = talk
        self._connections: set[socket.socket] = set()
        try:
            super().__init__((LOOPBACK, port), socketserver.BaseRequestHandler)
        except OSError as error:
            raise port_in_use(port, error) from None
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def verify_request(self, request: socket.socket, client_address: object) -> bool:  # type: ignore[override]
        request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._connections.add(request)
        return True

    def finish_request(self, request: socket.socket, client_address: object) -> None:  # type: ignore[override]
        with suppress(OSError):
            self._talk(request)
        self._connections.discard(request)

    def close(self) -> None:
        self.shutdown()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


def port_in_use(port: int, error: Exception) -> Error:
    return Error(f"cannot use port {port} ({error}); stop what is using it, or choose another with --port")
