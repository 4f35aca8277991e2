import runpy

import numpy as np
import pytest

import rtgaze
from rtgaze.evaluate import evaluate, load, scores


def test_event_matching_by_touch_and_by_overlap():
    true = np.array([[0, 10], [20, 30], [32, 40], [50, 60]])
    found = np.array([[1, 10], [29, 33], [55, 60]])
    assert scores.touching(true, found) == 3
    assert scores.overlapping(true, found) == 2
    assert scores.touching(true, found[:0]) == scores.overlapping(true, found[:0]) == 0


def test_kappa_of_a_known_table():
    assert scores.kappa(np.array([[20, 5], [10, 15]])) == pytest.approx(0.4)


def test_onsets_are_timed_and_false_ones_counted():
    t, truth = np.arange(100) / 100, np.ones(100, np.uint8)
    truth[20:25] = truth[60:65] = 2
    fired = np.array([0.21, 0.23, 0.4, 0.665, 0.9])
    delays = scores.onset_delays(t, 100 * t, 0 * t, truth, fired)
    assert delays == pytest.approx([0.01, np.nan], nan_ok=True)
    assert scores.false_alarms(t, truth, fired) == 3


def test_simulated_truth_is_found(arff):
    result = evaluate(load([arff]))
    assert result.settled.mean_f1 > 0.8
    assert result.onset_recall > 0.95


def test_files_without_labels_are_refused(tmp_path):
    with pytest.raises(rtgaze.Error, match=r"holds no \.npz"):
        list(load([tmp_path]))
    np.savez(tmp_path / "a.npz", t=[0])
    with pytest.raises(rtgaze.Error, match="t, x, y and label"):
        list(load([tmp_path]))


@pytest.mark.parametrize("detector", ["ivt", "ikf", "ibdt"])
def test_figures_on_real_gaze_meet_their_targets_and_equal_an_independent_scorer(shared, detector):
    checks, corpus = runpy.run_path(str(shared / "checks/accuracy.py")), shared / "corpus/validation"
    assert checks["check"](corpus, detector, ["hollywood2", "hollywood2-62hz", "ibdt"]) == []
    recordings = list(checks["load"](corpus, "lund2013"))
    results = [rtgaze.detect(*recording[:3], detector=detector) for recording in recordings]
    theirs = checks["f1"]((recording[3], result.labels) for recording, result in zip(recordings, results, strict=True))
    ours = evaluate(load([corpus / "lund2013"]), detector=detector)
    assert np.allclose([ours.settled.sample_f1, ours.settled.event_f1], theirs)
    onsets = ours.onset_recall, ours.onset_delay_ms, ours.false_alarms_per_minute
    assert onsets == pytest.approx(checks["onsets"](recordings, results))


def test_the_papers_detectors_reach_their_published_scores(shared):
    checks = runpy.run_path(str(shared / "checks/accuracy.py"))
    recordings = list(load([shared / "corpus/validation/hollywood2"]))
    for name, target in checks["OTHERS"].items():
        assert evaluate(recordings, detector=name).settled.mean_f1 >= target, name
