import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from sitecensus.service.batching import Batcher


def with_batcher(answer_all, scenario):
    async def main():
        batcher = Batcher(answer_all)
        running = asyncio.create_task(batcher.run())
        await asyncio.sleep(0)
        try:
            return await asyncio.wait_for(scenario(batcher), 30)
        finally:
            running.cancel()

    # Playwright may hold this thread's event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, main()).result()


def test_questions_asked_together_share_one_call():
    calls = []

    def double(numbers):
        calls.append(numbers)
        return [2 * number for number in numbers]

    async def scenario(batcher):
        return await asyncio.gather(*map(batcher.ask, range(5)))

    assert with_batcher(double, scenario) == [0, 2, 4, 6, 8]
    assert calls == [(0, 1, 2, 3, 4)]


def test_a_slow_batch_does_not_hold_up_the_next():
    started, released = threading.Event(), threading.Event()

    def answer_all(questions):
        if questions == ("slow",):
            started.set()
            released.wait(60)
        return questions

    async def scenario(batcher):
        slow = asyncio.create_task(batcher.ask("slow"))
        await asyncio.to_thread(started.wait)
        quick = await batcher.ask("quick")
        released.set()
        return quick, await slow

    assert with_batcher(answer_all, scenario) == ("quick", "slow")
