"""What an exam says as it goes, and the priority of each fixation in free viewing."""

from typing import Literal

from rtgaze.messages.base import EyeMessage

Kind = Literal["accuracy", "fixation", "saccade", "antisaccade", "step-ramp", "sinusoid", "lissajous"]
Outcome = Literal["scored", "correct", "error", "anticipated", "stray", "no response", "withheld"]


class TrialScores(EyeMessage, frozen=True):
    """One eye's scores for one trial, said within a second of its end. The accuracy check is trial 0."""

    topic = "exam.trial"
    number: int
    kind: Kind
    onset: float
    offset: float
    outcome: Outcome
    values: dict[str, float]  # NaN where there was nothing to measure
    withheld: dict[str, str]  # for each score that the data cannot support, why not


class OutlierScore(EyeMessage, frozen=True):
    """Over a Lissajous trial so far, and once more, `final`, over all of it."""

    topic = "exam.outlier"
    number: int
    seconds: float  # of the trial that it covers
    mean_temporal: float
    sd_temporal: float
    sd_spatial: float
    score: float  # Mahalanobis distance from the controls; NaN if it is withheld
    outlier: bool  # whether that is above √10
    final: bool
    withheld: str  # why there is no score, or empty


class ViewingPriority(EyeMessage, frozen=True):
    """How much a fixation went where the controls looked: 0.5 is chance."""

    topic = "priority"
    clip: str
    onset: float
    offset: float
    x: float
    y: float
    priority: float  # NaN if no control was looking at that time
    mean: float  # over the clip so far
