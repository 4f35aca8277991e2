import numpy as np
import pytest

import rtgaze
from rtgaze import Circle
from tests.triggers.test_boundary import path

REGIONS = [Circle("a", -8, 0, 2), Circle("between", 0, 0, 2), Circle("b", 8, 0, 2)]


def looking(*stays):
    corners, t = [], 0.0
    for x, y, seconds in stays:
        corners += [(t, x, y), (t + seconds, x, y)]
        t += seconds + 0.04
    return path(*corners)


def test_the_measures_of_each_region():
    engine = rtgaze.Engine("ivt")
    engine.set_regions(REGIONS)
    gaze = looking((0, 9, 0.5), (-9.5, 0, 0.3), (-6.5, 0, 0.2), (8, 0, 0.4), (-8, 0, 0.7))
    summary = rtgaze.summarise_regions(engine.push(*gaze) + engine.flush())
    assert summary["a"][:-1] == pytest.approx((0.54, 0.3, 3, 2, 0.6, 1.2, 0.75), abs=0.025, rel=0.04)
    assert summary["b"][:-1] == pytest.approx((1.12, 0.4, 1, 1, 0.4, 0.4, 0.25), abs=0.025)
    assert (summary["a"].transitions, summary["b"].transitions) == ({"b": 1}, {"a": 1})
    assert (summary["between"].visits, summary["between"].total_dwell) == (0, 0)
    assert np.isnan(summary["between"].first_fixation)


def test_a_fixation_counts_only_while_its_region_is_set():
    engine, (t, x, y) = rtgaze.Engine("ivt"), looking((8, 0, 4))
    messages = engine.push(t[:100], x[:100], y[:100]) + engine.set_regions(REGIONS)
    messages += engine.push(t[100:400], x[100:400], y[100:400]) + engine.set_regions([])
    summary = rtgaze.summarise_regions(messages + engine.push(t[400:], x[400:], y[400:]) + engine.flush())["b"]
    assert (summary.first_fixation, summary.total_dwell) == pytest.approx((0, 0.6))
