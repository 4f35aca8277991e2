"""rtgaze's own recordings, which docs/recording.md describes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypedDict

import msgspec
import numpy as np

from rtgaze import entries, log
from rtgaze.errors import Error
from rtgaze.files import File, ReadOptions, Recording
from rtgaze.files.parts.runs import joined
from rtgaze.geometry import Screen

FORMAT = 1
MAGIC = b"\x89MCAP0\r\n"
SETUP, LOG, SAID = "setup", "log", "said/"  # the channels; the last is followed by a topic
JOINED = 8192  # samples; the engine takes a long array faster than many short ones

_decode = msgspec.msgpack.Decoder(dict[str, Any]).decode


class Setup(TypedDict):
    version: str
    source: str
    screen: Screen | None
    settings: dict[str, Any]


class _Versioned(msgspec.Struct):
    """What every format's setup has."""

    format: int
    version: str


class _Samples(msgspec.Struct):
    columns: dict[str, tuple[Annotated[str, msgspec.Meta(pattern=r"^[<>|](f[48]|[iu][1248])\Z")], bytes]]


def read(file: File, options: ReadOptions) -> Recording | None:
    if not file.head.startswith(MAGIC):
        return None
    stored = Stored(file)
    return Recording(
        file.path,
        "rtgaze",
        stored.log,
        screen=stored.setup["screen"],
        assumptions=stored.faults,
        settings=stored.setup["settings"],
        details={"version": stored.setup["version"], "source": stored.setup["source"]},
    )


class Stored:
    """What a recording holds. Reading it through adds to `faults` whatever is missing from it."""

    def __init__(self, file: File) -> None:
        self._file = file
        self.faults: list[str] = []
        self.is_damaged = False  # as opposed to cut short
        channel, payload = next(self.records(), ("", b""))
        if channel != SETUP:
            raise Error(f"{file.path} is MCAP, but rtgaze did not record it, or its start is damaged; check the file")
        with _decoding(file.path):
            made = msgspec.msgpack.decode(payload, type=_Versioned)
        if made.format > FORMAT:
            raise Error(f"{file.path} was recorded by rtgaze {made.version}, in a newer format; upgrade rtgaze")
        with _decoding(file.path):
            self.setup = msgspec.msgpack.decode(payload, type=Setup)

    def log(self) -> Iterator[log.Entry]:
        """The entries that the engine was fed, less the last `End`, which whoever replays them gives."""
        run: list[log.Samples] = []
        count = 0
        for channel, payload in self.records():
            if channel == LOG:
                entry = to_entry(payload, self._file.path)
                if run and (count >= JOINED or not isinstance(entry, np.ndarray)):
                    yield joined(run)
                    run, count = [], 0
                if isinstance(entry, np.ndarray):
                    run.append(entry)
                    count += len(entry)
                elif not isinstance(entry, log.End):
                    yield entry
        if run:
            yield joined(run)

    def records(self) -> Iterator[tuple[str, bytes]]:
        """The channel and payload of each, in order, from every chunk whose checksum holds."""
        from mcap.records import Channel, Chunk, DataEnd, Message
        from mcap.stream_reader import StreamReader, breakup_chunk

        channels: dict[int, str] = {}
        unreadable = 0  # chunks since the last good one
        with self._file.open() as stream:
            records = StreamReader(stream, emit_chunks=True, record_size_limit=1 << 30).records  # type: ignore[arg-type]
            while True:
                try:
                    record = next(records)
                except OSError:
                    raise
                except Exception:  # at a cut, the library raises whatever the half of a record leads it to
                    break
                try:
                    inner = breakup_chunk(record, validate_crc=True) if isinstance(record, Chunk) else []
                except Exception:
                    unreadable += 1
                    continue
                if unreadable and (inner or isinstance(record, DataEnd)):
                    unreadable = 0
                    self._note("part of the file is damaged, and what it held is left out", damaged=True)
                if isinstance(record, DataEnd):
                    return
                for item in inner:
                    if isinstance(item, Channel):
                        channels[item.id] = item.topic
                    elif isinstance(item, Message):
                        yield channels.get(item.channel_id, ""), item.data
        if self._is_finished():
            self._note("the file is damaged, and is read only as far as the damage", damaged=True)
        else:
            self._note("the recording was cut short, as by a crash, and is read as far as the cut", damaged=False)

    def _is_finished(self) -> bool:
        with self._file.open() as stream:
            stream.seek(max(stream.seek(0, 2) - len(MAGIC), 1))
            return stream.read() == MAGIC

    def _note(self, fault: str, damaged: bool) -> None:
        self.is_damaged |= damaged
        if fault not in self.faults:
            self.faults.append(fault)


def to_entry(payload: bytes, name: object = "the recording") -> log.Entry:
    with _decoding(name):
        fields = _decode(payload)
        if fields.get("command") != "samples":
            return entries.from_fields(fields)
        columns = entries.from_columns(msgspec.convert(fields, _Samples).columns)
        if "t" not in columns or any(len(column) != len(columns["t"]) for column in columns.values()):
            raise ValueError("its samples lack times or columns")
        return log.samples(len(columns["t"]), **columns)


@contextmanager
def _decoding(name: object) -> Iterator[None]:
    """The checksum held, so the fault is that of a program that rewrote the file."""
    try:
        yield
    except (*entries.UNREADABLE, Error) as error:
        raise Error(f"{name} has a record that rtgaze did not write ({error}); use the original file") from None
