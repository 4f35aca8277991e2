"""Labelled gaze as the network learns from it: short crops, with the answers that it should give."""

from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from typing import NamedTuple

import numpy as np

from rtgaze.detectors.net.choice import SLOWEST_FOR_PSO
from rtgaze.detectors.net.model import IS_FAST, IS_LOST, IS_ONSET, IS_PSO, IS_PURSUIT, Array
from rtgaze.detectors.net.senses import TICK
from rtgaze.engine.eyes import HORIZON
from rtgaze.engine.intake import SAME_TIME
from rtgaze.errors import Error
from rtgaze.evaluate import Labelled, scores
from rtgaze.geometry import Floats
from rtgaze.labels import FIXATION, LOST, PSO, PURSUIT, SACCADE
from rtgaze.simulate.movements import Points
from rtgaze.training import net_disguises as disguises
from rtgaze.training.net_simulated import Random, between
from rtgaze.training.net_trace import Indices, Trace, trace

TICKS = 640  # in a crop
QUESTIONS = IS_ONSET + 1
EARLY = 0.006  # seconds before a labelled saccade in which an onset is no error
PROMPT, PROMPT_WEIGHT = 0.012, 3.0  # the first seconds of a saccade matter most to its onset


class Source(NamedTuple):
    """A recording, with what the network should answer at each sample and how much each answer counts."""

    t: Floats
    gaze: Points
    interval: float
    noise: float
    targets: Array
    weights: Array
    middles: Indices  # of the saccades


class Crop(NamedTuple):
    """A row for each tick. Targets and weights are for the settled head, then for the live one."""

    inputs: Array
    quick: Array  # of one sample from this tick up to the next
    targets: Array
    weights: Array
    warm: Array  # one number: 1 if the stream began before the crop
    doubt: Array  # one number, from its course


@dataclass
class Course:
    """Recordings that were labelled by one convention, and how to teach from them."""

    recordings: InitVar[Sequence[Labelled]]
    share: float  # of all crops
    disguise: float  # the chance that a crop is made to look like another tracker's
    bend: float = 0.8  # and that its path is bent
    last_share: float | None = None  # its share in the closing steps, if another
    loose: bool = False  # whether the coders skipped small saccades; then a disguised crop teaches pursuit alone
    doubt: float = 0.0  # how far earlier networks, if there are any, overrule its pursuit labels

    def __post_init__(self, recordings: Sequence[Labelled]) -> None:
        has_pso = any((recording.truth == PSO).any() for recording in recordings)
        usable = (r for r in map(_in_order, recordings) if len(r.t) > 1 and r.truth.any())
        self.sources = [_source(recording, has_pso) for recording in usable]
        if not self.sources:
            raise Error("there are no labelled samples to learn from; give recordings with labels from 1 to 5")
        self.ends = np.cumsum([len(source.t) * source.interval for source in self.sources])

    def crop(self, random: Random) -> Crop:
        source = self.sources[np.searchsorted(self.ends, random.random() * self.ends[-1])]
        seconds, moment = TICKS * TICK, source.t[random.integers(len(source.t))]
        start = max(min(moment - seconds / 2, source.t[-1] - seconds), 0.0)
        begin = max(start - between(random, 0.5, 8), 0.0) if random.random() < 0.8 else start
        first, stop = np.searchsorted(source.t, [begin, start + 1.3 * seconds])
        rows, interval = np.arange(first, stop), source.interval
        t, gaze = source.t[first:stop] - source.t[first], disguises.turned(source.gaze[first:stop], random)
        if random.random() < self.bend:
            gaze = disguises.bent(t, gaze, random)
        if disguised := random.random() < self.disguise:
            moments, stamps, interval = disguises.sampling(t[-1], random)
            rows = _nearest(source, np.interp(moments, t, rows))
            t, gaze = stamps, disguises.spoilt(np.interp(moments, t, gaze), interval, random)
        elif random.random() < 0.5 and not self.loose:
            gaze = gaze + disguises.white(len(t), random) * source.noise * between(
                random, 0.1, 1.0 if source.interval > 0.0015 else 3
            )

        traced = trace(t, gaze, min(start - source.t[first], t[-1]), TICKS)
        samples, worth = _examples(traced, random)
        targets, weights = source.targets[rows[samples]], source.weights[rows[samples]] * worth[..., None]
        if interval > SLOWEST_FOR_PSO:
            targets[..., IS_PSO] = 0
        if disguised and self.loose:
            weights[..., [IS_LOST, IS_FAST, IS_ONSET]] = 0
        quick = np.nan_to_num(traced.quick[samples[:, 1]])
        warm, doubt = np.array([[begin < start], [self.doubt]], np.float32)
        return Crop(traced.inputs, quick, targets, weights, warm, doubt)


def _in_order(recording: Labelled) -> Labelled:
    """Without the samples that the engine would drop."""
    t = np.where(np.isfinite(recording.t), recording.t, np.nan)
    kept = t >= np.fmax.accumulate(np.r_[-np.inf, t[:-1]]) + SAME_TIME
    return recording._replace(t=t[kept], x=recording.x[kept], y=recording.y[kept], truth=recording.truth[kept])


def _source(recording: Labelled, has_pso: bool) -> Source:
    """Coders who mark no oscillations count them as saccade, so their labels say nothing on that question."""
    t, truth = recording.t - recording.t[0], recording.truth
    tracked = (np.abs(recording.x) <= HORIZON) & (np.abs(recording.y) <= HORIZON)
    gaze = np.where(tracked, recording.x, np.nan) + 1j * np.where(tracked, recording.y, np.nan)
    fast, slow = np.isin(truth, (SACCADE, PSO)), np.isin(truth, (FIXATION, PURSUIT))
    targets, weights = np.zeros((2, len(t), QUESTIONS), np.float32)
    for question, target, weight in (
        (IS_LOST, truth == LOST, truth > 0),
        (IS_FAST, fast, fast | slow),
        (IS_PURSUIT, truth == PURSUIT, slow),
        (IS_PSO, truth == PSO, fast & has_pso),
        (IS_ONSET, fast, slow),
    ):
        targets[:, question], weights[:, question] = target, weight
    middles = []
    for start, stop in scores.runs(fast):
        travelled = np.nan_to_num(np.abs(gaze[start:stop] - gaze[max(start - 1, 0)]))
        middle, landing = (start + np.argmax(travelled >= share * travelled[-1]) for share in (0.5, 0.95))
        middles.append(middle)
        weights[np.searchsorted(t, t[start] - EARLY) : start, IS_ONSET] = 0
        weights[start : landing + 1, IS_ONSET] = 1
        if travelled[-1] >= scores.SMALLEST_SACCADE:
            weights[start : np.searchsorted(t, t[start] + PROMPT), IS_ONSET] = PROMPT_WEIGHT
    noise = float(np.median(np.nan_to_num(np.abs(np.diff(gaze))))) / 2
    return Source(t, gaze, float(np.median(np.diff(t))), noise, targets, weights, np.array(middles, np.intp))


def _nearest(source: Source, places: Floats) -> Indices:
    """The row whose answers each new sample takes. A saccade that falls between two samples belongs to the second."""
    rows = np.rint(places).astype(np.intp)
    middles = source.middles[np.searchsorted(source.middles, rows[0]) : np.searchsorted(source.middles, rows[-1])]
    after = np.searchsorted(rows, middles)
    missed = source.targets[rows[after], IS_FAST] == 0
    rows[after[missed]] = middles[missed]
    return rows


def _examples(traced: Trace, random: Random) -> tuple[Indices, Array]:
    """For each tick and head, the sample to answer for and how many ticks it stands for.

    The settled head answers for the sample at which a tick ends; the live head for any from there up to the next.
    """
    ticks = np.flatnonzero(traced.ends >= 0)
    own = traced.ends[ticks]
    samples, worth = np.zeros((TICKS, 2), np.intp), np.zeros((TICKS, 2), np.float32)
    samples[ticks, 0] = own
    samples[ticks, 1] = own + (random.random(len(own)) * np.diff(own, append=own[-1:] + 1)).astype(int)
    worth[ticks] = np.diff(ticks, prepend=-1)[:, None]
    return samples, worth * ~np.isnan(traced.quick[samples, 0])
