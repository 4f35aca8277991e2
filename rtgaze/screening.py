"""From folders of recordings to people, groups and their free viewing."""

import math
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rtgaze import files, offline
from rtgaze.batch.finding import SUFFIXES, find
from rtgaze.clinic.groups import is_control
from rtgaze.clinic.scores import MOST_LOSS
from rtgaze.clinic.viewing.looks import Viewing, clip_named
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen


class Member(NamedTuple):
    """A recording, and what its place in a folder says of it."""

    path: Path
    parts: tuple[str, ...]  # its path below the folder, less its suffix

    @property
    def name(self) -> str:
        return "/".join(self.parts)


def members(paths: Iterable[str | PathLike[str]], skip: Iterable[Path | None] = ()) -> list[Member]:
    skipped = {path.resolve() for path in skip if path}
    found = {path: path.relative_to(base).parts or (path.name,) for path, base in find(paths).items()}
    return [
        Member(path, (*parts[:-1], SUFFIXES.sub("", parts[-1])))
        for path, parts in found.items()
        if path.resolve() not in skipped
    ]


def is_grouped(found: Iterable[Member]) -> bool:
    return any(len(member.parts) > 1 and is_control(member.parts[0]) for member in found)


def check_only_controls(found: Iterable[Member]) -> None:
    """Patients who slipped in among the controls would widen the norms, and nobody would see it."""
    if is_grouped(found):
        raise UsageError("this folder holds a group called controls, and may hold others; name that group's folder")


def read_viewings(
    found: Iterable[Member], group: str | None = None, screen: Screen | None = None, **options: Any
) -> tuple[list[Viewing], dict[str, str]]:
    """The viewings, and why any was left out. The first folder is the group, unless `group` is given.

    Below that is a file for each person, with `clip` markers, or a folder for each with a file for each clip.
    """
    if options.get("eyes") == "separate":
        raise UsageError("free viewing follows one gaze point; set eyes to combined, left or right")
    viewings, excluded = [], {}
    for member in found:
        try:
            for viewing, lost in _clips(member.path, *_place(member, group), screen, options):
                if lost > MOST_LOSS or not len(viewing.z):
                    excluded[f"{viewing.person}, {viewing.clip}"] = f"gaze was lost for {lost:.0%} of the clip"
                else:
                    viewings.append(viewing)
        except UsageError:
            raise
        except Error as error:
            excluded[member.name] = without_folder(error, member.path)
    return viewings, excluded


def without_folder(error: Error, path: Path) -> str:
    """For a page that may be passed on, and should not tell where its files were kept."""
    return str(error).replace(f"{path}: ", "").replace(str(path), path.name)


def _place(member: Member, group: str | None) -> tuple[str, str, str | None]:
    parts = (group, *member.parts) if group else member.parts
    if len(parts) not in (2, 3):
        raise Error("it is not filed as GROUP/PERSON or GROUP/PERSON/CLIP; move it")
    return parts[1], parts[0], parts[2] if len(parts) == 3 else None


def _clips(
    path: Path, person: str, group: str, clip: str | None, screen: Screen | None, options: dict[str, Any]
) -> Iterator[tuple[Viewing, float]]:
    reading, settings = files.split_options(options)
    recording = files.read(path, screen=screen, **reading)
    result = offline.replay(recording, **{"eyes": "combined", **settings, "followers": {}})
    events = result.events
    names, onset, offset = (events[name].to_numpy() for name in ("name", "onset", "offset"))
    marks = [(m.t, name) for m in recording.markers if (name := clip_named(m.text)) is not None]
    if not len(events) or not (marks or clip):
        raise Error("it has no marker 'clip NAME'; mark each clip's first frame, or file each clip as PERSON/CLIP")
    marks = marks or [(float(onset[0]), clip or "")]
    tracked = (names != "loss") & (names != "blink")
    for (start, name), (stop, _) in zip(marks, [*marks[1:], (float(offset[-1]), "")], strict=True):
        if name:
            seen = np.diff(np.clip([onset[tracked], offset[tracked]], start, stop), axis=0).sum()
            yield Viewing.of(person, group, name, events, start, stop), 1 - seen / max(stop - start, math.ulp(1))
