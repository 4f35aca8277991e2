"""Pupil Labs' Neon, through the real-time API of its Companion app. Its simple client skips samples, so not that."""

import asyncio
import logging
import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.extras import require
from rtgaze.geometry import Screen
from rtgaze.vendors import NEON_CAMERA, Camera
from rtgaze_drivers.parts.driver import LARGEST_BURST, Driver, DriverOptions, host_and_port
from rtgaze_drivers.parts.points import LOST, Point, around, mean_pupil

PROBE_PERIOD = 2.0
ECHOES = 10  # in each probe
FIRST_REPORT = 10.0  # seconds that the phone may take to send the report without which its packets have no time
SHUT = 2.0  # millimetres between the lids; Neon goes on estimating gaze through a blink

_API = "pupil_labs.realtime_api"


class Neon(Driver):
    """`neon`, `neon:HOST` or `neon:HOST:PORT`."""

    SILENT = "the phone answers, but no gaze arrives; let UDP through this machine's firewall"

    def __init__(self, address: str, screen: Screen | None, options: DriverOptions) -> None:
        super().__init__(address, None, options)  # gaze moves with the head, and says nothing of any screen
        self._host, self._port = host_and_port(address, "neon.local", 8080)
        self._device = require(f"{_API}.device", "neon").Device
        self._streamer = require(f"{_API}.streaming.gaze", "neon").RTSPGazeStreamer
        self._estimator = require(f"{_API}.time_echo", "neon").TimeOffsetEstimator
        for name in (_API, "aiortsp"):  # they log a traceback for each fault that we count and report
            logging.getLogger(name).addHandler(logging.NullHandler())
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()  # from the client's thread to ours
        self._thread: threading.Thread | None = None
        self._stop = threading.Event()
        self.open()

    def connect(self, patience: float) -> None:
        try:
            asyncio.run(asyncio.wait_for(self._describe(), patience))
        except Error:
            raise
        except Exception as error:
            raise Error(
                f"no Neon answers at {self._host}:{self._port} ({type(error).__name__}); "
                "open the Companion app, and take the address from its Stream page"
            ) from None

    def begin(self) -> None:
        self._first_due = time.perf_counter() + FIRST_REPORT
        self._stop.clear()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)
        self._thread.start()

    def receive(self, timeout: float) -> None:
        if time.perf_counter() < self._first_due:
            self.is_alive()
        with suppress(queue.Empty):
            self._jobs.get(timeout=timeout)()
            for _ in range(min(self._jobs.qsize(), LARGEST_BURST)):
                self._jobs.get_nowait()()

    def disconnect(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()
        self._thread, self._jobs = None, queue.SimpleQueue()

    async def _describe(self) -> None:
        async with self._device(self._host, self._port) as device:
            status = await device.get_status()
            if not (url := status.direct_gaze_sensor().url):
                raise Error("the phone has no glasses plugged in; plug them in, and wait for the app to show them")
            self._url, self._echo_port = url, status.phone.time_echo_port
            try:
                lens = await device.get_calibration()
                matrix, distortion = lens.scene_camera_matrix, lens.scene_distortion_coefficients
                self._camera = Camera.from_matrix(NEON_CAMERA.px, matrix, distortion, False)
            except Exception:  # older apps do not serve it
                self._camera = NEON_CAMERA
        self.details |= {"frame": "scene camera", "camera": "nominal" if self._camera is NEON_CAMERA else "calibrated"}
        await self._probe()

    async def _probe(self) -> None:
        if not self._echo_port:
            return
        with suppress(OSError, asyncio.TimeoutError):  # arrivals then stand in
            estimating = self._estimator(self._host, self._echo_port).estimate(ECHOES, None, _milliseconds)
            if found := await asyncio.wait_for(estimating, 1):
                trip, offset = min(zip(*(estimate.measurements for estimate in found), strict=True))
                doubt = trip / 2 + 1  # both clocks are read in whole milliseconds
                self._jobs.put(partial(self.device_clock.probed, 0, (offset - doubt) / 1e3, (offset + doubt) / 1e3))

    async def _serve(self) -> None:
        asyncio.get_running_loop().set_exception_handler(lambda *_: None)  # the stream's end tells of any failure
        streaming, probing = asyncio.ensure_future(self._stream()), asyncio.ensure_future(self._keep_probing())
        while not (self._stop.is_set() or streaming.done()):
            await asyncio.wait([streaming], timeout=0.1)
        self._jobs.put(_stream_ended)
        probing.cancel()
        streaming.cancel()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()}, timeout=1)  # for the client's goodbye

    async def _keep_probing(self) -> None:
        while True:
            await asyncio.sleep(PROBE_PERIOD)
            await self._probe()

    async def _stream(self) -> None:
        async with self._streamer(self._url, log_level=logging.CRITICAL) as streamer:
            while True:
                try:
                    async for datum in streamer.receive():
                        self._jobs.put(partial(self._add, datum, time.perf_counter()))
                    return
                except KeyError:  # a payload of no known length; the packets after it are still queued
                    self._jobs.put(partial(self.counts.update, ["garbage"]))

    def _add(self, datum: Any, arrival: float) -> None:
        self._first_due = -math.inf
        t, pupils = datum.timestamp_unix_seconds, _of_eyes(datum, "pupil_diameter_{}")
        if hasattr(datum, "left"):
            gazes = self._degrees(*datum.left), self._degrees(*datum.right)
        elif hasattr(datum, "mono_left_x"):
            own = map(self._degrees, _of_eyes(datum, "mono_{}_x"), _of_eyes(datum, "mono_{}_y"))
            gazes = around(self._degrees(datum.x, datum.y), *own)
        else:
            point = (*self._degrees(datum.x, datum.y), mean_pupil(*pupils))
            left, right = ((math.nan, math.nan, pupil) for pupil in pupils)
            self.add(t, arrival, 0, *((left, right, point) if _is_open(datum) else ()))
            return
        left, right = ((*gaze, pupil) if _is_open(datum) else LOST for gaze, pupil in zip(gazes, pupils, strict=True))
        self.add(t, arrival, log.BOTH, left, right)

    def _degrees(self, x: float, y: float) -> Point:
        right, up = self._camera.to_degrees(x, y)
        return float(right), float(up)


def _of_eyes(datum: Any, field: str) -> list[float]:
    """Which fields there are depends on the app's settings."""
    return [getattr(datum, field.format(side), math.nan) for side in ("left", "right")]


def _is_open(datum: Any) -> bool:
    return datum.worn and not all(aperture < SHUT for aperture in _of_eyes(datum, "eyelid_aperture_{}"))


def _milliseconds() -> int:
    return time.perf_counter_ns() // 1_000_000


def _stream_ended() -> None:
    raise Error("the phone ended the gaze stream; check that the Companion app is open")
