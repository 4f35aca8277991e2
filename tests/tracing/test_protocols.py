from pathlib import Path

import pytest

import rtgaze
from rtgaze import log
from rtgaze.files import Recording
from rtgaze.messages.stream import Marker
from rtgaze.tracing import Grammar, Tracer, protocols
from tests.tracing.helpers import REGIONS, TABLE_1, looking


def recording():
    """Two blocks of the left eye alone; the first holds two trials, after a look at something else."""

    def entries():
        yield from (Marker(0.32, "TRIAL 1"), Marker(1.0, "other"), Marker(1.72, "TRIAL 2"), Marker(10, "TRIAL 3"))
        for start, keys in ((0, "mrat trap "), (10, "part ")):
            t, x, y = looking(keys)
            yield from (log.samples(len(t), t=t + start, left_x=x, left_y=y, eyes=log.LEFT), log.Pause())

    return Recording(Path("made"), "made", entries)


def test_a_protocol_for_each_block_or_trial():
    tracer = Tracer(Grammar.parse(TABLE_1), REGIONS)
    assert [len(each.fixations) for each in protocols(recording())] == [10, 5]
    traces = [str(tracer.trace(each)) for each in protocols(recording(), "TRIAL")]
    assert traces == ["R A T Space", "T R A P Space", "P A R T Space"]
    with pytest.raises(rtgaze.Error, match="no marker"):
        protocols(recording(), "trial")


@pytest.mark.parametrize("between", [[], [log.Pause()]])
def test_trials_whose_clocks_each_start_at_zero(between):
    def entries():
        for keys in ("mrat ", "qtrap "):
            t, x, y = looking(keys)
            yield from (log.samples(20, t=t[:20], x=x[:20], y=y[:20]), Marker(t[0] + 0.31, "TRIAL"))
            yield from (log.samples(len(t) - 20, t=t[20:], x=x[20:], y=y[20:]), *between)

    tracer, made = Tracer(Grammar.parse(TABLE_1), REGIONS), Recording(Path("made"), "made", entries)
    assert [len(each.fixations) for each in protocols(made)] == [5, 6]
    assert [str(tracer.trace(each)) for each in protocols(made, "TRIAL")] == ["R A T Space", "T R A P Space"]


def test_a_drift_correction_does_not_end_a_trial_and_a_marker_after_all_gaze_starts_none():
    t, x, y = looking("trap ")
    gaze = log.samples(len(t), t=t, x=x, y=y)
    entries = Marker(0, "TRIAL"), gaze[:70], log.CorrectDrift(0.1, 0), gaze[70:], Marker(9, "LATE")
    made = Recording(Path("made"), "made", lambda: entries)
    assert [len(each.t) for each in protocols(made, "TRIAL")] == [len(t)]
    with pytest.raises(rtgaze.Error, match="gaze after it"):
        protocols(made, "LATE")
