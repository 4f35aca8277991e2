"""An exam's scores in the terminal."""

import math
import sys
from collections.abc import Mapping

import msgspec
from rich.console import Console
from rich.table import Table

from rtgaze.clinic.norms import THRESHOLD
from rtgaze.clinic.scores import QUALITY, SCORES, summarise
from rtgaze.examining import Sitting
from rtgaze.messages import Message
from rtgaze.messages.exams import OutlierScore, TrialScores, ViewingPriority

HEADLINES = "accuracy", "precision", "bcea_68", "jerk_rate", "beat_rate", "latency", "error_latency", "gain", "lag"
RUNNING_PERIOD = 2.0  # seconds between lines of the running score


class Commentary:
    """A line for each score as it comes."""

    def __init__(self) -> None:
        self._said: dict[tuple[int, str], float] = {}

    def __call__(self, message: Message) -> None:
        if isinstance(message, TrialScores):
            names = [name for name in HEADLINES if not math.isnan(message.values.get(name, math.nan))]
            names = [name for name in names if name != "precision" or message.kind == "accuracy"]
            parts = [f"{SCORES[name].label} {SCORES[name].show(message.values[name])}" for name in names]
            outcome = f"{message.outcome}  " if message.outcome != "scored" else "" if parts else "withheld  "
            text = ", ".join(parts) or next(iter(message.withheld.values()), "")
            print(f"{message.number:3} {message.kind:11} {message.eye:8} {outcome}{text}", flush=True)
        elif isinstance(message, OutlierScore) and not message.final and not message.withheld:
            if message.seconds >= self._said.get(key := (message.number, message.eye), 0) + RUNNING_PERIOD:
                self._said[key] = message.seconds
                so_far = f"Outlier score {message.score:.2f} after {message.seconds:.0f} s"
                print(f"{message.number:3} {'lissajous':11} {message.eye:8} {so_far}", flush=True)
        elif isinstance(message, ViewingPriority):
            print(
                f"{message.clip!r} {message.eye:8} priority {message.priority:.2f}, so far {message.mean:.2f}",
                flush=True,
            )


def print_sitting(sitting: Sitting) -> None:
    console, notes = Console(markup=False, highlight=False), dict[str, list[str]]()
    for kind, eyes in summarise(sitting.trials).items():
        table = Table(kind, *eyes, box=None, pad_edge=False, min_width=50)
        for name, score in SCORES.items():
            row = [own[name] for own in eyes.values() if name in own]
            if (name not in QUALITY or kind == "accuracy") and any(each.trials or each.withheld for each in row):
                table.add_row(score.label, *("withheld" if s.withheld else score.show(s.mean) for s in row))
                for why in {each.withheld for each in row if each.withheld}:
                    notes.setdefault(why, []).append(score.label)
        console.print("", table)
    console.print()
    for why, labels in notes.items():
        console.print(f"Withheld, since {why}: {', '.join(dict.fromkeys(labels))}.")
    if sitting.norms and not math.isnan(distance := sitting.outlier_score):
        side = f"{'above' if distance > THRESHOLD else 'within'} the threshold of {THRESHOLD:.2f}"
        console.print(f"Outlier score {distance:.2f}: {side}, by {sitting.norms.controls} controls.")
    if not any(trial.kind == "accuracy" for trial in sitting.trials):
        console.print("There was no accuracy check, so sizes and speeds are only as good as the calibration.")
    if sitting.begin.simulated is not None:
        console.print("SIMULATED: these are the scores of a simulated observer.")


def print_exclusions(excluded: Mapping[str, str]) -> None:
    for name, why in excluded.items():
        print(f"rtgaze: left out {name}: {why}", file=sys.stderr)


def print_json(message: Message) -> None:
    if message.topic != "marker":
        print(msgspec.json.encode({"topic": message.topic, **message.fields()}).decode(), flush=True)
