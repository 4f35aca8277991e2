"""Saving a picture of the window."""

from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QPixmap

from rtgaze.errors import Error


def save_picture(picture: QPixmap, path: Path) -> None:
    picture.save(buffer := QBuffer(), "PNG")
    try:
        with path.open("xb") as file:
            file.write(buffer.data().data())
    except OSError as error:
        raise Error(f"cannot make {path} ({error.strerror}); choose a new file") from None
