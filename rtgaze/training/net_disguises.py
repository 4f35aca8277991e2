"""Altering gaze, so that the network learns eye movements rather than recordings or trackers."""

import numpy as np
from scipy.signal import lfilter

from rtgaze.geometry import Floats
from rtgaze.simulate.movements import Points
from rtgaze.training.net_simulated import Random, between

RATES = (30, 30, 50, 60, 60, 60, 60, 90, 120, 150, 200, 250, 300, 500, 1000, 1000, 2000)
KNOTS = 0.4  # seconds between the points at which a bend is drawn


def white(count: int, random: Random) -> Points:
    return random.standard_normal(2 * count).view(np.complex128)


def turned(gaze: Points, random: Random) -> Points:
    """Mirrored, scaled and turned. Mostly only a little, as up and down differ for lids and for pursuit."""
    turn = random.uniform(0, 2 * np.pi) if random.random() < 0.06 else random.normal(0, 0.1)
    return np.asarray((gaze if random.random() < 0.5 else -gaze.conj()) * np.exp(random.normal(0, 0.05) + 1j * turn))


def bent(t: Floats, gaze: Points, random: Random) -> Points:
    """Each step turned and stretched by a slowly changing amount, so that no path can be learnt by heart."""
    knots = np.arange(t[0], t[-1] + KNOTS, KNOTS)
    bends = np.exp(0.14 * random.standard_normal(len(knots)) + 0.25j * random.standard_normal(len(knots)))
    steps = np.nan_to_num(np.diff(gaze, prepend=gaze[0]))
    drift = np.interp(t, knots, np.cumsum(white(len(knots), random)) * 0.1 * KNOTS)
    return np.asarray(gaze + np.cumsum(steps * (np.interp(t, knots, bends) - 1)) + drift)


def sampling(seconds: float, random: Random) -> tuple[Floats, Floats, float]:
    """Another tracker's moments of measuring, its stamps for them, and its interval. Time is stretched a little."""
    interval, pace = between(random, 0.95, 1.05) / RATES[random.integers(len(RATES))], between(random, 0.87, 1.15)
    frames = np.arange(max(seconds / (interval * pace), 1.0))
    if random.random() < 0.15:  # uneven
        frames += random.random(len(frames)) * random.uniform(0, 0.8)
    if random.random() < 0.1:  # with rows missing
        frames = frames[(random.random(len(frames)) > random.uniform(0, 0.1)) | (frames < 1)]
    late = random.uniform(0, 0.2, len(frames)) if random.random() < 0.1 else 0.0  # stamped on arrival
    return frames * interval * pace, (frames + late) * interval, interval


def spoilt(gaze: Points, interval: float, random: Random) -> Points:
    """With a tracker's faults: white and filtered noise, spikes, a coarse grid, and lost samples."""
    count, most = len(gaze), 0.4 if interval > 0.007 else 0.15
    if random.random() < 0.85:
        noise = white(count, random) * between(random, most / 80 if random.random() < 0.5 else most / 6, most)
        gaze = gaze + (noise.real + 1j * noise.imag * between(random, 0.7, 1.4))
    if random.random() < 0.25:
        kept = np.exp(-interval / between(random, 0.002, 0.04))
        noise = lfilter([np.sqrt(1 - kept**2)], [1, -kept], white(count, random))
        gaze = gaze + noise * between(random, 0.01, most / 3)
    if random.random() < 0.1:
        gaze = gaze + white(count, random) * (random.random(count) < interval) * between(random, 0.1, 1.5)
    if random.random() < (0.2 if interval > 0.012 else 0.05):
        grid = between(random, most / 3, 2 * most)
        gaze = np.round(gaze / grid + complex(*random.random(2))) * grid
    if random.random() < 0.1:
        gaze = np.where(random.random(count) < between(random, 0.005, 0.2), np.nan, gaze)
    if random.random() < 0.08:
        late = np.arange(count) - random.integers(count)
        gaze = np.where((late >= 0) & (late < between(random, 0.03, 1) / interval), np.nan, gaze)
    return gaze
