import math

import numpy as np
import pytest

import rtgaze
from rtgaze import log
from rtgaze.cli import main
from rtgaze.errors import UsageError
from rtgaze.messages.alarms import Limit
from rtgaze.simulate import simulate
from tests.helpers import still, until

LOSS = [{"metric": "loss", "above": 0.5}]


def gaze(*lost, seconds=20):
    t, x, y = still(seconds, 100)
    for start, stop in lost:
        x[(t >= start) & (t < stop)] = math.nan
    return t, x, y


def changes(messages, topic="alarm"):
    return [(round(m.t, 2), m.raised) for m in messages if m.topic == topic]


def test_it_is_raised_and_cleared_after_its_hold():
    result = rtgaze.detect(*gaze((5, 10)), detector="ivt", window=2, alarms=LOSS)
    over = [m.t for m in result.messages if m.topic == "metrics" and m.loss > 0.5]
    assert changes(result.messages) == [(over[0] + 1, True), (over[-1] + 1.25, False)]
    plain = rtgaze.detect(*gaze((5, 10)), detector="ivt", window=2)
    assert [m for m in result.messages if not m.topic.startswith("alarm")] == plain.messages
    assert result.events.equals(plain.events)


def test_a_metric_that_wavers_about_its_limit_does_not_flicker():
    wavering = gaze((2, 6), *((start, start + 0.5) for start in range(7, 15)), seconds=15)
    held, hasty = (
        changes(rtgaze.detect(*wavering, detector="ivt", window=0.5, alarms=[LOSS[0] | hold]).messages)
        for hold in ({}, {"hold": 0})
    )
    assert [raised for _, raised in held] == [True, False] and len(hasty) > 12


def test_any_chunking_gives_the_same_messages():
    seen, alarms = simulate(12, rate=250), [{"metric": "saccade_rate", "above": 1.5, "hold": 0}, *LOSS]
    whole, single = (rtgaze.Engine("ivt", window=2, alarms=alarms) for _ in range(2))
    for engine in (whole, single):
        engine.set_regions([rtgaze.Circle("middle", 0, 0, 6)])
    said = [m for row in zip(seen.t.tolist(), seen.x.tolist(), seen.y.tolist(), strict=True) for m in single.push(*row)]
    assert said == whole.push(seen.t, seen.x, seen.y)
    assert changes(said) and {m.name for m in said if m.topic == "region.enter"} == {"middle"}


def test_a_dead_tracker_raises_it_and_taking_the_limit_away_clears_it():
    engine = rtgaze.Engine("ivt", window=2)
    engine.set_alarms(LOSS)
    engine.push(*gaze(seconds=3))
    assert [raised for _, raised in changes(m for t in np.arange(3, 7, 0.05) for m in engine.tick(t))] == [True]
    assert engine.standing() == [log.SetAlarms((Limit("loss", 0.5),))]
    assert engine.set_alarms([*LOSS, {"metric": "precision", "above": 1}])[-1].raised == ("loss",)
    cleared, state = engine.set_alarms([])
    assert not cleared.raised and state.limits == ()
    assert not [m for m in engine.tick(9) if m.topic.startswith("alarm")]


def test_a_rate_is_not_judged_before_there_was_time_to_count():
    seen = simulate(8, rate=250)
    alarms = [{"metric": "saccade_rate", "below": 0.4, "hold": 0}]
    assert not changes(rtgaze.detect(seen.t, seen.x, seen.y, detector="ivt", alarms=alarms).messages)


def test_a_named_measure_can_have_one():
    seen, alarms = simulate(12, rate=250), [{"metric": "main_sequence_sqrt_scale", "above": 10}]
    result = rtgaze.detect(seen.t, seen.x, seen.y, detector="ivt", alarms=alarms)
    assert [raised for _, raised in changes(result.messages, "alarm.measure")] == [True]
    assert rtgaze.detect(seen.t, seen.x, seen.y, **result.settings).messages == result.messages


@pytest.mark.parametrize(
    ("alarms", "cause"),
    [
        ([{"metric": "loss"}], "no limit"),
        ([{"metric": "lose", "above": 1}], "lose"),
        ([{"metric": "events", "above": 1}], "events"),
        ([{"metric": "loss", "above": 0.1, "below": 0.2}], "swap"),
        ([{"metric": "loss", "above": math.nan}], "above is nan"),
        ([{"metric": "loss", "over": 1}], "over"),
        (LOSS * 2, "2 alarms on loss"),
        ("loss", "alarms"),
    ],
)
def test_a_wrong_alarm_is_refused(alarms, cause):
    with pytest.raises(UsageError, match=cause):
        rtgaze.Engine("ivt", alarms=alarms)
    with pytest.raises(UsageError, match=cause):
        rtgaze.Engine("ivt").set_alarms(alarms)


def test_alarms_from_a_config_file_are_published_recorded_and_replayed(tmp_path, arff, capsys):
    (config := tmp_path / "lab.toml").write_text('[[alarms]]\nmetric = "rate_hz"\nbelow = 400\n')
    assert main(["replay", str(arff), "--detector", "ivt", "--config", str(config), "--json"]) == 0
    assert '"topic":"alarm"' in capsys.readouterr().out.replace(" ", "")

    path = tmp_path / "watched.mcap"
    with rtgaze.open("sim", detector="ivt", speed=10, alarms=LOSS) as session:
        session.set_alarms([{"metric": "rate_hz", "below": 900}])
        session.start_recording(path)
        session.poll()
        until(lambda: any(m.topic == "alarm" and m.raised for m in session.poll()))
    replayed = [m for m in rtgaze.replay(path).messages if m.topic == "alarm"]
    assert replayed[0].metric == "rate_hz" and replayed[0].raised
    assert main(["replay", "--verify", str(path)]) == 0
