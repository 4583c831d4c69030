"""Running jobs on this machine's cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from typing import TypeVar

from pipeline.settings import Settings

R = TypeVar("R")

_IDLE_SECONDS = 10


def on_cores(jobs: Sequence[Callable[[], R]]) -> Iterator[R]:
    """Each job's result as it finishes. Jobs are partials of module-level functions."""
    # Starting a process costs about as much as one job.
    if len(jobs) <= 2 or Settings().workers == 1:
        yield from (job() for job in jobs)
        return
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    # Loky, unlike multiprocessing, does not run the caller's script again in each worker.
    # Naming the settings makes it replace idle workers that were started under others.
    settings = {name: value for name, value in os.environ.items() if name.startswith("SITECENSUS_")}
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    pool = get_reusable_executor(
        Settings().workers or cpu_count(), timeout=_IDLE_SECONDS, env=settings | one_thread
    )
    try:
        for future in as_completed([pool.submit(job) for job in jobs]):
            yield future.result()
    except BaseException:
        pool.shutdown(kill_workers=True)
        raise
