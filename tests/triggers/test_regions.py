import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtgaze
from rtgaze import Circle, Polygon, Rectangle
from tests.helpers import of, still, topics

SCREEN = rtgaze.Screen(px=(1920, 1080), mm=(531, 299), distance_mm=600)
KEY = Rectangle("key", 0, 0, 2, 2)


def watching(*regions, **options):
    engine = rtgaze.Engine("ivt")
    engine.set_regions(regions, **options)
    return engine


def story(messages):
    return [(m.topic.removeprefix("region."), m.name) for m in of(messages, "region.") if m.topic != "region.progress"]


def test_a_visit_from_enter_to_leave():
    t, x, y = still(2, 100, 5, 0.5)
    x[50:150] = 0.25
    enter, *progress, dwell, leave = of(watching(KEY).push(t, x, y), "region.")
    assert (enter.topic, enter.t, enter.name, enter.x) == ("region.enter", 0.5, "key", 0.25)
    assert [(m.t, m.progress) for m in progress] == [((55 + 5 * i) / 100, (i + 1) / 10) for i in range(9)]
    assert (dwell.t, dwell.onset, dwell.x, dwell.y) == pytest.approx((1.0, 0.5, 0.25, 0.5))
    assert (leave.onset, leave.offset, leave.t, leave.duration) == pytest.approx((0.5, 1.5, 1.6, 0.99))
    assert leave.reason == "away"


@pytest.mark.parametrize("rate", [30, 60, 1000])
def test_jitter_at_an_edge_and_a_blink_give_one_enter_and_one_dwell(rate):
    t, x, y = still(2, rate, 1.0)
    x += 0.05 * (-1) ** np.arange(len(t))
    y[(t > 0.27) & (t < 0.43)] = -5  # the lid
    x[(t > 0.3) & (t < 0.4)] = np.nan
    assert story(watching(KEY).push(t, x, y)) == [("enter", "key"), ("dwell", "key")]


def test_jitter_across_a_shared_edge_chooses_one_neighbour_and_the_other_can_still_be_chosen():
    t, x, y = still(5, 100, 1.0)
    x += 0.05 * (-1) ** (np.arange(len(t)) // 3)
    x[400:] = 2
    dwells = of(watching(KEY, Rectangle("next", 2, 0, 2, 2)).push(t, x, y), "region.dwell")
    assert [m.t < 4 for m in dwells] == [True, False] or [(m.name, m.t < 4) for m in dwells] == [("next", True)]
    assert dwells[-1].name == "next"


def test_the_margin_yields_to_a_neighbour_but_not_to_a_background():
    t, x, y = still(1, 100, 1.2)
    x[:10] = 0
    page, neighbour = Rectangle("page", 0, 0, 40, 40, dwell=None), Rectangle("next", 2, 0, 2, 2)
    assert [m.name for m in of(watching(KEY, page).push(t, x, y), "region.dwell")] == ["key"]
    assert [m.name for m in of(watching(KEY, page, neighbour).push(t, x, y), "region.dwell")] == ["next"]


@pytest.mark.parametrize("how", ["nan", "gap", "ticks"])
def test_loss_never_completes_a_dwell(how):
    engine, (t, x, y) = watching(KEY), still(0.45, 100)
    messages = engine.push(t, x, y)
    if how == "nan":
        messages += engine.push(np.arange(45, 300) / 100, np.full(255, np.nan), np.zeros(255))
    elif how == "ticks":
        messages += [m for step in range(10, 60) for m in engine.tick(step / 20)]
        assert story(messages)[-1] == ("leave", "key")
    messages += engine.push(t + 3, x, y)
    assert story(messages) == [("enter", "key"), ("leave", "key"), ("enter", "key")]
    assert of(messages, "region.leave")[0].reason == "lost"


@given(st.integers(0, 10_000))
def test_every_sample_is_tested_as_plain_geometry_would(seed):
    random = np.random.default_rng(seed)
    sharp = {"margin": 0, "grace": 0, "dwell": None}
    boxes, discs = random.uniform(0.2, 9, (70, 4)), random.uniform(0.2, 4, (70, 3))
    regions = [Rectangle(f"r{i}", *box, **sharp) for i, box in enumerate(boxes)]
    regions += [Circle(f"c{i}", *disc, **sharp) for i, disc in enumerate(discs)]
    regions += [Polygon("L", [(0, 0), (6, 0), (6, 2), (2, 2), (2, 6), (0, 6)], **sharp)]
    t, (x, y) = np.arange(200) / 100, 3 + random.normal(0, 0.5, (2, 200)).cumsum(axis=1)
    inside = {f"r{i}": (abs(x - a) <= w / 2) & (abs(y - b) <= h / 2) for i, (a, b, w, h) in enumerate(boxes)}
    inside |= {f"c{i}": np.hypot(x - a, y - b) <= r for i, (a, b, r) in enumerate(discs)}
    inside["L"] = (np.minimum(x, y) > 0) & (np.maximum(x, y) < 6) & (np.minimum(x, y) < 2)
    expected = {(name, t[i]) for name, a in inside.items() for i in np.flatnonzero(np.diff(a * 1, prepend=0) == 1)}
    assert {(m.name, m.t) for m in of(watching(*regions).push(t, x, y), "region.enter")} == expected


@pytest.mark.parametrize(
    ("units", "region"),
    [
        ("px", Rectangle("a", 192, 108, 8, 8)),
        ("centred", Circle("a", -768, 432, 4)),
        ("norm-up", Rectangle("a", 0.1, 0.9, 0.004, 0.008)),
    ],
)
def test_all_units_hit_the_same_place(units, region):
    assert story(watching(region, units=units, screen=SCREEN).push(0.0, *SCREEN.to_degrees(192, 108))) == [
        ("enter", "a")
    ]


@pytest.mark.parametrize(("row", "hit"), [(101, True), (99, False)])
def test_a_long_edge_in_pixels_is_true_to_a_pixel(row, hit):
    for column in (110, 500, 960, 1400):
        engine = watching(Rectangle("a", 960, 540, 1720, 880), units="px", screen=SCREEN)
        assert bool(story(engine.push(0.0, *SCREEN.to_degrees(column, row)))) == hit


def test_regions_move_by_velocity_or_with_the_target():
    t, _, y = still(1, 100)
    engine = watching(
        Circle("still", 0, 0, 1), Circle("sliding", 0, 0, 1, velocity=(10, 0)), Circle("dot", 0, 0, 1, on_target=True)
    )
    for when in t:
        engine.target(when + 50, 10 * when, 0)
    assert [m.name for m in of(engine.push(t + 50, 10 * t, y), "region.dwell")] == ["sliding", "dot"]


def test_replacing_regions_keeps_visits_by_name_and_ends_the_rest():
    engine, (t, x, y) = watching(Circle("old", 0, 0, 1), KEY), still(1, 100)
    messages = engine.push(t[:30], x[:30], y[:30])
    changed = engine.set_regions([Rectangle("key", 0.5, 0, 2, 2)])
    assert topics(changed) == ["region.leave", "regions"]
    assert (changed[0].name, changed[0].reason, changed[1].regions[0].x) == ("old", "ended", 0.5)
    messages += engine.push(t[30:], x[30:], y[30:])
    assert story(messages) == [("enter", "old"), ("enter", "key"), ("dwell", "key")]
    assert of(messages, "region.dwell")[0].t == 0.5
    assert story(engine.set_regions([]) + engine.push(t + 1, x, y)) == [("leave", "key")]


def test_regions_outlive_a_pause_and_a_clock_reset():
    engine, (t, x, y) = watching(KEY), still(0.4, 100)
    messages = engine.push(t, x, y) + engine.pause() + engine.push(t + 9, x, y) + engine.push(t, x, y) + engine.flush()
    assert story(messages) == [("enter", "key"), ("leave", "key")] * 3
    assert [m.t for m in of(messages, "regions")] == [0]


def test_a_session_sets_regions_in_pixels_and_hears_of_a_refusal_at_once():
    with rtgaze.open("sim", screen=SCREEN, speed=5) as gaze:
        gaze.set_regions([Rectangle("all", 960, 540, 4000, 4000, dwell=0.2)], units="px")
        assert gaze.wait("regions", 60).regions[0].name == "all"
        assert gaze.wait("region.dwell", 60).name == "all"
        assert np.isfinite(gaze.samples()["cursor_x"]).any()
        with pytest.raises(rtgaze.Error, match="over the limit"):
            gaze.correct_drift(4, 0)


def test_a_client_needs_no_numba_for_regions():
    code = "import sys, rtgaze; rtgaze.Circle('a', 0, 0, 1), rtgaze.Session; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Circle("a", 0, 0, -1), "radius is -1"),
        (lambda: Circle(0, 0, 1, 1), "name first"),
        (lambda: Rectangle("a", np.nan, 0, 1, 1), "x is nan"),
        (lambda: Circle("a", 0, 0, 1, velocity=3), "pair"),
        (lambda: Polygon("a", [(0, 0), (1, 1)]), "three or more"),
        (lambda: watching(KEY, KEY), "name of its own"),
        (lambda: watching((0, 0, 1, 1)), "not regions"),
        (lambda: watching(KEY, units="px"), "needs the screen"),
        (lambda: watching(KEY, units="cm", screen=SCREEN), "unknown units"),
        (lambda: watching(Rectangle("a", 960, 540, 50, 50)), "pixels"),
        (lambda: watching(*(Circle(str(i), 0, 0, 1) for i in range(5000))), "too many"),
    ],
)
def test_a_wrong_region_is_explained(call, words):
    with pytest.raises(rtgaze.Error, match=words):
        call()
