import sys
from contextlib import closing

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rtgaze import log
from rtgaze.live import pipes
from rtgaze.live.ring import Handle, Reader, Ring
from tests.helpers import until

FLOATS = [name for name in log.COLUMNS if log.SAMPLE[name].kind == "f"]


def numbered(start, count):
    return log.samples(count, **dict.fromkeys(FLOATS, np.arange(start, start + count)))


def main():
    """A child that writes as fast as it can, until it is killed."""
    ring = Ring(Handle(*next(pipes.receive(sys.stdin.buffer))["ring"]))
    for start in range(0, 50_000_000, 5):
        ring.write(numbered(start, 5))


@given(st.lists(st.tuples(st.integers(0, 40), st.booleans()), max_size=30))
def test_a_reader_gets_every_sample_or_its_exact_count(turns):
    with closing(Ring.create(16)) as ring:
        reader, got, unread = Reader(ring), 0, 0
        assert ring.latest() is None
        for count, reads in turns:
            ring.write(numbered(ring.written, count))
            unread += count
            if reads:
                assert reader.read()["t"].tolist() == list(range(ring.written - min(unread, 16), ring.written))
                got, unread = got + min(unread, 16), 0
                assert got + reader.lost == ring.written
        assert not ring.written or ring.latest().t == ring.written - 1


def test_a_python_without_memfd_has_rings_too(monkeypatch):
    monkeypatch.delattr("os.memfd_create", raising=False)
    with closing(Ring.create(8)) as ring:
        ring.write(numbered(0, 3))
        assert ring.latest().t == 2


def test_readers_never_see_a_torn_sample_and_outlive_a_killed_writer():
    with closing(Ring.create(8)) as ring, pipes.spawn(__name__, ring.handle.inherited) as writer:
        pipes.send(writer.stdin, {"ring": ring.handle})
        until(lambda: ring.written)
        readers, got = [Reader(ring), Reader(ring)], [0, 0]
        for turn in range(30_000):
            if turn == 29_000:
                writer.kill()
                writer.wait()
            rows = readers[turn % 2].read()
            got[turn % 2] += len(rows)
            end = got[turn % 2] + readers[turn % 2].lost
            assert all(rows[name].tolist() == list(range(end - len(rows), end)) for name in FLOATS)
            assert len(set((ring.latest() or [0])[: len(FLOATS)])) == 1
        assert got[0] + readers[0].lost == ring.written
        assert readers[0].lost > 0
