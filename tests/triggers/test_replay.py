"""Triggers are a pure function of the log."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtgaze
from rtgaze import Circle, Rectangle, log
from rtgaze.simulate import simulate
from tests.helpers import of

TOPICS = ("region", "boundary", "trial", "gate", "drift", "landing")
REGIONS = [Rectangle("left", -10, 0, 20, 30, dwell=0.2), Circle("sliding", -5, 0, 6, velocity=(2, 0))]
GAZE = simulate(12, rate=250, loss=0.01, seed=5)


def experiment(engine, cuts):
    """Commands at fixed samples, and gaze pushed in pieces between them."""
    messages, steps = engine.set_regions(REGIONS), sorted({*cuts, *range(0, 3001, 300)})
    for start, stop in pairwise(steps):
        if start % 300 == 0:
            messages += engine.arm_boundary(0, direction=180 * (start // 300 % 2)) + engine.arm_gate(0, 0, timeout=1)
            messages += engine.correct_drift(0.1, 0.1) if start % 900 == 0 else engine.mark("flip", start / 250 + 0.9)
        piece = (column[start] if stop == start + 1 else column[start:stop] for column in (GAZE.t, GAZE.x, GAZE.y))
        messages += engine.push(*piece)
    return messages + engine.flush()


def test_one_sample_at_a_time_gives_the_same_messages():
    whole = experiment(rtgaze.Engine(landing=True), [])
    assert all(of(whole, topic) for topic in TOPICS)
    assert [m.t for m in whole] == sorted(m.t for m in whole)
    assert experiment(rtgaze.Engine(landing=True), range(3000)) == whole


@pytest.fixture(scope="module")
def uncut():
    return experiment(rtgaze.Engine("ivt", landing=True), [])


@given(st.sets(st.integers(0, 3000), max_size=30))
def test_any_chunking_gives_the_same_messages(uncut, cuts):
    assert experiment(rtgaze.Engine("ivt", landing=True), cuts) == uncut


def test_a_recorded_experiment_replays_to_the_same_triggers_and_verdicts(tmp_path):
    live = []
    with rtgaze.open("sim", speed=8, landing=True, record=tmp_path / "run.mcap") as gaze:
        gaze.set_regions(REGIONS)
        for _ in range(4):
            gaze.arm_gate(0, 0, timeout=0.5)
            live.append(gaze.wait("gate", 60))
            gaze.correct_drift(0.2, -0.1)
            gaze.arm_boundary(0)
            live.append(gaze.wait("boundary", 60))
            gaze.mark("flip")
            live.append(gaze.wait("trial", 60))
    live += gaze.poll()
    replayed = rtgaze.replay(tmp_path / "run.mcap").messages
    for topic in TOPICS:
        assert of(replayed, topic) == of(live, topic) != []


def test_the_standing_commands_restore_an_engine():
    old, new = rtgaze.Engine(), rtgaze.Engine()
    experiment(old, [])
    old.arm_boundary(1, name="next")
    old.arm_gate(0, 0)
    assert {type(c) for c in old.standing()} == {log.CorrectDrift, log.SetRegions, log.ArmBoundary, log.ArmGate}
    for command in old.standing():
        new.feed(command)
    later = [
        of(engine.push(GAZE.t + 1, GAZE.x, GAZE.y), ("region.", "boundary", "trial", "gate")) for engine in (old, new)
    ]
    assert later[0] == later[1] != []


def test_the_cursor_does_not_depend_on_chunking():
    whole, pieces, engine = GAZE.samples.copy(), GAZE.samples.copy(), rtgaze.Engine()
    rtgaze.Engine().feed(whole)
    for piece in np.array_split(pieces, 700):
        engine.feed(piece)
    np.testing.assert_array_equal(whole["cursor_x"], pieces["cursor_x"])
