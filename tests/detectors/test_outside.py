"""Fixation samples on real recordings, against other people's implementations."""

import numpy as np
import pytest

import rtgaze
from rtgaze.evaluate import load
from rtgaze.labels import FIXATION
from tools import outside


def films(shared, count):
    return [r[:3] for r in load(sorted((shared / "corpus/validation/hollywood2").glob("*.npz"))[::40][:count])]


def test_idt_agrees_with_pymovements(shared):
    pytest.importorskip("pymovements")
    assert outside.agreement(films(shared, 6), outside.by_pymovements, detector="idt", plain=True) >= 0.98


def test_i2mc_agrees_with_its_package(shared):
    pytest.importorskip("I2MC")
    assert outside.agreement(films(shared, 3), outside.by_i2mc, detector="i2mc") >= 0.95


def vendor_agreement(recording, labels, x):
    return ((labels == FIXATION) == (recording.vendor_labels == FIXATION))[~np.isnan(x)].mean()


@pytest.mark.parametrize("name", ["mono250", "mono2000", "monoRemote500", "bino1000", "binoRemote250", "binoRemote500"])
def test_eyelink_agrees_with_the_trackers_own_events(shared, name):
    recording = rtgaze.read(shared / f"files/eyelink_asc/cili_{name}.asc")
    eyes = "left" if "bino" in name else "combined"  # the tracker parses each eye by itself
    labels = rtgaze.replay(recording, detector="eyelink", eyes=eyes).labels
    assert vendor_agreement(recording, labels, recording.x) >= 0.95


@pytest.mark.parametrize("name", ["300hz_comma", "300hz_right_eye_comma", "120hz_comma"])
def test_tobii_agrees_with_pro_labs_own_events(shared, name):
    recording = rtgaze.read(shared / f"files/tobii_prolab/{name}.tsv")
    result, x = rtgaze.replay(recording, detector="tobii"), recording.x
    if name == "120hz_comma":  # exported with a moving average, and a strict average of the eyes
        samples = np.concatenate([entry for entry in recording.log() if isinstance(entry, np.ndarray)])
        x, y = ((samples[f"left_{axis}"] + samples[f"right_{axis}"]) / 2 for axis in "xy")
        result = rtgaze.detect(recording.t, x, y, detector="tobii", reduction="mean")
    assert vendor_agreement(recording, result.labels, x) >= 0.95
