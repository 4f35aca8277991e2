"""Reading recordings.

Each module here with a function `read(file: File, options: ReadOptions) -> Recording | None` is a format. It looks at
`file.head`, and returns None if the file is not its own. A format whose recordings live in a folder of other files also
has `recordings(folder: Path) -> list[Path]`, and one that searches for the files which bear on a recording has
`companions(path: Path) -> list[Path]`. All formats load to open any file, so slow imports go in functions.
"""

import pkgutil
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from rtgaze import plugins
from rtgaze.errors import Error, UsageError
from rtgaze.files.parts.file import File, reading
from rtgaze.files.parts.options import ReadOptions
from rtgaze.files.recording import Recording
from rtgaze.geometry import Screen

__all__ = ["File", "ReadOptions", "Recording", "companions_of", "read", "recordings_in", "split_options"]


def read(path: str | PathLike[str] | Recording, *, screen: Screen | None = None, **options: Any) -> Recording:
    """Open a recording, whatever its format. `screen` replaces its geometry, and `options` are `ReadOptions`."""
    if isinstance(path, Recording):
        if options or screen not in (None, path.screen):
            raise UsageError(f"{path.path} is open already; give {next(iter(options), 'screen')} to rtgaze.read")
        return path
    chosen, path = plugins.configure(ReadOptions, options, "the reader"), Path(path)
    with reading(path):
        file = File(_only_recording(path) if path.is_dir() else path)
        recording: Recording = next(filter(None, (module.read(file, chosen) for module in _formats())))
    recording.begin(screen)
    return recording


def recordings_in(folder: Path) -> list[Path]:
    """The recordings that a vendor's folder or a BIDS data set consists of; none for any other folder."""
    found = (module.recordings(folder) for module in _formats() if hasattr(module, "recordings"))
    return next(filter(None, found), [])


def companions_of(path: Path) -> list[Path]:
    """Those that a search finds now. Those with fixed names are a recording's own `companions`."""
    return [each for module in _formats() if hasattr(module, "companions") for each in module.companions(path)]


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that are the reader's, and the rest."""
    own = {name: value for name, value in options.items() if name in ReadOptions.__struct_fields__}
    return own, {name: value for name, value in options.items() if name not in own}


def _only_recording(folder: Path) -> Path:
    found = recordings_in(folder)
    if len(found) != 1:
        holds = f"holds {len(found)} recordings, such as {found[0].name}" if found else "is not one recording"
        raise Error(f"the folder {folder} {holds}; name a file, or give the folder to 'rtgaze replay'")
    return found[0]


@cache
def _formats() -> list[ModuleType]:
    """Plain tables come last: that format takes any file, if only to say what is wrong with it."""
    names = sorted((module.name for module in pkgutil.iter_modules(__path__)), key=lambda name: (name == "plain", name))
    return [module for name in names if hasattr(module := import_module(f"{__name__}.{name}"), "read")]
