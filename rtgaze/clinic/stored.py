"""The files that the clinic writes and reads. What it writes is new, and only its owner can read it."""

import csv
import math
import os
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from rtgaze.clinic import norms
from rtgaze.clinic.norms import Norms
from rtgaze.clinic.viewing import controls
from rtgaze.clinic.viewing.controls import Controls
from rtgaze.errors import Error

LARGEST = 256 << 20  # bytes

_KINDS: dict[str, tuple[int, Any]] = {
    "pursuit norms": (norms.FORMAT, Norms),
    "viewing controls": (controls.FORMAT, Controls),
}


class _Head(msgspec.Struct):
    kind: str
    format: int


def check_new(path: Path) -> None:
    """Before the work, not after it."""
    if path.exists() or path.is_symlink():
        raise Error(f"{path} exists, and nothing is overwritten; choose another name")
    if not path.parent.is_dir():
        raise Error(f"there is no folder {path.parent}; make it, or choose another")


def write_new(path: str | PathLike[str], data: bytes) -> None:
    check_new(path := Path(path))
    made = False
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            made = True
            file.write(data)
    except OSError as error:
        if made:
            path.unlink()
        raise Error(f"cannot write {path} ({error.strerror}); check the folder and its disk") from None


def write_norms(path: str | PathLike[str], fitted: Norms | Controls) -> None:
    """JSON with a line for each field."""
    encode = msgspec.json.encode
    fields = msgspec.structs.asdict(fitted).items()
    lines = [b"  %s: %s" % (encode(name), msgspec.json.format(encode(value), indent=0)) for name, value in fields]
    write_new(path, b"{\n%s\n}\n" % b",\n".join(lines))


def read_norms(path: str | PathLike[str]) -> Norms | Controls:
    try:
        head = msgspec.json.decode(text := _text(Path(path)), type=_Head)
        newest, cls = _KINDS[head.kind]
        if head.format > newest:
            raise Error(f"{path} is in format {head.format}, from a newer rtgaze; upgrade rtgaze")
        found: Norms | Controls = msgspec.json.decode(text, type=cls)
    except (msgspec.DecodeError, KeyError) as error:
        raise Error(f"{path} holds no usable norms ({error}); make them with 'rtgaze norms'") from None
    return found


def read_rows(path: str | PathLike[str], *needed: str) -> list[dict[str, str]]:
    """A small table as a spreadsheet saves it, with its column names in lower case."""
    lines = _text(Path(path)).splitlines() or [""]
    try:
        head, *rows = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
    except csv.Error as error:
        raise Error(f"{path} is not a table ({error}); save it as CSV") from None
    names = [name.strip().lower() for name in head]
    if missing := [name for name in needed if name not in names]:
        raise Error(f"{path} has no column {missing[0]!r}; it needs {', '.join(needed)}")
    for line, row in enumerate(rows, 2):
        if any(cell.strip() for cell in row[len(names) :]):
            raise Error(f"line {line} of {path} has more cells than the header; mend it, or quote its decimal commas")
    cells = ([cell.strip() for cell in row] + [""] * len(names) for row in rows)
    return [dict(zip(names, row, strict=False)) for row in cells if any(row)]


def number(cell: str, path: str | PathLike[str]) -> float:
    """NaN for an empty cell. A perimeter's `<0` is below any threshold."""
    if cell.lower() in ("", "n/a", "na", "n.a."):
        return math.nan
    try:
        return float(cell.replace(",", ".").replace("−", "-").replace("<0", "-1"))
    except ValueError:
        raise Error(f"{path} has {cell!r} where a number belongs; mend it, or leave the cell empty") from None


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST:
            raise Error(f"{path} is over {LARGEST >> 20} MB, too large for what it should hold; check the path")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise Error(f"cannot read {path} ({error.strerror}); check the path") from None
    except UnicodeDecodeError:
        raise Error(f"{path} is not text in UTF-8; save it as UTF-8") from None
