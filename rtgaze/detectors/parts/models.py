"""Model files: npz archives of plain arrays, with the detector's name and a format version. Nothing is unpickled."""

import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtgaze.errors import Error, UsageError

VERSION = 1
LARGEST = 64_000_000  # bytes, unpacked

Arrays = dict[str, NDArray[Any]]


def save_model(path: Path, detector: str, arrays: Mapping[str, Any]) -> None:
    with path.open("xb") as file:
        np.savez_compressed(file, detector=detector, version=VERSION, **arrays)


def load_model(path: str | None, detector: str, shapes: Mapping[str, tuple[int, ...]]) -> Arrays:
    """The arrays named in `shapes`, all finite. A length of -1 stands for any."""
    if path is None:
        raise UsageError(
            f"{detector} needs a model; make one with 'rtgaze train {detector} LABELLED_FILES' and set model=FILE"
        )
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST:
                raise ValueError("it is too large")
        with np.load(path, allow_pickle=False) as file:
            made_for, version = str(file["detector"]), int(file["version"].item())
            if made_for != detector:
                raise Error(f"{path} is a model for {made_for!r}, not {detector!r}; use that, or train this")
            if version != VERSION:
                raise Error(f"{path} is a model of format {version}, and this is for {VERSION}; upgrade rtgaze")
            arrays = {name: file[name] for name in shapes}
    except OSError as error:
        raise Error(f"cannot read the model {path} ({error.strerror or error}); check the path") from None
    except (EOFError, KeyError, MemoryError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(path, detector, str(error).strip("'")) from None
    for name, shape in shapes.items():
        found = arrays[name]
        fits = found.ndim == len(shape) and all(n in (-1, m) for n, m in zip(shape, found.shape, strict=True))
        if not (fits and found.dtype.kind in "iuf" and np.isfinite(found).all()):
            raise damaged(path, detector, f"its {name} is wrong")
    return arrays


def damaged(path: str | None, detector: str, why: str) -> Error:
    return Error(f"{path} is not a whole {detector} model ({why}); make one with 'rtgaze train {detector}'")
