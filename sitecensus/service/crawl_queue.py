"""Crawling, in the background, the sites that people ask about."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from threading import Condition, Lock, Thread

from cachetools import TTLCache
from sqlalchemy import Engine

from sitecensus.pipeline.store.database import url_of
from sitecensus.pipeline.store.entries import entries_to_crawl, find_entries
from sitecensus.spiders.child import crawler_processes
from sitecensus.spiders.jobs import CrawlJob
from sitecensus.spiders.launch import queue_sites
from sitecensus.spiders.options import CrawlOptions

MAX_QUEUED = 1000
# A polite crawl takes minutes, and the next person should not have to wait for its end.
CRAWLERS = 4
# A client that polls must not set off a new crawl of a failing site each time.
REST_SECONDS = 120


class CrawlState(StrEnum):
    """`under_way`: ask again; any figures rest on the pages read so far. `queue_full`: not
    queued; ask again later. `done`: it has just ended. `failed`: the crawler itself stopped."""

    UNDER_WAY = "under_way"
    QUEUE_FULL = "queue_full"
    DONE = "done"
    FAILED = "failed"


class CrawlQueue:
    """The store holds the queue itself, so a later `crawl` finishes what a stopped service left."""

    def __init__(self, engine: Engine, options: CrawlOptions) -> None:
        self._engine, self._options = engine, options
        self._changed, self._admitting, self._is_stopping = Condition(), Lock(), False
        self._admitted: set[str] = set()
        self._waiting: list[tuple[list[str], list[int]]] = []
        self._ended: TTLCache[str, CrawlState] = TTLCache(10 * MAX_QUEUED, REST_SECONDS)

    def unread(self, entries: Sequence[str]) -> list[str]:
        """Those that this service's crawler has something to add to."""
        return entries_to_crawl(self._engine, entries, self._options.own_budget)

    def states(self, entries: Sequence[str]) -> dict[str, CrawlState]:
        """Of those entries that are queued here, or lately were."""
        with self._changed:
            states = {entry: state for entry in entries if (state := self._ended.get(entry))}
            admitted = [entry for entry in entries if entry in self._admitted]
        return states | self._progress(admitted)

    def offer(self, entries: Sequence[str]) -> dict[str, CrawlState]:
        """Queue as many as there is room for."""
        if not entries:
            return {}
        # A lock of its own, so that a slow write holds up no request for a stored site.
        with self._admitting:
            with self._changed:
                new = [entry for entry in dict.fromkeys(entries) if entry not in self._admitted]
                room = MAX_QUEUED - len(self._admitted)
            if taken := new[:room]:
                site_ids = self._queue(taken, self._options)
                with self._changed:
                    self._waiting.append((taken, site_ids))
                    self._admitted.update(taken)
                    self._changed.notify()
        return self._progress(entries) | dict.fromkeys(new[room:], CrawlState.QUEUE_FULL)

    def retry(self, entries: Sequence[str]) -> int:
        """Queue entries that have failed, however lately. Returns how many are now queued."""
        self._queue(entries, self._options.model_copy(update={"retry_failed": True}))
        with self._changed:
            for entry in entries:
                self._ended.pop(entry, None)
            # The crawler that had them may still be busy with others, and will not go back.
            self._admitted.difference_update(entries)
        return sum(state is not CrawlState.DONE for state in self.offer(entries).values())

    @contextmanager
    def working(self) -> Iterator[None]:
        """Run the crawlers. None outlives the block."""
        threads = [Thread(target=self._work, daemon=True) for _ in range(CRAWLERS)]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            with self._changed:
                self._is_stopping = True
                self._changed.notify_all()
            for thread in threads:
                thread.join()

    def _queue(self, entries: Sequence[str], options: CrawlOptions) -> list[int]:
        return queue_sites(self._engine, entries, options, not options.own_budget)[1]

    def _progress(self, entries: Sequence[str]) -> dict[str, CrawlState]:
        """From the store, since one site is done long before the slowest of its crawler's."""
        if not entries:
            return {}
        with self._engine.connect() as connection:
            targets = find_entries(connection, entries)
        return {
            target.entry: CrawlState.UNDER_WAY if target.is_queued else CrawlState.DONE
            for target in targets
        }

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_stopping)
                if self._is_stopping:
                    return
                taken, self._waiting = self._waiting, []
            outcome = self._crawl(list(dict.fromkeys(each for _, ids in taken for each in ids)))
            with self._changed:
                for entries, _ in taken:
                    self._admitted.difference_update(entries)
                    self._ended.update(dict.fromkeys(entries, outcome))

    def _crawl(self, site_ids: list[int]) -> CrawlState:
        if not site_ids:
            return CrawlState.DONE
        job = CrawlJob(self._options, site_ids, url_of(self._engine))
        try:
            with crawler_processes([job]) as reports:
                for _ in reports:
                    if self._is_stopping:
                        break
        except Exception:
            logging.getLogger(__name__).exception("a crawl failed; its sites stay queued")
            return CrawlState.FAILED
        return CrawlState.DONE
