import itertools
from pathlib import Path

import numpy as np
import pytest

import rtgaze
from rtgaze.detectors.net import model
from rtgaze.evaluate import Labelled, degraded, evaluate, load
from rtgaze.labels import FIXATION, PSO, PURSUIT, SACCADE
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import fixation, pursuit
from rtgaze.simulate.patients import jerk_nystagmus, slow_saccade, square_wave_jerk
from tests.helpers import of, still, topics

trackers = pytest.mark.parametrize(("rate", "noise"), [(30, 0.05), (60, 0.1), (250, 0.02), (500, 0), (2000, 0.02)])
headings = pytest.mark.parametrize("heading", [1, -1j, -0.6 + 0.8j])


def saccades(movements, **tracker):
    """The true ones, and the ones that the default detector finds."""
    gaze = simulate(movements=[fixation(0.71), *movements, fixation(0.7)], **tracker)
    found = of(rtgaze.detect(gaze.t, gaze.x, gaze.y).messages, "event.saccade")
    return [event for event in gaze.events if event.label == SACCADE], found


def viewer(seconds=60, **options):
    gaze = simulate(seconds, **options)
    return Labelled(gaze.t, gaze.x, gaze.y, gaze.labels, "simulated")


def test_it_is_the_default_and_its_weights_are_small_plain_arrays():
    assert rtgaze.Engine().settings["detector"] == "net"
    assert model.SHIPPED.stat().st_size < 500_000
    with np.load(model.SHIPPED, allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} == {"f", "i"}


@trackers
@headings
def test_a_slow_saccade_is_one_saccade_of_the_right_size(rate, noise, heading):
    _, (found,) = saccades([slow_saccade(10 * heading, peak_velocity=80)], rate=rate, noise=noise)
    assert found.amplitude == pytest.approx(10, rel=0.1)


@trackers
@headings
@pytest.mark.parametrize(
    "movements",
    [lambda way: jerk_nystagmus(10, 3 * way), lambda way: [*square_wave_jerk(way), fixation(0.6)] * 3],
    ids=["nystagmus", "square waves"],
)
def test_each_quick_movement_of_a_patient_is_one_saccade(rate, noise, heading, movements):
    true, found = saccades(movements(heading), rate=rate, noise=noise)
    assert [event.onset for event in found] == pytest.approx([event.onset for event in true], abs=0.01 + 1.5 / rate)


def test_a_still_eye_on_a_noisy_tracker_stays_still():
    gaze = simulate(movements=[fixation(600)], rate=60, noise=0.3)
    said = topics(rtgaze.detect(gaze.t, gaze.x, gaze.y).messages)
    assert not {"event.pursuit", "onset.pursuit", "event.blink"} & set(said)
    assert max(said.count("event.saccade"), said.count("onset.saccade")) <= 10


@pytest.mark.parametrize("rate", [30, 60, 333, 1000, 2000])
@pytest.mark.parametrize("jitter", [0, 0.8])
def test_free_viewing_is_labelled_at_any_rate_even_or_not(rate, jitter):
    result = evaluate([viewer(rate=rate, jitter=jitter)])
    assert result.settled.mean_f1 > 0.88
    assert result.live.mean_f1 > 0.8


@pytest.mark.parametrize(("rate", "expected"), [(60, False), (500, True)])
def test_oscillations_are_found_where_the_rate_allows(rate, expected):
    assert (PSO in rtgaze.detect(*viewer(20, rate=rate)[:3]).labels) == expected


@pytest.mark.parametrize("rate", [500, 2000])
def test_no_fixation_spans_a_leap_however_sudden(rate):
    t, x, y = still(2, rate)
    x[rate + 1 :] = 10
    assert [event.x for event in of(rtgaze.detect(t, x, y).messages, "event.fixation")] == [0, 10]


def test_dropouts_do_not_let_live_labels_into_the_settled_ones():
    gaze = simulate(movements=[fixation(0.5), pursuit(0.6, 8)] * 10)
    x = np.where(np.arange(len(gaze.t)) % 30 < 20, gaze.x, np.nan)
    events = of(rtgaze.detect(gaze.t, x, gaze.y).messages, "event.")
    assert [event.label for event in events] == [FIXATION, PURSUIT] * 10


def test_caution_trades_delay_for_false_alarms():
    recording = viewer(rate=1000, noise=0.1)
    results = [evaluate([recording], caution=caution) for caution in (0.1, 0.7, 0.99)]
    for bolder, warier in itertools.pairwise(results):
        assert bolder.onset_delay_ms < warier.onset_delay_ms
    assert results[0].false_alarms_per_minute > results[-1].false_alarms_per_minute == 0


def changed_model(path, **changes):
    with np.load(model.SHIPPED) as arrays:
        np.savez(path, **{**arrays, **changes})
    return path


def test_a_model_file_takes_the_place_of_the_shipped_weights(tmp_path):
    pursuing = np.float32([-50, -50, 50, 0, 0, 0, 0, 0])
    path = changed_model(tmp_path / "mine.npz", settled_out_bias=pursuing)
    result = rtgaze.detect(*still(1, 100), model=path)
    assert (set(result.labels), set(result.live_labels)) == ({PURSUIT}, {FIXATION})
    assert result.settings["model"] == str(path)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text("weights"), "not a zip file"),
        (lambda path: path.write_bytes(model.SHIPPED.read_bytes()[:5000]), "not a zip file"),
        (lambda path: np.savez(path, t=[0]), "rtgaze_net"),
        (lambda path: changed_model(path, rtgaze_net=2), "format is 2"),
        (lambda path: changed_model(path, memo=np.zeros(3)), "memo weights"),
        (lambda path: changed_model(path, live_out_bias=np.full(8, np.nan)), "live_out_bias weights"),
    ],
)
def test_a_bad_model_is_named(make, words, tmp_path):
    make(tmp_path / "bad.npz")
    with pytest.raises(rtgaze.Error, match=rf"bad\.npz.*{words}"):
        rtgaze.Engine(model=tmp_path / "bad.npz")


@pytest.mark.parametrize(("name", "every"), [("hollywood2", 1), ("hollywood2", 8), ("ibdt", 1), ("irf", 1)])
def test_it_is_no_worse_than_the_rules_on_real_gaze(shared, name, every):
    recordings = list(load(sorted(Path(shared, "corpus/validation", name).iterdir())[:60]))
    recordings = list(degraded(recordings, every, 0.1 * (every > 1)))
    net, *rules = (
        evaluate(recordings, detector=detector, catch_up_is_pursuit=name == "ibdt").settled.mean_f1
        for detector in ("net", "ibdt", "ivt")
    )
    assert net > max(rules)
