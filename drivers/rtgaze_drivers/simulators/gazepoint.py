"""Gazepoint Control."""

import re
import socket
from contextlib import suppress
from typing import ClassVar

from rtgaze.geometry import Floats
from rtgaze_drivers.simulators.base import FAULTS, LOOPBACK, Eye, Simulator
from rtgaze_drivers.simulators.server import Server


class GazepointControl(Simulator):
    PORT = 4242
    FAULTS: ClassVar[dict[str, str]] = FAULTS | {
        "split-lines": "lines are split across reads, and merged",
        "missing-spaces": "attributes run together",
        "acks": "replies come among the records",
        "time-restart": "TIME starts again from zero, as after a calibration",
        "garbage": "a line of noise, and a line of 2 MB",
    }

    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return self.screen.from_degrees(x, y, "norm")  # negative beyond the screen

    def up(self) -> None:
        self._client: socket.socket | None = None
        self._enabled: set[str] = set()
        self._held = b""
        self._server = Server(self.port, self._talk)
        self.port = self._server.port
        self.source = f"gazepoint:{LOOPBACK}:{self.port}"

    def down(self) -> None:
        self._server.close()

    def has_client(self) -> bool:
        return self._client is not None

    def strike(self) -> None:
        if "time-restart" in self.faults:
            self.epoch -= self.clock()
        if "garbage" in self.faults:
            self._write(b'\xff\x00<REC TIME="\r\n<REC ' + b" " * (2 << 20) + b"/>\r\n")

    def send(self, host_t: float, left: Eye, right: Eye) -> None:
        groups: dict[str, dict[str, object]] = {
            "COUNTER": {"CNT": self.sent + 1},
            "TIME": {"TIME": f"{self.clock(host_t):.5f}"},
        }
        for side, eye in (("LEFT", left), ("RIGHT", right)):
            (x, y, pupil), valid, first = eye if eye.is_tracked else (0, 0, 0), int(eye.is_tracked), side[0]
            groups[f"POG_{side}"] = {f"{first}POGX": f"{x:.5f}", f"{first}POGY": f"{y:.5f}", f"{first}POGV": valid}
            groups[f"EYE_{side}"] = {f"{first}PUPILD": f"{pupil / 1e3:.5f}", f"{first}PUPILV": valid}
        fields = [f'{k}="{v}"' for group in groups if group in self._enabled for k, v in groups[group].items()]
        line = f"<REC {('' if self.every(2, 'missing-spaces') else ' ').join(fields)} />\r\n"
        if self.every(10, "acks"):
            line += '<ACK ID="USER_DATA" VALUE="0" />\r\n'
        self._write(line.encode(), keep=self.sent * 37 % len(line) if "split-lines" in self.faults else 0)

    def flush(self) -> None:
        self._write(b"")

    def _write(self, data: bytes, keep: int = 0) -> None:
        data = self._held + data
        self._held = data[len(data) - keep :]
        with suppress(OSError):
            if client := self._client:
                client.sendall(data[: len(data) - keep])

    def _talk(self, connection: socket.socket) -> None:
        try:
            with connection.makefile("r") as requests:
                for request in requests:
                    fields = dict(re.findall(r'(\w+)="([^"]*)"', request))
                    name, value = fields.get("ID", ""), 'STATE="1"' if "STATE" in fields else 'VALUE="simulated"'
                    connection.sendall(f'<ACK ID="{name}" {value} />\r\n'.encode())
                    if fields.get("STATE") == "1":
                        self._enabled.add(name.removeprefix("ENABLE_SEND_"))
                    if name == "ENABLE_SEND_DATA":
                        self._client = connection if fields.get("STATE") == "1" else None
        finally:
            if self._client is connection:
                self._client = None
