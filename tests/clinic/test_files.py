"""Files with target columns, and the commands that take them."""

import json
import math

import numpy as np
import pytest

import rtgaze
from rtgaze import examining
from rtgaze.cli import main
from rtgaze.clinic.stored import read_norms
from tests.clinic.sitting import EXACT, FIGURE, column, lissajous, sit, some_norms, stalled, write_table


def test_saccades_in_a_table_whose_time_restarts(tmp_path):
    entries, _ = sit("saccade", {"trials": 4}, check=True, latency=0.22, saccade_gain=0.85, **EXACT)
    sitting = examining.score(write_table(tmp_path / "p.csv", entries, restart=112.0), "saccade")
    assert len(sitting.trials) >= 4 + 4 and {trial.eye for trial in sitting.trials} == {"combined"}
    assert np.nanmedian(column(sitting.trials, "latency")) == pytest.approx(0.22, abs=0.004)
    assert np.nanmedian(column(sitting.trials, "gain")) == pytest.approx(0.85, abs=0.02)


def test_the_way_back_is_no_antisaccade(tmp_path):
    entries, observer = sit("antisaccade", {"trials": 6}, errors=0.5, blinks=0)
    sitting = examining.score(write_table(tmp_path / "p.csv", entries), "antisaccade")
    assert [trial.outcome == "error" for trial in sitting.trials] == [answer.wrong for answer in observer.answers[-6:]]


def test_pursuit_trials_are_told_apart_by_the_target(tmp_path):
    entries, _ = sit("pursuit", {"trials": 2, "seconds": 8}, pursuit_gain=0.8, lag=0.04, wobble=0)
    sitting = examining.score(write_table(tmp_path / "p.csv", entries), "pursuit")
    assert [trial.kind for trial in sitting.trials] == ["step-ramp", "step-ramp", "sinusoid", "lissajous"]
    assert column(sitting.trials, "gain") == pytest.approx(0.8, abs=0.02)
    assert column(sitting.trials[2:], "lag") == pytest.approx(0.04, abs=0.005)
    assert sitting.figures[0].matches(FIGURE) and np.isfinite(sitting.features).all()


def test_a_display_that_stalls_makes_no_second_trial(tmp_path):
    path = write_table(tmp_path / "p.csv", stalled(lissajous(pursuit_gain=0.6), (105, 105.4)))
    sitting = examining.score(path, "pursuit")
    assert [trial.kind for trial in sitting.trials] == ["lissajous"] and sitting.figures[0].matches(FIGURE)


def test_fixation_in_a_table(tmp_path, capsys):
    path = write_table(tmp_path / "p.csv", sit("fixation", {"seconds": 8}, nystagmus=5)[0])
    assert main(["exam", "fixation", str(path), "--json"]) == 0
    (trial,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert trial["values"]["slow_phase_velocity"] == pytest.approx(5, rel=0.1)
    assert main(["exam", "fixation", str(path)]) == 0
    assert "no accuracy check" in capsys.readouterr().out


def test_a_file_that_is_not_that_exam(tmp_path, arff):
    path = write_table(tmp_path / "p.csv", lissajous(seed=0))
    for source, name, cause in (
        (arff, "saccade", "target_x"),
        (path, "sinusoid", "no sinusoid"),
        (path, None, "--exam"),
    ):
        with pytest.raises(rtgaze.Error, match=cause):
            examining.score(source, name)


def test_fitting_norms_and_reporting_a_group(tmp_path, capsys):
    pytest.importorskip("sklearn")
    study, out = tmp_path / "study", tmp_path / "norms.json"
    fitting = ["norms", str(study / "controls"), "--exam", "lissajous", "--out", str(out), "--detector", "ivt"]
    for seed in range(12):
        if seed == 2:
            assert (
                main(fitting) == 1 and "2 usable controls are too few" in capsys.readouterr().err and not out.exists()
            )
        write_table(study / f"controls/c{seed}.csv", lissajous(seed=seed))
    patient = write_table(study / "patients/p0.csv", lissajous(lag=0.25))
    write_table(study / "patients/p1.csv", lissajous(pursuit_gain=0.6))
    assert main(["norms", str(study), *fitting[2:]]) == 2 and main(fitting) == 0
    assert np.mean(np.square(read_norms(out).scores)) == pytest.approx(3 * 11 / 12, abs=0.01)
    score = examining.score(patient, "lissajous", norms=out).outlier_score
    assert score > math.sqrt(10)

    with pytest.raises(rtgaze.Error, match="simulated controls"):
        examining.score(patient, "lissajous", norms=some_norms())
    other = write_table(tmp_path / "other.csv", sit("lissajous", {"seconds": 8, "height": 5}, rate=120)[0])
    with pytest.raises(rtgaze.Error, match="another stimulus"):
        examining.score(other, "lissajous", norms=out)
    with pytest.raises(rtgaze.Error, match="another stimulus"):
        examining.fit({path.name: examining.score(path, "lissajous") for path in (patient, other)})

    (study / "patients/broken.csv").write_text("time,x\n")
    (study / "people.csv").write_text("Person;Age\n" + "".join(f"c{i};{20 + i},5\n" for i in range(13)))
    page = tmp_path / "group.html"
    assert main(["report", str(study), "--out", str(page), "--people", str(study / "people.csv"), *fitting[2:4]]) == 0
    text = page.read_text("utf-8")
    assert all(
        part in text for part in (f"{score:.2f}"[:4], "Welch", "r with age", "patients/broken", "c12, in --people")
    )
    assert str(tmp_path) not in text and text.index("controls/c2") < text.index("controls/c10")
