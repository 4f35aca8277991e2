import sys

import numpy as np
import pytest

import rtgaze
from rtgaze import detectors
from rtgaze.detectors import icnn, ihov, irf
from rtgaze.detectors.parts.forest import DOUBT
from rtgaze.detectors.parts.grid import TICK
from rtgaze.detectors.parts.models import save_model
from rtgaze.evaluate import Labelled
from rtgaze.simulate import simulate
from rtgaze.simulate.viewer import free_viewing
from rtgaze.training import smoothing, train
from rtgaze.training.ticks import runs_of
from tests.detectors.required import speed_network, stump

UNSMOOTHED = {"switch_cost": 0, "pursuit_cost": 0}


def person(seed, seconds=10, rate=250, blinks=0):
    viewer = free_viewing(np.random.default_rng(seed), pursuits=0.3, blinks=blinks)
    seen = simulate(seconds, viewer, seed=seed, rate=rate, noise=0.02)
    # Stamps a hair late, so that rounding never leaves the last sample without its tick.
    return Labelled(
        seen.t * (1 + 1e-12), seen.x, seen.y, np.minimum(seen.labels, 5 - 3 * (seen.labels == 4)), str(seed)
    )


@pytest.mark.parametrize("kind", [irf.IRF, ihov.IHOV])
def test_a_forest_votes_as_scikit_learn_does(kind, tmp_path):
    pytest.importorskip("sklearn")
    from rtgaze.training import forest

    name, new = kind.name, person(2)
    fitted = forest.grow(*forest.examples(kind, [person(1)]), seed=0)
    forest.save_forest(fitted, tmp_path / "model.npz", name)
    shares = np.log(fitted.predict_proba(forest.examples(kind, [new])[0]) + DOUBT)
    labels = rtgaze.detect(*new[:3], detector=name, model=tmp_path / "model.npz", **UNSMOOTHED).labels
    assert len(set(labels)) == 3
    assert shares[np.arange(len(labels)), labels - 1] == pytest.approx(shares.max(axis=1), abs=1e-6)


def test_the_network_scores_as_torch_does_across_a_loss(tmp_path):
    torch = pytest.importorskip("torch")
    from rtgaze.training import cnn

    torch.manual_seed(0)
    network, gaze = cnn.Network(), person(1, 4)
    gaze.x[500:600] = np.nan
    gaze.t[600:] += 1e-6 * np.linspace(0, 1, 400)
    velocities = [torch.view_as_real(cnn.velocities(run)).T[None] for run in runs_of([gaze], icnn.HALF)]
    with torch.no_grad():
        network.output.bias -= network(velocities[0])[0].mean(1) + torch.tensor([0, 1, 0, 1])
        expected = np.concatenate([network(velocity)[0].argmax(0) + 1 for velocity in velocities])
    network.save(tmp_path / "model.npz")
    labels = rtgaze.detect(*gaze[:3], detector="icnn", model=tmp_path / "model.npz", **UNSMOOTHED).labels
    labels = np.delete(labels, np.s_[500:600])
    assert 0.1 < (expected == 1).mean() < 0.9
    assert (labels == 5).sum() < 15
    assert np.array_equal(labels[labels != 5], expected[labels != 5])


def test_the_features_are_the_papers():
    pytest.importorskip("sklearn")
    from rtgaze.training.forest import examples

    gaze = person(3, 2)
    z, middle = gaze.x + 1j * gaze.y, 200
    before, around, after = (z[middle + start :][:25] for start in (-25, -12, 1))

    def spread(w):
        covariance = np.cov(w.real, w.imag, bias=True)
        return np.sqrt([np.mean(abs(np.diff(w)) ** 2), covariance.trace(), np.linalg.det(covariance)])

    expected = [
        8,
        np.ptp(around.real) + np.ptp(around.imag),
        abs(z[middle + 1] - z[middle - 1]) / 2 / TICK,
        abs(np.diff(z[middle - 1 : middle + 2], 2)[0]) / TICK**2,
        *spread(around),
        abs(after.mean() - before.mean()),
        np.hypot(np.median(after.real) - np.median(before.real), np.median(after.imag) - np.median(before.imag)),
        *(spread(after) - spread(before)),
    ]
    assert examples(irf.IRF, [gaze])[0][middle, :12] == pytest.approx(expected, rel=1e-4)

    expected = []
    for back, ahead in ((1, 0), (0, 1), (1, 1)):
        for reach in ihov.REACHES:
            offsets = np.arange(1, reach + 1)
            vectors = z[middle + ahead * offsets] - z[middle - back * offsets]
            lengths = np.histogram(np.angle(vectors) % (2 * np.pi), 8, (0, 2 * np.pi), weights=abs(vectors))[0]
            expected += [lengths.sum() / reach, *np.roll(lengths, -lengths.argmax()) / lengths.sum()]
    assert examples(ihov.IHOV, [gaze])[0][middle] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("name", "rate"), [("irf", 60), ("ihov", 1000), ("smoothed", 500)])
def test_training_scores_on_people_it_held_out(name, rate, tmp_path):
    pytest.importorskip("sklearn")
    report = train(name, [person(seed, rate=rate, blinks=0.05) for seed in range(4)], tmp_path / "model.npz")
    assert (report.people, len(report.held_out)) == (4, 1)
    assert report.score.minutes == pytest.approx(10 / 60, abs=0.01)
    assert report.score.settled.event_f1[1] > 0.8
    assert detectors.make(name, model=tmp_path / "model.npz").model


def test_gaze_after_the_clock_starts_again_is_learnt_from_too(tmp_path, monkeypatch):
    gaze, given = person(1, 2), []
    monkeypatch.setattr(smoothing, "fit", lambda recordings, path, seed: (given.extend(recordings), path.touch()))
    train("smoothed", [Labelled(*(np.tile(column, 2) for column in gaze[:4]), "1")], tmp_path / "model.npz")
    assert [recording.t.tolist() for recording in given] == [gaze.t.tolist()] * 2


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(rtgaze.Error, match=r"rtgaze\[train\]"):
        train("irf", [], tmp_path / "model.npz")


def test_the_network_learns(tmp_path):
    pytest.importorskip("torch")
    from rtgaze.training import cnn

    cnn.fit([person(1, 30)], tmp_path / "model.npz", 0, steps=60)
    new = person(2)
    labels = rtgaze.detect(*new[:3], detector="icnn", model=tmp_path / "model.npz").labels
    assert (labels == new.truth).mean() > 0.8


def test_training_refuses_what_it_cannot_use_before_it_starts(tmp_path):
    gaze, path = person(1, 2), tmp_path / "model.npz"
    for name, recording, words in (
        ("ivt", gaze, "cannot be trained; use one of irf"),
        ("smoothed", gaze._replace(truth=np.ones_like(gaze.truth)), "no tracked sample labelled saccade"),
        ("smoothed", gaze._replace(t=1000 * gaze.t), "give times in seconds"),
        ("smoothed", gaze._replace(x=gaze.x + 960), "pixels"),
    ):
        with pytest.raises(rtgaze.Error, match=words):
            train(name, [recording], path)
    assert not path.exists()
    path.write_text("mine")
    with pytest.raises(rtgaze.Error, match="exists"):
        train("smoothed", [gaze], path)


@pytest.mark.parametrize("name", ["irf", "ihov", "icnn"])
def test_without_a_model_it_says_how_to_make_one(name):
    with pytest.raises(rtgaze.Error, match=f"rtgaze train {name} LABELLED_FILES"):
        rtgaze.Engine(name)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"version": 2}, "format 2.*upgrade"),
        ({"detector": "ihov"}, "a model for 'ihov'"),
        ({"children": [[1, 2], [0, 0], [2, 2]]}, "do not hold together"),
        ({"children": [[1, 3], [1, 1], [2, 2]]}, "do not hold together"),
        ({"feature": [14, 0, 0]}, "do not hold together"),
        ({"threshold": [np.nan, 0, 0]}, "its threshold is wrong"),
        ({"threshold": [1e300, 0, 0]}, "its threshold is wrong"),
        ({"roots": np.array([print])}, "not a whole irf model"),
    ],
)
def test_a_bad_model_is_named(changes, words, tmp_path):
    np.savez(tmp_path / "model.npz", **{"detector": "irf", "version": 1, **stump(2, 50), **changes})
    with pytest.raises(rtgaze.Error, match=words):
        rtgaze.Engine("irf", model=tmp_path / "model.npz")


def test_a_cut_or_missing_model_is_named(tmp_path):
    path = tmp_path / "model.npz"
    with pytest.raises(rtgaze.Error, match="cannot read the model"):
        rtgaze.Engine("icnn", model=path)
    save_model(path, "icnn", speed_network())
    whole = path.read_bytes()
    for length in (0, 100, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(rtgaze.Error, match="not a whole icnn model"):
            rtgaze.Engine("icnn", model=path)
