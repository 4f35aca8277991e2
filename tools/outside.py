"""Fixations by outside implementations, for the tests and the benchmark to hold ours against."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

import rtgaze
from rtgaze.detectors.i2mc import I2MC
from rtgaze.detectors.idt import IDT
from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION

Gaze = tuple[Floats, Floats, Floats]
Mask = NDArray[np.bool_]


def by_pymovements(gaze: Gaze) -> Mask:
    """Its I-DT's fixation samples, with the defaults of `idt`."""
    from pymovements.events import idt

    t, x, y = gaze
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        count = round(IDT().duration / np.median(np.diff(t)))
        events = idt(np.column_stack([x, y]), minimum_duration=count, dispersion_threshold=IDT().dispersion).frame
    return _mask(len(t), events["onset"], events["offset"])


def by_i2mc(gaze: Gaze) -> Mask:
    """The I2MC package's fixation samples, with the defaults that it shares with `i2mc`."""
    import I2MC as package

    t, x, y = gaze
    np.random.seed(0)
    options = {"xres": 40, "yres": 30, "missingx": np.nan, "missingy": np.nan, "maxMergeDist": I2MC().merge_distance}
    options["freq"] = round(1 / np.median(np.diff(t)), -1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = package.I2MC({"time": 1e3 * t, "L_X": x.copy(), "L_Y": y.copy()}, options, logging=False)[0]
    return _mask(len(t), found["start"], found["end"])


def _mask(count: int, firsts: Any, lasts: Any) -> Mask:
    mask = np.zeros(count, bool)
    for first, last in zip(firsts, lasts, strict=True):
        mask[int(first) : int(last) + 1] = True
    return mask


def fixations(gaze: Gaze, **settings: Any) -> Mask:
    return np.asarray(rtgaze.detect(*gaze, **settings).labels == FIXATION)


def agreement(recordings: list[Gaze], theirs: Any, **settings: Any) -> float:
    """The share of tracked samples that both call fixation, or neither does."""
    same = [(theirs(gaze) == fixations(gaze, **settings))[~np.isnan(gaze[1])] for gaze in recordings]
    return float(np.concatenate(same).mean())
