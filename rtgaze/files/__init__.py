"""Reading recordings."""

from os import PathLike
from pathlib import Path

from rtgaze.errors import Error
from rtgaze.files import arff
from rtgaze.files.recording import Recording
from rtgaze.geometry import Screen

__all__ = ["Recording", "read"]


def read(path: str | PathLike[str], *, screen: Screen | None = None) -> Recording:
    """Open a recording. `screen` replaces any geometry in the file."""
    try:
        recording = arff.read(Path(path))
    except OSError as error:
        raise Error(f"cannot read {path} ({error.strerror}); check the path") from None
    recording.screen = screen or recording.screen
    return recording
