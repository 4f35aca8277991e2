import importlib
import math
import runpy
import subprocess
import sys

import numpy as np
import pytest

import rtgaze
from rtgaze.engine import eyes, intake
from rtgaze.measures import gaze, history
from rtgaze.measures.catalogue import catalogue, select
from rtgaze.measuring import measure
from rtgaze.messages.metrics import Metrics
from rtgaze.simulate import simulate
from tests.conftest import ROOT
from tests.measures.made import of_span, targets, through_engine

# Each row of the review's tables, and a measure that stands for it.
TABLES = {
    1: """Count: fixation_count; Frequency: fixation_rate; Duration: fixation_duration;
        First duration: first_fixation_duration; Centroid: fixation_x; Drift displacement: fixation_drift_displacement;
        Drift distance: fixation_drift_distance; Mean velocity: fixation_mean_velocity;
        Drift velocity: fixation_drift_velocity; BCEA: fixation_bcea""",
    2: """Duration: saccade_duration; Frequency: saccade_rate; Amplitude: saccade_amplitude;
        Travel distance: saccade_travel_distance; Efficiency: saccade_efficiency; Direction: saccade_direction;
        Successive deviation: saccade_successive_deviation; Initial direction: saccade_initial_direction;
        Initial deviation: saccade_initial_deviation; Maximum curvature: saccade_maximum_curvature;
        Area curvature: saccade_area_curvature; Mean velocity: saccade_mean_velocity;
        Peak velocity: saccade_peak_velocity; Acceleration profile: saccade_acceleration_profile;
        Mean acceleration: saccade_mean_acceleration; Skewness exponent: fitted_gamma_shape;
        Amplitude to duration ratio: saccade_amplitude_duration_ratio;
        Peak velocity to amplitude ratio: saccade_peak_amplitude_ratio;
        Peak velocity to duration ratio: saccade_peak_duration_ratio;
        Peak velocity to velocity ratio: saccade_peak_mean_ratio; Main sequence: main_sequence_duration_slope;
        Latency: saccade_latency; Latency quantiles: saccade_latency_quantiles; Gain: saccade_gain""",
    3: """Duration: pursuit_duration; Frequency: pursuit_rate; Amplitude: pursuit_amplitude;
        Direction: pursuit_direction; Mean velocity: pursuit_mean_velocity; Peak velocity: pursuit_peak_velocity;
        Latency: pursuit_latency; Initial acceleration: pursuit_initial_acceleration;
        Triangular overall gain: triangular_gain; Sinusoidal overall gain: sinusoidal_overall_gain;
        Sinusoidal gain: sinusoidal_gain; Sinusoidal phase: sinusoidal_phase; Error entropy: pursuit_error_entropy_x;
        Cross-correlation: pursuit_cross_correlation""",
    4: """Periodogram: periodogram_x; Welch periodogram: welch_x; Cross spectral density: cross_spectrum;
        Welch cross spectral density: welch_cross_spectrum; Coherency: coherence; Mean squared displacement: msd_x;
        Displacement auto-correlation function: dacf_x; Detrended fluctuation analysis: dfa_x;
        Persistence size: persistence_size_x; Persistence robustness: persistence_robustness_x;
        Betti curve: betti_curve_x; Persistence curve: persistence_curve_x;
        Persistence entropy: persistence_entropy_x""",
}
ROWS = {
    (table, name): measure
    for table, text in TABLES.items()
    for name, measure in (item.strip().split(": ") for item in text.split(";"))
}


def test_every_row_of_the_review_has_a_measure_and_a_test():
    names = ("one_event", "summaries", "target", "signal")
    tests = [test for name in names for test in vars(importlib.import_module(f"tests.measures.test_{name}")).values()]
    assert {row for test in tests for row in getattr(test, "rows", ())} == set(ROWS)
    assert set(ROWS.values()) <= set(catalogue())


def test_those_are_the_rows_of_the_review(shared):
    rows, table = set(), 0
    for line in (shared / "papers" / "laborde-review.txt").read_text("utf-8").splitlines():
        if line.startswith("TABLE "):
            table = int(line[6])
        elif not line.startswith("\t"):
            table = 0
        elif table:
            rows.add((table, line.split("\t")[1].lower()))
    assert rows == {(table, name.lower()) for table, name in ROWS}


def test_the_manual_is_current():
    tool = runpy.run_path(str(ROOT / "tools" / "measures_table.py"))
    assert tool["PAGE"].read_text("utf-8") == tool["page"](), "run tools/measures_table.py"


def test_every_field_of_the_rolling_metrics_can_be_named():
    assert set(Metrics.__struct_fields__) - set(catalogue()) == {"t", "eye", "window"}


def test_samples_count_by_the_rules_of_the_engine():
    own = history.SAME_TIME, history.RESET, history.LATEST_TIME, history.HORIZON, gaze.SHORTEST_GAP
    assert own == (intake.SAME_TIME, intake.RESET, intake.LATEST_TIME, eyes.HORIZON, intake.SHORTEST_LOSS)


def test_messages_load_nothing_heavy():
    code = "import sys, rtgaze.messages; assert not {'numba', 'scipy', 'polars'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_names_may_be_text_lists_or_families():
    assert select(" welch_x, pupil,") == select(["welch_x,pupil", "welch_x"]) == ["welch_x", "pupil"]
    assert select("events,target,signal") == select("all")


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"names": "fixaton_rate"}, "did you mean fixation_rate"),
        ({"names": ""}, "no measure"),
        ({"segment": 1e6}, "segment"),
    ],
)
def test_a_wrong_option_is_refused_at_the_start(options, text):
    with pytest.raises(rtgaze.Error, match=text):
        rtgaze.Engine(followers={"measures": options})


@pytest.mark.parametrize("rate", [20, 30, 60, 200])
def test_below_its_lowest_rate_a_measure_is_withheld(rate):
    seen = simulate(30, rate=rate)
    found = through_engine("all", seen.t, seen.x + 1j * seen.y, targets(seen.t, 9 * np.sin(seen.t)))
    assert not [
        n for n, e in catalogue().items() if rate < e.measure.lowest_rate and not math.isnan(found.get(n, np.nan))
    ]
    assert found["fixation_count"] > 10


@pytest.mark.parametrize("count", [2, 3, 9, 40, 700])
@pytest.mark.parametrize("position", [np.nan, 0.0])
def test_little_gaze_or_none_raises_nothing(count, position):
    t = np.arange(count) / 250
    for z in (np.full(count, position), np.where(np.arange(count) % 9, np.nan, t)):
        found = of_span("all", t, z, (), targets(t, np.sin(5 * t)))
        assert (found["fixation_count"], math.isnan(found["persistence_entropy_x"])) == (0, True)


def test_an_empty_log_gives_a_row_of_nothing():
    found = measure([])
    assert (found.recording["saccade_count"].to_list(), len(found.trials), len(found.curves)) == ([0], 0, 0)
