"""`rtgaze doctor SOURCE`: what a tracker sends, and what is wrong with it."""

import math
import time
from collections import Counter
from collections.abc import Iterator

import numpy as np

from rtgaze import log
from rtgaze.errors import Error
from rtgaze.live.session import Session
from rtgaze.messages.metrics import Metrics
from rtgaze.messages.status import Status

MOST_LOSS = 0.2  # beyond each of these, there is advice to give
MOST_NOISE = 0.3  # degrees
MOST_LATENCY_MS = 50.0
MOST_OFF_SCREEN = 0.5
DISTANCE_TOLERANCE = 0.1

_TIMING = "clock_offset", "drift_ppm", "connected"


def probe(session: Session, seconds: float) -> None:
    """Print a report; raise if no gaze comes."""
    deadline, latencies = time.perf_counter() + seconds, []
    while time.perf_counter() < deadline and (status := session.status).state not in ("ended", "failed"):
        latencies.append(status.latency_ms)
        time.sleep(0.1)
    messages, samples, status = session.poll(), session.samples(), session.status
    details = (f"{name}={_short(value)}" for name, value in status.device.items() if name not in _TIMING and value)
    print(f"source     {status.source}", *details)
    if status.state == "failed" or not len(samples):
        raise Error(status.error or f"no sample came in {seconds:g} s; check that the tracker is recording")
    metrics = next((message for message in reversed(messages) if isinstance(message, Metrics)), None)
    rate, loss, noise = (metrics.rate_hz, metrics.loss, metrics.precision) if metrics else [math.nan] * 3
    latency = float(np.median([value for value in latencies if not math.isnan(value)] or [math.nan]))
    events = Counter(message.topic[6:] for message in messages if message.topic.startswith("event."))
    offset, drift = (status.device.get(name, math.nan) for name in _TIMING[:2])
    clock = "the source's own" if math.isnan(offset) else f"the host's is {offset:+.4f} s from the device's"
    dropped = ", ".join(f"{count} {name}" for name, count in status.dropped.items() if count)
    print(f"rate       {rate:.1f} Hz, from {len(samples)} samples; dropped: {dropped or 'none'}")
    print(f"loss       {loss:.1%} of the time", *_eyes(samples), sep="; ")
    print(
        "noise     ", "no fixation to measure it in" if math.isnan(noise) else f"{noise:.3f} degrees RMS in fixations"
    )
    print(f"clock      {clock}" + ("" if math.isnan(drift) else f", which drifts {drift:+.0f} ppm"))
    print(f"latency    {latency:.1f} ms from a sample's stamp to its message")
    print("events    ", ", ".join(f"{count} {name}" for name, count in events.most_common()) or "none")
    for advice in list(_advice(status, samples, loss, noise, latency)) or ["none; all looks well"]:
        print("advice    ", advice)


def _short(value: object) -> str:
    """Quoted, since a device's text must not drive the terminal."""
    return f"{value:.4g}" if isinstance(value, float) else repr(value)


def _eyes(samples: log.Samples) -> Iterator[str]:
    for side, bit in (("left", log.LEFT), ("right", log.RIGHT)):
        if len(own := samples[samples["eyes"] & bit > 0]):
            yield f"the {side} eye in {np.isnan(own[f'{side}_x']).mean():.1%} of its samples"
    if np.isnan(samples["pupil"]).all():
        yield "no pupil size"


def _advice(status: Status, samples: log.Samples, loss: float, noise: float, latency: float) -> Iterator[str]:
    tracked = samples[~np.isnan(samples["x"])]
    if status.error:
        yield status.error
    if status.dropped["out_of_range"] > len(samples) / 2:
        yield "positions are beyond 180 degrees; check their units"
    elif loss > MOST_LOSS:
        yield "much gaze is lost; check that someone is in view, the lighting, and the calibration"
    if noise > MOST_NOISE:
        yield "gaze is noisy; check the camera's focus, reflections from glasses, and the screen's geometry"
    if latency > MOST_LATENCY_MS:
        yield "samples come late for gaze-contingent work; use a cable, and turn off the tracker's smoothing"
    if screen := status.screen:
        across, down = screen.from_degrees(tracked["x"], tracked["y"], "norm")
        if np.count_nonzero((abs(across - 0.5) > 0.5) | (abs(down - 0.5) > 0.5)) > MOST_OFF_SCREEN * len(tracked):
            yield "most gaze is off the screen; check --screen, the units and the calibration"
        elif len(tracked) and max(across.max(), down.max()) < 0.002:
            yield "all gaze is in the top left pixels; the positions may be fractions of the screen, not pixels"
        measured = status.device.get("distance_mm", math.nan)
        if abs(measured / screen.distance_mm - 1) > DISTANCE_TOLERANCE:
            yield f"the tracker puts the eyes {measured:.0f} mm from the screen; correct --distance-mm"
