"""The deviations, the norms and their file, and the paper's group tests."""

import json
import math
import os

import numpy as np
import pytest
from scipy.spatial.distance import mahalanobis

import rtgaze
from rtgaze.clinic.deviations import deviations
from rtgaze.clinic.groups import compare_scores, correlate
from rtgaze.clinic.norms import fit_norms
from rtgaze.clinic.plan import Stimulus
from rtgaze.clinic.stored import read_norms, write_norms
from rtgaze.measures.gaze import Signal
from rtgaze.measures.stimulus import Motion
from tests.clinic.sitting import FIGURE, controls, lissajous, scored, some_norms, stalled
from tests.conftest import ROOT

pytest.importorskip("sklearn")


def circle(t):
    return 8 * np.exp(1j * t)


@pytest.mark.parametrize("lag", [-0.12, 0, 0.0371])
@pytest.mark.parametrize("rate", [60, 1000])
def test_a_delayed_and_shrunken_circle(lag, rate):
    t, frames = np.arange(0, 6, 1 / rate), np.arange(0, 6, 1 / 120)
    gaze = np.where((t > 3) & (t < 3.2), np.nan, 0.9 * circle(t - lag))
    found = deviations(Signal.of(t, gaze.real, gaze.imag), Motion(frames, circle(frames)))
    assert found.features() == pytest.approx([lag, 0, 0], abs=1e-4)
    assert np.nanmean(found.spatial) == pytest.approx(-0.1, abs=1e-3)
    assert np.isnan(found.temporal[(found.t > 3.02) & (found.t < 3.18)]).all()


def test_gaze_that_does_not_follow_has_no_features():
    t = np.arange(0, 6, 0.01)
    assert np.isnan(deviations(Signal.of(t, 3 + 0 * t, 0 * t), Motion(t, circle(t))).features()).all()


@pytest.mark.parametrize("count", [12, 39])
def test_the_score_is_mahalanobis_distance(count):
    rows, others = controls(count), controls(20, seed=1) * 1.5
    norms, inverse = fit_norms(rows, FIGURE), np.linalg.inv(np.cov(rows.T))
    assert norms.score(others) == pytest.approx([mahalanobis(row, rows.mean(0), inverse) for row in others], rel=1e-9)
    assert np.mean(norms.score(rows) ** 2) == pytest.approx(3 * (count - 1) / count, rel=1e-9)


def test_the_share_of_new_controls_who_pass_the_threshold():
    assert fit_norms(controls(39), FIGURE).expected_outliers() == pytest.approx(0.040, abs=0.001)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (controls(11), "too few"),
        (controls(12)[[*range(11), 0]], "very same"),
        (controls(20) * [1, 1, 0], "do not vary"),
        (controls(20) * [1, 1, math.nan], "lack a feature"),
    ],
)
def test_unusable_controls_are_refused(rows, cause):
    with pytest.raises(rtgaze.Error, match=cause):
        fit_norms(rows, FIGURE)


def test_the_papers_group_tests():
    found = compare_scores([1.4] * 37 + [3.5] * 2, [1.5] * 11 + [5.3] * 7)
    assert found.control_rate_limit == pytest.approx(0.1205, abs=1e-4)
    assert found.binomial_p == pytest.approx(0.0035, abs=1e-4)
    assert found.fisher_p == pytest.approx(0.003, abs=5e-4)
    assert found.student_p < found.welch_p < 0.05
    assert math.isnan(compare_scores([1, 2, 1.5], [1, 4]).binomial_p)
    assert correlate([1, 2, 3, math.nan], [2, 4, 6, 1])[::2] == pytest.approx((1, 3))


def test_the_running_score_ends_at_the_trials():
    said = scored(lissajous(pursuit_gain=0.6), some_norms())
    *running, final = (m for m in said if m.topic == "exam.outlier" and m.eye == "left")
    assert len(running) > 5 and not any(m.final or math.isnan(m.score) for m in running)
    assert final.final and final.outlier == (final.score > math.sqrt(10))
    assert final.score == pytest.approx(some_norms().score([final.mean_temporal, final.sd_temporal, final.sd_spatial]))
    assert said[-3].values["outlier_score"] == final.score


@pytest.mark.parametrize("change", [{"amplitude": 11}, {"frequency_y": 0.25}, {"phase": 30}, {"seconds": 10}])
def test_norms_of_another_figure_give_no_score(change):
    norms = fit_norms(controls(20), Stimulus(**{"seconds": 8} | change).figure)
    last = [m for m in scored(lissajous(pursuit_gain=0.6), norms) if m.topic == "exam.outlier"][-1]
    assert math.isnan(last.score) and not last.outlier and "another stimulus" in last.withheld


def test_the_file_is_private_readable_and_never_overwritten(tmp_path):
    write_norms(path := tmp_path / "norms.json", some_norms())
    assert read_norms(path) == some_norms() and json.loads(path.read_text())["format"] == 1
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(rtgaze.Error, match="exists"):
        write_norms(path, some_norms())
    text = path.read_text()
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert read_norms(path) == some_norms()
    for wrong, cause in ((text.replace('"format": 1', '"format": 2'), "upgrade"), (text[:200], "no usable norms")):
        path.write_text(wrong)
        with pytest.raises(rtgaze.Error, match=cause):
            read_norms(path)


def test_format_1_still_opens():
    norms = read_norms(ROOT / "tests/clinic/simulated_norms_format_1.json")
    assert norms.score([0.1, 0.1, 0.1]) == pytest.approx(some_norms().score([0.1, 0.1, 0.1]))


def test_a_display_that_stalls_does_not_halve_the_figure():
    whole = lissajous(pursuit_gain=0.6)
    broken = stalled(whole, (105.0, 105.15))
    a, b = ([m for m in scored(each) if m.topic == "exam.outlier"][-1] for each in (whole, broken))
    assert (b.sd_temporal, b.sd_spatial) == pytest.approx((a.sd_temporal, a.sd_spatial), rel=0.15)
