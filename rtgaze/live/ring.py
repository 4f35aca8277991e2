"""A ring of samples in shared memory, with one writer and any number of readers.

The writer first says how far it is about to write, then writes, then says how far it has written. A reader copies what
has been written, and afterwards discards whatever the writer may have reached meanwhile. So nobody waits or locks, and
nobody's death matters to the others. The memory has no name in any file system: it goes with its last user.
"""

import mmap
import os
import sys
import threading
from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np

from rtgaze import log
from rtgaze.entries import ROW

CAPACITY = 1 << 16  # half a minute at 2000 Hz

_HEADER = 64  # bytes; holds the two counters
_CLAIMED, _WRITTEN = 0, 1
_MEMORY = "/dev/shm"  # a folder that is never written to a disk
_ATTEMPTS = range(100)
_SIZE = log.SAMPLE.itemsize
_unpack = ROW.unpack_from

Sample: Any = namedtuple("Sample", log.COLUMNS)  # type: ignore[misc]

if sys.platform == "win32":  # where `platform.machine` would start a shell
    _PROCESSOR = os.environ.get("PROCESSOR_ARCHITECTURE")
else:
    _PROCESSOR = os.uname().machine
_REORDERS = _PROCESSOR not in ("x86_64", "AMD64")  # x86 keeps loads in order, and stores too
_lock = threading.Lock()


def _fence() -> None:
    """Keep memory accesses on their side of this call. ARM reorders them, but never across a release and an acquire."""
    with _lock:
        pass
    with _lock:
        pass


class Handle(NamedTuple):
    """What another process needs to map a ring: an inherited descriptor, or on Windows the mapping's tag."""

    capacity: int
    descriptor: int = -1
    tag: str = ""

    @property
    def inherited(self) -> list[int]:
        return [self.descriptor] if self.descriptor >= 0 else []


class Ring:
    def __init__(self, handle: Handle) -> None:
        self.handle = handle
        self.capacity = handle.capacity
        size = _HEADER + handle.capacity * _SIZE
        if sys.platform == "win32":
            self._map = mmap.mmap(-1, size, handle.tag)
        else:
            self._map = mmap.mmap(handle.descriptor, size)
        self._counters = memoryview(self._map)[:16].cast("Q")

    @classmethod
    def create(cls, capacity: int = CAPACITY) -> "Ring":
        if sys.platform == "win32":
            return cls(Handle(capacity, tag=f"rtgaze-{os.urandom(16).hex()}"))
        if hasattr(os, "memfd_create"):  # not on macOS, nor in conda's Python for Linux
            descriptor = os.memfd_create("rtgaze")
        else:
            import tempfile

            with tempfile.TemporaryFile(dir=_MEMORY if os.access(_MEMORY, os.W_OK) else None) as file:
                descriptor = os.dup(file.fileno())
        os.ftruncate(descriptor, _HEADER + capacity * _SIZE)
        return cls(Handle(capacity, descriptor))

    @property
    def written(self) -> int:
        return self._counters[_WRITTEN]

    def write(self, samples: log.Samples) -> None:
        end = self._counters[_WRITTEN] + len(samples)
        data = samples[-self.capacity :].tobytes()
        self._counters[_CLAIMED] = end
        if _REORDERS:
            _fence()
        start = _HEADER + (end * _SIZE - len(data)) % (self.capacity * _SIZE)
        room = min(len(data), len(self._map) - start)
        self._map[start : start + room] = data[:room]
        self._map[_HEADER : _HEADER + len(data) - room] = data[room:]
        if _REORDERS:
            _fence()
        self._counters[_WRITTEN] = end

    def latest(self) -> Any:
        """The newest sample as a named tuple; None before the first, or if the writer died while overwriting it."""
        for _ in _ATTEMPTS:
            index = self._counters[_WRITTEN] - 1
            if index < 0:
                break
            if _REORDERS:
                _fence()
            values = _unpack(self._map, _HEADER + index % self.capacity * _SIZE)
            if _REORDERS:
                _fence()
            if index >= self._counters[_CLAIMED] - self.capacity:
                return tuple.__new__(Sample, values)
        return None

    def read(self, start: int) -> tuple[log.Samples, int]:
        """The intact samples from number `start` on, and the number to start from next time."""
        end = self._counters[_WRITTEN]
        if _REORDERS:
            _fence()
        start = max(start, end - self.capacity)
        first, size = _HEADER + start % self.capacity * _SIZE, (end - start) * _SIZE
        data = bytearray(self._map[first : first + size])
        data += self._map[_HEADER : _HEADER + size - len(data)]
        if _REORDERS:
            _fence()
        overwritten = max(self._counters[_CLAIMED] - self.capacity - start, 0)
        return np.frombuffer(data, log.SAMPLE)[overwritten:], end

    def close(self) -> None:
        if not self._map.closed:
            self._counters.release()
            self._map.close()
            for descriptor in self.handle.inherited:
                os.close(descriptor)


class RingOutput(NamedTuple):
    """A ring as one of the pump's outputs."""

    ring: Ring

    def publish(self, topic: str, fields: dict[str, Any]) -> None:
        """Only samples go in a ring."""

    def publish_gaze(self, samples: log.Samples) -> None:
        self.ring.write(samples)


class Reader:
    """One consumer's place in a ring. `lost` counts the samples that were overwritten before it came for them."""

    def __init__(self, ring: Ring, start: int = 0) -> None:
        self._ring, self._next = ring, start
        self.lost = 0

    def read(self) -> log.Samples:
        samples, end = self._ring.read(self._next)
        self.lost += end - self._next - len(samples)
        self._next = end
        return samples
