"""A crawler's side of the store: findings are gathered, then written off the event loop."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from uuid import uuid4

import psycopg
from sqlalchemy import Connection, make_url
from sqlalchemy.exc import DBAPIError

from sitecensus.pipeline.errors import StoreError
from sitecensus.pipeline.store import inlinks, leases, pages, visits
from sitecensus.pipeline.store.database import open_engine
from sitecensus.pipeline.store.pages import PageId, PageRow
from sitecensus.pipeline.store.turns import giving_way
from sitecensus.pipeline.store.visits import Assignment, CrawlOutcome
from sitecensus.spiders.options import CrawlOptions

MAX_OUTAGE_SECONDS = 300
MAX_UNWRITTEN_BYTES = 32 << 20
MAX_UNWRITTEN_PAGES = 5000

Result = TypeVar("Result")


@dataclass
class Findings:
    """What is written in one transaction."""

    pages: list[PageRow] = field(default_factory=list)
    unchanged: list[PageId] = field(default_factory=list)
    redirects: dict[int, int] = field(default_factory=dict)
    outcomes: list[CrawlOutcome] = field(default_factory=list)
    finished_sites: list[int] = field(default_factory=list)
    """Those whose lease ends."""
    page_bytes: int = 0

    @property
    def is_full(self) -> bool:
        return self.page_bytes > MAX_UNWRITTEN_BYTES or len(self.pages) > MAX_UNWRITTEN_PAGES


class StoreWriter:
    """Every transaction is safe to repeat, and is repeated until the database is back."""

    def __init__(self, database_url: str, options: CrawlOptions) -> None:
        self._owner = f"sitecensus-crawler-{uuid4().hex}"
        url = make_url(database_url).update_query_dict({"application_name": self._owner})
        self._engine = open_engine(url.render_as_string(hide_password=False))
        self._options = options
        self._thread = ThreadPoolExecutor(1)
        self._has_room = asyncio.Event()
        self._rows: dict[int, list[int]] = {}
        """By leased site, its own id and its sections', as far as they are queued."""
        self.named = self._transact(pages.named_subdomains)
        self.findings = Findings()
        self.dropped: Counter[str] = Counter()
        self.pages_written = self.bytes_written = 0

    async def add_page(self, row: PageRow) -> None:
        """Waits while the database is behind, which keeps memory flat."""
        found = self.findings
        found.pages.append(row)
        found.page_bytes += len(row.content.body)
        if found.is_full:
            self._has_room.clear()
            await self._has_room.wait()

    async def queued(self, site_ids: Sequence[int]) -> list[int]:
        return await self._run(partial(leases.queued_ids, site_ids=site_ids))

    async def claim(self, site_ids: Sequence[int]) -> dict[int, list[Assignment]]:
        def lease_and_read(connection: Connection) -> dict[int, list[Assignment]]:
            leased = set(leases.lease(connection, self._owner, site_ids))
            ordered = [site_id for site_id in site_ids if site_id in leased]
            days, budget = self._options.refresh_days, self._options.max_pages
            return visits.read_assignments(connection, ordered, days, budget)

        claimed = await self._run(lease_and_read)
        self._rows |= {site: [one.site_id for one in claimed[site]] for site in claimed}
        return claimed

    async def stored_html(self, page: PageId) -> str | None:
        return await self._run(partial(pages.read_body, page=page))

    async def write(self, site_ids: Collection[int]) -> set[int]:
        """Write the findings so far; return those of the sites that are still ours to crawl."""
        found, self.findings = self.findings, Findings()
        self._has_room.set()
        held = await self._run(partial(self._write, found, site_ids))
        # A site that was lost may be leased again, and must then start clean.
        self._keep_only(self.findings, held)
        self.pages_written += len(found.pages) + len(found.unchanged)
        self.bytes_written += found.page_bytes
        self._rows = {site: self._rows[site] for site in held.difference(found.finished_sites)}
        return set(self._rows)

    def _write(self, found: Findings, site_ids: Collection[int], store: Connection) -> set[int]:
        held = leases.renew(store, self._owner, site_ids)
        self._keep_only(found, held)
        if found.pages or found.redirects or found.outcomes:
            inlinks.begin_link_changes(store)
        pages.write_pages(store, found.pages, self.named)
        visits.mark_unfinished(store, {row.site_id for row in found.pages})
        pages.touch_pages(store, found.unchanged)
        pages.write_redirects(store, found.redirects)
        visits.finish(store, found.outcomes, self._options.max_pages)
        leases.release(store, found.finished_sites)
        return held

    def _keep_only(self, found: Findings, held: set[int]) -> None:
        if lost := {row for site in self._rows.keys() - held for row in self._rows[site]}:
            found.pages = [row for row in found.pages if row.site_id not in lost]
            found.unchanged = [page for page in found.unchanged if page[0] not in lost]
            found.outcomes = [done for done in found.outcomes if done.site_id not in lost]
        found.finished_sites = [site for site in found.finished_sites if site in held]

    async def _run(self, work: Callable[[Connection], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._transact, work)

    def _transact(self, work: Callable[[Connection], Result]) -> Result:
        def with_indexes(connection: Connection) -> Result:
            pages.use_indexes(connection)
            return work(connection)

        deadline = time.monotonic() + MAX_OUTAGE_SECONDS
        while True:
            try:
                return giving_way(self._engine, with_indexes)
            except (DBAPIError, psycopg.Error) as error:
                # COPY goes straight to the driver, so its errors come unwrapped.
                cause = error.orig if isinstance(error, DBAPIError) else error
                if not isinstance(cause, psycopg.OperationalError) or time.monotonic() > deadline:
                    reason = str(cause).splitlines()[0]
                    raise StoreError(f"the crawler cannot use the database: {reason}") from error
                time.sleep(0.5)
