"""The page of a free-viewing cohort."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rtgaze import detectors
from rtgaze.clinic import groups
from rtgaze.clinic.scores import Score
from rtgaze.clinic.viewing import maps, perimetry
from rtgaze.clinic.viewing.cohort import Cohort, MapKind
from rtgaze.clinic.viewing.priority import SIGMA
from rtgaze.errors import Error
from rtgaze.geometry import Floats
from rtgaze.measures.gaze import mean
from rtgaze.report import figures
from rtgaze.report.chart import BLUE, DIVERGING, GREY, HEAT, ORANGE, PRIORITY, RED, Chart, limits
from rtgaze.report.group import People, unmatched
from rtgaze.report.page import Figure, Figures, Page, Section, Table, exclusions, number, p_value, settings_section

FEATURES = {
    "fixation_duration": Score("Fixation duration", "ms"),
    "fixation_count": Score("Fixations a clip", ""),
    "saccade_amplitude": Score("Saccade amplitude", "°"),
    "saccade_velocity": Score("Mean saccade velocity", "°/s"),
    "priority": Score("Viewing priority", ""),
}
LEVEL, USUAL_RANKS = 0.05, (0.025, 0.975)
TRACED = 10.0  # seconds of the first clip
STAND_IN = (
    "Viewing priority says how much a fixation went where the controls looked at that moment: 0.5 is chance. Its "
    "formula is rtgaze's own stand-in for that of Marsman et al., so its values are not comparable with published ones."
)
NO_LOCATING = (
    "Maps are of the visual field: each fixation or saccade's end, as seen from where the eye was before. They show "
    "behaviour, not sensitivity. Gestefeld et al. could not locate field defects from such maps."
)
KEY = (
    "Fixations and saccades: darker is more. Priority: purple is 0, blue-green 0.5 and yellow 1. Rank: blue is fewer "
    "fixations than the controls, and red more. Grey is where nobody looked."
)

Fields = Mapping[str, Mapping[str, perimetry.Field]]


def viewing_page(
    cohort: Cohort, people: People, fields: Fields, excluded: Mapping[str, str], settings: Mapping[str, Any]
) -> Page:
    excluded = {
        **excluded,
        **unmatched(people, cohort.people, "--people"),
        **unmatched(fields, cohort.people, "--fields"),
    }
    patients, priority = np.flatnonzero(cohort.is_patient).tolist(), cohort.features["priority"]
    headlines = {"Controls": str((~cohort.is_patient).sum()), "Patients": str(len(patients))}
    headlines["Clips"] = str(len(cohort.clips))
    headlines |= {f"Mean priority, {name}": number(mean(own)) for name, own in _split(cohort, priority).items()}
    averages = [_maps(cohort, own, f"All {name}") for name, own in _split(cohort, np.arange(len(priority))).items()]
    about = {"detector": settings.get("detector", f"{detectors.DEFAULT}, unless the events came from another")}
    about |= {"priority σ": f"{SIGMA:g}°", "bins": f"{maps.BIN:g}°", "kernel σ": "the median distance in training"}
    sections = [
        Section("Basic features and viewing priority", _features(cohort)),
        Section("Priority by clip", [_clips(cohort)]),
        Section("Classification", _classification(cohort)),
        Section("Perimetry", _perimetry(cohort, people, fields)),
        Section("Everyone's gaze", [_traces(cohort), _pooled(cohort)]),
        Section("Maps", [NO_LOCATING, KEY, *averages]),
        Section("Each patient", [block for index in patients for block in _patient(cohort, index)]),
        Section("Scores and data quality", [_people(cohort)]),
        exclusions(excluded),
        settings_section({**about, **settings}),
    ]
    return Page("Free viewing", ", ".join(dict.fromkeys(cohort.groups.values())), headlines, sections)


def _split(cohort: Cohort, values: Any) -> dict[str, Any]:
    sides = {"controls": ~cohort.is_patient, "patients": cohort.is_patient}
    return {name: values[side] for name, side in sides.items() if side.any()}


def _median(values: Floats) -> float:
    return float(np.nanmedian(values)) if np.isfinite(values).any() else math.nan


def _comparison(cohort: Cohort, title: str, rows: Sequence[tuple[Score, Floats]]) -> Table:
    level, cells = LEVEL / len(rows), []
    for score, values in rows:
        p = cohort.test(values)
        medians = (score.show(_median(values[side])) for side in (~cohort.is_patient, cohort.is_patient))
        cells.append([score.label, *medians, p_value(p), "–" if math.isnan(p) else "yes" if p < level else "no"])
    return Table(
        [title, "Controls' median", "Patients' median", "Mann-Whitney p", f"Below {level:.2g} (Bonferroni)"], cells
    )


def _features(cohort: Cohort) -> list[Table | Figures | str]:
    rows = [(score, cohort.features[name]) for name, score in FEATURES.items()]
    pictures = [
        figures.by_group(_split(cohort, values * score.scale), score.label, score.unit) for score, values in rows
    ]
    return [_comparison(cohort, "Feature", rows), STAND_IN, Figures(pictures, 3)]


def _clips(cohort: Cohort) -> Table:
    rows = zip((Score(clip, "") for clip in cohort.clips), cohort.priority_by_clip.T, strict=True)
    return _comparison(cohort, "Clip", list(rows))


def _classification(cohort: Cohort) -> list[Table | Figures | str]:
    kinds: dict[MapKind, str] = {"fixation": BLUE, "saccade": ORANGE}
    try:
        found, places = {kind: cohort.classify(kind) for kind in kinds}, cohort.embed()
    except Error as error:
        return [f"Not done, since {error}."]
    curves = Chart((-0.02, 1.02), (-0.02, 1.02), ("1 − specificity", "Sensitivity"), 2, 240)
    curves.line([0, 1], [0, 1], GREY, 1, dash=4)
    for kind, colour in kinds.items():
        curves.line(*found[kind].curve, colour, 2, 0.8)
    x, y = places[:, 0], places[:, -1]
    axes = Chart(limits(x, least=0.01), limits(y, least=0.01), ("First component", "Second component"), 2, 240)
    for side, colour in ((~cohort.is_patient, BLUE), (cohort.is_patient, ORANGE)):
        axes.dots(x[side], y[side], colour)
    rows = [
        [f"{kind.capitalize()} maps", number(c.auc), *(f"{v:.0%}" for v in (c.sensitivity, c.accuracy, c.baseline))]
        for kind, c in found.items()
    ]
    pictures = [
        Figure(curves.svg(), "ROC", {f"{kind} maps": colour for kind, colour in kinds.items()}),
        Figure(
            axes.svg(),
            "Kernel PCA",
            {"controls": BLUE, "patients": ORANGE},
            "Of all fixation maps: a picture, not a test.",
        ),
    ]
    return [
        f"Kernel PCA and naive Bayes, in {found['fixation'].folds} folds of people. Nothing is fitted on a test fold.",
        Table(["From", "AUC", "Sensitivity at 90% specificity", "Accuracy", "Naming the larger group"], rows),
        Figures(pictures, 2),
    ]


def _perimetry(cohort: Cohort, people: People, fields: Fields) -> list[Table | Figures | str]:
    patients = [person for person, is_patient in zip(cohort.people, cohort.is_patient, strict=True) if is_patient]
    severities = {
        "Integrated visual field score": [perimetry.ivf_score(fields.get(person, {})) for person in patients],
        "Mean deviation (dB)": [people.get(person, {}).get("md", math.nan) for person in patients],
    }
    priority, pictures, rows = cohort.features["priority"][cohort.is_patient], [], []
    for name, values in severities.items():
        if (found := groups.correlate(values, priority)).n:
            chart = Chart(limits(values), limits(priority, least=0.1), (name, "Viewing priority"), 2, 220)
            chart.dots(values, priority, ORANGE)
            note = f"Pearson's r {number(found.r)}, p {p_value(found.p)}, over {found.n} patients."
            pictures.append(Figure(chart.svg(), f"Priority against {name[0].lower()}{name[1:]}", note=note))
    for person in (person for person in cohort.people if any(fields.get(person, {}).values())):
        score, found = perimetry.ivf_score(fields[person]), cohort.against_field(person, fields[person])
        rows.append([person, number(score, 0), str(found.n), number(found.r), p_value(found.p)])
    head = ["Person", "Integrated visual field score", "Places", "r of fixation rank with sensitivity", "p"]
    return [*([Figures(pictures, 2)] if pictures else []), *([Table(head, rows)] if rows else [])]


def _traces(cohort: Cohort) -> Figures:
    own = [viewing for viewing in cohort.viewings if viewing.clip == cohort.clips[0]]
    shown, seconds = limits(*(v.z.real for v in own), trim=0.005), max(v.offset.max(initial=0.1) for v in own)
    chart = Chart((0, min(seconds, TRACED)), shown, ("Time into the clip (s)", "x (°)"))
    for v in own:
        early, colour = v.onset < TRACED, BLUE if groups.is_control(v.group) else ORANGE
        chart.line(np.column_stack([v.onset, v.offset])[early].ravel(), np.repeat(v.z.real[early], 2), colour, 0.8, 0.5)
    return Figures([Figure(chart.svg(), f"Fixations on {cohort.clips[0]}", {"controls": BLUE, "patients": ORANGE})])


def _pooled(cohort: Cohort) -> Figures:
    z = np.concatenate([viewing.z for viewing in cohort.viewings])
    durations = np.concatenate([viewing.offset - viewing.onset for viewing in cohort.viewings])
    saccades = {}
    for name, is_control in (("controls", True), ("patients", False)):
        if own := [viewing for viewing in cohort.viewings if groups.is_control(viewing.group) == is_control]:
            saccades[name] = (
                np.abs(np.concatenate([v.saccades for v in own])),
                np.concatenate([v.velocities for v in own]),
            )
    first = cohort.viewings[0]
    path = figures.scanpath(first.z, first.offset - first.onset)._replace(note=f"Of {first.person} on {first.clip}.")
    return Figures([path, figures.heat_map(z, durations), figures.main_sequence(saccades, speed="Mean")], 3)


def _map(title: str, values: Floats, colours: Sequence[str], field: tuple[int, int] = maps.FIELD) -> Figure:
    x, y = ((-half, half) for half in field)
    chart = Chart(x, y, figures.POSITION, 4, 136, square=True)
    chart.cells(values, x, y, colours, blank="#d9dde4")
    return Figure(chart.svg(), title)


def _maps(cohort: Cohort, who: Sequence[int], title: str) -> Figures:
    def average(each: Floats) -> Floats:
        counts = np.isfinite(each[who]).sum(axis=0)
        return np.asarray(np.nansum(each[who], axis=0) / np.where(counts, counts, math.nan))

    heat, ends = average(cohort.heat_maps), maps.saccade_map(np.concatenate([cohort.saccades[index] for index in who]))
    pictures = [
        _map("Fixations", np.sqrt(heat / (heat.max() or 1)), HEAT),
        _map("Saccades", ends / (ends.max() or 1), HEAT, maps.CRABB_FIELD),
        _map("Priority", average(cohort.priority_maps), PRIORITY),
        _map("Rank", average(cohort.rank_maps), DIVERGING),
    ]
    return Figures(pictures, 4, title)


def _patient(cohort: Cohort, index: int) -> list[Figures]:
    person = cohort.people[index]
    title = f"{person} ({cohort.groups[person]}): priority {number(cohort.features['priority'][index])}"
    labels = "Direction (°): 0 is right, 90 up"
    sizes, usual = cohort.amplitudes[index], np.apply_along_axis(_median, 0, cohort.amplitudes[~cohort.is_patient])
    amplitudes = Chart((-9, 349), (0, limits(sizes, usual, [0])[1]), (labels, "Amplitude (°)"), 2, 140)
    ranks = Chart((-9, 349), (-0.08, 1.08), (labels, "Rank"), 2, 140)
    for row, colour in enumerate((BLUE, ORANGE)):
        amplitudes.line(maps.DIRECTIONS, usual[row], colour, 1, dash=3)
        for chart, values in ((amplitudes, sizes[row]), (ranks, cohort.amplitude_ranks[index, row])):
            chart.line(maps.DIRECTIONS, values, colour)
            chart.dots(maps.DIRECTIONS, values, colour, 2, 1)
    for level in USUAL_RANKS:
        ranks.rule(RED, y=level)
    keys = {"median": BLUE, "largest": ORANGE}
    pictures = [
        Figure(amplitudes.svg(), "Saccades (dashed: controls)", keys),
        Figure(ranks.svg(), "Their rank among the controls", keys | {"outer 2.5%": RED}),
    ]
    return [_maps(cohort, [index], title)._replace(joined=True), Figures(pictures, 2)]


def _people(cohort: Cohort) -> Table:
    rows = []
    for index, person in enumerate(cohort.people):
        own = [viewing for viewing in cohort.viewings if viewing.person == person]
        fixating = sum((v.offset - v.onset).sum() for v in own) / max(sum(v.offset.max(initial=0) for v in own), 1e-9)
        scores = (score.show(cohort.features[name][index]) for name, score in FEATURES.items())
        rows.append([person, cohort.groups[person], *scores, str(len(own)), f"{fixating:.0%}"])
    return Table(["Person", "Group", *(score.label for score in FEATURES.values()), "Clips", "Time fixating"], rows, 2)
