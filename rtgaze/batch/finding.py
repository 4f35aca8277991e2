"""From the paths that users give to recordings, and to a name for each."""

import glob
import itertools
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from rtgaze import files
from rtgaze.errors import Error
from rtgaze.files.parts.file import reading

STUDY = "rtgaze-study.json"  # marks a folder of outputs
SUFFIXES = re.compile(r"(?i)\.(asc|edf|csv|tsv|txt|arff|coord|parquet|xdf|hdf5|h5|mcap|pldata)(\.gz)?$|\.xdfz$")
NOTES = re.compile(r"(?i)(readme|licen[cs]e|changes|notes)\b.*|participants\.tsv")
_UNFIT = re.compile(r"^\.|:\\|[\ud800-\udfff]")  # would hide a folder; a Windows drive; bytes that are not UTF-8


def find(paths: Iterable[str | PathLike[str]]) -> dict[Path, Path]:
    """Each recording once, with the folder from which it was looked for. A file that is named is always taken."""
    found: dict[Path, tuple[Path, Path]] = {}
    for given in map(Path, paths):
        base, members = given if given.is_dir() else given.parent, [given]
        if not given.exists() and glob.has_magic(str(given)):
            base = Path(*itertools.takewhile(lambda part: not glob.has_magic(part), given.parts))
            members = [Path(each) for each in sorted(glob.glob(str(given), recursive=True))]  # noqa: PTH207
        with reading(given):
            recordings = [path for each in members for path in (_within(each) if each.is_dir() else [each])]
        if not recordings:
            raise Error(f"no recording is in {given}; check the path, or name the files")
        for path in recordings:
            found.setdefault(path.resolve(), (path, base))
    return dict(found.values())


def lies_in_outputs(path: Path, out: Path) -> bool:
    """Whether rtgaze wrote it, in a study in `out`."""
    return (out / STUDY).exists() and any(each.parent == out and _is_output(each) for each in (path, path.parent))


def name_outputs(found: dict[Path, Path]) -> dict[str, Path]:
    """By the path below where it was looked for; with the suffix, or the whole path, only where names would clash."""
    forms = {}
    for path, base in found.items():
        short = "_".join(path.relative_to(base).parts) or whole(path).name
        if bids := re.fullmatch(r"(.*?)(_recording-\w+)?_physio\.tsv(\.gz)?", path.name):
            short = bids[1]  # which says all that its folders do
        longer = ["_".join([*whole(path).parent.parts[-up:], path.name]).lstrip("/\\_") for up in range(1, 9)]
        forms[path] = [_UNFIT.sub("_", name) for name in (SUFFIXES.sub("", short) or short, short, *longer)]
    while clashes := {name for name, n in Counter(each[0].casefold() for each in forms.values()).items() if n > 1}:
        for path, names in forms.items():
            if names[0].casefold() in clashes:
                if len(names) == 1:
                    raise Error(f"{path} and another recording would share the output {names[0]}; rename one")
                del names[0]
    return {names[0]: path for path, names in forms.items()}


def whole(path: Path) -> Path:
    """Not resolved, since a link into a store of large files is known by its own name."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def _within(folder: Path) -> Iterator[Path]:
    if own := files.recordings_in(folder):
        yield from own
        return
    holds_outputs = (folder / STUDY).exists()
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")) or (holds_outputs and _is_output(path)):
            continue
        if path.is_dir():
            yield from () if path.is_symlink() and folder.resolve().is_relative_to(path.resolve()) else _within(path)
        elif SUFFIXES.search(path.name) and not NOTES.fullmatch(path.name):
            yield path


def _is_output(path: Path) -> bool:
    return path.name in ("summary.csv", "trials.csv") or (path / "settings.json").is_file()
