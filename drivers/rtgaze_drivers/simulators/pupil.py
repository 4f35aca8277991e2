"""Pupil Capture: Pupil Remote on one port, and its publisher on another."""

import math
import threading
from typing import Any, ClassVar

import msgspec
import numpy as np
import zmq

from rtgaze.geometry import Floats, degrees_to_ray
from rtgaze_drivers.simulators.base import FAULTS, LOOPBACK, Eye, Simulator, midpoint
from rtgaze_drivers.simulators.server import port_in_use

FRAME = 1 / 30  # seconds between scene frames
CAMERA_DEGREES = 103, 54
SURFACE = "screen"
MONOCULAR_OFFSET = 1.5  # degrees between what one eye's mapping says and what both say


def ray(eye: Eye, length: float = 1.0) -> list[float]:
    """In the scene camera's axes, where y is down."""
    right, up, ahead = degrees_to_ray(eye.x, eye.y)
    return [float(right) * length, -float(up) * length, float(ahead) * length]


def in_image(eye: Eye) -> list[float]:
    return [0.5 + eye.x / CAMERA_DEGREES[0], 0.5 + eye.y / CAMERA_DEGREES[1]]


class PupilCapture(Simulator):
    PORT = 50020
    FORMS = "3d", "2d", "surface"
    FAULTS: ClassVar[dict[str, str]] = FAULTS | {
        "bursts": "gaze comes once for each scene frame",
        "mixed-topics": "runs of gaze are mapped from one eye, with an offset",
        "backward-stamps": "some samples come late, after newer ones",
        "junk": "an eye gives wild positions of low confidence",
        "uncalibrated": "only pupils are sent, and no gaze",
        "surface-drop-out": "the surface is out of view for a second",
        "clock-reset": "another client sets the clock",
        "garbage": "a message of noise, and a message of 2 MB",
    }

    def place(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        return x, y

    def up(self) -> None:
        self._context, self._off = zmq.Context(), threading.Event()
        remote, self._publisher = self._context.socket(zmq.REP), self._context.socket(zmq.XPUB)
        try:
            remote.bind(f"tcp://{LOOPBACK}:{self.port or '*'}")
        except zmq.ZMQError as error:
            self._context.destroy(0)
            raise port_in_use(self.port, error) from None
        self.port = int(remote.last_endpoint.rpartition(b":")[2])  # type: ignore[union-attr, arg-type]
        self._sub_port = self._publisher.bind_to_random_port(f"tcp://{LOOPBACK}")  # a new one at each start
        self._subscribed = False
        self._held: list[dict[str, Any]] = []
        self._late: list[dict[str, Any]] = []
        self._frame = 0
        self.source = f"pupil:{LOOPBACK}:{self.port}"
        self.options = {"2d": {"camera_degrees": "{}x{}".format(*CAMERA_DEGREES)}, "surface": {"surface": SURFACE}}.get(
            self.form, {}
        )
        self._answerer = threading.Thread(target=self._answer, args=[remote], daemon=True)
        self._answerer.start()

    def down(self) -> None:
        self._off.set()
        self._answerer.join()
        self._context.destroy(100)

    def has_client(self) -> bool:
        while self._publisher.poll(0):
            self._subscribed = self._publisher.recv().startswith(b"\x01")
        return self._subscribed

    def strike(self) -> None:
        if "clock-reset" in self.faults:
            self.flush()
            self.epoch -= self.clock() + 100  # Pupil's time may be negative
        if "garbage" in self.faults:
            self._publisher.send_multipart([b"gaze.3d.01.", b"\xc1"])
            self._publish({"topic": "gaze.3d.01.", "padding": bytes(2 << 20)})

    def send(self, host_t: float, left: Eye, right: Eye) -> None:
        t, eyes = self.clock(host_t), {key: eye for key, eye in (("0", right), ("1", left)) if eye.is_tracked}
        if "uncalibrated" in self.faults:
            self._publish({"topic": "pupil.0.2d", "id": 0, "timestamp": t, "confidence": 1.0})
            return
        if (frame := int(self.elapsed / FRAME)) != self._frame:
            self._frame = frame
            self.flush()
        point = midpoint(left, right)
        if "mixed-topics" in self.faults and len(eyes) == 2 and self.elapsed % 0.5 > 0.4:
            del eyes["1"]
            point = point._replace(x=point.x + MONOCULAR_OFFSET)
        wild = Eye(40 * math.sin(self.sent), 30 * math.cos(3 * self.sent), 0.5)
        # Nothing but its confidence marks a blink.
        datum = self._datum(t, eyes, point, 0.98) if eyes else self._datum(t, {"0": wild, "1": wild}, wild, 0.1)
        (self._late if self.every(50, "backward-stamps") else self._held).append(datum)
        if self._late and t - self._late[0]["timestamp"] > 0.03:
            self._held.append(self._late.pop(0))
        if self.every(20, "junk"):
            self._held.append(self._datum(t + 0.2 / self.rate, {"1": wild}, wild, 0.2))
        if "bursts" not in self.faults and self.form != "surface":
            self.flush()

    def flush(self) -> None:
        held, self._held = self._held, []
        seen = [datum.pop("on_surface") for datum in held]
        for datum in held:
            self._publish(datum)
        if self.form == "surface" and not self.during("surface-drop-out"):
            self._publish({"topic": f"surfaces.{SURFACE}", "name": SURFACE, "gaze_on_surfaces": seen})

    def _datum(self, t: float, eyes: dict[str, Eye], point: Eye, confidence: float) -> dict[str, Any]:
        topic = f"gaze.{'2d' if self.form == '2d' else '3d'}.{''.join(eyes)}."
        size = "diameter" if self.form == "2d" else "diameter_3d"
        pupils = [{"id": int(key), "timestamp": t, size: eye.pupil} for key, eye in eyes.items()]
        datum: dict[str, Any] = {"topic": topic, "timestamp": t, "confidence": confidence}
        place = np.array(self.screen.from_degrees(point.x, point.y, "norm-up")).tolist()
        datum["on_surface"] = datum | {"topic": f"{topic}_on_surface", "norm_pos": place, "base_data": [topic, t]}
        datum |= {"norm_pos": in_image(point), "base_data": pupils}
        if self.form != "2d":
            normals = {key: ray(eye) for key, eye in eyes.items()}
            datum["gaze_point_3d"] = ray(point, 500)
            datum |= {"gaze_normals_3d": normals} if len(eyes) == 2 else {"gaze_normal_3d": normals.popitem()[1]}
        return datum

    def _publish(self, datum: dict[str, Any]) -> None:
        self._publisher.send_multipart([datum["topic"].encode(), msgspec.msgpack.encode(datum)])

    def _answer(self, remote: zmq.Socket[bytes]) -> None:
        while not self._off.is_set():
            if remote.poll(20):
                request = remote.recv_multipart()[0]
                replies = {b"t": repr(self.clock()), b"SUB_PORT": str(self._sub_port), b"v": "3.5.1"}
                remote.send_string(replies.get(request, "Unknown command."))
        remote.close(0)
