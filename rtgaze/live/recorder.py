"""Writing a recording, which docs/recording.md describes. The pump only queues; a thread encodes and writes."""

import itertools
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from mcap.writer import IndexType, Writer

import rtgaze
from rtgaze import entries, log
from rtgaze.entries import Fields
from rtgaze.errors import Error, UsageError
from rtgaze.files.mcap import FORMAT, LOG, SAID, SETUP
from rtgaze.live import wire
from rtgaze.messages import Message

PERIOD = 0.2  # seconds between writes, and so about the most that a crash takes
SYNC_PERIOD = 2.0  # the same for a power cut
MOST_HELD = 256 << 20  # bytes that wait in memory for room on the disk
MOST_QUEUED = 1_000_000  # entries that wait for a disk that hangs
PATIENCE = 20.0  # seconds to wait for such a disk at the end


class Recorder:
    """A new file that only its owner can read. `error` says what is wrong with it; `take` never blocks."""

    def __init__(self, path: str | os.PathLike[str], setup: Fields) -> None:
        self._file = _File(Path(path))
        # Chunks end only between batches, so that an entry and its messages are both before a cut or both after it.
        self._writer = Writer(cast(IO[bytes], self._file), chunk_size=1 << 62, index_types=IndexType.CHUNK)
        self._channels: dict[str, int] = {}
        self._queue: deque[tuple[Fields | None, Sequence[Message | tuple[str, Fields]]]] = deque()
        self._epoch_ns = _epoch_ns()
        self._closing = threading.Event()
        self._failure = ""
        self._writer.start("rtgaze", f"rtgaze {rtgaze.__version__}")
        self._channel(LOG)  # in the first chunk, so that damage to another costs no more than that one
        self._add(SETUP, {"format": FORMAT, "version": rtgaze.__version__, "epoch": self._epoch_ns / 1e9, **setup})
        self._writer.flush()  # type: ignore[no-untyped-call]
        if self._file.error:
            self._file.discard()
            raise Error(f"cannot record to {path} ({self._file.error}); make room, or choose another disk")
        self._thread = threading.Thread(target=self._write, daemon=True)
        self._thread.start()
        threading.Thread(target=self._sync, daemon=True).start()

    @property
    def error(self) -> str:
        """It names no path, since it is published."""
        if self._file.error and not self._failure:
            return f"the recording cannot be written ({self._file.error}) and waits in memory; make room on its disk"
        return self._failure

    @property
    def is_running(self) -> bool:
        return not self._failure

    def take(self, entry: Fields | None, messages: Sequence[Message | tuple[str, Fields]]) -> None:
        """An entry as it was before the engine had it, and the messages that it caused; or other messages alone."""
        if len(self._queue) > MOST_QUEUED:
            self._fail("its disk hangs")
        elif not self._failure:
            self._queue.append((entry, messages))

    def close(self) -> None:
        self._closing.set()
        self._thread.join(PATIENCE)
        if self._thread.is_alive():
            self._fail("its disk hangs")

    def _write(self) -> None:
        try:
            closing = False
            while not closing and not self._failure:
                closing = self._closing.wait(PERIOD)
                self._write_batch()
                if self._file.held > MOST_HELD:
                    self._fail(self._file.error)
            if not self._failure:
                self._writer.finish()  # type: ignore[no-untyped-call]
                self._file.flush()
                if self._file.error:
                    self._fail(self._file.error)
        except Exception as error:  # a recorder that dies in silence is the worst kind
            self._fail(repr(error))
        finally:
            self._file.close()

    def _write_batch(self) -> None:
        batch = [self._queue.popleft() for _ in range(len(self._queue))]
        inputs = (entry for entry, _ in batch if entry)
        for command, run in itertools.groupby(inputs, lambda entry: entry["command"]):
            if command == "samples":
                samples = np.frombuffer(b"".join([entry["rows"] for entry in run]), log.SAMPLE)
                self._add(LOG, {"command": command, "columns": entries.to_columns(samples)})
            else:
                for entry in run:
                    self._add(LOG, entry)
        for _, messages in batch:
            for message in messages:
                topic, fields = message if isinstance(message, tuple) else (message.topic, message.fields())
                self._add(SAID + topic, fields)
        self._writer.flush()  # type: ignore[no-untyped-call]

    def _channel(self, name: str) -> int:
        if name not in self._channels:
            self._channels[name] = self._writer.register_channel(name, "msgpack", 0)
        return self._channels[name]

    def _add(self, channel: str, fields: Fields) -> None:
        now = self._epoch_ns + time.perf_counter_ns()
        self._writer.add_message(self._channel(channel), now, wire.encode(fields), now)

    def _sync(self) -> None:
        """On a thread of its own, since a busy disk can take seconds over it."""
        while not self._closing.wait(SYNC_PERIOD):
            self._file.sync()

    def _fail(self, cause: str) -> None:
        self._failure = self._failure or f"the recording stopped early ({cause}); what came before is readable"


def _epoch_ns() -> int:
    """Unix time less the host's, read as the former ticks: on Windows it does so only every 15.6 ms."""
    before = time.time_ns()
    while (now := time.time_ns()) == before:
        pass
    return now - time.perf_counter_ns()


class _File:
    """Holds in memory what the disk will not take yet, so that nothing is lost if someone makes room in time."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".mcap":
            raise UsageError(f"{path} is no name for a recording; end it in .mcap")
        try:
            self._raw = open(path, "xb", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except FileExistsError:
            raise Error(f"{path} exists, and a recording is never overwritten; choose another name") from None
        except OSError as error:
            raise Error(f"cannot record to {path} ({error.strerror}); check the folder") from None
        self._path, self._held, self._position = path, bytearray(), 0
        self.error = ""

    @property
    def held(self) -> int:
        return len(self._held)

    def write(self, data: Any) -> None:
        self._held += data
        self._position += len(data)

    def tell(self) -> int:
        return self._position

    def flush(self) -> None:
        try:
            while self._held:
                del self._held[: self._raw.write(self._held)]
            self.error = ""
        except OSError as error:
            self.error = error.strerror or repr(error)

    def sync(self) -> None:
        with suppress(OSError, ValueError):  # not every file system can, and the file may have closed meanwhile
            os.fsync(self._raw.fileno())
            if sys.platform == "darwin":  # where that stops at the drive's cache
                import fcntl

                fcntl.fcntl(self._raw, fcntl.F_FULLFSYNC)

    def close(self) -> None:
        self.sync()
        with suppress(OSError):
            self._raw.close()

    def discard(self) -> None:
        self.close()
        self._path.unlink()
