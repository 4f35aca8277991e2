import gc
import tracemalloc

import numpy as np
import pytest
from pytest import approx
from scipy import signal

import rtgaze
from rtgaze import log
from rtgaze.simulate import simulate
from rtgaze.simulate.movements import fixation
from tests.helpers import of
from tests.measures.made import targets


def engine_with(names, every=None, **settings):
    return rtgaze.Engine(followers={"measures": {"names": names, "every": every}}, **settings)


def test_values_equal_a_recomputation_over_the_window():
    gaze = simulate(20, rate=256)
    messages = engine_with("fixation_bcea,saccade_rate", window=4).push(gaze.t, gaze.x, gaze.y)
    for values, metrics in zip(
        of(messages, "metrics.values"), [m for m in messages if m.topic == "metrics"], strict=True
    ):
        recent = [event.bcea for event in of(messages, "event.fixation") if values.t - 4 <= event.t < values.t]
        expected = {"fixation_bcea": np.nanmean(recent) if recent else np.nan, "saccade_rate": metrics.saccade_rate}
        assert (values.t, values.window) == (metrics.t, metrics.window)
        assert values.values == approx(expected, nan_ok=True)


def test_a_spectrum_is_that_of_the_window():
    gaze = simulate(movements=[fixation(12)], rate=256)
    last = of(engine_with("welch_x", window=4).push(gaze.t, gaze.x, gaze.y), "metrics.curve")[-1]
    window = gaze.x[(gaze.t >= last.t - 4) & (gaze.t < last.t)]
    assert np.array([last.at, last.values]) == approx(np.array(signal.welch(window, 256, nperseg=256)))


def test_a_long_window_is_reported_less_often():
    gaze = simulate(30, rate=128)
    said = of(engine_with("pupil", window=20).push(gaze.t, gaze.x, gaze.y), "metrics.values")
    assert set(np.diff([values.t for values in said if values.t > 20])) == {0.5}


@pytest.mark.parametrize("eyes", ["combined", "separate"])
def test_any_chunking_gives_the_same_messages(eyes):
    samples = simulate(7, rate=200, binocular=True, loss=0.02, jitter=0.3).samples
    samples = samples[np.r_[0:300, 290, 300:700, 0:1400]]  # a late sample, and a clock reset
    frames = np.arange(400) / 60

    def run(size):
        engine, said = engine_with("all", every=1.5, eyes=eyes, window=4), []
        for entry in targets(frames, 5 * np.sin(3 * frames)):
            said += engine.feed(entry)
        for part, command in ((samples[:1000], log.Pause()), (samples[1100:], log.End())):
            for start in range(0, len(part), size):
                said += engine.feed(part[start : start + size].copy())
            said += engine.feed(command)
        return of(said, "metrics.")

    whole = run(10_000)
    assert len(of(whole, "metrics.values")) > 5
    assert whole == run(1) == run(137)


def test_live_messages_are_those_of_replay(arff):
    options = {"followers": {"measures": {"names": "saccade_peak_velocity,msd_x", "every": 2}}}
    replayed = of(rtgaze.replay(arff, **options).messages, "metrics.")
    with rtgaze.open(f"replay:{arff}", speed=100, **options) as gaze:
        live = list(iter(lambda: gaze.wait("metrics.", timeout=120), None))
    assert live == replayed != []


def test_nothing_drifts_or_piles_up_in_eight_hours():
    minute, engine = simulate(60, rate=128), engine_with("fixation_bcea", every=30, detector="ivt")
    for index in range(480):
        if index == 470:
            tracemalloc.start()
        said = engine.push(minute.t + 60 * index, minute.x, minute.y, minute.samples["pupil"])
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 3e6
    metrics = [message for message in said if message.topic == "metrics"][-1]
    recent = [event for event in of(said, "event.") if metrics.t - 10 <= event.t < metrics.t]
    fixations, saccades = of(recent, "event.fixation"), of(recent, "event.saccade")
    durations = [event.duration for event in fixations]
    assert (metrics.t, metrics.window, metrics.rate_hz) == approx((8 * 3600 - 0.25, 10, 128), rel=1e-12)
    assert (metrics.fixation_count, metrics.saccade_count) == (len(fixations), len(saccades))
    assert metrics.fixation_duration == approx(np.mean(durations), rel=1e-12)
    assert metrics.saccade_amplitude == approx(np.mean([event.amplitude for event in saccades]), rel=1e-12)
    assert metrics.pupil == approx(np.average([event.pupil for event in fixations], weights=durations), rel=1e-12)
    assert metrics.saccade_fixation_ratio == approx(sum(e.duration for e in saccades) / sum(durations), rel=1e-12)
    values = of(said, "metrics.values")[-1]
    areas = [event.bcea for event in of(said, "event.fixation") if values.t - 10 <= event.t < values.t]
    assert values.values == approx({"fixation_bcea": np.nanmean(areas)}, rel=1e-12)
