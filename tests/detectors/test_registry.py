import numpy as np
import pytest

import rtgaze
from tests.detectors.own import Side
from tests.helpers import topics


@pytest.mark.parametrize("detector", [Side, "tests.detectors.own:Side"])
def test_a_detector_of_ones_own_runs_with_its_options(detector):
    t = np.arange(100) / 100
    result = rtgaze.detect(t, t, 0 * t, detector=detector, edge=0.495)
    assert result.labels.tolist() == [0] * 50 + [1] * 50
    assert topics(result.messages, "event.") == ["event.unclassified", "event.fixation"]


def test_a_detector_of_ones_own_runs_live():
    with rtgaze.open("sim", detector=Side, edge=-90, seconds=0.1) as gaze:
        assert topics(gaze, "event.") == ["event.fixation"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"detector": "ivy"}, "no detector is called 'ivy'; use one of .*ivt"),
        ({"detector": "nowhere:Thing"}, "cannot load"),
        ({"detector": "os:sep"}, "is not a detector"),
        ({"detector": "ivt", "treshold": 3}, "no option 'treshold'; its options are threshold"),
        ({"detector": "ivt", "threshold": -3}, "> 0.0 for threshold"),
        ({"detector": "ivt", "span": float("nan")}, "for span"),
        ({"eyes": "third"}, "'third' for eyes"),
        ({"window": 0.1}, "for window"),
    ],
)
def test_a_wrong_setting_is_named(settings, words):
    with pytest.raises(rtgaze.Error, match=words):
        rtgaze.Engine(**settings)


@pytest.mark.parametrize("name", [None, "ivt", "ikf", "ibdt"])
def test_the_main_detectors_settle_within_a_quarter_second_even_at_30_hz(name):
    assert 0 < rtgaze.detectors.lookahead(name) <= 0.25 - 1 / 30
