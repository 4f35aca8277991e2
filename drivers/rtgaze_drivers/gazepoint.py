"""Gazepoint, through the Open Gaze API of Gazepoint Control: a line of XML for each sample, over TCP."""

import re
import select
import socket
import time

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.files.parts.frames import NORM
from rtgaze.geometry import Screen
from rtgaze_drivers.parts.driver import Driver, DriverOptions, host_and_port
from rtgaze_drivers.parts.points import LOST, Eye, projector

_FIELDS = "COUNTER", "TIME", "POG_LEFT", "POG_RIGHT", "EYE_LEFT", "EYE_RIGHT"
_ATTRIBUTE = re.compile(rb'(\w+)="([^"]*)"')  # no XML parser, since the space between attributes is sometimes missing
_LONGEST_RECORD = 1 << 13  # bytes; with every field, one has under 2,000


class Gazepoint(Driver):
    """`gazepoint`, `gazepoint:HOST` or `gazepoint:HOST:PORT`."""

    SILENT = "Gazepoint Control sends no records; check that its window shows the camera's image"

    def __init__(self, address: str, screen: Screen | None, options: DriverOptions) -> None:
        super().__init__(address, screen, options)
        self._place = host_and_port(address, "127.0.0.1", 4242)
        self._project = projector(NORM, screen)
        self.open()

    def connect(self, patience: float) -> None:
        self._rest, self._count = b"", 0
        try:
            self._socket = socket.create_connection(self._place, patience)
        except OSError as error:
            host, port = self._place
            raise Error(
                f"nothing answers at {host}:{port} ({error.strerror or error}); start Gazepoint Control"
            ) from None

    def begin(self) -> None:
        requests = [f'<SET ID="ENABLE_SEND_{field}" STATE="1" />' for field in (*_FIELDS, "DATA")]
        self._socket.sendall("\r\n".join(['<GET ID="PRODUCT_ID" />', *requests, ""]).encode())

    def receive(self, timeout: float) -> None:
        if not select.select([self._socket], [], [], timeout)[0]:
            return
        data, arrival = self._socket.recv(1 << 16), time.perf_counter()
        if not data:
            raise Error("Gazepoint Control hung up; start it again")
        *lines, rest = (self._rest + data).split(b"\n")
        self._rest = rest[: _LONGEST_RECORD + 1]  # enough to know that the line is too long
        for line in lines:
            try:
                self._read(line, arrival)
            except (KeyError, ValueError):
                self.counts["garbage"] += 1

    def disconnect(self) -> None:
        self._socket.close()

    def _read(self, line: bytes, arrival: float) -> None:
        if len(line) > _LONGEST_RECORD or not line.startswith((b"<REC", b"<ACK", b"<NACK", b"<CAL")):
            raise ValueError
        fields = dict(_ATTRIBUTE.findall(line))
        if line.startswith(b"<REC"):
            count = int(fields[b"CNT"]) % 2**32  # a wild one must not overflow the status
            self.add(float(fields[b"TIME"]), arrival, log.BOTH, self._eye(fields, b"L"), self._eye(fields, b"R"))
            self.counts["skipped"] += max(count - self._count - 1, 0) if self._count else 0
            self._count = count
        elif fields.get(b"ID") == b"PRODUCT_ID":
            self.details["model"] = fields.get(b"VALUE", b"").decode(errors="replace")

    def _eye(self, fields: dict[bytes, bytes], side: bytes) -> Eye:
        if fields[side + b"POGV"] != b"1":
            return LOST
        metres = fields[side + b"PUPILD"] if fields.get(side + b"PUPILV") == b"1" else "nan"
        return *self._project(float(fields[side + b"POGX"]), float(fields[side + b"POGY"])), 1e3 * float(metres)
