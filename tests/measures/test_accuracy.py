import numpy as np
import pytest

import rtgaze
from rtgaze import log
from rtgaze.messages.stream import Target


def test_an_eye_that_never_moves_is_judged_against_every_target():
    targets = [Target(0.0, 0.0, 0.0), Target(1.5, 3.0, 4.0), Target(3.0, 0.0, -10.0)]
    still = log.samples(450, t=np.arange(450) / 100, x=0, y=0)
    tables = rtgaze.measure([*targets, still], "accuracy", detector="ivt")
    assert tables.recording["accuracy"].item() == pytest.approx((0 + 5 + 10) / 3, rel=0.01)
