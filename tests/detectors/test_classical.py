import numpy as np
import pytest

import rtgaze
from rtgaze import Circle, Polygon, Rectangle, detectors
from rtgaze.detectors.smoothed import EMISSIONS, TRANSITIONS
from rtgaze.labels import FIXATION, SACCADE, UNCLASSIFIED
from rtgaze.simulate import simulate
from rtgaze.simulate.viewer import free_viewing
from tests.detectors import classical
from tests.helpers import still, topics

REGIONS = [Rectangle("a", -6, 0, 10, 20), Circle("b", 5, 4, 4), Polygon("c", [(1, -1), (12, -1), (6, -3), (6, -12)])]


@pytest.fixture(scope="module", params=[(32, 0.05), (64, 0.1), (256, 0.02), (512, 0.004)], ids=str)
def gaze(request):
    rate, noise = request.param
    seen = simulate(6, free_viewing(np.random.default_rng(rate), pursuits=0.4, blinks=0), rate=rate, noise=noise)
    return seen.t, seen.x, seen.y


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *(
            (name, {})
            for name in ("idt", "ivvt", "ivdt", "ivmp", "imst", "idet", "ihmm", "engbert", "tobii", "larsson")
        ),
        ("idt", {"plain": True}),
        ("ivdt", {"dispersion": 0.6}),
        ("dorr", {}),
        ("eyelink", {"pursuit_fixup": 0}),
        ("iroi", {"regions": REGIONS}),
    ],
)
def test_labels_equal_the_twin(gaze, name, options):
    expected = getattr(classical, name)(*gaze, detectors.make(name, **options))
    assert len(set(expected)) > 1
    assert np.flatnonzero(rtgaze.detect(*gaze, detector=name, **options).labels != expected).tolist() == []


@pytest.mark.parametrize("base", ["ivvt", "ivmp", "tobii"])
def test_smoothing_is_viterbi_over_the_bases_own_labels(gaze, base):
    options = {"duration": 0} if base == "tobii" else {}
    plain = rtgaze.detect(*gaze, detector=base, **options)
    smoothed = rtgaze.detect(*gaze, detector="smoothed", base=base, base_options=options)
    transitions, interval = np.log(TRANSITIONS), gaze[0][1]
    evidence = (np.log(EMISSIONS).T[plain.labels - 1] + transitions.diagonal()) * interval / 0.004
    expected = 1 + classical.viterbi(evidence, transitions - transitions.diagonal(), round(0.2 / interval))
    assert np.array_equal(smoothed.live_labels, plain.live_labels)
    assert np.array_equal(smoothed.labels, expected)


def test_eyelink_raises_its_threshold_during_pursuit():
    t = np.arange(1000) / 500
    x = 12.5 * t**2  # up to 50 degrees a second
    assert topics(rtgaze.detect(t, x, 0 * t, detector="eyelink").messages, "event.") == ["event.fixation"]
    assert rtgaze.detect(t, x, 0 * t, detector="eyelink", pursuit_fixup=0).labels[-100] == SACCADE


def test_engbert_finds_a_microsaccade_that_a_fixed_threshold_misses():
    t, x, y = still(4, 500)
    x += 0.2 * np.clip((t - 3) / 0.014, 0, 1)
    x, y = np.random.default_rng(0).normal([x, y], 0.005)
    (found,) = rtgaze.detect(t, x, y, detector="engbert").events.filter(name="saccade").to_dicts()
    assert (found["onset"], found["amplitude"]) == pytest.approx((3, 0.2), abs=0.02)
    assert SACCADE not in rtgaze.detect(t, x, y, detector="ivt").labels


def test_i2mc_finds_a_saccade_in_noise_half_its_size():
    t, x, y = still(4, 300)
    x, y = np.random.default_rng(0).normal([x + 2 * (t > 2), y], 0.5)
    fixations = rtgaze.detect(t, x, y, detector="i2mc").events.filter(name="fixation")
    assert fixations["x"].to_list() == pytest.approx([0, 2], abs=0.1)


def test_regions_that_touch_hold_separate_fixations():
    t, x, y = still(2, 100)
    regions = [Rectangle("left", 0.5, 0, 1, 1), Rectangle("right", 1.5, 0, 1, 1)]
    labels = rtgaze.detect(t, x + t + 0.005, y, detector="iroi", regions=regions).labels
    assert labels.tolist() == [FIXATION] * 100 + [UNCLASSIFIED] + [FIXATION] * 99


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"detector": "iroi"}, "iroi needs regions"),
        ({"detector": "iroi", "regions": [Circle("a", 0, 0, 1, velocity=(1, 0))]}, "cannot move"),
        ({"detector": "iroi", "regions": [Circle("a", 0, 0, 1)] * 1025}, "at most 1024"),
        ({"detector": "idt", "duration": 100}, "<= 1.0 for duration"),
        ({"detector": "smoothed", "base": "ivy"}, "no detector is called 'ivy'"),
        ({"detector": "smoothed", "base": "irf"}, "rtgaze train irf"),
        ({"detector": "smoothed", "base": "smoothed"}, "choose another base"),
        ({"detector": "smoothed", "base_options": {"detector": "ivt"}}, "give it as base"),
        ({"detector": "smoothed", "base_options": {"edge": 1}}, "ivvt has no option 'edge'"),
    ],
)
def test_what_cannot_work_is_refused(settings, words):
    with pytest.raises(rtgaze.Error, match=words):
        rtgaze.Engine(**settings)
