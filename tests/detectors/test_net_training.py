import numpy as np
import pytest

import rtgaze
from rtgaze.detectors.net import model
from rtgaze.evaluate import Labelled, evaluate
from rtgaze.labels import FIXATION, PURSUIT
from rtgaze.simulate import simulate

torch = pytest.importorskip("torch")

from rtgaze.detectors import net  # noqa: E402
from rtgaze.training import net as training  # noqa: E402
from rtgaze.training.net_lessons import Course  # noqa: E402
from rtgaze.training.net_torch import Model  # noqa: E402
from rtgaze.training.net_trace import trace  # noqa: E402


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(training, "BATCH", 8)
    monkeypatch.setattr(training, "SIMULATED", 4)


def viewer(seed, seconds=30):
    gaze = simulate(seconds, seed=seed, rate=250)
    return Labelled(gaze.t.copy(), gaze.x.copy(), gaze.y.copy(), gaze.labels, str(seed))


@pytest.mark.parametrize("rate", [60, 250, 1000])
def test_the_compiled_network_answers_as_the_one_in_training_does(rate):
    gaze = simulate(4, seed=2, rate=rate, noise=0.05, loss=0.02, jitter=0.3)
    engine, compiled = rtgaze.Engine("net"), {}
    state = net.NetState.view(engine._machine._states[0])
    for row in range(len(gaze.t)):
        engine.push(gaze.t[row], gaze.x[row], gaze.y[row])
        compiled[row] = state.network.ticks, state.network.answers.copy(), state.next_tick, state.before.copy()

    inputs, quick, ends = trace(gaze.t, gaze.x + 1j * gaze.y, 0, state.network.ticks)
    network = Model().eval()
    network.take(model.shipped())
    rows = [row for row in range(len(gaze.t) // 2, len(gaze.t), rate // 20) if np.isfinite(gaze.x[row])]
    settled_checked = 0
    for row in rows:
        ticks, live, next_tick, settled = compiled[row]
        with torch.no_grad():
            answers = network(torch.tensor(inputs[:ticks, None]), torch.tensor(quick[row]).expand(ticks, 1, -1))[0]
        assert live == pytest.approx(answers[-1, 0, 1].numpy(), abs=0.02)
        tick = np.flatnonzero(ends[:next_tick] >= 0)[-1]
        if next_tick > compiled[row - 1][2] and np.isfinite(gaze.x[ends[tick]]) and ticks - tick <= model.WINDOW:
            assert settled == pytest.approx(answers[tick, 0, 0].numpy(), abs=0.02)
            settled_checked += 1
    assert settled_checked >= 3


def test_a_seed_fixes_the_weights(tmp_path):
    courses, weights = [Course([viewer(0, 5)], share=1, disguise=0.5, doubt=0.5)], []
    for index, seed in enumerate([1, 1, 2]):
        training.train(courses, tmp_path / str(index), seed, steps=3)
        weights.append(model.load(tmp_path / str(index)).tobytes())
    assert weights[0] == weights[1] != weights[2]


def test_fine_tuning_learns_a_labs_convention(tmp_path):
    def without_pursuit(recording):
        return recording._replace(truth=np.where(recording.truth == PURSUIT, FIXATION, recording.truth))

    training.fine_tune([without_pursuit(viewer(seed, 60)) for seed in range(3)], tmp_path / "lab", seed=0, steps=100)
    unseen = [without_pursuit(viewer(9))]
    before, after = evaluate(unseen).settled, evaluate(unseen, model=tmp_path / "lab").settled
    assert after.sample_f1[0] > max(before.sample_f1[0] + 0.03, 0.97)
    assert after.event_f1[1] > 0.95


def test_short_and_faulty_recordings_train_to_a_usable_model(tmp_path):
    faulty = viewer(0, 6)
    faulty.t[[0, 50]], faulty.t[99], faulty.t[700:], faulty.x[200:300] = np.nan, faulty.t[90], faulty.t[700:] + 60, 1e8
    lost = viewer(1, 1)._replace(x=np.full(250, np.nan))
    training.fine_tune([faulty, lost, viewer(2, 0.01), viewer(3, 0.001)], tmp_path / "lab", seed=0, steps=20)
    assert evaluate([viewer(4, 10)], model=tmp_path / "lab").settled.mean_f1 > 0.8


def test_gaze_without_labels_is_refused(tmp_path):
    with pytest.raises(rtgaze.Error, match="no labelled samples"):
        training.fine_tune([viewer(0, 1)._replace(truth=np.zeros(250, np.uint8))], tmp_path / "lab", seed=0)


def test_a_gap_misleads_training_about_the_rate_no_more_than_it_does_the_engine():
    gaze = simulate(1, seed=2, rate=500, noise=0.05)
    t, x, y = gaze.t[:60] + 0.08 * (np.arange(60) >= 50), gaze.x[:60], gaze.y[:60]
    engine = rtgaze.Engine("net")
    engine.push(t, x, y)
    sensed, rate = net.NetState.view(engine._machine._states[0]).senses.inputs, model.QUICK - 2
    assert trace(t, x + 1j * y, 0, 100).quick[-1, rate] == sensed[rate]
