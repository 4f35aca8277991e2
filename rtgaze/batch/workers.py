"""Where jobs run: here, in other processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress

from rtgaze.batch.job import Job, Outcome
from rtgaze.errors import Error, UsageError
from rtgaze.extras import require

CONNECTING = 10  # seconds
MOST_PROCESSES = 61 if sys.platform == "win32" else sys.maxsize  # Windows cannot wait for more
DIED = "the process that replayed {} died, perhaps for want of memory; replay it alone to see why"


def run(jobs: Sequence[Job], processes: int, cluster: str | None) -> Iterator[Outcome]:
    if cluster:
        return _on_cluster(jobs, cluster)
    if processes == 1 or len(jobs) < 2:
        return map(Job.run, jobs)
    largest_first = sorted(jobs, key=_size, reverse=True)  # so that none ends long after the rest
    return _in_processes(largest_first, min(processes, len(jobs), MOST_PROCESSES))


def _in_processes(jobs: Sequence[Job], processes: int) -> Iterator[Outcome]:
    """A job is handed over only when a process is free for it, since the pool would run it even after Ctrl-C."""
    context, waiting = multiprocessing.get_context("spawn"), deque(jobs)
    while waiting:
        running: dict[Future[Outcome], Job] = {}
        with suppress(BrokenProcessPool), ProcessPoolExecutor(processes, context, _prepare) as pool:
            while waiting or running:
                while waiting and len(running) < processes:
                    future = pool.submit(_interruptibly, waiting[0])
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield future.result()
                    del running[future]
        # A death breaks the whole pool. Those that were running are tried alone, to find the one that caused it.
        for job in running.values():
            outcome = job.failed(DIED.format(job.source)) if len(jobs) == 1 else job.without_work()
            yield from [outcome] if outcome else _in_processes([job], 1)


def _prepare() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # or an idle process would print a traceback
    threading.Thread(target=end_with_parent, daemon=True).start()


def _interruptibly(job: Job) -> Outcome:
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return job.run()
    finally:
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _size(job: Job) -> int:
    return job.source.stat().st_size if job.source.exists() else 0


def _on_cluster(jobs: Sequence[Job], address: str) -> Iterator[Outcome]:
    distributed = require("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"no Dask scheduler answers at {address} ({error}); check the address") from None
    with client:
        futures = dict(zip(client.map(Job.run, jobs, pure=False), jobs, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):
            job = futures[future]
            try:
                yield future.result()
            except UsageError:
                raise
            except distributed.KilledWorker:
                yield job.failed(DIED.format(job.source))
            except Exception as error:
                yield job.failed(f"the cluster did not replay {job.source} ({error!r}); install this rtgaze on it")
