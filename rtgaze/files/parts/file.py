"""A file's bytes, gzipped or not, in pieces of whole lines."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BufferedIOBase
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rtgaze.entries import UNREADABLE
from rtgaze.errors import Error

HEAD = 1 << 17  # bytes in which a format must show itself
HEAD_LINES = 1000  # among which a table must begin
LONGEST_LINE = 1 << 20  # bytes, and the size of a piece


class Lines(NamedTuple):
    text: bytes  # with "\n" for every kind of line end
    first: int  # the number of its first line, from 1
    last: bool  # whether the file ends here, perhaps in the middle of a line


class File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.gzipped = False
        self.head = b""  # the first bytes, unzipped; none for a folder
        if not path.is_dir():
            with path.open("rb") as stream:
                self.gzipped = stream.read(2) == b"\x1f\x8b"
            with self.open() as stream:
                self.head = stream.read(HEAD)

    def open(self) -> BufferedIOBase:
        return gzip.open(self.path) if self.gzipped else self.path.open("rb")

    @cached_property
    def text(self) -> str:
        """The first lines; nothing if the file is not text."""
        is_text = self.head and self.head.count(b"\0", 0, 1024) < 4
        return decode(next(self.pieces()).text) if is_text else ""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n", HEAD_LINES + 1)[: HEAD_LINES + 1]

    def pieces(self) -> Iterator[Lines]:
        # A carriage return alone ends a line only where nothing else does: some programs write "\r\r\n".
        carriage = b"" if b"\n" in self.head or b"\r" not in self.head else b"\n"
        with self.open() as stream:
            first, rest, block = 1, b"", stream.read(HEAD).removeprefix(b"\xef\xbb\xbf")
            while block:
                text, block = rest + block.replace(b"\r", carriage), stream.read(LONGEST_LINE)
                if len(text) > LONGEST_LINE and text.find(b"\n", 0, LONGEST_LINE) < 0:
                    raise Error(f"{self.path}, line {first}: longer than 1 MB, the limit; check that it is a recording")
                # The last piece keeps the last lines together, to judge whether the final one is whole.
                end = text.rfind(b"\n") + 1 if len(block) == LONGEST_LINE else 0 if block else len(text)
                text, rest = text[:end], text[end:]
                if text or not block:
                    yield Lines(text, first, not block)
                first += count(text, b"\n")
            if first == 1 and not self.head.removeprefix(b"\xef\xbb\xbf"):
                yield Lines(b"", 1, True)


def count(text: bytes, byte: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == byte[0]))


def decode(text: bytes) -> str:
    return text.decode("utf-8", "replace")


def damaged(path: Path, line: int, fault: str) -> Error:
    return Error(f"{path}, line {line}: {fault}; mend or delete that line")


def leave_out(line: int, notes: list[str], why: str) -> None:
    if (note := f"the last line, {line}, is {why} and was left out") not in notes:
        notes.append(note)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig", "replace"), type=dict[str, Any])
    except UNREADABLE as error:
        raise Error(f"{path} is not a JSON object ({error}); mend it") from None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise Error(f"{path} is a damaged gzip file ({error}); copy it again") from None
    except OSError as error:
        raise Error(f"cannot read {error.filename or path} ({error.strerror or error}); check the path") from None
