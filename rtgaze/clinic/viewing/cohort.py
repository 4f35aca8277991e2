"""Everyone's viewings, and what the paper takes from them."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Literal

import numpy as np

from rtgaze.clinic.groups import Correlation, correlate, is_control, mann_whitney
from rtgaze.clinic.viewing import classifier, maps, perimetry
from rtgaze.clinic.viewing.classifier import Classified, Indices
from rtgaze.clinic.viewing.controls import check_controls
from rtgaze.clinic.viewing.looks import Viewing
from rtgaze.clinic.viewing.priority import Reference
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Floats
from rtgaze.measures.gaze import Points, mean

MapKind = Literal["fixation", "saccade", "priority"]


class Cohort:
    """Arrays have a row for each of `people`. All who are not in the group `controls` count as patients."""

    def __init__(self, viewings: Iterable[Viewing]) -> None:
        self.viewings = list(viewings)
        self.groups = {viewing.person: viewing.group for viewing in self.viewings}
        for viewing in self.viewings:
            if viewing.group != self.groups[viewing.person]:
                raise Error(f"{viewing.person} is in two groups; give each person a name of their own")
        for (person, clip), count in Counter((v.person, v.clip) for v in self.viewings).most_common(1):
            if count > 1:
                raise Error(f"{person} saw the clip {clip} {count} times; keep one viewing, or name the repeat apart")
        check_controls([viewing for viewing in self.viewings if is_control(viewing.group)])
        self.people = list(self.groups)
        self.clips = list(dict.fromkeys(viewing.clip for viewing in self.viewings))
        self.is_patient = np.array([not is_control(group) for group in self.groups.values()])
        self._own: dict[str, list[int]] = {person: [] for person in self.people}
        for index, viewing in enumerate(self.viewings):
            self._own[viewing.person].append(index)

    @cached_property
    def priorities(self) -> list[Floats]:
        """Of each fixation of each viewing."""
        return self._priorities(np.arange(len(self.people)))

    @cached_property
    def priority_by_clip(self) -> Floats:
        return self._by_clip([np.array([mean(each)]) for each in self.priorities])[:, :, 0]

    @cached_property
    def features(self) -> dict[str, Floats]:
        """Each person's means."""
        counts = self._each(lambda viewing: np.array([len(viewing.z)]))
        return {
            "fixation_duration": np.array([mean(each) for each in self._each(lambda v: v.offset - v.onset)]),
            "fixation_count": np.array([mean(each) for each in counts]),
            "saccade_amplitude": np.array([mean(np.abs(each)) for each in self.saccades]),
            "saccade_velocity": np.array([mean(each) for each in self._each(lambda viewing: viewing.velocities)]),
            "priority": np.array([mean(row) for row in self.priority_by_clip]),
        }

    def test(self, values: Floats) -> float:
        """Mann-Whitney's p, between controls and patients."""
        return mann_whitney(values[~self.is_patient], values[self.is_patient])

    @cached_property
    def saccades(self) -> list[Points]:
        return self._each(lambda viewing: viewing.saccades)

    @cached_property
    def fixations(self) -> list[Points]:
        """In visual-field coordinates."""
        return self._each(lambda viewing: viewing.in_field)

    @cached_property
    def amplitudes(self) -> Floats:
        """(person, median or largest, direction)."""
        return np.array([maps.by_direction(each) for each in self.saccades])

    @cached_property
    def amplitude_ranks(self) -> Floats:
        return self._ranks(self.amplitudes)

    @cached_property
    def heat_maps(self) -> Floats:
        return np.array([maps.heat_map(each) for each in self.fixations])

    @cached_property
    def rank_maps(self) -> Floats:
        """Of shares. The paper ranks z-scores, by which a narrow viewer seems to favour where they never looked."""
        shares = np.array([heat / max(len(own), 1) for heat, own in zip(self.heat_maps, self.fixations, strict=True)])
        return np.where(self.heat_maps.max(axis=0) >= maps.THINNEST, self._ranks(shares), math.nan)

    @cached_property
    def priority_maps(self) -> Floats:
        own = (np.concatenate([self.priorities[index][1:] for index in indices]) for indices in self._own.values())
        return np.array([maps.smooth_priority_map(*pair) for pair in zip(self.fixations, own, strict=True)])

    def against_field(self, person: str, eyes: Mapping[str, perimetry.Field]) -> Correlation:
        """Between sensitivity, and the rank of how often the person looked there, over the perimeter's places."""
        field = perimetry.integrated(eyes)
        shares = np.array([perimetry.shares_at(np.array(list(field), complex), each) for each in self.fixations])
        return correlate(list(field.values()), self._ranks(shares)[self.people.index(person)])

    def classify(
        self, kind: MapKind = "fixation", *, sigma: float | None = None, clip: str | None = None, seed: int = 0
    ) -> Classified:
        """By the maps of all clips, or of one. Priority is worked out anew in each fold, from its training controls."""
        return classifier.cross_validate(self._kernels(kind, sigma, clip), self.is_patient, seed)

    def embed(self, kind: MapKind = "fixation", *, sigma: float | None = None, clip: str | None = None) -> Floats:
        """Everyone on the first two axes of a kernel PCA of everyone: a picture, and no test."""
        everyone = np.arange(len(self.people))
        return classifier.project(self._kernels(kind, sigma, clip)(everyone), everyone, 2)

    def _kernels(self, kind: MapKind, sigma: float | None, clip: str | None) -> Callable[[Indices], Floats]:
        if kind not in ("fixation", "saccade", "priority") or clip not in (None, *self.clips):
            raise UsageError("there is no such map or clip; use fixation, saccade or priority, and one of `clips`")
        chosen = slice(None) if clip is None else [self.clips.index(clip)]

        def distances(each: Iterable[Floats]) -> Floats:
            return classifier.distances(self._by_clip([np.nan_to_num(own).ravel() for own in each])[:, chosen])

        def for_fold(known: Indices) -> Floats:
            pairs = zip(self.viewings, self._priorities(known), strict=True)
            return distances(maps.priority_map(viewing.in_field, own[1:]) for viewing, own in pairs)

        plain = (
            maps.saccade_map(v.saccades) if kind == "saccade" else maps.fixation_map(v.in_field) for v in self.viewings
        )
        fixed = None if kind == "priority" else distances(plain)
        return lambda known: classifier.kernel_of(for_fold(known) if fixed is None else fixed, known, sigma, bool(clip))

    def _priorities(self, known: Indices) -> list[Floats]:
        controls = {self.people[index] for index in known if not self.is_patient[index]}
        return Reference([viewing for viewing in self.viewings if viewing.person in controls]).priorities(self.viewings)

    def _each(self, part: Callable[[Viewing], np.ndarray]) -> list[np.ndarray]:
        return [np.concatenate([part(self.viewings[index]) for index in own]) for own in self._own.values()]

    def _by_clip(self, rows: list[Floats]) -> Floats:
        table = np.full((len(self.people), len(self.clips), len(rows[0])), math.nan)
        for viewing, row in zip(self.viewings, rows, strict=True):
            table[self.people.index(viewing.person), self.clips.index(viewing.clip)] = row
        return table

    def _ranks(self, values: Floats) -> Floats:
        """Each person's among the controls; a control's among the others."""
        others = ~self.is_patient & ~np.eye(len(values), dtype=bool)
        return np.array([maps.rank(own, values[rest]) for own, rest in zip(values, others, strict=True)])
