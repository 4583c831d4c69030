"""Noticing a killed worker where Loky cannot.

Its workers share one pipe, so it waits for ever for the rest of a result whose sender was killed.
The pipe ends, and Loky fails the jobs, only once every writer has closed it.
"""

import threading
import time
from typing import Any
from weakref import WeakSet

_INTERVAL_SECONDS = 0.5

_watched = WeakSet[Any]()


def watch(pool: Any) -> None:
    if pool not in _watched:
        _watched.add(pool)
        threading.Thread(target=_end_stuck_pipe, args=(pool,), daemon=True).start()


def _end_stuck_pipe(pool: Any) -> None:
    dead: set[Any] = set()
    while (results := pool._result_queue) and not pool._flags.broken:
        workers = list(pool._processes.values())
        # Loky has had an interval in which to notice them by itself.
        if dead.intersection(workers):
            for worker in workers:
                worker.terminate()
            results._writer.close()
            return
        dead = {worker for worker in workers if worker.exitcode}
        time.sleep(_INTERVAL_SECONDS)
