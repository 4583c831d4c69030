"""Run jobs in processes of their own, so that Scrapy shares no event loop with the caller."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from multiprocessing.reduction import send_handle
from typing import Any

from sitecensus.pipeline.errors import CrawlError, SiteCensusError
from sitecensus.pipeline.supervisor import PYTHON, child_process
from sitecensus.spiders.jobs import CrawlJob, FetchJob

_ENVIRONMENT = {
    # A crawler has only small matrices, and idle BLAS threads spin.
    "OPENBLAS_NUM_THREADS": "1",
    # Or glibc gives a large page's memory back to the system, only to ask for it again.
    "MALLOC_MMAP_THRESHOLD_": str(16 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(32 << 20),
}


@contextmanager
def crawler_processes(jobs: Sequence[CrawlJob | FetchJob]) -> Iterator[Iterator[tuple[int, Any]]]:
    """Each message with its job's number. The processes end with the block, whatever ends it."""
    with ExitStack() as stack, _process(isinstance(jobs[0], FetchJob)) as first:
        pipes = [first]
        with suppress(ConnectionError):
            # Not on the command line, which every user of the machine can read.
            first.send(list(jobs))
            for _ in jobs[1:]:
                ours, theirs = Pipe()
                pipes.append(stack.enter_context(ours))
                with theirs:
                    send_handle(first, theirs.fileno(), destination_pid=None)
        yield _messages(pipes)


@contextmanager
def _process(is_silent: bool) -> Iterator[Connection]:
    ours, theirs = Pipe()
    with (
        ours,
        theirs,
        child_process(
            [*PYTHON, "sitecensus.spiders.worker"],
            signal.SIGKILL,
            env=_ENVIRONMENT | os.environ,
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            # A traceback could show an address from someone's history.
            stderr=subprocess.DEVNULL if is_silent else None,
        ),
    ):
        theirs.close()
        yield ours


def _messages(pipes: list[Connection]) -> Iterator[tuple[int, Any]]:
    """A process ends with None, or with the error that stopped it."""
    running = {pipe: number for number, pipe in enumerate(pipes)}
    while running:
        # With a timeout, since a cancelled flow can interrupt a thread only between waits.
        ready = wait(running, timeout=0.5)
        for pipe in [pipe for pipe in running if pipe in ready]:
            try:
                message = pipe.recv()
            except (EOFError, OSError):
                raise CrawlError("the crawler process ended early; run the command again") from None
            if isinstance(message, SiteCensusError):
                raise message
            if message is None:
                del running[pipe]
            else:
                yield running[pipe], message
