"""Pupil Labs' Core, through the network API of Pupil Capture or Pupil Service."""

import math
import struct
import time
from contextlib import suppress
from typing import Any

import msgspec
import zmq

from rtgaze import log
from rtgaze.entries import UNREADABLE
from rtgaze.errors import Error
from rtgaze.files.parts.frames import Frame
from rtgaze.geometry import Screen
from rtgaze.live.sockets import LARGEST_FRAME, is_readable
from rtgaze_drivers.parts.driver import LARGEST_BURST, LARGEST_MESSAGE, Driver, DriverOptions, host_and_port
from rtgaze_drivers.parts.points import NOWHERE, projector
from rtgaze_drivers.parts.pupil_core import Field, PupilEyes, direction

PROBE_PERIOD = 0.5
QUEUED = 100_000  # messages; a full socket would drop the newest
REMEMBERED = 2000  # gaze data whose pupils are kept for the surface's message, which comes a frame later

_MAPPED_FROM = {"01": log.BOTH, "0": log.RIGHT, "1": log.LEFT}  # by the third part of the topic
_IDS = 1, 0  # of the left and the right eye
_SENT = struct.Struct("d")


class PupilOptions(DriverOptions, frozen=True):
    surface: str | None = None  # the name of the surface that is the screen; otherwise gaze is in the scene camera
    camera_degrees: Field = None


class Pupil(Driver):
    """`pupil`, `pupil:HOST` or `pupil:HOST:PORT`."""

    Options = PupilOptions
    SILENT = "Pupil Capture answers, but sends no gaze until it is calibrated; calibrate it, with the eye windows open"

    def __init__(self, address: str, screen: Screen | None, options: PupilOptions) -> None:
        super().__init__(address, screen, options)
        self._host, self._port = host_and_port(address, "127.0.0.1", 50020)
        self._surface = options.surface
        if self._surface:
            self._project = projector(Frame("norm", "bottom-left"), screen)
        else:
            self.screen = None  # gaze moves with the head, and says nothing of any screen
        self._eyes = PupilEyes(options.camera_degrees)
        self._pupils: dict[float, list[float]] = {}
        self._gaze_heard = -math.inf
        self.details["frame"] = "surface" if self._surface else "scene camera"
        self.open()

    def connect(self, patience: float) -> None:
        self._context = zmq.Context()
        self._context.setsockopt(zmq.MAXMSGSIZE, LARGEST_FRAME)
        # Not REQ, which is stuck after a request that goes unanswered.
        self._remote = self._context.socket(zmq.DEALER)
        self._remote.connect(f"tcp://{self._host}:{self._port}")
        self._sub_port = b""
        deadline = time.perf_counter() + patience
        for request in (b"SUB_PORT", b"t", b"t", b"t"):
            self._ask(request)
            if not self._remote.poll(int(1e3 * max(deadline - time.perf_counter(), 0))):
                break
            self._hear_reply()
        if not self._sub_port:
            raise Error(
                f"Pupil Capture does not answer at {self._host}:{self._port}; "
                "start it, and check the port in its Network API plugin"
            )

    def begin(self) -> None:
        self._stream = self._context.socket(zmq.SUB)
        self._stream.rcvhwm = QUEUED
        for topic in ["gaze."] + [f"surfaces.{self._surface}"] * bool(self._surface):
            self._stream.subscribe(topic)
        self._stream.connect(f"tcp://{self._host}:{int(self._sub_port)}")
        self._poller, self._probe_due = zmq.Poller(), 0.0
        for socket in (self._remote, self._stream):
            self._poller.register(socket, zmq.POLLIN)

    def receive(self, timeout: float) -> None:
        if (now := time.perf_counter()) > self._probe_due:
            self._probe_due = now + PROBE_PERIOD
            self._ask(b"t")
            self._ask(b"SUB_PORT")
        self._poller.poll(math.ceil(1e3 * timeout))
        for _ in range(LARGEST_BURST):
            if is_readable(self._remote):
                self._hear_reply()
            elif is_readable(self._stream):
                try:
                    self._read(*self._stream.recv_multipart()[:2])
                except (*UNREADABLE, LookupError, TypeError, AttributeError, struct.error):
                    self.counts["garbage"] += 1
            else:
                return

    def disconnect(self) -> None:
        self._context.destroy(0)

    def why_silent(self) -> str:
        if self._surface and not self.problem and time.perf_counter() - self._gaze_heard < 1:
            return f"the surface {self._surface!r} is not seen; check its name, and that its markers are in view"
        return super().why_silent()

    def _ask(self, request: bytes) -> None:
        """A reply comes back in the envelope of its request, so that says what was asked, and when."""
        with suppress(zmq.Again):
            self._remote.send_multipart([_SENT.pack(time.perf_counter()) + request, b"", request], zmq.NOBLOCK)

    def _hear_reply(self) -> None:
        frames, received = self._remote.recv_multipart(), time.perf_counter()
        try:
            envelope, _, reply = frames
            value, (sent,) = float(reply), _SENT.unpack_from(envelope)
        except (ValueError, struct.error):
            self.counts["garbage"] += 1
            return
        self.is_alive()
        if envelope[_SENT.size :] == b"t":
            self.device_clock.probed(value, sent, received)
        elif self._sub_port not in (b"", reply):
            raise Error("Pupil Capture has restarted; it may need calibrating again")
        else:
            self._sub_port = reply

    def _read(self, topic: bytes, payload: bytes) -> None:
        if len(payload) > LARGEST_MESSAGE:
            raise ValueError
        datum, arrival = msgspec.msgpack.decode(payload), time.perf_counter()
        if not topic.startswith(b"gaze."):
            for each in datum["gaze_on_surfaces"] if datum["name"] == self._surface else ():
                pupils = self._pupils.get(each["timestamp"], [math.nan] * 2)
                self._add(each, arrival, self._project(*each["norm_pos"]), [NOWHERE] * 2, pupils)
            return
        sizes = {each["id"]: each.get("diameter_3d", each.get("diameter", math.nan)) for each in datum["base_data"]}
        pupils = [float(sizes.get(eye, math.nan)) for eye in _IDS]
        if self._surface:
            self._gaze_heard, self._pupils[datum["timestamp"]] = arrival, pupils
            if len(self._pupils) > REMEMBERED:
                del self._pupils[next(iter(self._pupils))]
        else:
            normals = datum.get("gaze_normals_3d", {})  # old versions have integer keys
            gazes = [direction(normals.get(str(eye), normals.get(eye))) for eye in _IDS]
            self._add(datum, arrival, self._eyes.in_scene(datum.get("gaze_point_3d"), datum["norm_pos"]), gazes, pupils)

    def _add(self, datum: dict[str, Any], arrival: float, point: Any, gazes: Any, pupils: list[float]) -> None:
        t, eyes = float(datum["timestamp"]), _MAPPED_FROM[datum["topic"].split(".")[2]]
        self.add(t, arrival, eyes, *self._eyes.sample(t, eyes, datum["confidence"], point, gazes, pupils))
