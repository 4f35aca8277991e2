import numpy as np
import pytest

import rtgaze
from rtgaze import detectors
from rtgaze.labels import PURSUIT, SACCADE
from rtgaze.simulate import simulate
from rtgaze.simulate.viewer import free_viewing
from tests.detectors import naive


@pytest.fixture(params=[(32, 0.05), (64, 0.15), (256, 0.03)], ids=str)
def gaze(request):
    rate, noise = request.param
    seen = simulate(6, free_viewing(np.random.default_rng(rate), pursuits=0.4, blinks=0), rate=rate, noise=noise)
    return seen.t, seen.x, seen.y


@pytest.mark.parametrize(("name", "options"), [("ivt", {}), ("ivt", {"threshold": 70}), ("ikf", {})])
def test_saccades_equal_the_twin(gaze, name, options):
    live, settled = getattr(naive, name)(*gaze, detectors.make(name, **options))
    result = rtgaze.detect(*gaze, detector=name, **options)
    assert settled.sum() > 5
    assert np.array_equal(result.live_labels == SACCADE, live)
    assert np.array_equal(result.labels == SACCADE, settled)


def test_ibdt_equals_its_twin(gaze):
    expected = naive.ibdt(*gaze, detectors.make("ibdt"))
    assert (expected == PURSUIT).sum() > 5
    assert np.array_equal(rtgaze.detect(*gaze, detector="ibdt").live_labels, expected)


@pytest.mark.parametrize("name", ["ivt", "ikf", "ibdt"])
def test_thresholds_follow_the_noise(name):
    random = np.random.default_rng(0)
    t = np.arange(3600) / 60
    x, y = random.normal(0, 0.5, (2, len(t)))
    x[t >= 30] += 10
    result = rtgaze.detect(t, x, y, detector=name)
    assert result.labels[1800] == SACCADE
    assert (result.labels == SACCADE).mean() < 0.01
