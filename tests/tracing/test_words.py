import subprocess
import sys

import numpy as np
import pytest

import rtgaze
from rtgaze.simulate import simulate
from rtgaze.simulate.typist import Typist
from rtgaze.tracing import Composer, WordDecoder
from tests.tracing.helpers import CAREFUL, KEYS, LEXICON, PITCH, REGIONS, looking, write_csv

FOLLOWERS = {"words": {"keys": KEYS, "lexicon": LEXICON}}
SENTENCE = "please call the nurse i want some water"


@pytest.fixture(scope="module")
def decoder():
    return WordDecoder(KEYS, LEXICON)


def typed(text=SENTENCE, **tracker):
    return simulate(movements=Typist(KEYS, **CAREFUL).type(text), **{"rate": 60, "noise": 0.2} | tracker)


def pushed(composer, t, x, y, start=0.0):
    return list(filter(None, map(composer.push, (t + start).tolist(), x.tolist(), y.tolist())))


@pytest.mark.parametrize("rate", [30, 60, 120, 1000])
@pytest.mark.parametrize(
    ("keys", "word"),
    [("helo", "hello"), ("hello", "hello"), (" water ", "water"), ("plase", "please"), ("wamter", "water"), ("a", "a")],
)
def test_doubled_skipped_and_extra_looks(decoder, keys, word, rate):
    assert decoder.decode(*looking(keys, 0.25, rate, noise=0.3, loss=0.1))[0].word == word


def test_candidates_come_best_first_and_share_the_probability(decoder):
    candidates = decoder.decode(*looking("to"), count=100)
    assert [candidate.word for candidate in candidates[:2]] == ["to", "too"]
    p = [candidate.p for candidate in candidates]
    assert p == sorted(p, reverse=True) and sum(p) == pytest.approx(1) and p[0] / p[1] == pytest.approx(1.5)


def test_no_look_at_a_letter_is_no_word(decoder):
    t, x, y = looking("water")
    for gaze in (([], [], []), (t, x * np.nan, y), (t, x, y + 30), (t, x + np.inf, y), looking(" ")):
        assert decoder.decode(*gaze) == []


def test_accents_capitals_and_apostrophes_need_no_keys():
    decoder = WordDecoder(KEYS, {"Zoë": 1, "don't": 1, "3rd": 5})
    assert [decoder.decode(*looking(keys))[0].word for keys in ("zoe", "dont")] == ["Zoë", "don't"]


@pytest.mark.parametrize(
    ("keys", "lexicon", "complaint"),
    [
        ({"a": (0, 0), "b": (0, 0)}, {"a": 1}, "told apart"),
        ({"a": (100, 400), "b": (200, 400)}, {"a": 1}, "in degrees"),
        ({"a": (0, 0), "space": (1, 0)}, {"a": 1}, "single letters"),
        (KEYS, {}, "none of the words"),
        (KEYS, {"да": 1}, "none of the words"),
        (KEYS, {"a": 0}, "frequency of 'a'"),
    ],
)
def test_faulty_keys_and_lexicons(keys, lexicon, complaint):
    with pytest.raises(rtgaze.Error, match=complaint):
        WordDecoder(keys, lexicon)


def test_live_words_have_candidates_on_the_way_and_equal_the_whole_word(decoder):
    gaze = looking(" water ")
    *under_way, final = pushed(Composer(decoder), *gaze)
    assert [word.final for word in under_way] == [False] * 5 and under_way[2].word == "water"
    assert final.final and list(final.candidates) == decoder.decode(*gaze, count=5)


def test_crossing_the_letters_or_giving_up_types_nothing(decoder):
    typist, above = Typist(KEYS, scatter=0), (0, 12)
    crossing = [(above, 0.5), (KEYS["b"], 0.05), (KEYS[" "], 0.5)]
    giving_up = [(KEYS["w"], 0.3), (KEYS["a"], 0.3), (above, 5), (KEYS[" "], 0.5)]
    gaze = simulate(movements=[move for look in crossing + giving_up for move in typist.look(*look)], rate=60)
    said = pushed(Composer(decoder), gaze.t, gaze.x, gaze.y)
    assert [(word.final, bool(word.candidates)) for word in said] == [(False, True), (False, True), (False, False)]


def test_drift_is_learned_bounded_and_undone(decoder):
    composer, offsets = Composer(decoder), []
    for index in range(60):
        said = pushed(composer, *looking("water ", offset=index * 0.05 * PITCH), start=3.0 * index)
        offsets.append(composer.drift.offset)
        assert index > 30 or said[-1].word == "water"
    assert offsets[20] == pytest.approx(PITCH, abs=0.15 * PITCH)
    assert max(map(abs, offsets)) == pytest.approx(1.5 * PITCH)

    composer = Composer(decoder)
    pushed(composer, *looking("water ", offset=0.8j))
    assert composer.drift.offset == pytest.approx(0.32j, abs=0.03)
    composer.undo()
    assert composer.drift.offset == 0


def test_a_dwell_gives_each_key_a_probability(decoder):
    composer = Composer(decoder, learn=False)
    assert composer.spell(0, "t", *KEYS["t"]).keys["t"] > 0.98
    between = np.mean([KEYS["g"], KEYS["h"]], axis=0)
    keys = composer.spell(1, "g", *between).keys
    assert list(keys)[:2] == ["h", "g"] and keys["g"] > 0.02 and sum(keys.values()) == pytest.approx(1)


@pytest.mark.parametrize("eye", [None, "left"])
def test_the_follower_says_the_same_in_any_chunks(eye):
    gaze = typed()

    def run(size):
        engine = rtgaze.Engine(followers=FOLLOWERS)
        said = engine.mark("word.backspace", 3.0) + engine.mark("word.choose hello", 6.0)
        for start in range(0, len(gaze.t), size):
            said += engine.push(*(values[start : start + size] for values in (gaze.t, gaze.x + 0.5, gaze.y)), eye=eye)
        return [message for message in said + engine.flush() if message.topic == "word"]

    assert " ".join(word.word for word in run(7) if word.final) == SENTENCE
    assert run(1) == run(7) == run(10_000)


def test_the_follower_spells_by_dwell_without_also_reading_a_word():
    engine = rtgaze.Engine(followers=FOLLOWERS)
    engine.set_regions(rtgaze.Rectangle(r.name.lower(), r.x, r.y, PITCH, PITCH, dwell=0.6) for r in REGIONS)
    said = engine.push(*looking("zoe ", 0.9))
    assert [message.key for message in said if message.topic == "key"] == ["z", "o", "e"]
    assert not [message for message in said if message.topic == "word" and message.final]


def test_a_live_session_publishes_what_replay_gives(tmp_path):
    gaze = typed("hello world")
    path = write_csv(tmp_path / "typed.csv", gaze.t, gaze.x, gaze.y)
    with rtgaze.open(f"replay:{path}", speed=20, followers=FOLLOWERS) as session:
        live = [message for message in session if message.topic == "word"]
    assert [word.word for word in live if word.final] == ["hello", "world"]
    assert live == [message for message in rtgaze.replay(path, followers=FOLLOWERS).messages if message.topic == "word"]


def test_real_words(shared):
    pytest.importorskip("wordfreq")
    check = subprocess.run([sys.executable, shared / "checks" / "typing_words.py"], capture_output=True, text=True)
    assert check.returncode == 0, check.stdout + check.stderr
