"""Forked workers, each with a pipe of its own.

`ProcessPoolExecutor` shares one pipe, and waits for ever for the rest of a result whose worker was
killed while sending it. A pipe with one writer ends when that writer does.
"""

import gc
import os
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from functools import partial
from multiprocessing import Pipe, get_context, parent_process
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any, TypeVar

R = TypeVar("R")


class ForkedPool(Executor):
    def __init__(self, workers: int) -> None:
        self._idle = SimpleQueue[Connection]()
        self._processes = [self._fork() for _ in range(workers)]
        self._threads = ThreadPoolExecutor(workers)

    def submit(self, work: Callable[..., R], /, *arguments: Any, **keywords: Any) -> Future[R]:
        return self._threads.submit(self._run, partial(work, *arguments, **keywords))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Always at once, since the workers hold nothing that could be left half done."""
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            process.join()

    def _fork(self) -> BaseProcess:
        ours, theirs = Pipe()
        with theirs:
            process = get_context("fork").Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
        self._idle.put(ours)
        return process

    def _run(self, job: Callable[[], R]) -> R:
        pipe = self._idle.get()
        try:
            pipe.send(job)
            outcome: R | Exception = pipe.recv()
        except (EOFError, OSError) as error:
            raise BrokenExecutor from error
        finally:
            self._idle.put(pipe)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


def _serve(pipe: Connection) -> None:
    # The parent hears Ctrl-C too, and stops its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    # Collecting would copy the parent's memory, and jobs make many objects but few cycles.
    gc.freeze()
    gc.set_threshold(100_000)
    # Once glibc has freed a block this large, it stops handing each parsed page's memory back.
    bytes(30 << 20)
    while True:
        pipe.send(_outcome(pipe.recv()))


def _outcome(job: Callable[[], R]) -> R | Exception:
    try:
        return job()
    except Exception as error:
        error.add_note(traceback.format_exc())  # A traceback is not pickled.
        return error


def _exit_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)
