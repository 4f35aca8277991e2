"""One self-contained, printable page for a recording, an exam or a group."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from rtgaze import examining, files, screening
from rtgaze.clinic.stored import check_new, write_new
from rtgaze.clinic.viewing.cohort import Cohort
from rtgaze.clinic.viewing.looks import Viewing, clip_named
from rtgaze.clinic.viewing.perimetry import read_fields
from rtgaze.errors import Error, UsageError
from rtgaze.geometry import Screen
from rtgaze.report.exam import exam_page
from rtgaze.report.group import group_page, read_people
from rtgaze.report.page import Page
from rtgaze.report.recording import Replayed, recording_page
from rtgaze.report.viewing import viewing_page

__all__ = ["write_cohort_report", "write_report"]

File = str | PathLike[str]


def write_report(
    source: File,
    out: File,
    *,
    exam: str | None = None,
    norms: examining.NormsSource = None,
    people: File | None = None,
    fields: File | None = None,
    screen: Screen | None = None,
    **options: Any,
) -> Mapping[str, str]:
    """For a file or a folder. Returns what was left out, and why. `options` are those of `Engine` and of `read`."""
    _check(Path(out))
    found = screening.members([source], skip=[Path(each) for each in (people, fields) if each])
    is_group = Path(source).is_dir() and len(found) > 1
    known, perimetry = read_people(people), read_fields(fields) if fields else {}  # before the work, not after it
    if people and not is_group:
        raise UsageError("--people is for a group; give a folder of several recordings")
    if is_group and (exam == "viewing" or (exam is None and _is_viewing(found, screen, options))):
        if norms:
            raise UsageError("free viewing is judged by the folder's own controls; leave out --norms")
        viewings, excluded = screening.read_viewings(found, None, screen, **options)
        _write(viewing_page(_cohort(viewings, excluded), known, perimetry, excluded, options), out)
        return excluded
    if fields or exam == "viewing":
        raise UsageError("that is for a free-viewing cohort; give a folder filed as GROUP/PERSON/CLIP")
    if is_group:
        page, excluded = group_page(found, exam, examining.pursuit_norms(norms), known, screen, options)
        _write(page._replace(subject=Path(source).resolve().name), out)
        return excluded
    reading, settings = files.split_options(options)
    replayed = Replayed(files.read(found[0].path, screen=screen, **reading), settings, exam, norms)
    _write(exam_page(replayed.sitting, replayed) if replayed.sitting else recording_page(replayed), out)
    return {}


def write_cohort_report(
    viewings: Iterable[Viewing],
    out: File,
    *,
    people: File | None = None,
    fields: File | None = None,
    excluded: Mapping[str, str] | None = None,
    settings: Mapping[str, Any] | None = None,
) -> None:
    """For free viewing whose events are at hand. `excluded` and `settings` are only listed."""
    _check(Path(out))
    known = read_people(people), read_fields(fields) if fields else {}
    _write(viewing_page(_cohort(viewings, excluded or {}), *known, excluded or {}, settings or {}), out)


def _cohort(viewings: Iterable[Viewing], excluded: Mapping[str, str]) -> Cohort:
    try:
        return Cohort(viewings)
    except Error as error:
        examples = "".join(f" ({name} was left out: {why})" for name, why in list(excluded.items())[:1])
        raise Error(f"{error}{examples}") from None


def _check(out: Path) -> None:
    if out.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"{out} is no name for a page; end it in .html")
    check_new(out)


def _write(page: Page, out: File) -> None:
    write_new(out, page.html().encode(errors="replace"))


def _is_viewing(found: list[screening.Member], screen: Screen | None, options: dict[str, Any]) -> bool:
    for member in found if screening.is_grouped(found) else ():
        try:
            recording = files.read(member.path, screen=screen, **files.split_options(options)[0])
        except Error:
            continue
        has_clips = len(member.parts) == 3 or any(clip_named(marker.text) for marker in recording.markers)
        return has_clips and not examining.is_exam(recording.markers)
    return False
