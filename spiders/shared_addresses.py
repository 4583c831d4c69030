"""The pause between requests to one IP address, which a hosting company's sites all share."""

import asyncio
from math import inf
from time import monotonic

from cachetools import LRUCache

from sitecensus.spiders.options import CrawlOptions


class AddressPacing:
    """Gives an address no more requests than `options.per_server` sites would send it."""

    def __init__(self, options: CrawlOptions) -> None:
        self._pause = options.delay / options.per_server
        self._free_at = LRUCache[str, float](8 * options.concurrency)

    def take_turn(self, address: str, now: float) -> float:
        """The seconds to wait before a request."""
        turn = max(self._free_at.get(address, -inf), now)
        self._free_at[address] = turn + self._pause
        return turn - now

    async def wait(self, address: str) -> None:
        if self._pause and (seconds := self.take_turn(address, monotonic())):
            await asyncio.sleep(seconds)
