"""The one line for a failure that is not a bug."""

import errno
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

from sitecensus.pipeline.errors import (
    WORKER_KILLED,
    CrawlError,
    ServerError,
    SiteCensusError,
    StoreError,
)

# Postgres grows its log in files of this size.
MIN_FREE_BYTES = 16 << 20
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)


def failure_line(error: Exception) -> str | None:
    is_machinery = isinstance(error, StoreError | ServerError | CrawlError)
    if isinstance(error, SiteCensusError) and not is_machinery:
        return str(error)
    import sqlite3
    from concurrent.futures import BrokenExecutor

    import psycopg
    from pydantic import ValidationError

    if isinstance(error, ValidationError):
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        return f"{name} (SITECENSUS_{name.upper()}): {problem['msg']}, not {problem['input']!r}"
    cause = getattr(error, "orig", error)
    line = None
    if is_machinery:
        line = str(error)
    elif isinstance(error, BrokenExecutor):
        line = WORKER_KILLED
    elif isinstance(cause, psycopg.OperationalError | sqlite3.OperationalError):
        line = f"the database failed: {str(cause).splitlines()[0]}"
    elif isinstance(error, OSError) and error.filename:
        line = f"{error.filename}: {error.strerror}"
    elif isinstance(error, OSError) and error.errno in _DISK_ERRORS:
        line = f"cannot write: {error.strerror}"
    # Each library and server reports a full disk in its own way, and some not at all.
    if folder := _full_folder():
        line = line or f"{type(error).__name__}: {error}".splitlines()[0][:200]
        return f"the disk that holds {folder} is full; free some space and run this again ({line})"
    return line


def _full_folder() -> Path | None:
    from sitecensus.pipeline.settings import Settings

    with suppress(OSError, ValueError):
        for folder in (Settings().home, Path(gettempdir())):
            if folder.exists() and shutil.disk_usage(folder).free < MIN_FREE_BYTES:
                return folder
    return None
