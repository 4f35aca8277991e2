"""From folders of recordings to people, groups and their free viewing."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rtgaze import files, offline
from rtgaze.batch.finding import STUDY, SUFFIXES, find
from rtgaze.clinic.groups import is_control
from rtgaze.clinic.scores import MOST_LOSS
from rtgaze.clinic.stored import read_norms
from rtgaze.clinic.viewing.controls import PRIORITY, Controls
from rtgaze.clinic.viewing.looks import Viewing, clip_named
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.messages import Message
from rtgaze.messages.stream import Marker


class Member(NamedTuple):
    """A recording, and what its place in a folder says of it."""

    path: Path
    parts: tuple[str, ...]  # its path below the folder, less its suffix

    @property
    def name(self) -> str:
        return "/".join(self.parts)


def members(paths: Iterable[str | PathLike[str]], skip: Iterable[Path | None] = ()) -> list[Member]:
    """In the order in which people count: p2 before p10."""
    given, skipped = list(map(Path, paths)), {path.resolve() for path in skip if path}
    for path in filter(_is_replays_output, given):
        cure = "give the recordings themselves, whose paths are in each settings.json"
        raise UsageError(f"{path} is what 'rtgaze replay --out' wrote, which lacks their markers and targets; {cure}")
    found = {path: path.relative_to(base).parts or (path.name,) for path, base in find(given).items()}
    own = (Member(path, (*parts[:-1], SUFFIXES.sub("", parts[-1]))) for path, parts in found.items())
    return sorted((member for member in own if member.path.resolve() not in skipped), key=_counting_order)


def _counting_order(member: Member) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in member.parts]


def _is_replays_output(path: Path) -> bool:
    """A study's folder, unless it holds recordings too; or one recording's tables, or one of those."""
    if (path / STUDY).exists():
        try:
            return not find([path])
        except Error:
            return True
    folder = (path if path.is_dir() else path.parent).resolve()
    return (folder / "settings.json").is_file() and (folder.parent / STUDY).exists()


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
    if excluded and not viewings:
        raise nothing_usable(excluded)
    return viewings, excluded


def viewing_controls(path: Path | None) -> Controls:
    if not isinstance(found := path and read_norms(path), Controls):
        raise UsageError("free viewing needs stored controls; give --norms FILE, from 'rtgaze norms --exam viewing'")
    return found


def judge_viewing(path: Path, controls: Controls, screen: Screen | None = None, **options: Any) -> list[Message]:
    """The priority of each fixation in a file. Without `clip` markers, its own name is the clip's."""
    reading, settings = files.split_options(options)
    recording = files.read(path, screen=screen, **reading)
    entries = list(recording.log())
    clips = [name for entry in entries if isinstance(entry, Marker) and (name := clip_named(entry.text))]
    if not clips:
        clips = [SUFFIXES.sub("", path.name)]
        entries.insert(0, Marker(float(np.nanmin(recording.t)), f"clip {clips[0]}"))
    if not controls.clips.keys() & clips:
        cure = (
            f"name the file or its markers 'clip NAME' after one of theirs, such as {min(controls.clips, default='')!r}"
        )
        raise Error(f"the controls saw no clip {clips[0]!r}, which is what {path} shows; {cure}")
    engine = offline.engine_for(recording, {**settings, "followers": {PRIORITY: {"controls": controls}}})
    found = [message for message in offline.Result(engine, entries).messages if message.topic == "priority"]
    if not found:
        raise Error(f"{path} has no fixation during a clip; check its markers, and that gaze was tracked")
    return found


def nothing_usable(excluded: Mapping[str, str]) -> Error:
    return Error("no recording could be used; {} was left out: {}".format(*next(iter(excluded.items()))))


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
