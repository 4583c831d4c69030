"""Ending a crawl for an estimate once more pages would not change it.

The starter always judges, so the pages that are stored do not depend on which model was asked.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from sitecensus.pipeline.html.records import PageText, RawPage
from sitecensus.pipeline.store.pages import decompress

if TYPE_CHECKING:
    from sitecensus.pipeline.models.model import AudienceModel

MIN_PAGES = 12
MIN_PAGES_BETWEEN_CHECKS = 4

# Off the event loop, where a long page would run down the other sites' time limits.
_thread = ThreadPoolExecutor(1)


class EarlyStop:
    """One visit's pages, and the checks on them, which grow rarer as the pages grow many."""

    def __init__(self, site: str, at_least: int, budget: int) -> None:
        self._site, self._budget = site, budget
        self._next_check = max(at_least, MIN_PAGES)
        self._unread: list[tuple[str, bytes]] = []
        self._texts: list[PageText] = []
        # The model and the stemmer load while the first pages are awaited.
        _thread.submit(_starter)

    async def is_enough(self, url: str, compressed_html: bytes) -> bool:
        """Whether the crawl may end with this page."""
        if self._next_check >= self._budget:
            return False
        self._unread.append((url, compressed_html))
        if len(self._texts) + len(self._unread) < self._next_check:
            return False
        self._next_check += max(MIN_PAGES_BETWEEN_CHECKS, self._next_check // 4)
        return await asyncio.get_running_loop().run_in_executor(_thread, self._check)

    def _check(self) -> bool:
        # A full crawl needs none of these, and starts sooner without them.
        from sitecensus.pipeline.features.terms import count_terms
        from sitecensus.pipeline.models.settling import is_settled
        from sitecensus.pipeline.pruning.prune import prune_site

        pages = [RawPage(url, decompress(body)) for url, body in self._unread]
        self._texts += prune_site(pages, _starter().pruner)
        self._unread.clear()
        return is_settled(_starter(), count_terms(self._site, self._texts), self._budget)


def _starter() -> "AudienceModel":
    from sitecensus.pipeline.features.words import stem
    from sitecensus.pipeline.models.starter import load_starter

    stem("waiting")
    return load_starter()
