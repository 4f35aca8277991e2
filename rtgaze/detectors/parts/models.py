"""Model files: npz archives of plain arrays, with the detector's name and a format version. Nothing is unpickled."""

import io
import zipfile
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtgaze.errors import Error, UsageError

VERSION = 1
LARGEST = 64_000_000  # bytes, unpacked
HUGE = 1e12  # no fitted number comes near it, and single precision holds it

Arrays = dict[str, NDArray[Any]]


def save_model(path: Path, detector: str, arrays: Mapping[str, Any]) -> None:
    with path.open("xb") as file:
        np.savez_compressed(file, detector=detector, version=VERSION, **arrays)


def load_model(path: str | None, detector: str, shapes: Mapping[str, tuple[int, ...]]) -> Arrays:
    """The arrays named in `shapes`, of sound numbers. A length of -1 stands for any."""
    if path is None:
        raise UsageError(
            f"{detector} needs a model; make one with 'rtgaze train {detector} LABELLED_FILES' and set model=FILE"
        )
    try:
        with Path(path).open("rb") as file:
            content = file.read(LARGEST)
        header = unpack(content, ("detector", "version"))
        made_for, version = str(header["detector"]), str(header["version"])
        if made_for != detector:
            raise Error(f"{path} is a model for {made_for[:40]!r}, not {detector!r}; use that, or train this")
        if version != str(VERSION):
            raise Error(f"{path} is a model of format {version[:9]}, and this is for {VERSION}; upgrade rtgaze")
        arrays = _unpack_once(content, tuple(shapes))
    except OSError as error:
        raise Error(f"cannot read the model {path} ({error.strerror or error}); check the path") from None
    except ValueError as error:
        raise damaged(path, detector, str(error)) from None
    for name, shape in shapes.items():
        found = arrays[name]
        fits = found.ndim == len(shape) and all(n in (-1, m) for n, m in zip(shape, found.shape, strict=True))
        if not (fits and found.dtype.kind in "iuf" and (np.abs(found.astype(float)) < HUGE).all()):
            raise damaged(path, detector, f"its {name} is wrong")
    return arrays


def unpack(content: bytes, names: Collection[str]) -> Arrays:
    """Arrays of an npz file, or a `ValueError` that says what is wrong with it."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST:
                raise ValueError("it is too large")
            if missing := [name for name in names if f"{name}.npy" not in archive.namelist()]:
                raise ValueError(f"it has no {missing[0]} array")
            return {name: np.lib.format.read_array(archive.open(f"{name}.npy"), allow_pickle=False) for name in names}
    except Exception as error:  # numpy parses each header as Python, and raises whatever that leads to
        raise ValueError(" ".join(str(error).split())[:100]) from None


_unpack_once = lru_cache(1)(unpack)  # a study makes an engine for each recording; nobody writes to the arrays


def damaged(path: str | None, detector: str, why: str) -> Error:
    return Error(f"{path} is not a whole {detector} model ({why}); make one with 'rtgaze train {detector}'")
