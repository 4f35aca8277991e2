"""Scoring an exam as it runs, or in replay."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np

from rtgaze import log
from rtgaze.clinic.cues import Begin, Close, Open, read_cue
from rtgaze.clinic.deviations import crossing_finder, deviations_of
from rtgaze.clinic.norms import FEATURES, THRESHOLD, Norms
from rtgaze.clinic.scores import loss_fault, lost_share, score_trial, why_not
from rtgaze.follower import Follow, Follower
from rtgaze.measures.history import Blocks, History
from rtgaze.measures.span import Settings, Span
from rtgaze.messages import Eye, Message
from rtgaze.messages.exams import OutlierScore, TrialScores
from rtgaze.messages.metrics import Metrics
from rtgaze.messages.stream import Marker

SETTLED = 0.3  # seconds after which a blink's start is known
FIRST_RUNNING, RUNNING_PERIOD, RUNNING_GROWTH = 3.0, 0.5, 1.025  # long trials are scored less often, to stay linear
LONGEST_TRIAL = 1800.0  # seconds; one that is never closed must not fill the memory


class Exam(Follower, frozen=True):
    """Says `exam.trial` and `exam.outlier`. The norms are given whole, so that a recording holds them."""

    norms: Norms | None = None

    def start(self) -> Follow:
        crossing_finder()  # compiled now, and not in mid-trial
        return _Scorer(self.norms).follow


class _Trial(NamedTuple):
    cue: Open
    start: float
    stop: float = math.nan
    cut_short: bool = False


class _Scorer:
    def __init__(self, norms: Norms | None) -> None:
        self._norms = norms
        self._blocks = Blocks()
        self._histories = {eye: History(eye, Settings()) for eye in get_args(Eye)}
        self._waiting = bytearray()  # samples that no history has yet
        self._followed: set[Eye] = set()
        self._one_point: bool | None = None  # whether the source gives gaze without naming an eye
        self._accuracy: dict[Eye, float] = {}
        self._open: _Trial | None = None
        self._closed: list[_Trial] = []
        self._now, self._running_due = -math.inf, math.inf

    def follow(self, entry: log.Entry, messages: Sequence[Message]) -> list[Message]:
        said: list[Message] = []
        for index, (chunks, own) in enumerate(self._blocks.pair([entry], messages)):
            if index and not isinstance(entry, log.Command):  # the clock went back
                said += self._finish()
                self._histories = {eye: history.anew(False) for eye, history in self._histories.items()}
                self._now = -math.inf
            elif index:
                self._store()  # under the drift correction that they came with
            self._waiting += b"".join(chunk.tobytes() for chunk in chunks)
            for message in own:
                said += self._take(message)
        return [*said, *self._finish()] if isinstance(entry, log.End) else said

    def _take(self, message: Message) -> Iterator[Message]:
        self._now = max(self._now, message.t)
        if isinstance(message, Metrics):
            self._followed.add(message.eye)
            if message.eye == max(self._followed):  # the last of those with this time
                yield from self._score_until(message.t - SETTLED)
        elif isinstance(message, Marker) and (cue := read_cue(message.text)):
            self._close(message.t, cut_short=not isinstance(cue, Close))
            if isinstance(cue, Begin):
                yield from self._score_until(math.inf)
                self._accuracy = {}
            elif isinstance(cue, Open):
                self._open = _Trial(cue, message.t)
                self._running_due = FIRST_RUNNING if cue.kind == "lissajous" else math.inf
        else:
            for history in self._histories.values():
                history.add_message(message)

    def _close(self, t: float, cut_short: bool) -> None:
        if self._open:
            self._closed.append(self._open._replace(stop=t, cut_short=cut_short))
        self._open = None

    def _finish(self) -> list[Message]:
        self._close(self._now, cut_short=True)
        return list(self._score_until(math.inf))

    def _store(self) -> None:
        rows = np.frombuffer(bytes(self._waiting), log.SAMPLE)
        self._waiting.clear()
        if len(rows):
            self._one_point = bool(rows["eyes"][0] == 0) if self._one_point is None else self._one_point
            for history in self._histories.values():
                history.add_samples(rows)

    def _score_until(self, t: float) -> Iterator[Message]:
        self._store()
        if self._open and self._now - self._open.start > LONGEST_TRIAL:
            self._close(self._now, cut_short=True)
        while self._closed and self._closed[0].stop <= t:
            trial = self._closed.pop(0)
            for eye, span in self._spans(trial.start, trial.stop):
                yield from self._score(trial, eye, span)
        if self._open and t - self._open.start >= self._running_due:
            self._running_due = max(self._running_due + RUNNING_PERIOD, (t - self._open.start) * RUNNING_GROWTH)
            for eye, span in self._spans(self._open.start, t):
                quality = {"rate_hz": span.rate_hz, "precision": math.nan}
                fault = loss_fault(lost_share(span)) or why_not("outlier_score", quality, self._accuracy.get(eye))
                yield self._outlier(self._open.cue, eye, span, fault, final=False)
        needed = min((trial.start for trial in (*self._closed[:1], self._open) if trial), default=self._now - 2)
        for history in self._histories.values():
            history.forget(needed)

    def _spans(self, start: float, stop: float) -> list[tuple[Eye, Span]]:
        """Of each eye that the tracker speaks of. One gaze point is scored once, whatever the engine calls it."""
        eyes: list[Eye] = sorted(self._followed) or ["combined"]
        spans = [(eye, self._histories[eye].span(start, stop)) for eye in eyes]
        if self._one_point:
            return [("combined", spans[0][1])]
        return [(eye, span) for eye, span in spans if len(span.t)] or spans

    def _score(self, trial: _Trial, eye: Eye, span: Span) -> Iterator[Message]:
        cue, accuracy = trial.cue, self._accuracy.get(eye)
        outcome, values, withheld = score_trial(span, cue.kind, accuracy, trial.cut_short)
        if cue.kind == "accuracy":
            self._accuracy[eye] = values["accuracy"]
        elif cue.kind == "lissajous":
            fault = withheld["gain"] if outcome == "withheld" else why_not("outlier_score", values, accuracy)
            yield (final := self._outlier(cue, eye, span, fault, final=True))
            own = {name: getattr(final, name) for name in FEATURES} | {"outlier_score": final.score}
            withheld |= {name: final.withheld for name, value in own.items() if math.isnan(value)}
            values |= own
        yield TrialScores(self._now, eye, cue.number, cue.kind, trial.start, trial.stop, outcome, values, withheld)

    def _outlier(self, cue: Open, eye: Eye, span: Span, fault: str, final: bool) -> OutlierScore:
        features = np.full(len(FEATURES), math.nan) if fault else deviations_of(span).features()
        if not fault and np.isnan(features).any():
            fault = "gaze did not follow the target"
        fault = fault or (self._norms.misfit(cue.figure) if self._norms else "no norms were given")
        score = float(self._norms.score(features)) if self._norms and not fault else math.nan
        mean_temporal, sd_temporal, sd_spatial = features.tolist()
        measured = span.stop - span.start, mean_temporal, sd_temporal, sd_spatial, score
        return OutlierScore(self._now, eye, cue.number, *measured, score > THRESHOLD, final, fault)
