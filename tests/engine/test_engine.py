import subprocess
import sys

import numpy as np
import pytest

import rtgaze
from rtgaze import log
from rtgaze.engine.engine import pop_followers
from rtgaze.follower import Follower
from rtgaze.messages import Message
from tests.helpers import of, still, topics


class Tally(Message, frozen=True):
    topic = "count"
    count: int


class Tallying(Follower, frozen=True):
    of: str = "event."

    def start(self):
        seen = []

        def follow(entry, messages):
            return [Tally(m.t, len(seen)) for m in of(messages, self.of) if not seen.append(m)]

        return follow


def test_a_marker_takes_its_place_by_time_not_by_arrival():
    engine = rtgaze.Engine()
    engine.push(0.084, 0.0, 0.0)
    assert engine.mark("flip", 0.100) == []
    assert engine.push(0.092, 0.0, 0.0) == []
    assert [(m.t, m.text) for m in engine.push(0.100, 0.0, 0.0)] == [(0.1, "flip")]
    assert [m.t for m in engine.mark("late", 0.09)] == [0.09]
    assert engine.dropped()["late"] == 0


def test_markers_and_targets_given_ahead_come_out_in_order():
    engine = rtgaze.Engine()
    for t in (0.7, 0.3, 5):
        engine.mark("note", t)
    engine.target(0.6, 1, 2)
    messages = engine.push(*still(1, 100)) + engine.flush()
    assert [m.t for m in messages] == sorted(m.t for m in messages)
    assert [m.t for m in messages if m.topic in ("marker", "target")] == [0.3, 0.6, 0.7, 5]


def test_a_marker_after_the_last_sample_of_a_clock_does_not_stray_into_the_next():
    engine, (t, x, y) = rtgaze.Engine(), still(1, 100)
    engine.push(t, x, y)
    engine.mark("end of the first run", 1.2)
    messages = engine.push(*still(2, 100))
    assert [m.topic for m in messages if m.topic in ("marker", "block")] == ["marker", "block"]


def test_a_pause_is_no_event():
    engine, (t, x, y) = rtgaze.Engine(), still(1, 100)
    messages = engine.push(t, x, y) + engine.pause() + engine.pause() + engine.push(t + 9, x + 9, y) + engine.flush()
    assert [(m.topic, m.onset) for m in of(messages, "event.")] == [("event.fixation", 0), ("event.fixation", 9)]
    assert topics(messages, "block") == ["block"]


def test_messages_are_immutable_and_equal_despite_nan():
    first, second = (rtgaze.Engine("ivt").push(0.0, 1.0, 2.0)[0] for _ in range(2))
    assert np.isnan(first.p)
    assert first == second
    assert len({first, second}) == 1
    with pytest.raises(AttributeError):
        first.x = 3


def test_a_follower_says_the_same_inline_and_in_its_own_process(arff):
    followers = {f"{__name__}:Tallying": {"of": "event.saccade"}}
    replayed = rtgaze.replay(arff, followers=followers).messages
    with rtgaze.open(f"replay:{arff}", speed=50, followers=followers) as gaze:
        live = of(gaze, "count")
    assert live == of(replayed, "count")
    assert live[-1].count == len(of(replayed, "event.saccade"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda engine: engine.push([0, 1], [0], [0]), "shapes"),
        (lambda engine: engine.push(0.0, 0.0, "up"), "must be numbers"),
        (lambda engine: engine.push(0.0, 0.0, 0.0, eye="middle"), "'left' or 'right'"),
        (lambda engine: rtgaze.Engine("ivt", threshold=object()), "wrong option for ivt"),
        (lambda engine: engine.mark("when?", float("nan")), "not a usable time"),
        (lambda engine: engine.feed(np.zeros(3)), r"log\.samples"),
        (lambda engine: engine.feed(log.samples(4)[::2]), "contiguous"),
    ],
)
def test_a_wrong_call_is_explained(call, words):
    with pytest.raises(rtgaze.Error, match=words):
        call(rtgaze.Engine())


def test_measures_is_short_for_a_follower():
    settings = {"detector": "ivt", "measures": "a, b", "followers": {"measures": {"window": 5}, "words": {}}}
    assert pop_followers(settings) == {"measures": {"window": 5, "names": ["a", "b"]}, "words": {}}
    assert settings == {"detector": "ivt"}


def test_an_engine_without_triggers_loads_none_of_their_code():
    code = "import rtgaze; from rtgaze.compiled.cache import callback; rtgaze.detect([0, 0.01], [0, 0], [0, 0])\n"
    code += "before = callback.cache_info().currsize; engine = rtgaze.Engine(); engine.prepare()\n"
    code += "ready = callback.cache_info().currsize; engine.arm_boundary(0); engine.feed(rtgaze.log.samples(1, t=0))\n"
    code += "print(ready - before, callback.cache_info().currsize - ready)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2 0\n"


@pytest.mark.parametrize("late", [{"screen": rtgaze.Screen((800, 600), (400, 300), 500)}, {"time_unit": "ms"}])
def test_what_can_no_longer_change_an_open_recording_is_refused(arff, late):
    with pytest.raises(rtgaze.Error, match=f"give {next(iter(late))} to rtgaze.read"):
        rtgaze.replay(rtgaze.read(arff), **late)
