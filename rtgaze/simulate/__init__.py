"""Seeded gaze with known truth."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from rtgaze import plugins
from rtgaze.errors import UsageError
from rtgaze.simulate.movements import Movement
from rtgaze.simulate.tracker import Simulation, Tracker, observe
from rtgaze.simulate.viewer import free_viewing

__all__ = ["Simulation", "Tracker", "simulate"]


def simulate(
    seconds: float | None = None, movements: Iterable[Movement] | None = None, *, seed: int = 0, **tracker: Any
) -> Simulation:
    """The given `movements`, or else free viewing, for at most `seconds`, through a `Tracker` with these options.

    The movements depend on the seed alone, so one viewer can be seen through several trackers.

    >>> simulate(2, rate=60).x.shape
    (120,)
    """
    if not (seconds > 0 if seconds is not None else movements):
        raise UsageError("there is nothing to simulate; give seconds above zero, or a list of movements")
    end = seconds or np.inf
    viewer, noise = np.random.default_rng(seed).spawn(2)
    stream = observe(movements or free_viewing(viewer), plugins.configure(Tracker, tracker, "the simulator"), noise)
    pieces = list(itertools.takewhile(lambda piece: piece.events[0].onset < end, stream))
    samples = np.frombuffer(bytearray().join(piece.samples.data for piece in pieces), pieces[0].samples.dtype)
    count = np.searchsorted(samples["t"], end)
    labels, gaze = np.concatenate([p.labels for p in pieces]), np.concatenate([p.gaze for p in pieces])
    return Simulation(samples[:count], labels[:count], gaze[:count], [piece.events[0] for piece in pieces])
