import numpy as np
import pytest

import rtgaze
from rtgaze.evaluate import load
from rtgaze.labels import PSO, SACCADE
from rtgaze.simulate import simulate
from tests.helpers import of


def errors(t, x, y, labels):
    """For each guess in a true saccade of 4 degrees or more: its error, that of staying, its radius, its mistiming."""
    guesses = {m.t: m for m in of(rtgaze.detect(t, x, y, landing=True).messages, "landing")}
    gaze, moving = x + 1j * y, np.isin(labels, (SACCADE, PSO)) & ~np.isnan(x)
    for start, stop in np.flatnonzero(np.diff(moving * 1, prepend=0, append=0)).reshape(-1, 2):
        end = gaze[stop - 1]
        for index in range(start, stop if abs(end - gaze[start]) >= 4 else start):
            if labels[index] == SACCADE and (guess := guesses.get(t[index])):
                mistiming = guess.t + guess.remaining - t[stop - 1]
                yield abs(end - complex(guess.x, guess.y)), abs(end - gaze[index]), guess.radius, mistiming


@pytest.mark.parametrize("rate", [200, 500, 2000])
def test_guesses_beat_staying_put_at_any_fast_rate(rate):
    gaze = simulate(30, rate=rate, seed=3)
    error, staying, radius, mistiming = np.transpose(list(errors(gaze.t, gaze.x, gaze.y, gaze.labels)))
    assert error.mean() < 0.75 * staying.mean()
    assert (error <= radius).mean() > 0.8
    assert abs(mistiming.mean()) < 0.025


def test_guesses_on_real_saccades(shared):
    recordings = load(sorted((shared / "corpus/validation/hollywood2").iterdir())[::8])
    error, staying, radius, _ = np.transpose([row for each in recordings for row in errors(*each[:4])])
    assert error.mean() < 0.7 * staying.mean()
    assert 0.85 < (error <= radius).mean() < 0.96


@pytest.mark.parametrize(("rate", "landing"), [(60, True), (120, True), (500, False)])
def test_there_are_none_unless_asked_for_and_supported(rate, landing):
    gaze = simulate(10, rate=rate)
    assert not of(rtgaze.detect(gaze.t, gaze.x, gaze.y, landing=landing).messages, "landing")


def test_each_guess_names_the_onset_of_its_saccade_and_changes_nothing_else():
    gaze = simulate(10, rate=500)
    plain, messages = (rtgaze.detect(gaze.t, gaze.x, gaze.y, landing=on).messages for on in (False, True))
    assert {m.onset for m in of(messages, "landing")} == {m.onset for m in of(messages, "onset.saccade")}
    assert [m for m in messages if m.topic != "landing"] == plain
