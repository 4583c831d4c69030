"""Who waits for whom, so that no two writers deadlock.

An import locks sites in the order of its file, so no order can be agreed. Instead the bulk changes
take turns, and the crawlers, whose transactions are short and can be repeated, give way.
"""

import time
from collections.abc import Callable
from typing import TypeVar

import psycopg
from psycopg.errors import DeadlockDetected, LockNotAvailable
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from sitecensus.pipeline.store.database import take_lock

# Well within the second after which Postgres looks for a deadlock, and might undo the other side.
_PATIENCE = "set local lock_timeout = '250ms'"
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 5.0

Result = TypeVar("Result")


def begin_bulk_change(connection: Connection) -> None:
    """Wait until no other import or deletion is under way. Call it before taking any row."""
    take_lock(connection, "sitecensus import")


def giving_way(engine: Engine, work: Callable[[Connection], Result]) -> Result:
    """Run a transaction. Where another writer is in its way, let go of everything and try again."""
    pause = _FIRST_PAUSE_SECONDS
    while True:
        try:
            with engine.begin() as connection:
                connection.exec_driver_sql(_PATIENCE)
                return work(connection)
        except (DBAPIError, psycopg.Error) as error:
            if not isinstance(getattr(error, "orig", error), LockNotAvailable | DeadlockDetected):
                raise
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
