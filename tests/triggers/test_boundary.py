import numpy as np
import pytest

import rtgaze
from tests.helpers import of, still, topics

SCREEN = rtgaze.Screen(px=(1920, 1080), mm=(531, 299), distance_mm=600, eye_mm=(40, 100))


def path(*corners, rate=500):
    """Gaze through (t, x, y) corners."""
    times, xs, ys = np.transpose(corners)
    t = np.arange(round(times[-1] * rate)) / rate
    return t, np.interp(t, times, xs), np.interp(t, times, ys)


def saccade(rate=500):
    return path((0, -4, 0), (0.5, -4, 0), (0.54, 4.1, 0), (2, 4.1, 0), rate=rate)


def blink():
    """The lid drags gaze down and a little to the right."""
    t, x, y = path((0, -0.5, 0), (0.5, -0.5, 0), (0.52, 0.2, -6), (0.66, 0.2, -6), (0.7, -0.5, 0), (2, -0.5, 0))
    x[(t > 0.52) & (t < 0.64)] = np.nan
    return t, x, y


def armed(*place, **options):
    engine = rtgaze.Engine("ivt")
    engine.arm_boundary(*(place or [0]), **options)
    return engine


def verdict(gaze, flip, **options):
    engine = armed(**options)
    if flip:
        engine.mark("flip", flip)
    (trial,) = of(engine.push(*gaze), "trial")
    return trial


@pytest.mark.parametrize("rate", [30, 60, 500, 2000])
def test_it_fires_once_on_the_first_sample_across(rate):
    engine, (t, x, y) = armed(name="word"), saccade(rate)
    (fired,) = of(engine.push(t, x, y) + engine.push(t + 2, x, y), "boundary")
    assert (fired.t, fired.crossed, fired.name, fired.x) == (t[x > 0][0], t[x > 0][0], "word", x[x > 0][0])
    assert engine.standing() == []


@pytest.mark.parametrize(("direction", "turn"), [("right", 1), ("up", 1j), ("left", -1), ("down", -1j), (45, 1 + 1j)])
def test_only_a_crossing_in_its_direction_fires_it(direction, turn):
    t, x, _ = saccade()
    for sign, expected in ((1, ["boundary"]), (-1, [])):
        gaze = sign * x * turn + 0j
        assert topics(armed(0, 0, direction).push(t, gaze.real, gaze.imag), "boundary") == expected


def test_the_sample_before_arming_counts_as_the_near_side():
    engine = rtgaze.Engine("ivt")
    engine.push(0.0, -0.2, 0.0)
    engine.arm_boundary(0)
    assert topics(engine.push(0.002, 0.2, 0.0), "boundary") == ["boundary"]


@pytest.mark.parametrize("row", [100, 540, 900])
def test_a_line_in_pixels_is_true_along_its_length(row):
    engine = armed(1500, 540, units="px", screen=SCREEN, guard=False)
    columns = np.arange(1480.5, 1520)
    (fired,) = of(engine.push(columns / 1000, *SCREEN.to_degrees(columns, np.full(40, row))), "boundary")
    assert fired.t * 1000 == pytest.approx(1500, abs=1.6)


def test_the_lid_fires_only_an_unguarded_boundary():
    assert not of(armed().push(*blink()), "boundary")
    assert verdict(blink(), 0.52, guard=False).verdict == "blink"


def test_a_covered_pupil_gives_the_lid_away_whatever_its_direction():
    t, x, y = saccade()
    x[(t > 0.54) & (t < 0.64)], x[t >= 0.64] = np.nan, -4
    pupil = np.interp(t, [0.5, 0.54], [4, 0.5])
    assert not of(armed().push(t, x, y, pupil), "boundary")
    assert of(armed().push(t, x, y, 4), "boundary")


def test_a_doubted_crossing_is_held_back_not_dropped():
    t, x, y = saccade()
    x[(t > 0.45) & (t < 0.6)] = np.nan
    (fired,) = of(armed().push(t, x, y), "boundary")
    assert fired.crossed == 0.6 < fired.t < 0.75


def test_boundaries_are_replaced_and_disarmed_by_name_and_outlive_a_pause():
    engine, (t, x, y) = armed(-3, name="a"), saccade()
    for place, name in ((1, "b"), (2, "c"), (3, "a")):
        engine.arm_boundary(place, name=name)
    engine.disarm("c")
    messages = engine.push(*still(1, 500, -4)) + engine.pause() + engine.push(t + 5, x, y)
    assert [(m.name, round(m.x)) for m in of(messages, "boundary")] == [("b", 1), ("a", 3)]
    assert [m.name for m in of(messages, "trial")] == ["b", "a"]


def test_the_verdict_gives_the_saccade_of_the_settled_event():
    engine = armed(delay=0.004)
    engine.mark("flip", 0.1)  # an earlier one is not this trial's
    engine.mark("flip", 0.524)
    messages = engine.push(*saccade())
    (trial,), (event,) = of(messages, "trial"), of(messages, "event.saccade")
    assert (trial.ok, trial.verdict, trial.trigger, trial.change) == (True, "ok", 0.52, 0.528)
    assert (trial.onset, trial.offset, trial.late) == (event.onset, event.offset, 0.528 - event.offset)
    assert trial.t < event.offset + 0.3


def test_each_way_to_spoil_a_trial_has_its_verdict():
    late = verdict(saccade(), 0.56)
    assert (late.ok, late.verdict, late.late) == (False, "late", 0.56 - late.offset)
    assert late.offset == pytest.approx(0.54, abs=0.015)
    assert verdict(saccade(), 0.56, tolerance=0.03).ok
    assert verdict(saccade(), 0.53, delay=0.03).verdict == "late"
    assert verdict(saccade(), None).verdict == "no flip"
    hook = path((0, -6, 0), (0.5, -6, 0), (0.53, 0.5, 0), (0.545, -0.4, 0), (2, -0.4, 0))
    assert verdict(hook, 0.531).verdict == "hook"
    assert verdict(path((0, -0.5, 0), (2, 0.5, 0)), 1.01).verdict == "no saccade"


def test_a_flip_that_is_marked_after_gaze_has_passed_it_still_counts():
    engine, (t, x, y) = armed(), saccade()
    messages = engine.push(t[:500], x[:500], y[:500])
    assert not of(messages, "trial")
    assert of(engine.mark("flip", 0.525) + engine.push(t[500:], x[500:], y[500:]), "trial")[0].ok


def test_a_trial_gets_its_verdict_when_the_stream_ends_or_the_tracker_dies():
    t, x, y = (column[:265] for column in saccade())
    ended, silent = armed(), armed()
    assert of(ended.push(t, x, y) + ended.flush(), "trial")[0].verdict == "interrupted"
    messages = silent.push(t, x, y) + [m for step in range(16, 40) for m in silent.tick(step / 20)]
    assert [m.verdict for m in of(messages, "trial")] == ["blink"]


def test_a_change_that_an_onset_set_off_can_be_judged():
    engine, messages = rtgaze.Engine("ivt"), []
    for sample in zip(*saccade(), strict=True):
        messages += (new := engine.push(*sample))
        for onset in of(new, "onset.saccade"):
            engine.mark("flip", onset.t + 0.008)
            engine.judge(onset.t, name="probe")
    assert [(m.name, m.verdict) for m in of(messages, "trial")] == [("probe", "ok")]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: armed(0, 0, "forward"), "use right, up"),
        (lambda: armed(0, None, "up"), "no place"),
        (lambda: armed(0, 0, None), "use right, up"),
        (lambda: armed(np.array([10, 0]), units="centred", screen=SCREEN), "one number each"),
        (lambda: armed(960), "x is 960"),
        (lambda: armed(960, units="px"), "needs the screen"),
        (lambda: armed(delay=8), "delay is 8"),
    ],
)
def test_a_wrong_boundary_is_explained(call, words):
    with pytest.raises(rtgaze.Error, match=words):
        call()
