"""Running jobs on this machine's cores."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from typing import Any, TypeVar

from pipeline.settings import Settings

R = TypeVar("R")

_IDLE_SECONDS = 10
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def on_cores(jobs: Sequence[Callable[[], R]]) -> Iterator[R]:
    """Each job's result as it finishes. Jobs are partials of module-level functions."""
    # Starting a process costs about as much as one job.
    if len(jobs) <= 2 or worker_count() == 1:
        yield from (job() for job in jobs)
        return
    pool = worker_pool()
    try:
        for future in as_completed([pool.submit(job) for job in jobs]):
            yield future.result()
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise


def worker_count() -> int:
    from joblib import cpu_count

    return Settings().workers or int(cpu_count())


def worker_pool() -> Any:
    """A shared executor. Unlike multiprocessing's, it does not run the caller's script again."""
    from joblib.externals.loky import get_reusable_executor

    # Loky replaces a worker that has grown, between jobs, and would call that a leak.
    warnings.filterwarnings("ignore", "A worker stopped while")
    # Naming the settings makes it replace idle workers that were started under others.
    settings = {name: value for name, value in os.environ.items() if name.startswith("SITECENSUS_")}
    return get_reusable_executor(worker_count(), timeout=_IDLE_SECONDS, env=settings | _ONE_THREAD)
