"""What each kind of trial scores, what each score needs of the data, and the scores of a whole exam."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rtgaze.clinic.holding import score_check, score_fixation, tracked_seconds
from rtgaze.clinic.movements import with_own_events
from rtgaze.clinic.pursuing import score_pursuit, why_no_gain
from rtgaze.clinic.stepping import score_step
from rtgaze.measures.catalogue import evaluate
from rtgaze.measures.span import Span
from rtgaze.messages import Eye
from rtgaze.messages.definitions import SACCADE_VELOCITY, SLOW_DETAIL, SLOW_MOVEMENT
from rtgaze.messages.exams import Kind, Outcome, TrialScores

MOST_LOSS = 0.25  # of a trial
CALIBRATED = 1.5  # degrees of error in the check, beyond which sizes and speeds are not to be trusted
QUIET = 0.3  # degrees of precision, beyond which noise hides small saccades


class Score(NamedTuple):
    """How it is shown, and the lowest rate, worst accuracy and worst precision that it can bear."""

    label: str
    unit: str
    rate_hz: float = SLOW_MOVEMENT
    accuracy: float = math.inf
    precision: float = math.inf

    @property
    def scale(self) -> int:
        """Times are kept in seconds and shares from 0 to 1, but people read milliseconds and percentages."""
        return {"ms": 1000, "%": 100}.get(self.unit, 1)

    def show(self, value: float, sd: float = math.nan) -> str:
        if math.isnan(value):
            return "–"
        value *= self.scale
        digits = 0 if self.unit in ("ms", "%", "Hz") or abs(value) >= 100 else 1 if abs(value) >= 10 else 2
        spread = "" if math.isnan(sd) else f" ± {sd * self.scale:.{digits}f}"
        unit = self.unit if self.unit in ("", "%", "°", "°/s") else f" {self.unit}"
        return f"{round(value, digits) + 0.0:.{digits}f}{spread}{unit}"


def _small(label: str, unit: str) -> Score:
    return Score(label, unit, SLOW_DETAIL, CALIBRATED, QUIET)


SCORES = {
    "accuracy": Score("Accuracy", "°"),
    "worst_point": Score("Worst point", "°"),
    "precision": Score("Precision", "°", 0),
    "rate_hz": Score("Sampling rate", "Hz", 0),
    "loss": Score("Gaze lost", "%", 0),
    "bcea_68": Score("BCEA 68%", "deg²", accuracy=CALIBRATED, precision=QUIET),
    "bcea_95": Score("BCEA 95%", "deg²", accuracy=CALIBRATED, precision=QUIET),
    "within_1": Score("Time within 1°", "%", accuracy=0.5, precision=QUIET),
    "within_2": Score("Time within 2°", "%", accuracy=1.0),
    "offset": Score("Offset from the target", "°", accuracy=CALIBRATED),
    "jerk_rate": _small("Square-wave jerks", "/min"),
    "jerk_amplitude": _small("Jerk amplitude", "°"),
    "slow_phase_velocity": _small("Slow-phase velocity", "°/s"),
    "beat_rate": _small("Nystagmus beats", "/s"),
    "beat_direction": _small("Beat direction", "°"),
    "pendular_frequency": Score("Pendular frequency", "/s", SLOW_DETAIL, CALIBRATED),
    "pendular_amplitude": Score("Pendular amplitude", "°", SLOW_DETAIL, CALIBRATED),
    "step": Score("Step", "°", 0),
    "latency": Score("Latency", "ms"),
    "gain": Score("Gain", "", accuracy=CALIBRATED),
    "amplitude": Score("Amplitude", "°", accuracy=CALIBRATED),
    "peak_velocity": Score("Peak velocity", "°/s", SACCADE_VELOCITY, CALIBRATED),
    "main_sequence": Score("Peak velocity / √amplitude", "", SACCADE_VELOCITY, CALIBRATED),
    "corrections": _small("Corrective saccades", ""),
    "direction_errors": Score("Direction errors", "%"),
    "errors_corrected": Score("Errors corrected", "%"),
    "error_latency": Score("Latency of errors", "ms"),
    "correction_time": Score("Time to correct", "ms"),
    "anticipations": Score("Anticipations", "%"),
    "lag": Score("Lag", "ms"),
    "pursuit_latency": Score("Pursuit latency", "ms", SLOW_DETAIL),
    "catch_up_rate": _small("Catch-up saccades", "/s"),
    "catch_up_amplitude": _small("Catch-up amplitude", "°"),
    "mean_temporal": Score("Mean Δt", "ms", accuracy=CALIBRATED),
    "sd_temporal": Score("SD of Δt", "ms", accuracy=CALIBRATED),
    "sd_spatial": Score("SD of Δs", "", accuracy=CALIBRATED),
    "outlier_score": Score("Outlier score", "", accuracy=CALIBRATED),
}

QUALITY = "precision", "rate_hz", "loss"
_CATCH_UP = "catch_up_rate", "catch_up_amplitude"
_PURSUIT = {
    "step-ramp": ["gain", "pursuit_latency", *_CATCH_UP],
    "sinusoid": ["gain", "lag", *_CATCH_UP],
    "lissajous": ["gain", "lag", *_CATCH_UP],
}
_STEPS = ["step", "latency", "gain", "amplitude", "peak_velocity", "main_sequence", "corrections", "direction_errors"]
_STEPS += ["errors_corrected", "error_latency", "correction_time", "anticipations"]
_FIXATION = ["bcea_68", "bcea_95", "within_1", "within_2", "offset", "jerk_rate", "jerk_amplitude"]
_FIXATION += ["slow_phase_velocity", "beat_rate", "beat_direction", "pendular_frequency", "pendular_amplitude"]
NAMES: dict[str, list[str]] = {
    "accuracy": ["accuracy", "worst_point"],
    "fixation": _FIXATION,
    "saccade": _STEPS,
    "antisaccade": _STEPS,
    **_PURSUIT,
}


class Scored(NamedTuple):
    outcome: Outcome
    values: dict[str, float]
    withheld: dict[str, str]


def score_trial(span: Span, kind: Kind, accuracy: float | None, cut_short: bool = False) -> Scored:
    """`accuracy` is the check's: None if there was none, and NaN if it failed."""
    lost = lost_share(span)
    span = with_own_events(span, moving=kind in _PURSUIT)
    quality = evaluate(span, QUALITY)[0] | {"loss": lost}
    fault = "the trial was cut short" if cut_short else loss_fault(lost)
    outcome: Outcome = "withheld" if fault else "scored"
    found: dict[str, float] = {}
    if fault:
        pass
    elif kind in ("saccade", "antisaccade"):
        outcome, found = score_step(span, anti=kind == "antisaccade")
        if outcome == "withheld":
            fault = "gaze was lost when the answer was due" if found else "the target did not step"
    elif kind in _PURSUIT:
        found = score_pursuit(span, ramp=kind == "step-ramp")
    else:
        found = score_check(span) if kind == "accuracy" else score_fixation(span)
    withheld = {name: why for name in NAMES[kind] if (why := fault or why_not(name, quality, accuracy))}
    if kind in _PURSUIT and not fault and math.isnan(found["gain"]):
        withheld = {name: why_no_gain(span) for name in ("gain", "lag") if name in found} | withheld
    values = {name: math.nan if name in withheld else float(found.get(name, math.nan)) for name in NAMES[kind]}
    return Scored(outcome, values | quality, withheld)


def lost_share(span: Span) -> float:
    return max(1 - tracked_seconds(span) / max(span.stop - span.start, 1e-9), 0.0)


def loss_fault(loss: float) -> str:
    return f"gaze was lost for over {MOST_LOSS:.0%} of the trial" if loss > MOST_LOSS else ""


def why_not(name: str, quality: dict[str, float], accuracy: float | None) -> str:
    """Why the data cannot support this score; empty if they can."""
    score = SCORES[name]
    if quality["rate_hz"] < score.rate_hz:
        return f"it needs {score.rate_hz:g} Hz or more"
    if accuracy is not None and math.isfinite(score.accuracy):
        if math.isnan(accuracy):
            return "the accuracy check could not be scored"
        if accuracy > score.accuracy:
            return f"it needs an accuracy of {score.accuracy:g}°, and the check gave {accuracy:.2f}°"
    if quality["precision"] > score.precision:
        return f"it needs a precision of {score.precision:g}° or better"
    return ""


class Summary(NamedTuple):
    """One score over the trials that have it."""

    mean: float
    sd: float
    trials: int
    withheld: str  # why, if no trial has it


def summarise(trials: Iterable[TrialScores]) -> dict[Kind, dict[Eye, dict[str, Summary]]]:
    groups: dict[Kind, dict[Eye, list[TrialScores]]] = {}
    for trial in trials:
        groups.setdefault(trial.kind, {}).setdefault(trial.eye, []).append(trial)
    return {
        kind: {eye: {name: _summary(own, name) for name in own[0].values} for eye, own in eyes.items()}
        for kind, eyes in groups.items()
    }


def _summary(trials: list[TrialScores], name: str) -> Summary:
    values = np.array([trial.values[name] for trial in trials])
    values = values[~np.isnan(values)]
    if not len(values):
        reasons = [trial.withheld.get(name, "") for trial in trials]
        return Summary(math.nan, math.nan, 0, max(reasons, key=reasons.count))
    if name == "beat_direction":
        return Summary(float(np.angle(np.exp(1j * np.radians(values)).sum(), deg=True)), math.nan, len(values), "")
    return Summary(float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else math.nan, len(values), "")
