"""Free viewing: priority, maps, the classifier, perimetry, and folders of recordings."""

import math

import numpy as np
import polars as pl
import pytest
from scipy.special import logsumexp

import rtgaze
from rtgaze.cli import main
from rtgaze.clinic.stored import read_norms
from rtgaze.clinic.viewing import classifier, maps, perimetry
from rtgaze.clinic.viewing.cohort import Cohort
from rtgaze.clinic.viewing.controls import PRIORITY, store_controls
from rtgaze.clinic.viewing.looks import Viewing
from rtgaze.clinic.viewing.priority import Reference
from rtgaze.report import write_report
from rtgaze.simulate import simulate
from tools import score_viewing
from tools.bench_clinic import simulated_events

VIEWINGS = [Viewing.of(*each) for each in simulated_events(16, 3, 20)]
CONTROLS = [viewing for viewing in VIEWINGS if viewing.group == "controls"]


def test_a_fixation_is_all_the_time_between_saccades():
    names = ["fixation", "pursuit", "saccade", "pso", "fixation", "blink", "fixation"]
    events = {"name": names, "onset": [9, 11, 12, 12.1, 12.2, 13, 14], "offset": [11, 12, 12.1, 12.2, 13, 14, 20]}
    events |= {"x": [0, 4, 9, 9, 9, None, 5], "start_x": [None, 0, 4, 9, None, None, None], "mean_velocity": [50] * 7}
    viewing = Viewing.of(
        "a", "controls", "c", pl.DataFrame(events | {"y": [0] * 7, "start_y": [0] * 7}, strict=False), 10, 15
    )
    assert np.allclose([viewing.onset, viewing.offset, viewing.z], [[0, 2.2, 4], [2, 3, 5], [1, 9, 5]])
    assert viewing.saccades == [5] and list(viewing.in_field) == [8, -4]


@pytest.mark.parametrize("viewing", [VIEWINGS[1], VIEWINGS[-1]._replace(z=VIEWINGS[-1].z + 60)])
def test_priority_is_its_definition(viewing):
    def during(onset, offset, same):
        others = (v for v in CONTROLS if v.person != viewing.person and (v.clip == viewing.clip) == same)
        return np.concatenate([v.z[(v.onset < offset) & (v.offset > onset)] for v in others])

    expected = []
    for onset, offset, z in zip(viewing.onset, viewing.offset, viewing.z, strict=True):
        same, random = during(onset, offset, True), during(onset, offset, False)
        density = logsumexp(-(np.abs(np.append(z, random)[:, None] - same) ** 2) / 2, axis=1) if len(same) else []
        expected.append(np.mean(density[1:] < density[0]) if len(same) and len(random) else math.nan)
    assert Reference(CONTROLS).priorities([VIEWINGS[5], viewing])[1] == pytest.approx(expected, nan_ok=True)


def test_live_priority_is_that_of_the_events():
    gaze, stored = simulate(6, rate=250), store_controls(CONTROLS)
    engine = rtgaze.Engine("ivt", followers={PRIORITY: {"controls": stored}})
    said = [
        *engine.mark("clip clip 1", 1.0),
        *engine.mark("clip", 5.0),
        *engine.push(gaze.t, gaze.x, gaze.y),
        *engine.flush(),
    ]
    live = [message for message in said if message.topic == "priority"]
    viewing = Viewing.of("new", "", "clip 1", rtgaze.detect(gaze.t, gaze.x, gaze.y, detector="ivt").events, 1, 5)
    (expected,) = Reference(stored).priorities([viewing])
    assert len(live) > 5 and [message.priority for message in live] == pytest.approx(expected)
    assert live[-1].mean == pytest.approx(expected.mean())
    assert expected == pytest.approx(Reference(CONTROLS).priorities([viewing])[0], abs=0.06)


def test_maps_have_x_right_and_y_up():
    z = np.array([4.2 + 8.4j, 4.2 + 8.4j, -6.5 - 0.5j, 0.5 + 0.5j, 50])
    assert np.argwhere(maps.fixation_map(z) == 1).tolist() == [[9, 12]] and maps.fixation_map(z).shape == (11, 21)
    crabb = maps.saccade_map(z)
    assert crabb.shape == (10, 12) and (crabb[9, 8], crabb[4, 2]) == pytest.approx((2 / 3, 1 / 3))
    priorities = np.array([0.2, 0.6, 1, math.nan, 0])
    assert maps.priority_map(z, priorities)[9, 12] == maps.smooth_priority_map(z, priorities)[19, 25].round(9) == 0.4
    assert np.isnan(maps.smooth_priority_map(z, priorities)[11, 21])


def test_amplitudes_by_direction_and_their_ranks():
    found = maps.by_direction(np.array([1, 2 * np.exp(-0.1j), 6, -3]))
    assert found[:, [0, 9]] == pytest.approx(np.array([[2, 3], [6, 3]])) and np.isnan(found).sum() == 32
    ranks = maps.rank(np.array([2.5, 0, 1, math.nan]), np.array([[1.0] * 4, [2] * 4, [3] * 4, [math.nan] * 4]))
    assert ranks == pytest.approx([2 / 3, 0, 1 / 6, math.nan], nan_ok=True)


def test_the_kernel_is_the_papers():
    distance = classifier.distances(np.array([[[0.0], [0], [0]], [[1], [3], [math.nan]]]))
    assert classifier.kernel_of(distance, np.arange(2), 2.0, False)[0, 1] == pytest.approx(
        math.exp(-((2 + 3) ** 2) / 8)
    )
    one = classifier.distances(np.array([[[0.0, 0]], [[3, 4]]]))
    assert classifier.kernel_of(one, np.arange(2), None, True)[0, 1] == pytest.approx(math.exp(-5))


@pytest.mark.parametrize("kind", ["fixation", "saccade", "priority"])
def test_nothing_is_fitted_on_the_test_fold(kind):
    """Change one control: only those who were judged in the same fold keep their evidence to the last digit."""
    pytest.importorskip("sklearn")
    changed = [v._replace(z=v.z * 0.5, saccades=v.saccades * 0.5) if v.person == "p00" else v for v in VIEWINGS]
    before, after = (Cohort(each).classify(kind) for each in (VIEWINGS, changed))
    assert before.folds == 8 and np.isclose(before.evidence, after.evidence, rtol=1e-9).sum() == 1


def test_one_clip_is_judged_by_itself():
    pytest.importorskip("sklearn")
    others_changed = [v if v.clip == "clip 1" else v._replace(z=v.z * 0.5) for v in VIEWINGS]
    before, after = (Cohort(each).classify(clip="clip 1").evidence for each in (VIEWINGS, others_changed))
    assert np.isfinite(before).all() and (before == after).all()


def field(db):
    return dict.fromkeys([*perimetry.OVERLAP, 27 + 3j], db)


def test_the_integrated_visual_field():
    assert len(perimetry.OVERLAP) == 52
    assert [perimetry.ivf_score({"left": field(db), "right": field(0)}) for db in (20, 19, 10, 9)] == [0, 52, 52, 104]
    assert perimetry.ivf_score({"left": field(30) | {3 + 3j: 5}, "right": field(0) | {3 + 3j: 15}}) == 1
    assert math.isnan(perimetry.ivf_score({"left": field(30)}))


def test_fixations_correlate_with_a_field_that_they_keep_to():
    narrow = [v._replace(z=v.z * 0.2) if v.person == "p15" else v for v in VIEWINGS]
    tunnel = {"left": {z: 30.0 * (abs(z) < 5) for z in perimetry.OVERLAP}}
    ranks = Cohort(narrow).rank_maps[-1]
    assert ranks[11, 21] == 1 and np.nanmax(ranks[:, :10]) == 0
    assert Cohort(narrow).against_field("p15", tunnel).r > 0.5


@pytest.mark.parametrize(
    ("viewings", "cause"),
    [
        (VIEWINGS[12:], "4 controls are too few"),
        (VIEWINGS[::3], "only one clip"),
        ([*VIEWINGS, VIEWINGS[0]], "2 times"),
        ([VIEWINGS[0]._replace(group="patients"), *VIEWINGS[1:]], "two groups"),
    ],
)
def test_an_unusable_cohort(viewings, cause):
    with pytest.raises(rtgaze.Error, match=cause):
        Cohort(viewings)


def test_a_folder_from_recordings_to_report(tmp_path, capsys):
    pytest.importorskip("sklearn")
    study = tmp_path / "study"
    for person, group in enumerate(["controls"] * 5 + ["glaucoma"] * 4):
        (folder := study / group / f"p{person}").mkdir(parents=True)
        for clip in range(2):
            gaze = simulate(5, seed=2 * person + clip, rate=120)
            x = np.where((gaze.t > 1) & (person == 8) & (clip == 1), np.nan, gaze.x)
            pl.DataFrame({"time_s": gaze.t, "x_deg": x, "y_deg": gaze.y}).write_csv(folder / f"film {clip}.csv")
    rows = (
        f"p{i},{eye},{z.real},{z.imag},{(9 - i) * 6}\n" for i in (5, 6, 8) for eye in ("OS", "OD") for z in field(0)
    )
    (fields := tmp_path / "fields.csv").write_text("person,eye,x,y,dB\n" + "".join(rows))
    page, norms = tmp_path / "page.html", tmp_path / "controls.json"
    assert main(["report", str(study), "--out", str(page), "--fields", str(fields)]) == 0
    assert "left out p8, film 1: gaze was lost for 8" in capsys.readouterr().err
    text = page.read_text("utf-8")
    assert all(part in text for part in ("stand-in", "could not locate", "AUC", "over 3 patients", "p8 (glaucoma)"))

    assert main(["norms", str(study / "controls"), "--exam", "viewing", "--out", str(norms)]) == 0
    assert read_norms(norms).controls == 5 and list(read_norms(norms).clips) == ["film 0", "film 1"]
    marked = pl.read_csv(study / "glaucoma/p5/film 0.csv").with_row_index()
    marked.with_columns(marker=pl.when(index=10).then(pl.lit("clip film 0"))).drop("index").write_csv(
        tmp_path / "p.csv"
    )
    assert main(["exam", "viewing", str(tmp_path / "p.csv"), "--norms", str(norms)]) == 0
    assert capsys.readouterr().out.count("priority") > 5
    assert main(["exam", "viewing", str(study / "glaucoma/p5/film 1.csv"), "--norms", str(norms)]) == 0
    assert capsys.readouterr().out.count("'film 1'") > 5
    unknown = (study / "glaucoma/p5/film 1.csv").rename(tmp_path / "trailer.csv")
    assert main(["exam", "viewing", str(unknown), "--norms", str(norms)]) == 1
    assert "saw no clip 'trailer'" in capsys.readouterr().err


def test_what_stops_a_cohort_is_said_first(tmp_path):
    (folder := tmp_path / "study/controls/p1").mkdir(parents=True)
    for clip in "ab":
        (folder / f"{clip}.csv").write_text("t,x,y\n" + "".join(f"{i / 100},1,2\n" for i in range(200)))
    with pytest.raises(rtgaze.Error, match=r"^no recording could be used.*--units"):
        write_report(tmp_path / "study", tmp_path / "page.html")
    with pytest.raises(rtgaze.Error, match=r"cannot read .*people\.csv"):
        write_report(tmp_path / "study", tmp_path / "page.html", people=tmp_path / "people.csv")


def test_real_viewers(shared):
    pytest.importorskip("sklearn")
    viewings = list(score_viewing.read(shared / "corpus/validation/hollywood2"))
    own, other = score_viewing.priorities(viewings)
    assert own > 0.8 and other == pytest.approx(0.5, abs=0.03)
    true, shuffled = score_viewing.aucs(viewings, "fixation", splits=4)
    assert np.mean(true) > 0.9 and np.mean(shuffled) == pytest.approx(0.5, abs=0.12)
