"""The Neon Companion app: its status over HTTP, its gaze over RTSP and RTP, and its time echo."""

import json
import math
import re
import socket
import struct
import time
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from rtgaze.geometry import Floats, degrees_to_ray
from rtgaze.vendors import NEON_CAMERA
from rtgaze_drivers.simulators.base import FAULT_LENGTH, FAULTS, LOOPBACK, Eye, Simulator, midpoint
from rtgaze_drivers.simulators.server import Server

RTP_RATE, RTP_TYPE, STREAM_ID = 90_000, 99, 0x4E454F4E
NTP_EPOCH = 2_208_988_800  # seconds from 1900 to 1970
REPORT_PERIOD = 0.5
FOCAL, CENTRE = 890.0, (810.0, 590.0)  # of the simulated camera, which does not distort
CALIBRATION_BYTES = 803

_SDP = f"v=0\r\ns=gaze\r\nm=application 0 RTP/AVP {RTP_TYPE}\r\n" + (
    f"a=rtpmap:{RTP_TYPE} com.pupillabs.gaze1/{RTP_RATE}\r\na=control:track\r\n"
)


def through_nominal_camera(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    (across, down), (left, top) = NEON_CAMERA.focal, NEON_CAMERA.centre
    return left + np.radians(x) * across, top - np.radians(y) * down


class NeonCompanion(Simulator):
    PORT = 8080
    FORMS = "eyelids", "gaze", "dual", "both", "eye-state", "all"  # payloads of 89, 9, 17, 25, 65 and 105 bytes
    FAULTS: ClassVar[dict[str, str]] = FAULTS | {
        "late-report": "the first sender report is a second late, so the client discards what came before",
        "packet-loss": "some packets never arrive",
        "reordering": "some packets swap places",
        "silent-end": "the stream stops without a word, until the client asks anew",
        "not-worn": "the glasses are off for a second",
        "rtp-wrap": "the 32-bit stamp wraps",
        "old-app": "there is no calibration and no time echo",
        "garbage": "a payload of unknown length",
    }

    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return x, y  # pixels come later, since their mean is not the mean of the eyes

    def up(self) -> None:
        self.epoch += time.time() + 3.7 - self.clock()  # a phone keeps Unix time, roughly
        self._client: tuple[int, int] | None = None  # its ports for packets and for reports
        self._web = Server(self.port, self._serve_http)
        self._rtsp, self._echo = Server(0, self._serve_rtsp), Server(0, self._serve_echo)
        self._sender = socket.socket(type=socket.SOCK_DGRAM)
        self._sender.bind((LOOPBACK, 0))
        self._held = b""
        self._zero = math.nan  # the device's time at RTP stamp 0
        self._last = Eye(0.0, 0.0, 3.0)
        self.port = self._web.port
        self.source = f"neon:{LOOPBACK}:{self.port}"

    def down(self) -> None:
        for part in (self._web, self._rtsp, self._echo, self._sender):
            part.close()

    def has_client(self) -> bool:
        return self._client is not None

    def strike(self) -> None:
        if "garbage" in self.faults:
            self._transmit(self._packet(self.clock(), b"unknown"))
        if "silent-end" in self.faults:
            self._client = None

    def send(self, host_t: float, left: Eye, right: Eye) -> None:
        t = self.clock(host_t)
        if math.isnan(self._zero):
            self._zero = (
                t + self.fault_at + REPORT_PERIOD / 2 - 2**32 / RTP_RATE if "rtp-wrap" in self.faults else t - 100
            )
        if t >= self._report_due and not ("late-report" in self.faults and self.elapsed < FAULT_LENGTH):
            self._report(t)
        packet = self._packet(t, self._payload(left, right))
        if self.every(40, "reordering"):
            self._held = packet
        elif not self.every(30, "packet-loss"):
            self._transmit(packet)
            self.flush()

    def flush(self) -> None:
        if self._held:
            self._transmit(self._held)
            self._held = b""

    def _payload(self, left: Eye, right: Eye) -> bytes:
        """Gaze goes on through a blink. Where the lids are not sent, loss is shown as glasses that are not worn."""
        is_open, has_lids = (point := midpoint(left, right)).is_tracked, self.form in ("eyelids", "all")
        self._last = point = point if is_open else self._last
        left, right, point = (self._in_pixels(eye if eye.is_tracked else point) for eye in (left, right, point))
        state = [left.pupil, *[0.0] * 6, right.pupil, *[0.0] * 6]
        lids, each = [0.0, 0.0, 10.0 if is_open else 0.5] * 2, [*left[:2], *right[:2]]
        rest = {"gaze": [], "dual": right[:2], "both": each, "eye-state": state, "eyelids": state + lids}.get(
            self.form, state + lids + each
        )
        worn = (is_open or has_lids) and not self.during("not-worn")
        return struct.pack(f"!ffB{len(rest)}f", *(left if self.form == "dual" else point)[:2], 255 * worn, *rest)

    def _in_pixels(self, eye: Eye) -> Eye:
        if "old-app" in self.faults:
            x, y = through_nominal_camera(np.array(eye.x), np.array(eye.y))
        else:
            right, up, ahead = degrees_to_ray(eye.x, eye.y)
            x, y = CENTRE[0] + FOCAL * right / ahead, CENTRE[1] - FOCAL * up / ahead
        return Eye(float(x), float(y), eye.pupil)

    def _ticks(self, t: float) -> int:
        return round((t - self._zero) * RTP_RATE)

    def _packet(self, t: float, payload: bytes) -> bytes:
        return struct.pack("!BBHII", 0x80, RTP_TYPE, self.sent % 2**16, self._ticks(t) % 2**32, STREAM_ID) + payload

    def _report(self, t: float) -> None:
        """A sender report ties the packets' stamps to the phone's clock."""
        self._report_due, ticks = t + REPORT_PERIOD, self._ticks(t)
        seconds, fraction = divmod(self._zero + ticks / RTP_RATE, 1)
        ntp = int(seconds) + NTP_EPOCH, int(fraction * 2**32)
        self._transmit(struct.pack("!BBH6I", 0x80, 200, 6, STREAM_ID, *ntp, ticks % 2**32, self.sent, 0), port=1)
        if not self.sent:
            time.sleep(0.05)  # it must be read before the first packet, which goes to another port

    def _transmit(self, packet: bytes, port: int = 0) -> None:
        if client := self._client:
            self._sender.sendto(packet, (LOOPBACK, client[port]))

    def _serve_http(self, connection: socket.socket) -> None:
        old = "old-app" in self.faults
        phone = {"battery_level": 80, "battery_state": "OK", "device_id": "0", "device_name": "simulated"}
        phone |= {
            "ip": LOOPBACK,
            "memory": 1 << 36,
            "memory_state": "OK",
            "time_echo_port": 0 if old else self._echo.port,
        }
        sensor = {"sensor": "gaze", "conn_type": "DIRECT", "connected": True, "ip": LOOPBACK, "port": self._rtsp.port}
        sensor |= {"params": "camera=gaze", "protocol": "rtsp", "stream_error": False}
        status = {"result": [{"model": "Phone", "data": phone}, {"model": "Sensor", "data": sensor}]}
        lens = struct.pack("<B6s9d", 1, b"000000", FOCAL, 0, CENTRE[0], 0, FOCAL, CENTRE[1], 0, 0, 1)
        for request in _requests(connection):
            code, body = "404 Not Found", b"{}"
            if "/api/status " in request:
                code, body = "200 OK", json.dumps(status).encode()
            elif "calibration.bin " in request and not old:
                code, body = "200 OK", lens.ljust(CALIBRATION_BYTES, b"\0")
            head = f"HTTP/1.1 {code}\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
            connection.sendall(head.encode() + body)

    def _serve_rtsp(self, connection: socket.socket) -> None:
        ports = None
        try:
            for request in _requests(connection):
                lines = ["RTSP/1.0 200 OK", *re.findall(r"(?im)^CSeq: \d+", request), "Session: 1;timeout=60"]
                body = _SDP if request.startswith("DESCRIBE") else ""
                if match := re.search(r"client_port=(\d+)-(\d+)", request):
                    ports, own = (int(match[1]), int(match[2])), self._sender.getsockname()[1]
                    lines.append(f"Transport: RTP/AVP;unicast;{match[0]};server_port={own}-{own}")
                lines += ["Public: OPTIONS, DESCRIBE, SETUP, PLAY, TEARDOWN", "Content-Type: application/sdp"]
                connection.sendall("\r\n".join([*lines, f"Content-Length: {len(body)}", "", body]).encode())
                if request.startswith("PLAY"):
                    self._report_due, self._client = -math.inf, ports
        finally:
            if self._client == ports:
                self._client = None

    def _serve_echo(self, connection: socket.socket) -> None:
        while theirs := connection.recv(8):
            connection.sendall(theirs + struct.pack("!Q", int(self.clock() * 1e3)))


def _requests(connection: socket.socket) -> Iterator[str]:
    """The head of each; those of HTTP and RTSP both end in an empty line."""
    with connection.makefile("r", encoding="latin-1") as stream:
        while head := "".join(iter(lambda: stream.readline().removeprefix("\n"), "")):
            yield head
