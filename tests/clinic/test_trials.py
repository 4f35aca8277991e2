"""Simulated observers with known faults give them back."""

import math

import msgspec
import numpy as np
import pytest

from rtgaze import log
from rtgaze.clinic.cues import Close, Open
from rtgaze.clinic.scores import summarise
from rtgaze.messages.stream import Marker, Target
from rtgaze.simulate import patients, simulate
from rtgaze.simulate.movements import blink, fixation, saccade
from tests.clinic.sitting import EXACT, column, lissajous, scored, sit, stalled, trials

FEW = {"trials": 6}
SHORT = {"seconds": 8}


def fixation_scores(gaze):
    cues = [Target(0.0, 0.0, 0.0), Marker(0.0, Open(1, "fixation").text), Marker(float(gaze.t[-1]), Close().text)]
    return scored([*cues, gaze.samples])[0].values


@pytest.mark.parametrize("rate", [60, 120, 250, 1000])
def test_latency_and_gain_of_each_saccade(rate):
    entries, observer = sit("saccade", FEW, rate=rate, saccade_gain=0.8, blinks=0)
    found = trials(scored(entries), "saccade")
    assert column(found, "latency") == pytest.approx([a.latency for a in observer.answers[-6:]], abs=1 / rate + 0.002)
    assert column(found, "gain") == pytest.approx(0.8, abs=0.02)
    assert column(found, "corrections").min() == 1
    assert ("peak_velocity" in found[0].withheld) == np.isnan(column(found, "peak_velocity")).all() == (rate < 180)


def test_slowed_saccades_are_scored_whatever_the_detector_calls_them():
    entries, _ = sit("saccade", FEW, top_speed=50, latency=0.25, saccade_gain=0.9, **EXACT)
    found = trials(scored(entries), "saccade")
    assert [trial.outcome for trial in found] == ["correct"] * 6
    assert column(found, "peak_velocity") == pytest.approx(50, rel=0.05)
    assert column(found, "gain") == pytest.approx(0.9, abs=0.02)
    assert column(found, "latency").mean() == pytest.approx(0.25, abs=0.004)
    assert trials(scored(entries, detector=None), "saccade") == found


def test_antisaccade_errors_are_exact_and_their_corrections_are_seen():
    entries, observer = sit("antisaccade", {"trials": 12}, errors=0.4, blinks=0)
    found, wrong = trials(scored(entries), "antisaccade"), [answer.wrong for answer in observer.answers[-12:]]
    assert 0 < sum(wrong) < 12
    assert [trial.outcome for trial in found] == ["error" if each else "correct" for each in wrong]
    assert column(found, "errors_corrected")[wrong].all() and np.isnan(column(found, "latency")[wrong]).all()
    assert summarise(found)["antisaccade"]["left"]["direction_errors"].mean == pytest.approx(np.mean(wrong))


def test_anticipations_stay_out_of_the_latency():
    entries, observer = sit("saccade", FEW, anticipations=0.5, latency=0.2, **EXACT)
    found, early = trials(scored(entries), "saccade"), [answer.latency < 0.08 for answer in observer.answers[-6:]]
    assert any(early) and [trial.outcome == "anticipated" for trial in found] == early
    assert np.nanmean(column(found, "latency")) == pytest.approx(0.2, abs=0.004)


def test_an_eye_that_stays_put_gives_no_response():
    entries, _ = sit("saccade", {"trials": 2}, check=True, blinks=0)
    for entry in entries:
        if isinstance(entry, np.ndarray):
            entry["left_x"] = 0.0
    said = scored(entries)
    assert [trial.outcome for trial in trials(said, "saccade")] == ["no response"] * 2
    assert trials(said, "accuracy")[0].values["accuracy"] == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize(("gain", "lag"), [(0.95, 0.01), (0.6, 0.07)])
def test_pursuit_gain_and_lag(gain, lag):
    said = scored(sit("pursuit", {"trials": 2, "seconds": 10}, pursuit_gain=gain, lag=lag, wobble=0)[0])
    assert column(trials(said, "step-ramp"), "gain").mean() == pytest.approx(gain, abs=0.02)
    for (trial,) in (trials(said, "sinusoid"), trials(said, "lissajous")):
        assert trial.values["gain"] == pytest.approx(gain, abs=0.02)
        assert trial.values["lag"] == pytest.approx(lag, abs=0.005)
        assert (trial.values["catch_up_rate"] > 1.5) == (gain < 0.9)


@pytest.mark.parametrize(("rate", "noise"), [(120, 0.03), (500, 0.05)])
def test_pursuit_latency_in_a_real_trackers_noise(rate, noise):
    entries, _ = sit("step-ramp", rate=rate, noise=noise, pursuit_latency=0.15, blinks=0)
    found = column(trials(scored(entries), "step-ramp"), "pursuit_latency")
    assert found == pytest.approx(0.15, abs=0.04) and found.mean() == pytest.approx(0.15, abs=0.012)


def test_an_eye_that_does_not_set_out_has_no_pursuit_latency():
    entries, _ = sit("step-ramp", {"trials": 3}, pursuit_gain=0, noise=0.05)
    assert np.isnan(column(trials(scored(entries), "step-ramp"), "pursuit_latency")).all()


def test_a_display_that_stalls_gives_the_gain_or_the_reason():
    entries = lissajous(pursuit_gain=0.6, lag=0.04, wobble=0)
    (trial,) = trials(scored(stalled(entries, (104.3, 104.5), (107, 107.3))), "lissajous")
    assert (trial.values["gain"], trial.values["lag"]) == pytest.approx((0.6, 0.04), abs=0.01)
    (trial,) = trials(scored(stalled(entries, (104, 107.5))), "lissajous")
    assert math.isnan(trial.values["gain"]) and "stalls" in trial.withheld["gain"]


@pytest.mark.parametrize(("rate", "hertz", "radius"), [(60, 4, 1), (500, 2.3, 0.3j), (1000, 9, 0.6 + 0.8j)])
def test_pendular_nystagmus_through_a_saccade_and_a_blink(rate, hertz, radius):
    gaze = simulate(movements=[fixation(3), saccade(3), fixation(3), blink(0.1), fixation(3)], rate=rate, noise=0.05)
    swing = radius * np.sin(math.tau * hertz * gaze.t + 0j)
    gaze.samples["x"], gaze.samples["y"] = gaze.x + swing.real, gaze.y + swing.imag
    values = fixation_scores(gaze)
    assert (values["pendular_frequency"], values["pendular_amplitude"]) == pytest.approx((hertz, 2 * abs(radius)), 0.05)


@pytest.mark.parametrize("height", [0.5, -1])
def test_an_elliptical_pendular_nystagmus_is_as_large_as_its_long_axis(height):
    gaze = simulate(movements=[fixation(8)], rate=500)
    phase = math.tau * 3 * gaze.t
    gaze.samples["x"], gaze.samples["y"] = gaze.x + np.cos(phase), gaze.y + height * np.sin(phase)
    assert fixation_scores(gaze)["pendular_amplitude"] == pytest.approx(2, 0.02)


@pytest.mark.parametrize(("slow", "beats"), [(2, 1.5), (-12, 3)])
def test_nystagmus(slow, beats):
    (trial,) = trials(scored(sit("fixation", SHORT, nystagmus=slow, beats=beats)[0]), "fixation")
    assert trial.values["slow_phase_velocity"] == pytest.approx(abs(slow), rel=0.1)
    assert trial.values["beat_rate"] == pytest.approx(beats, rel=0.1)
    assert math.cos(math.radians(trial.values["beat_direction"])) == pytest.approx(-np.sign(slow), abs=0.01)
    assert trial.values["jerk_rate"] == trial.values["pendular_amplitude"] == 0


@pytest.mark.parametrize(("rate", "noise"), [(60, 0.1), (1000, 0.05)])
def test_another_simulators_patients(rate, noise):
    def values(movements):
        return fixation_scores(simulate(movements=movements, rate=rate, noise=noise))

    upbeat = values(patients.jerk_nystagmus(20, 3j, 2.0))
    assert upbeat["slow_phase_velocity"] == pytest.approx(3 / (0.5 - 0.0276), rel=0.1)
    assert upbeat["beat_direction"] == pytest.approx(90, abs=5)
    jerking = values([fixation(0.7), *patients.square_wave_jerk(1.5), fixation(0.7)] * 6)
    assert jerking["jerk_rate"] == pytest.approx(36.4, abs=1) and jerking["beat_rate"] == 0
    still = values([fixation(10)])
    assert still["jerk_rate"] == still["beat_rate"] == still["pendular_amplitude"] == jerking["pendular_amplitude"] == 0


def test_square_wave_jerks_are_no_nystagmus():
    (trial,) = trials(scored(sit("fixation", jerks=30, blinks=0)[0]), "fixation")
    assert trial.values["jerk_rate"] == pytest.approx(30, abs=3.1)
    assert trial.values["jerk_amplitude"] == pytest.approx(1, abs=0.05)
    assert trial.values["beat_rate"] == 0 and math.isnan(trial.values["slow_phase_velocity"])


def test_bcea_and_time_within_of_a_gaussian_cloud():
    entries, _ = sit("fixation", blinks=0, binocular=False)
    samples = [entry for entry in entries if isinstance(entry, np.ndarray)]
    for entry in samples:  # a slow ellipse, whose SDs are its radii / √2
        entry["x"], entry["y"] = 1.5 * np.cos(np.pi * entry["t"]), 0.5 * np.sin(np.pi * entry["t"])
    values = trials(scored(entries), "fixation", "combined")[0].values
    assert values["bcea_68"] == pytest.approx(2.279 * np.pi * 1.5 * 0.5 / 2, rel=0.02)
    assert values["bcea_95"] == pytest.approx(5.991 * np.pi * 1.5 * 0.5 / 2, rel=0.02)
    assert values["within_1"] == pytest.approx(2 / np.pi * np.arcsin(np.sqrt(0.75 / 2)), abs=0.02)
    assert values["within_2"] == 1


def test_a_bad_calibration_withholds_sizes_but_not_times():
    said = scored(sit("saccade", {"trials": 2}, check=True, offset=2.5, blinks=0)[0])
    assert trials(said, "accuracy")[0].values["accuracy"] == pytest.approx(2.3, abs=0.3)
    for trial in trials(said, "saccade"):
        assert math.isnan(trial.values["gain"]) and "accuracy of 1.5°" in trial.withheld["gain"]
        assert trial.values["latency"] > 0.1


def test_a_lost_eye_is_withheld_and_the_other_scored():
    entries, _ = sit("fixation", SHORT, check=True)
    for entry in entries:
        if isinstance(entry, np.ndarray):
            entry["right_x"] = np.nan
    said = scored(entries)
    assert trials(said, "fixation", "left")[0].outcome == "scored"
    (lost,) = trials(said, "fixation", "right")
    assert lost.outcome == "withheld" and "lost" in lost.withheld["bcea_68"] and math.isnan(lost.values["bcea_68"])


def test_a_trial_that_is_cut_short_has_no_scores():
    entries = lissajous(seed=0)
    said = scored(entries[: len(entries) * 3 // 4])
    assert trials(said, "lissajous")[0].withheld["gain"] == "the trial was cut short"
    assert all(math.isnan(m.sd_spatial) for m in said if m.topic == "exam.outlier" and m.final)


@pytest.mark.parametrize("eyes", ["combined", "right"])
def test_the_engines_choice_of_eyes_is_followed(eyes):
    assert {message.eye for message in scored(sit("fixation", SHORT)[0], eyes=eyes)} == {eyes}


def test_chunking_and_other_markers_change_nothing():
    entries, _ = sit("lissajous", SHORT, check=True)
    notes = [entry for entry in entries if not isinstance(entry, np.ndarray)]
    rows = np.concatenate([entry for entry in entries if isinstance(entry, np.ndarray)]).astype(log.SAMPLE)
    noise = [Marker(120.0, "rtgaze.exam {"), Marker(120.0, "done"), Marker(100.1, Close().text)]
    whole = scored([*notes, *noise, rows])
    assert len(whole) > 10
    assert msgspec.json.encode(whole) == msgspec.json.encode(scored(entries))
