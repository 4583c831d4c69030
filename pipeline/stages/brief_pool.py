"""Workers for a job so short that starting an interpreter for each would cost more than it."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from functools import partial
from typing import Any

from sitecensus.pipeline.errors import WORKER_KILLED, SiteCensusError
from sitecensus.pipeline.stages.cores import map_ahead, worker_count, worker_pool

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

# A job is some tens of milliseconds of work.
_JOBS_WORTH_A_FORK = 3
_JOBS_WORTH_AN_INTERPRETER = 20
_JOBS_AHEAD = 32  # For each worker, so that one slow job leaves no other worker idle.


@contextmanager
def brief_pool(jobs: int) -> Iterator[Map]:
    """A `map` for about this many jobs, whose work must not need the store."""
    # A fork would inherit any lock that another thread holds, as in a notebook.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    is_worth_it = jobs >= (_JOBS_WORTH_A_FORK if can_fork else _JOBS_WORTH_AN_INTERPRETER)
    if not is_worth_it or (workers := min(worker_count(), jobs)) == 1 or _is_daemon():
        yield map
        return
    pool = _forked_pool(workers) if can_fork else worker_pool()
    try:
        yield partial(map_ahead, pool, ahead=_JOBS_AHEAD * workers)
    except BrokenExecutor as error:
        raise SiteCensusError(WORKER_KILLED) from error
    finally:
        if can_fork:
            pool.shutdown()


def _is_daemon() -> bool:
    """A worker of a caller's own pool may start no process."""
    from multiprocessing import current_process

    return current_process().daemon


def _forked_pool(workers: int) -> Executor:
    # A small site need not import multiprocessing.
    from sitecensus.pipeline.stages.forked_pool import ForkedPool

    return ForkedPool(workers)
