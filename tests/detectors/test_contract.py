"""What every detector must do. A new module in rtgaze/detectors is tested here with no further word."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtgaze
from rtgaze import detectors
from rtgaze.simulate import simulate
from tests.detectors.required import required_options
from tests.helpers import of, still, topics


@pytest.fixture(scope="module", params=sorted(detectors.BUILT_IN))
def settings(request, tmp_path_factory):
    return {"detector": request.param, **required_options(request.param, tmp_path_factory)}


@st.composite
def streams(draw):
    """Simulated gaze at any rate, with gaps, lost runs, and late and repeated stamps."""
    seed = draw(st.integers(0, 10_000))
    gaze = simulate(
        2.5,
        seed=seed,
        rate=draw(st.sampled_from([30, 60, 120, 250, 500, 1000, 2000])),
        noise=draw(st.sampled_from([0, 0.02, 0.3])),
        loss=draw(st.sampled_from([0, 0.05, 0.5])),
        jitter=draw(st.sampled_from([0, 0.8])),
    )
    t, x, y = gaze.t.copy(), gaze.x.copy(), gaze.y.copy()
    for fault in draw(st.lists(st.sampled_from(["gap", "lost", "late", "repeated"]), max_size=4)):
        at = draw(st.integers(1, len(t) - 1))
        if fault == "gap":
            t[at:] += draw(st.floats(0.01, 3))
        elif fault == "lost":
            x[at : at + draw(st.integers(1, 200))] = np.nan
        else:
            t[at] = t[at - 1] - 0.003 * (fault == "late")
    return t, x, y


anything = st.one_of(st.floats(), st.floats(-30, 30), st.sampled_from([0.0, 1e8, -32768.0]))


@st.composite
def garbage(draw):
    rows = draw(st.lists(st.tuples(st.floats(-0.3, 0.3), st.none() | anything, anything, anything), max_size=150))
    clock = itertools.accumulate(abs(row[0]) / 20 if index % 7 else row[0] for index, row in enumerate(rows))
    return [
        (t if wild is None or index % 5 else wild, x, y)
        for index, (t, (_, wild, x, y)) in enumerate(zip(clock, rows, strict=True))
    ]


@given(streams(), st.data())
def test_any_stream_keeps_the_engines_promises(settings, stream, data):
    whole, size = rtgaze.detect(*stream, **settings), len(stream[0])
    cuts = sorted(data.draw(st.lists(st.integers(0, size), max_size=12)))
    any_chunking_gives_identical_messages(settings, stream, whole.messages, cuts)
    the_future_changes_nothing_already_said(settings, stream, whole, data.draw(st.integers(1, size)))
    events_tile_time_and_match_the_labels(stream, whole)
    each_onset_is_borne_out_or_cancelled(whole.messages)


def any_chunking_gives_identical_messages(settings, stream, whole, cuts):
    engine = rtgaze.Engine(**settings)
    chunked = [m for chunk in zip(*(np.split(c, cuts) for c in stream), strict=True) for m in engine.push(*chunk)]
    assert chunked + engine.flush() == whole
    engine = rtgaze.Engine(**settings)
    singly = [m for sample in zip(*(c.tolist() for c in stream), strict=True) for m in engine.push(*sample)]
    assert singly + engine.flush() == whole


def the_future_changes_nothing_already_said(settings, stream, whole, count):
    past = [column[:count] for column in stream]
    part = rtgaze.detect(*past, **settings)
    said = rtgaze.Engine(**settings).push(*past)
    assert said == whole.messages[: len(said)]
    assert np.array_equal(part.live_labels, whole.live_labels[:count])
    final = np.maximum.accumulate(past[0]) < past[0].max() - detectors.lookahead(**settings) - 1e-9
    assert np.array_equal(part.labels[final], whole.labels[:count][final])


def events_tile_time_and_match_the_labels(stream, result):
    events = of(result.messages, "event.")
    assert events[0].onset == stream[0][0]
    assert events[-1].offset > stream[0].max()
    assert [event.truncated for event in events] == [False] * (len(events) - 1) + [True]
    for event, following in itertools.pairwise(events):
        assert event.onset < event.offset == following.onset
        assert event.label != following.label
    rows = np.arange(events[0].sample, events[-1].sample)
    labels = np.repeat([event.label for event in events[:-1]], np.diff([event.sample for event in events]))
    assert ((result.labels[rows] == labels) | np.isnan(stream[1][rows])).all()


def each_onset_is_borne_out_or_cancelled(messages):
    last_offsets = {event.label: event.offset for event in of(messages, "event.")}
    cancelled = {(m.which, m.onset) for m in of(messages, "onset.cancel")}
    onsets = [m for m in of(messages, "onset.") if m.topic != "onset.cancel"]
    assert cancelled <= {(m.topic, m.onset) for m in onsets}
    for onset in onsets:
        label = {"onset.fixation": 1, "onset.saccade": 2, "onset.pursuit": 3}.get(onset.topic, 5)
        borne_out = last_offsets.get(label, -math.inf) >= onset.onset
        assert borne_out or (onset.topic, onset.onset) in cancelled


@given(garbage())
def test_no_input_crashes_it_or_spoils_an_event(settings, samples):
    engine = rtgaze.Engine(**settings)
    messages = [message for sample in samples for message in engine.push(*sample)] + engine.flush()
    assert all(math.isfinite(message.t) for message in messages)
    for event in of(messages, "event."):
        assert math.isfinite(event.onset + event.offset + getattr(event, "x", 0) + getattr(event, "amplitude", 0))
        assert event.duration > 0


def test_memory_is_bounded(settings):
    engine, gaze = rtgaze.Engine(**settings), simulate(10, rate=1000)
    engine.push(gaze.t, gaze.x, gaze.y)
    tracemalloc.start()
    for lap in range(1, 13):
        engine.push(gaze.t + 10 * lap, gaze.x, gaze.y)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 20_000


def test_an_event_may_outlast_every_buffer(settings):
    (event,) = of(rtgaze.detect(*still(30, 2000), **settings).messages, "event.")
    assert event.duration == pytest.approx(30)


def has_denormals(state):
    if state.dtype.names:
        return any(has_denormals(state[name]) for name in state.dtype.names)
    sizes = np.abs([state.real, state.imag])
    return state.dtype.kind in "fc" and ((sizes > 0) & (sizes < np.finfo(state.dtype).tiny)).any()


@pytest.mark.parametrize(("name", "options"), [("net", {}), ("ibdt", {}), ("ikf", {}), ("ihmm", {"memory": 0.1})])
def test_a_long_stare_leaves_no_denormal_numbers_which_are_slow(name, options):
    engine, t = rtgaze.Engine(name, **options), np.arange(12_000) / 100
    engine.push(t, np.minimum(5 * t, 3), np.minimum(5 * t, 2))
    assert not has_denormals(engine._machine._states[0])


def test_a_new_block_equals_a_fresh_engine(settings):
    first, second = simulate(3, seed=1, noise=0.2), simulate(3, seed=2)
    used = rtgaze.Engine(**settings)
    used.push(first.t, first.x, first.y)
    used.pause()
    again, fresh = (engine.push(second.t, second.x, second.y) for engine in (used, rtgaze.Engine(**settings)))
    assert [(m.topic, m.t) for m in again] == [(m.topic, m.t) for m in fresh]


def test_its_settings_make_the_same_engine_and_inputs_are_left_alone(settings):
    gaze = simulate(3, loss=0.1)
    before = gaze.samples.tobytes()
    result = rtgaze.detect(gaze.t, gaze.x, gaze.y, **settings)
    assert gaze.samples.tobytes() == before
    assert rtgaze.detect(gaze.t, gaze.x, gaze.y, **result.settings).messages == result.messages


def test_no_option_hides_behind_one_of_the_engine_or_a_source(settings):
    taken = {"detector", "eyes", "window", "followers", "screen", "publish", "speed", "loop", "rate", "seed", "noise"}
    taken |= {"seconds", "loss", "measures", "landing", "record", "alarms"}
    assert not taken & set(detectors.make(**settings).__struct_fields__)


@pytest.mark.parametrize("rate", [30, 60, 120, 250, 1000, 2000])
def test_defaults_find_one_long_saccade_at_every_rate(settings, rate):
    t, x, y = still(2, rate)
    x += 10 * np.clip((t - 1) / 0.04, 0, 1)
    x, y = np.random.default_rng(0).normal([x, y], 0.002)
    messages = rtgaze.detect(t, x, y, **settings).messages
    (saccade,) = [event for event in of(messages, "event.saccade") if event.amplitude > 1]
    assert saccade.amplitude == pytest.approx(10, abs=1)
    assert topics(messages, "event.")[-1] == "event.fixation"
