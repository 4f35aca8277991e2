import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from polars.testing import assert_frame_equal
from pytest import approx

import rtgaze
from rtgaze import log
from rtgaze.measuring import measure
from rtgaze.messages.stream import Marker
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import fixation
from tests.helpers import of
from tests.measures.made import targets

GAZE = simulate(30, rate=250)
MARKERS = [Marker(2.0, "TRIAL 1 go"), Marker(9.0, "end"), Marker(10.0, "TRIAL 2"), Marker(20.0, "TRIAL 3 go")]


@pytest.mark.parametrize(
    ("trials", "spans"),
    [
        ("TRIAL", [(2, 10), (10, 20), (20, 30)]),
        ("TRIAL, end", [(2, 9), (10, 20), (20, 30)]),
        (("*go", "e*d"), [(2, 9), (20, 30)]),
    ],
)
def test_markers_bound_trials_and_events_count_where_they_began(trials, spans):
    found = measure([*MARKERS, GAZE.samples], "saccade_count,fixation_rate,welch_x", trials=trials)
    events = of(rtgaze.detect(GAZE.t, GAZE.x, GAZE.y).messages, "event.")
    for trial, (start, stop) in zip(found.trials.iter_rows(named=True), spans, strict=True):
        own = [event for event in events if start <= event.onset < stop]
        assert (trial["start"], trial["stop"], trial["duration"]) == approx((start, stop, stop - start))
        assert trial["saccade_count"] == len(of(own, "event.saccade"))
        assert trial["fixation_rate"] == approx(len(of(own, "event.fixation")) / (stop - start))
    assert found.recording["saccade_count"].item() == len(of(events, "event.saccade"))
    assert set(found.curves["trial"]) == {None, *range(1, len(spans) + 1)}


def test_a_trial_takes_k_against_its_recording():
    found = measure([*MARKERS, GAZE.samples], "k_coefficient", trials="TRIAL 3").trials
    events = of(rtgaze.detect(GAZE.t, GAZE.x, GAZE.y).messages, "event.")
    pairs = np.array(
        [
            (a.onset, a.duration, b.amplitude)
            for a, b in pairwise(events)
            if (a.topic, b.topic) == ("event.fixation", "event.saccade")
        ]
    )
    z = (pairs - pairs.mean(axis=0)) / pairs.std(axis=0, ddof=1)
    assert found["k_coefficient"].item() == approx((z[:, 1] - z[:, 2])[pairs[:, 0] >= 20].mean())


@pytest.mark.parametrize(("trials", "text"), [("GO", "markers include 'TRIAL 1 go'"), ("a,b,c", "START,END")])
def test_trials_that_cannot_be_found_are_an_error(trials, text):
    with pytest.raises(rtgaze.Error, match=text):
        measure([*MARKERS, GAZE.samples], "loss", trials=trials)


@pytest.mark.parametrize("between", [[], [log.Pause()], [log.Pause(), log.Pause()]])
def test_a_clock_that_goes_back_loses_nothing(between):
    names = "fixation_count,loss,dropped,precision,dfa_exponent_x"
    once = measure([GAZE.samples], names).recording.drop("eye").row(0)
    twice = measure([log.Pause(), GAZE.samples, *between, GAZE.samples], names).recording.drop("eye").row(0)
    assert twice == approx((2 * once[0], 2 * once[1], *once[2:]))


def test_the_time_between_blocks_does_not_count():
    found = measure([GAZE.samples[:2500], log.Pause(), GAZE.samples[5000:]], "rate_hz").recording
    assert (found["duration"].item(), found["rate_hz"].item()) == approx((20, 250))


def test_each_eye_has_its_row():
    samples = simulate(10, binocular=True).samples
    both = measure([samples], eyes="separate")
    for index, eye in enumerate(("left", "right")):
        assert_frame_equal(both.recording[index], measure([samples], eyes=eye).recording)
    assert np.diff(both.recording["fixation_x"]) == approx(0.4, abs=0.1)


@pytest.mark.parametrize("eyes", ["combined", "separate"])
def test_a_drift_correction_moves_gaze_but_is_no_movement(eyes):
    samples = simulate(movements=[fixation(10)], binocular=True).samples
    entries = [*targets([0], [0]), samples[:2500], log.CorrectDrift(0, 2), samples[2500:]]
    found = measure(entries, "msd_y,betti_curve_y", eyes=eyes).curves
    assert found.filter(measure="msd_y")["value"].max() < 0.001
    ramp = log.samples(500, t=np.arange(500) / 100, left_x=np.sin(np.arange(500) / 9), left_y=0, eyes=log.LEFT)
    levels = measure([log.CorrectDrift(2, 0), ramp], "betti_curve_x", eyes=eyes).curves["at"]
    assert (levels.min(), levels.max()) == approx((-3, -1), abs=0.01)


def test_a_file_is_measured_with_the_settings_that_replay_uses(arff):
    recording = rtgaze.read(arff)
    assert measure(recording, "pursuit_count").recording["pursuit_count"].item() > 0
    recording.head_worn = True
    assert measure(recording, "pursuit_count").recording["pursuit_count"].item() == 0


def test_a_file_is_read_with_the_options_that_replay_takes(tmp_path):
    np.savetxt(path := tmp_path / "a.csv", np.c_[GAZE.t, GAZE.x, GAZE.y], delimiter=",", header="a,b,c", comments="")
    options = {"columns": {"t": "a", "x": "b", "y": "c"}, "units": "deg", "time_unit": "s", "detector": "ivt"}
    saccades = of(rtgaze.replay(path, **options).messages, "event.saccade")
    assert measure(path, "saccade_count", **options).recording["saccade_count"].item() == len(saccades) > 0


def test_a_wrong_option_is_refused_before_the_file_is_opened():
    with pytest.raises(rtgaze.Error, match="segment"):
        measure("absent.csv", segment=-1)


def test_a_long_log_is_not_held_whole():
    def entries(minutes):
        for index in range(2 * minutes):
            yield log.samples(30_000, t=30 * index + np.arange(30_000) / 1000, x=0, y=0)

    measure(entries(0), "loss", detector="ivt")
    tracemalloc.start()
    found = measure(entries(10), "loss", detector="ivt")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.recording["duration"].item() == approx(600) and peak < 600_000 * log.SAMPLE.itemsize
