"""Run a job in a process of its own, so that Scrapy shares no event loop with the caller."""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from pipeline.errors import CrawlError, SiteCensusError
from spiders.jobs import CrawlJob, FetchJob


@contextmanager
def crawler_process(job: CrawlJob | FetchJob) -> Iterator[Iterator[Any]]:
    """The process's messages. It ends with the block, whatever ends the block."""
    child = subprocess.Popen(
        # -P: a `spiders` folder where the user happens to be must not be imported.
        [sys.executable, "-P", "-m", "spiders.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        # A traceback could show an address from someone's history.
        stderr=subprocess.DEVNULL if isinstance(job, FetchJob) else None,
        # Ctrl-C is for the parent to handle.
        start_new_session=True,
    )
    assert child.stdin is not None and child.stdout is not None
    try:
        # On a pipe, since a command line can be read by every user of the machine.
        with suppress(BrokenPipeError):
            pickle.dump(job, child.stdin)
            child.stdin.flush()
        yield _messages(child.stdout)
    finally:
        child.kill()
        with suppress(BrokenPipeError):
            child.stdin.close()
        child.stdout.close()
        child.wait()


def _messages(pipe: IO[bytes]) -> Iterator[Any]:
    try:
        while (message := pickle.load(pipe)) is not None:
            if isinstance(message, SiteCensusError):
                raise message
            yield message
    except (EOFError, pickle.UnpicklingError):
        raise CrawlError("the crawler process ended early; run the command again") from None
