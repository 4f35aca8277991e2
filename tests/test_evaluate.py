import runpy

import numpy as np
import pytest

import rtgaze
from rtgaze.evaluate import Labelled, evaluate, load, scores
from rtgaze.simulate import simulate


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


@pytest.fixture(scope="module")
def noisy():
    """Gaze in which a low threshold raises false alarms."""
    gaze = simulate(20, noise=0.1)
    return Labelled(gaze.t, gaze.x, gaze.y, gaze.labels, "ann")


def then(first, second):
    return Labelled(*(np.r_[a, b] for a, b in zip(first[:4], second[:4], strict=True)), "ann")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda gaze: then(gaze, gaze._replace(t=gaze.t + 600)),
        lambda gaze: then(gaze, gaze),
        lambda gaze: then(gaze, gaze._replace(t=gaze.t + 20, truth=0 * gaze.truth)),
        lambda gaze: gaze._replace(t=np.r_[np.nan, gaze.t[1:]]),
    ],
    ids=["a pause", "a clock that starts again", "half unlabelled", "a sample without a time"],
)
def test_onsets_are_scored_over_the_labelled_time_alone(noisy, spoil):
    clean, spoilt = (evaluate([gaze], detector="ivt", threshold=25) for gaze in (noisy, spoil(noisy)))
    assert clean.false_alarms_per_minute > 50
    assert spoilt.false_alarms_per_minute == pytest.approx(clean.false_alarms_per_minute, rel=0.05)
    assert spoilt.onset_recall == clean.onset_recall


def test_what_cannot_be_scored_is_named(noisy):
    for recordings, settings, words in (
        ([], {}, "no labelled samples"),
        ([noisy._replace(truth=0 * noisy.truth)], {}, "no labelled samples"),
        ([noisy], {"eyes": "separate"}, "leave out eyes=separate"),
        ([noisy, noisy._replace(t=1000 * noisy.t, subject="bo")], {}, "'bo'.* in seconds"),
        ([noisy._replace(t=noisy.t + 1e12)], {}, "'ann'.* in seconds"),
    ):
        with pytest.raises(rtgaze.Error, match=words):
            evaluate(recordings, detector="ivt", **settings)


def test_a_folder_is_named_by_text_too_and_its_hidden_files_are_left_out(noisy, tmp_path):
    np.savez(tmp_path / "ann_beach.npz", t=noisy.t, x=noisy.x, y=noisy.y, label=noisy.truth)
    (tmp_path / "._ann_beach.npz").write_bytes(b"\0\5\26\7")
    for paths in (tmp_path, str(tmp_path), [str(tmp_path)]):
        assert [recording.subject for recording in load(paths)] == ["ann"]


def test_a_damaged_npz_file_is_named(noisy, tmp_path):
    np.save(tmp_path / "one.npy", noisy.t)
    np.savez_compressed(path := tmp_path / "a.npz", t=noisy.t, x=noisy.x, y=noisy.y, label=noisy.truth)
    whole = path.read_bytes()
    for content in (whole[:70] + bytes(60) + whole[130:], (tmp_path / "one.npy").read_bytes()):
        path.write_bytes(content)
        with pytest.raises(rtgaze.Error, match=r"cannot read .*a\.npz"):
            list(load(path))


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
