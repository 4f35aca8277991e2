"""The page of one person's exam."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rtgaze.clinic.norms import FEATURES, THRESHOLD
from rtgaze.clinic.scores import QUALITY, SCORES, Summary, summarise
from rtgaze.examining import Sitting
from rtgaze.messages.exams import Kind, TrialScores
from rtgaze.report import figures
from rtgaze.report.chart import BLUE, GREY, INK, ORANGE, PURPLE, RED, Chart, limits
from rtgaze.report.figures import EYE_COLOURS, eye_name
from rtgaze.report.page import MOST_ROWS, Figure, Figures, Page, Section, Table, number
from rtgaze.report.recording import Replayed

TITLES: dict[Kind, str] = {
    "accuracy": "Accuracy check",
    "fixation": "Fixation",
    "saccade": "Saccades",
    "antisaccade": "Antisaccades",
    "step-ramp": "Step-ramp pursuit",
    "sinusoid": "Sinusoidal pursuit",
    "lissajous": "Lissajous pursuit",
}
MAIN_SCORES: dict[Kind, tuple[str, ...]] = {
    "accuracy": ("accuracy",),
    "fixation": ("bcea_68", "within_2", "jerk_rate", "slow_phase_velocity", "pendular_amplitude"),
    "saccade": ("latency", "gain", "main_sequence", "anticipations"),
    "antisaccade": ("direction_errors", "errors_corrected", "latency", "gain"),
    "step-ramp": ("gain", "pursuit_latency"),
    "sinusoid": ("gain", "lag"),
    "lissajous": ("gain", "lag", "catch_up_rate"),
}
BY_TRIAL = "step", "latency", "error_latency", "pursuit_latency", "gain", "peak_velocity", "corrections", "loss"
OUTCOME_COLOURS = {"correct": BLUE, "scored": BLUE, "error": RED, "anticipated": ORANGE, "stray": PURPLE}
MOST_OVERLAID, MOST_LONG_TRIALS = 100, 4
SIMULATED = "Simulated: these are the scores of a simulated observer, not of a person."
UNCHECKED = "There was no accuracy check, so sizes and speeds are only as good as the calibration."


def exam_page(sitting: Sitting, replayed: Replayed) -> Page:
    summaries, sections = summarise(sitting.trials), list[Section]()
    for kind, eyes in summaries.items():
        own = [trial for trial in sitting.trials if trial.kind == kind]
        sections.append(Section(TITLES[kind], [_scores(kind, eyes), *_pictures(kind, own, replayed)]))
        if kind == "lissajous":
            sections.append(_outlier_section(sitting))
    sections.append(Section("The whole exam", [Figures(replayed.traces(replayed.span, "Gaze")), replayed.overview()]))
    sections.append(Section("Trials", _trial_tables(sitting.trials)))
    begin = sitting.begin
    about = {"exam": begin.name, "stimulus": begin.stimulus, "simulated observer": begin.simulated}
    sections += replayed.closing(_withheld(sitting.trials), about)

    headlines = {}
    for kind in dict.fromkeys([*list(summaries)[:1], *list(summaries)[-1:]]):
        for score in MAIN_SCORES[kind]:
            label = f"{kind.capitalize()} {SCORES[score].label.lower()}" if len(summaries) > 2 else SCORES[score].label
            label = SCORES[score].label if kind == "accuracy" else label
            headlines[label] = SCORES[score].show(over_eyes(summaries[kind], score))
    if sitting.figures:
        headlines["Outlier score"] = number(sitting.outlier_score)
    title = f"{begin.name.capitalize()} exam"
    return Page(title, replayed.recording.path.name, headlines, sections, warnings_of(sitting))


def over_eyes(eyes: Mapping[Any, Mapping[str, Summary]], name: str) -> float:
    known = [own[name].mean for own in eyes.values() if own[name].trials]
    return float(np.mean(known)) if known else math.nan


def warnings_of(sitting: Sitting) -> list[str]:
    ran = {t.number for t in sitting.trials if t.kind != "accuracy" and "cut short" not in str(t.withheld)}
    held = any(why != "no norms were given" for trial in sitting.trials for why in trial.withheld.values())
    found = {
        SIMULATED: sitting.begin.simulated is not None,
        f"The exam was stopped after {len(ran)} of its {sitting.begin.trials} trials.": len(ran) < sitting.begin.trials,
        UNCHECKED: all(trial.kind != "accuracy" for trial in sitting.trials),
        "Some scores are withheld, since the data cannot support them; Exclusions says why.": held,
    }
    return [text for text, holds in found.items() if holds]


def _scores(kind: Kind, eyes: Mapping[Any, Mapping[str, Summary]]) -> Table:
    rows, several = [], any(each.trials > 1 for own in eyes.values() for each in own.values())
    for name, score in SCORES.items():
        row = [own[name] for own in eyes.values() if name in own]
        is_shown = name not in ("step", *QUALITY) or kind == "accuracy"
        if is_shown and any(each.trials or each.withheld for each in row):
            cells = []
            for each in row:
                mean = score.show(each.mean, math.nan if score.unit == "%" else each.sd)
                cells += ["withheld" if each.withheld else mean, *[str(each.trials)] * several]
            rows.append([score.label, *cells])
    heads = ((f"{eye_name(eye).capitalize()}{', mean ± SD' * several}", *["Trials"] * several) for eye in eyes)
    return Table(["", *(cell for head in heads for cell in head)], rows)


def _pictures(kind: Kind, trials: list[TrialScores], replayed: Replayed) -> list[Figures]:
    eyes = list(dict.fromkeys(trial.eye for trial in trials))
    if kind in ("saccade", "antisaccade", "step-ramp"):
        overlaid = [_overlaid([trial for trial in trials if trial.eye == eye], replayed) for eye in eyes]
        if kind == "step-ramp":
            return [Figures(overlaid, 2)]
        pairs = {eye_name(eye): _columns(trials, eye, "amplitude", "peak_velocity") for eye in eyes}
        return [Figures(overlaid, 2), Figures([_latencies(trials, eyes), figures.main_sequence(pairs, 2, 220)], 2)]
    found = []
    for trial in [trial for trial in trials if trial.eye == eyes[0]][:MOST_LONG_TRIALS]:
        span = trial.onset, max(trial.offset, trial.onset + 0.1)
        if kind != "accuracy":
            found.append(Figures(replayed.traces(span, f"Trial {trial.number}", "x" if kind == "sinusoid" else "xy")))
        if kind != "sinusoid":
            found.append(Figures([_path(eye, span, replayed, still=kind != "lissajous") for eye in replayed.gaze], 2))
    return found


def _columns(trials: list[TrialScores], eye: str, first: str, second: str) -> tuple[Any, Any]:
    a, b = (np.array([trial.values[name] for trial in trials if trial.eye == eye]) for name in (first, second))
    return a, b


def _path(eye: str, span: tuple[float, float], replayed: Replayed, still: bool) -> Figure:
    own = slice(*np.searchsorted(replayed.t, span))
    thin = (own.stop - own.start) // 3000 + 1
    gaze, target = replayed.gaze[eye][own][::thin], replayed.target(replayed.t[own][::thin])
    chart = figures.plane(np.append(target, gaze[np.abs(gaze - target) < 4] if still else gaze), 2, 230, least=2)
    if still:
        for point in np.unique(target[np.isfinite(target)])[:20]:
            ring = point + np.exp(1j * np.linspace(0, math.tau, 40))
            chart.line(ring.real, ring.imag, INK, 0.8)
    else:
        chart.line(target.real, target.imag, INK, 3, 0.25)
    chart.line(gaze.real, gaze.imag, EYE_COLOURS[eye], 0.9, 0.8)
    keys = {"1° about the target": INK} if still else {"target": "#c6c8cb"}
    return Figure(chart.svg(), f"Path of the {eye_name(eye)}", keys)


def _overlaid(trials: list[TrialScores], replayed: Replayed) -> Figure:
    """From the moment that the target set out, and turned so that it went upward."""
    stimulus, eye = replayed.stimulus, trials[0].eye
    gaze = replayed.gaze.get(eye, np.full(len(replayed.t), math.nan))
    if trials[0].kind == "step-ramp":
        # Backwards, so that of a ramp which a stall broke up, the first piece is the one that is taken.
        moves = [(motion.t[0], 0j, motion.z[-1] - motion.z[0]) for motion in stimulus.motions[::-1]]
    else:
        moves = [(step.t, step.start, step.end - step.start) for step in stimulus.steps]
    lines = []
    for trial in trials[:MOST_OVERLAID]:
        for onset, start, way in [move for move in moves if trial.onset <= move[0] < trial.offset][-1:]:
            own = slice(*np.searchsorted(replayed.t, (onset - 0.2, min(trial.offset, onset + 1.2))))
            t, turn = replayed.t[own][:: (own.stop - own.start) // 250 + 1], np.exp(-1j * np.angle(way))
            paths = gaze[own][:: (own.stop - own.start) // 250 + 1], replayed.target(t)
            along, target = (((z - start) * turn).real for z in paths)
            lines.append((trial.outcome, t - onset, along, target))
    shown = limits([0], *(values for line in lines for values in line[2:]), trim=0.001)
    chart = Chart((-0.2, 1.2), shown, ("Time from the target's start (s)", "Along the target's way (°)"), 2, 220)
    for _, t, _, target in lines:
        chart.line(t, target, "#d5d7da", 3)
    for outcome, t, along, _ in lines:
        chart.line(t, along, OUTCOME_COLOURS.get(outcome, GREY), 1, 0.7)
    keys = {str(outcome): OUTCOME_COLOURS.get(outcome, GREY) for outcome, *_ in lines}
    return Figure(chart.svg(), eye_name(eye).capitalize(), keys | {"target": "#d5d7da"})


def _latencies(trials: list[TrialScores], eyes: Sequence[str]) -> Figure:
    numbers = [trial.number for trial in trials if trial.eye == eyes[0]]
    right, wrong = (1000 * values for values in _columns(trials, eyes[0], "latency", "error_latency"))
    chart = Chart(limits(numbers, least=6), (0, limits(right, wrong, [0, 300])[1]), ("Trial", "Latency (ms)"), 2, 220)
    chart.dots(numbers, right, BLUE)
    chart.dots(numbers, wrong, RED)
    return Figure(chart.svg(), f"Latency of the {eye_name(eyes[0])}", {"correct": BLUE, "error": RED})


def _outlier_section(sitting: Sitting) -> Section:
    norms, score = sitting.norms, sitting.outlier_score
    if not norms or math.isnan(score):
        why = sitting.why_no_features or "no norms were given; fit them to your lab's controls with 'rtgaze norms'"
        return Section("Outlier score", [f"There is no score, since {why}."])
    rows = [
        [SCORES[name].label, *map(SCORES[name].show, (own, mean, sd)), number((own - mean) / sd)]
        for name, own, mean, sd in zip(FEATURES, sitting.features, norms.mean, norms.sd, strict=True)
    ]
    running = [m for m in sitting.running if m.number == sitting.running[0].number]
    top = limits([m.score for m in running], [0, THRESHOLD])[1]
    chart = Chart((0, running[-1].seconds), (0, top), ("Time into the figure (s)", "Score"), 2, 190)
    for eye in (eyes := dict.fromkeys(m.eye for m in running)):
        seconds, scores = np.array([(m.seconds, m.score) for m in running if m.eye == eye]).T
        chart.line(seconds, scores, EYE_COLOURS[eye], 1.6)
    chart.rule(RED, y=THRESHOLD)
    keys = {eye_name(eye): EYE_COLOURS[eye] for eye in eyes}
    groups = {"controls": np.array(norms.scores), "this exam": np.array([score])}
    pictures = [
        figures.by_group(groups, "Among the controls", "Score", 2, THRESHOLD, "The dashed line is the threshold, √10."),
        Figure(chart.svg(), "Running score", keys, "Only its end is comparable with the norms."),
    ]
    text = (
        f"The score is {score:.2f}, {'above' if score > THRESHOLD else 'within'} the threshold of √10 = 3.16. It is "
        f"the Mahalanobis distance from {norms.controls} {'simulated ' * norms.simulated}controls on the figure "
        f"{norms.figure}. By chance alone, {norms.expected_outliers():.0%} of new controls would pass the threshold."
    )
    table = Table(["Feature, over the eyes", "This exam", "Controls' mean", "Controls' SD", "z"], rows)
    return Section("Outlier score", [text, table, Figures(pictures, 2)])


def _trial_tables(trials: list[TrialScores]) -> list[Table]:
    own = [trial for trial in trials if trial.kind in ("saccade", "antisaccade", "step-ramp")][:MOST_ROWS]
    names = [name for name in BY_TRIAL if any(not math.isnan(trial.values.get(name, math.nan)) for trial in own)]
    rows = [
        [f"{t.number}, {eye_name(t.eye)}", t.outcome, *(_cell(name, t.values[name]) for name in names)] for t in own
    ]
    return [Table(["Trial", "Outcome", *(SCORES[name].label for name in names)], rows, 2)] if own else []


def _cell(name: str, value: float) -> str:
    return number(value, 0) if name == "corrections" else SCORES[name].show(value)


def _withheld(trials: list[TrialScores]) -> dict[str, str]:
    """Trials that share a reason share a row."""
    numbers: dict[tuple[str, str, str], list[int]] = {}
    for trial in trials:
        reasons = dict.fromkeys(why for why in trial.withheld.values() if why != "no norms were given")
        for why in reasons:
            names = ", ".join(SCORES[name].label for name, own in trial.withheld.items() if own == why)
            what = "All scores" if trial.outcome == "withheld" else names
            numbers.setdefault((what, trial.eye, why), []).append(trial.number)
        if trial.outcome in ("anticipated", "stray", "no response"):
            numbers.setdefault(("Latency and gain", trial.eye, f"the outcome was '{trial.outcome}'"), []).append(
                trial.number
            )
    return {f"{what}: {eye_name(eye)}, {_trials(own)}": why for (what, eye, why), own in numbers.items()}


def _trials(numbers: list[int]) -> str:
    if len(numbers) > 2 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"trials {numbers[0]} to {numbers[-1]}"
    return f"trial{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
