"""Where jobs run: here, in other processes, or on a Dask cluster."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from rtgaze.batch.job import Job, Outcome
from rtgaze.errors import Error, UsageError
from rtgaze.extras import require

CONNECTING = 10  # seconds
DIED = "the process that replayed {} died, perhaps for want of memory; replay it alone to see why"


def run(jobs: Sequence[Job], processes: int, cluster: str | None) -> Iterator[Outcome]:
    if cluster:
        return _on_cluster(jobs, cluster)
    if processes == 1 or len(jobs) < 2:
        return map(Job.run, jobs)
    return _in_processes(sorted(jobs, key=_size, reverse=True), processes)  # so that none ends long after the rest


def _in_processes(jobs: Sequence[Job], processes: int) -> Iterator[Outcome]:
    context, unfinished = multiprocessing.get_context("spawn"), set()
    pool = ProcessPoolExecutor(min(processes, len(jobs)), context, _one_thread)
    try:
        futures = {pool.submit(job.run): index for index, job in enumerate(jobs)}
        for future in as_completed(futures):
            try:
                yield future.result()
            except BrokenProcessPool:
                unfinished.add(futures[future])
    finally:
        pool.shutdown(cancel_futures=True)
    # A death breaks the whole pool. Those that were running are tried alone, to find the one that caused it.
    left = [jobs[index] for index in sorted(unfinished)]
    if left and len(jobs) == 1:
        yield jobs[0].failed(DIED.format(jobs[0].source))
        return
    for job in left[:processes]:
        done = job.without_work()
        yield from [done] if done else _in_processes([job], 1)
    if left[processes:]:
        yield from _in_processes(left[processes:], processes)


def _one_thread() -> None:
    os.environ.setdefault("POLARS_MAX_THREADS", "1")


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
