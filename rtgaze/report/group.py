"""The page of a folder of exams, or of any recordings."""

import math
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from rtgaze import examining, files
from rtgaze.clinic import groups, stored
from rtgaze.clinic.norms import FEATURES, THRESHOLD, Norms
from rtgaze.clinic.scores import SCORES, Score, summarise
from rtgaze.errors import Error, UsageError
from rtgaze.examining import Sitting
from rtgaze.geometry import Floats, Screen
from rtgaze.measures.gaze import Points, mean
from rtgaze.report import figures
from rtgaze.report.exam import MAIN_SCORES, UNCHECKED, over_eyes, warnings_of
from rtgaze.report.page import Figure, Figures, Page, Section, Table, exclusions, number, p_value, settings_section
from rtgaze.report.recording import EVENT_SCORES, QUALITY_SCORES, Replayed
from rtgaze.screening import Member, nothing_usable, without_folder

People = dict[str, dict[str, float]]  # each person's numbers, such as `age`, by the name of their column
KNOWN = "age", "md"
MOST_POINTS = 5000  # of each recording, in the heat map


class _Person(NamedTuple):
    """What is kept of a recording, so that a large folder need not fit in memory."""

    member: Member
    scores: dict[Score, float]
    quality: dict[Score, float]
    sitting: Sitting | None
    pictures: list[Figure]
    points: Points
    saccades: tuple[Floats, Floats]
    settings: dict[str, Any]

    @property
    def group(self) -> str:
        return self.member.parts[0] if len(self.member.parts) > 1 else "all"


def read_people(path: str | PathLike[str] | None) -> People:
    if not path:
        return {}
    rows = stored.read_rows(path, "person")
    if len({row["person"] for row in rows}) < len(rows):
        raise Error(f"{path} lists a person twice; keep one row for each")
    if not any(name in row for row in rows for name in KNOWN):
        raise Error(f"{path} has no column that is used; add {' or '.join(KNOWN)}")
    return {row["person"]: {name: stored.number(row[name], path) for name in KNOWN if name in row} for row in rows}


def unmatched(listed: Iterable[str], present: Iterable[str], option: str) -> dict[str, str]:
    """A misspelt name must not drop out of a correlation unseen."""
    return {f"{name}, in {option}": "no recording has that name" for name in sorted(set(listed) - set(present))}


def group_page(
    found: list[Member],
    exam: str | None,
    norms: Norms | None,
    people: People,
    screen: Screen | None,
    options: dict[str, Any],
) -> tuple[Page, dict[str, str]]:
    persons, excluded = [], {}
    for member in found:
        try:
            persons.append(_read(member, exam, screen, options))
        except UsageError:
            raise
        except Error as error:
            excluded[member.name] = without_folder(error, member.path)
    if not persons:
        raise nothing_usable(excluded)
    if sittings := [person.sitting for person in persons if person.sitting]:
        excluded |= {person.member.name: "it is no exam" for person in persons if not person.sitting}
        persons = [person for person in persons if person.sitting]
    excluded |= unmatched(people, (person.member.parts[-1] for person in persons), "--people")
    persons.sort(key=lambda person: not groups.is_control(person.group))
    grouped: dict[str, list[_Person]] = {}
    for person in persons:
        grouped.setdefault(person.group, []).append(person)

    sections = []
    if any(sitting.figures for sitting in sittings):
        sections.append(_outliers(grouped, norms, people, excluded))
    elif norms:
        raise UsageError("norms are for the Lissajous figure, which none of these recordings has; leave them out")
    saccades = {name: np.hstack([person.saccades for person in own]) for name, own in grouped.items()}
    pooled = [
        figures.heat_map(np.concatenate([person.points for person in persons]), None, 2, 270),
        figures.main_sequence({name: (pair[0], pair[1]) for name, pair in saccades.items()}, 2, 270),
    ]
    sections += [
        Section("Scores", [*_compare(grouped), _by_person(persons, "scores")]),
        Section("Everyone's gaze", [Figures(pooled, 2)]),
        Section("Each recording", [Figures(person.pictures, 3, person.member.name) for person in persons]),
        Section("Data quality", [_by_person(persons, "quality")]),
        exclusions(excluded),
        settings_section(_shared_settings(persons)),
    ]
    headlines = {f"In {name}" if name != "all" else "Recordings": str(len(own)) for name, own in grouped.items()}
    simulated = sum(sitting.begin.simulated is not None for sitting in sittings)
    warnings = [f"Simulated: {simulated} of these {len(persons)} are simulated observers, not people."][:simulated]
    warnings += [UNCHECKED] * any(UNCHECKED in warnings_of(sitting) for sitting in sittings)
    title = "Group of exams" if sittings else "Group of recordings"
    return Page(title, "", headlines | {"Exclusions": str(len(excluded))}, sections, warnings), excluded


def _read(member: Member, exam: str | None, screen: Screen | None, options: dict[str, Any]) -> _Person:
    reading, settings = files.split_options(options)
    recording = files.read(member.path, screen=screen, **reading)
    replayed = Replayed(recording, settings, exam, eyes="combined")
    sitting, rows = replayed.sitting, replayed.scores.values()
    quality = {score: mean([row[name] for row in rows]) for name, score in QUALITY_SCORES.items()}
    scores = {score: mean([row[name] for row in rows]) for name, score in EVENT_SCORES.items() if not sitting}
    for kind, eyes in summarise(sitting.trials if sitting else []).items():
        for name in MAIN_SCORES[kind]:
            if kind == "accuracy":
                quality[SCORES[name]] = over_eyes(eyes, name)
            else:
                label = f"{kind.capitalize()}: {SCORES[name].label}"
                scores[SCORES[name]._replace(label=label)] = over_eyes(eyes, name)
    points = replayed.points()
    pictures = [*replayed.traces(replayed.span, "Trace", columns=3), replayed.scanpath(3, 150)._replace(note="")]
    used = {
        "exam": sitting.begin.name if sitting else None,
        "detector": replayed.result.settings["detector"],
        **options,
    }
    used["stimulus"] = {k: v for k, v in sitting.begin.stimulus.items() if k != "seed"} if sitting else None
    thinned = points[:: len(points) // MOST_POINTS + 1].copy()
    return _Person(member, scores, quality, sitting, pictures, thinned, replayed.saccades(), used)


def _shared_settings(persons: list[_Person]) -> dict[str, Any]:
    first = persons[0].settings
    return {
        name: value if all(person.settings[name] == value for person in persons) else "differs between the recordings"
        for name, value in first.items()
    }


def _by_person(persons: list[_Person], field: str) -> Table:
    own: list[dict[Score, float]] = [getattr(person, field) for person in persons]
    columns = list(dict.fromkeys(score for each in own for score in each))
    rows = [
        [person.member.name, *(score.show(each.get(score, math.nan)) for score in columns)]
        for person, each in zip(persons, own, strict=True)
    ]
    return Table(["Recording", *(score.label for score in columns)], rows)


def _compare(grouped: Mapping[str, list[_Person]]) -> list[Figures | str]:
    pictures, control = [], next(filter(groups.is_control, grouped), None)
    for score in dict.fromkeys(score for own in grouped.values() for person in own for score in person.scores):
        if score is SCORES["outlier_score"]:
            continue
        values = {name: np.array([p.scores.get(score, math.nan) for p in own]) for name, own in grouped.items()}
        tests = {
            name: groups.mann_whitney(values[control], values[name]) for name in values if control and name != control
        }
        note = "; ".join(f"{name}: p {'= ' * (not p < 1e-4)}{p_value(p)}" for name, p in tests.items() if p >= 0)
        shown = {name: own * score.scale for name, own in values.items()}
        pictures.append(figures.by_group(shown, score.label, score.unit, note=note))
    tested = " Each p is Mann-Whitney's against the controls, not corrected for the number of scores."
    text = "A dot is a person, and a box the median and the quartiles." + tested * bool(control and len(grouped) > 1)
    return [text, Figures(pictures, 3)]


def _outliers(
    grouped: Mapping[str, list[_Person]], norms: Norms | None, people: People, excluded: dict[str, str]
) -> Section:
    """Everyone against the same norms: those given, or else a fit to the folder's controls."""
    sittings = {person.member.name: person.sitting for own in grouped.values() for person in own if person.sitting}
    control, origin = next(filter(groups.is_control, grouped), None), "the norms given"
    if not norms:
        try:
            own = {person.member.name: person.sitting for person in grouped.get(control or "", []) if person.sitting}
            norms, origin = examining.fit(own), "this folder's controls, whose own scores are low by construction"
        except Error as error:
            why = error if control else "the folder has no group 'controls'; add one, or give --norms"
            return Section("Outlier score", [f"There is no score, since {why}."])
    for name, sitting in sittings.items():
        try:
            examining.check_norms(norms, sitting.figures, sitting.begin.simulated is not None)
        except Error as error:
            raise Error(f"{name}: {error}") from None
        if sitting.why_no_features:
            excluded[f"The outlier score of {name}"] = sitting.why_no_features
    features = {name: np.array([sittings[p.member.name].features for p in own]) for name, own in grouped.items()}
    scores, rows, tests = {}, [], []
    for name, members in grouped.items():
        scores[name] = values = norms.score(features[name])
        for person, value in zip(members, values, strict=True):
            person.scores[SCORES["outlier_score"]] = value
        age = groups.correlate(values, [people.get(p.member.parts[-1], {}).get("age", math.nan) for p in members])
        known = values[np.isfinite(values)]
        spread = f"{number(mean(known))} ± {number(known.std(ddof=1) if len(known) > 1 else math.nan)}"
        rows.append([name, spread, f"{(known > THRESHOLD).sum()} of {len(known)}", number(age.r), p_value(age.p)])
        if control and name != control:
            found = groups.compare_scores(scores[control], values)
            tests.append([name, *map(p_value, (found.student_p, found.welch_p, found.binomial_p, found.fisher_p))])
    text = (
        f"The Mahalanobis distance from {origin}: {norms.controls} {'simulated ' * norms.simulated}controls on the "
        f"figure {norms.figure}. By chance alone, {norms.expected_outliers():.0%} of new controls would pass √10."
    )
    pictures = [figures.by_group(scores, "Each person's score (dashed: √10)", "Score", 2, THRESHOLD)]
    for index, feature in enumerate(SCORES[name] for name in FEATURES):
        shown = {name: each[:, index] * feature.scale for name, each in features.items()}
        pictures.append(figures.by_group(shown, feature.label, feature.unit, 2))
    head = ["Group", "Mean ± SD", "Outliers", "r with age", "its p"][: 5 if people else 3]
    blocks: list[Table | Figures | str] = [
        text,
        Figures(pictures, 2),
        Table(head, [row[: len(head)] for row in rows]),
    ]
    if tests:
        blocks.append(
            Table(["p against the controls", "Student's t", "Welch's t", "Binomial", "Fisher's exact"], tests)
        )
        blocks.append(
            "Student's t and the binomial test are the paper's; Welch's and Fisher's assume less. The binomial test "
            "takes its rate from the controls' outliers, and is void if there is none."
        )
    return Section("Outlier score", blocks)
