"""Running jobs on this machine's cores."""

import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from operator import call
from pathlib import Path
from typing import Any, TypeVar

from sitecensus.pipeline.stages.pool_watch import watch

T = TypeVar("T")
R = TypeVar("R")
Runner = Callable[[Sequence[Callable[[], R]]], Iterator[R]]

# More would only queue for the interpreter.
MAX_THREADS = 2
_IDLE_SECONDS = 10
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # The workers' hashes of a text must agree with each other.
    "PYTHONHASHSEED": str(int.from_bytes(os.urandom(4))),
    # Otherwise glibc hands each parsed page's memory back, and faults it in again for the next.
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}


def on_cores(jobs: Sequence[Callable[[], R]]) -> Iterator[R]:
    """Each job's result as it finishes. Jobs are partials of module-level functions."""
    # Starting a process costs about as much as one job.
    if len(jobs) <= 2 or worker_count() == 1:
        yield from in_turn(jobs)
        return
    pool = worker_pool()
    try:
        for future in as_completed([pool.submit(job) for job in jobs]):
            yield future.result()
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise


def on_threads(jobs: Sequence[Callable[[], R]]) -> Iterator[R]:
    """For jobs that share this process's data and spend their time in NumPy or in Postgres."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), ThreadPoolExecutor(min(worker_count(), MAX_THREADS)) as pool:
        yield from pool.map(call, jobs)


def in_turn(jobs: Sequence[Callable[[], R]]) -> Iterator[R]:
    return map(call, jobs)


def map_ahead(
    pool: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int
) -> Iterator[R]:
    """Results in order. Unlike `Executor.map`, it runs only `ahead` items ahead of the caller."""
    running: deque[Future[R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def worker_count() -> int:
    # Pydantic and joblib each take as long to import as a small site takes to prune.
    if "SITECENSUS_WORKERS" in map(str.upper, os.environ):
        from sitecensus.pipeline.settings import Settings

        if workers := Settings().workers:
            return workers
    if sys.platform == "linux" and not _has_cpu_quota():
        return len(os.sched_getaffinity(0))
    from joblib import cpu_count

    return int(cpu_count())


def _has_cpu_quota() -> bool:
    """As a container may, under either version of control groups."""
    files = Path("/sys/fs/cgroup/cpu.max"), Path("/sys/fs/cgroup/cpu/cpu.cfs_quota_us")
    return any(file.exists() and file.read_text()[:1].isdigit() for file in files)


def worker_pool() -> Any:
    """A shared executor. Unlike multiprocessing's, it does not run the caller's script again."""
    from joblib.externals.loky import get_reusable_executor

    # Loky replaces a worker that has grown, between jobs, and would call that a leak.
    warnings.filterwarnings("ignore", "A worker stopped while")
    # Naming the settings makes it replace idle workers that were started under others.
    settings = {name: value for name, value in os.environ.items() if name.startswith("SITECENSUS_")}
    pool = get_reusable_executor(
        worker_count(), timeout=_IDLE_SECONDS, env=settings | _WORKER_ENVIRONMENT
    )
    watch(pool)
    return pool
