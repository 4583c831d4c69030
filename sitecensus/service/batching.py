"""Answering requests that arrive together with one round of queries."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Generic, TypeVar

Question = TypeVar("Question")
Answer = TypeVar("Answer")

MAX_BATCH = 200
# A batch that takes longer has met something slow, such as new pages to prune. Others go ahead.
PATIENCE_SECONDS = 0.1
_THREADS = 4


class Batcher(Generic[Question, Answer]):
    """A lone question is answered at once. Those that come meanwhile make up the next batch."""

    def __init__(self, answer_all: Callable[[Sequence[Question]], Sequence[Answer]]) -> None:
        self._answer_all = answer_all
        self._waiting: asyncio.Queue[tuple[Question, asyncio.Future[Answer]]] = asyncio.Queue()

    async def ask(self, question: Question) -> Answer:
        reply: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((question, reply))
        return await reply

    async def run(self) -> None:
        """Until cancelled."""
        loop = asyncio.get_running_loop()
        running: set[asyncio.Future[Sequence[Answer]]] = set()
        with ThreadPoolExecutor(_THREADS) as threads:
            while True:
                batch = [await self._waiting.get()]
                while len(batch) < MAX_BATCH and not self._waiting.empty():
                    batch.append(self._waiting.get_nowait())
                questions, replies = zip(*batch, strict=True)
                work = loop.run_in_executor(threads, self._answer_all, questions)
                work.add_done_callback(partial(_deliver, replies))
                await asyncio.wait([work], timeout=PATIENCE_SECONDS)
                running = {each for each in (*running, work) if not each.done()}
                if len(running) == _THREADS:
                    await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)


def _deliver(
    replies: Sequence[asyncio.Future[Answer]], work: asyncio.Future[Sequence[Answer]]
) -> None:
    error = work.exception()
    for at, reply in enumerate(replies):
        if reply.cancelled():
            continue
        if error:
            reply.set_exception(error)
        else:
            reply.set_result(work.result()[at])
