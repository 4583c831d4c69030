"""What one visit has found, and what that changes in the store."""

import pickle
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from tempfile import SpooledTemporaryFile

from sitecensus.pipeline.html.links import Link
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.pages import PageRow
from sitecensus.pipeline.store.visits import Assignment, CrawlOutcome
from sitecensus.spiders.failures import FetchError
from sitecensus.spiders.losses import Losses
from sitecensus.spiders.reader import Reading
from sitecensus.spiders.store_writer import StoreWriter
from sitecensus.spiders.walls import is_short

# One text under so many names is no page's own. A product in several categories keeps its name.
MIN_NAMES_OF_A_NOTICE = 4
MAX_HELD_BYTES_IN_MEMORY = 256 << 10


class VisitLog:
    """A first crawl's pages are written as they come. A refresh is held back until it has ended,
    so that neither an outage nor an interruption leaves half of it in the store."""

    def __init__(self, writer: StoreWriter, site: Assignment, link_site: str | None) -> None:
        self._writer, self._site, self._link_site = writer, site, link_site
        self._is_refresh = site.status.has_answer and bool(site.pages)
        self._losses = Losses(writer, site)
        self._held = SpooledTemporaryFile(MAX_HELD_BYTES_IN_MEMORY)  # noqa: SIM115
        self._held_pages = 0
        self._redirects: dict[int, int] = {}
        self._names: defaultdict[int, set[str]] = defaultdict(set)
        """By digest, the last path segments of the addresses that gave it."""
        self._is_first_short = False
        self.kept: dict[int, Link] = {}
        """By digest."""
        self.gone: set[int] = set()
        self.diverted: set[int] = set()
        """The addresses that redirect for the time being."""
        self._reserved: set[int] = set()

    def close(self) -> None:
        self._held.close()

    async def add(self, reading: Reading, depth: int) -> bool:
        """Keep a usable page, unless it is a copy of one that is kept."""
        link, page = reading.trail[-1], reading.page
        stored = self._site.pages.get(link.key)
        digest = page.content.digest if page else self._site.pages[link.key].digest
        if page and self._is_refresh and (not stored or stored.digest != digest):
            self._losses.note_change(link, page.scan)
        self._names[digest].add(link.path.partition("?")[0].rstrip("/").rpartition("/")[2])
        if twin := self.kept.get(digest):
            if twin.key != link.key:
                self._redirects[link.key] = twin.key
                self.gone.add(link.key)
            return False
        self.kept[digest] = link
        if not page:
            if stored and not stored.is_fresh:
                self._writer.findings.unchanged.append((self._site.site_id, link.key))
            return True
        if len(self.kept) == 1:
            self._is_first_short = is_short(page.scan)
        headers = reading.etag, reading.last_modified, reading.may_follow
        row = PageRow(self._site.site_id, self._link_site, page.content, depth, *headers)
        if self._is_refresh:
            pickle.dump(row, self._held)
            self._held_pages += 1
        else:
            await self._writer.add_page(row)
        return True

    def is_copy(self, link: Link, digest: int) -> bool:
        """Whether a text is one that was kept under another address."""
        return self.kept.get(digest, link).key != link.key

    def add_redirect(self, key: int, target_key: int) -> None:
        if self._is_refresh:
            self._redirects[key] = target_key
        elif self._link_site:
            self._writer.findings.redirects[key] = target_key

    def note_reserved(self, keys: Iterable[int]) -> None:
        """Crawled pages that may no longer be mined go at once, whatever else the visit finds."""
        stored = self._site.pages
        self._reserved.update(key for key in keys if key in stored and not stored[key].imported)

    def failure(self, error: FetchError, gone: Collection[int] = ()) -> CrawlOutcome:
        """For a visit that found no page."""
        detail, site = error.detail, self._site
        if self._is_refresh and len(site.pages) > len(self._reserved):
            detail = f"not refreshed, {error.status}: {detail}"
        wait = error.retry_after_seconds if error.status.retry_may_help else None
        return CrawlOutcome(site.site_id, error.status, detail, wait, gone={*gone, *self._reserved})

    async def commit(self, max_pages: int, is_complete: bool, is_early: bool) -> CrawlOutcome:
        """Write what can be trusted of a visit that found pages."""
        stored, repeated = self._site.pages, self._repeated()
        notices = await self._losses.notices() | repeated
        good = {link.key: link for link in self.kept.values() if link.key not in notices}
        if not good and not self._is_refresh:
            everywhere = FetchError(Status.UNAVAILABLE, "the same short text at every address")
            return self.failure(everywhere, gone=repeated)
        lost = {key for key, page in stored.items() if page.is_protected} - good.keys()
        cleared = [key for key in good if key in stored and stored[key].is_doubted]
        outcome = CrawlOutcome(self._site.site_id, Status.OK, gone=self._reserved, cleared=cleared)
        if self._is_refresh and self._losses.is_collapse(good.values(), max_pages, self._reserved):
            detail = "not refreshed: most pages are gone or show a notice; a later visit decides"
            doubted = {key for key in lost if key in notices or not stored[key].imported}
            outcome = replace(outcome, status=self._site.status, detail=detail)
            return replace(outcome, retry_after_seconds=0, doubted=doubted)
        doubted = lost & (notices | self.diverted) if self._is_refresh else set()
        await self._write_held(good, doubted | notices)
        limit = len(good) if is_early else self._site.page_limit
        gone = repeated | (self._to_delete(good, limit) if is_complete else set())
        outcome = replace(outcome, stopped_early_at=limit if is_early else None)
        return replace(outcome, gone=(gone - doubted) | self._reserved, doubted=doubted)

    def _repeated(self) -> set[int]:
        """Kept pages whose text is a notice. Dead links may well show a real front page."""
        many = [d for d, names in self._names.items() if len(names) >= MIN_NAMES_OF_A_NOTICE]
        first = next(iter(self.kept), None)
        is_first_real = len(self.kept) > 1 or not self._is_first_short
        return {self.kept[d].key for d in many if d != first or not is_first_real}

    async def _write_held(self, good: Collection[int], doubted: set[int]) -> None:
        self._held.seek(0)
        for _ in range(self._held_pages):
            row: PageRow = pickle.load(self._held)
            if row.content.key in good:
                await self._writer.add_page(row)
        if self._link_site:
            sure = {key: to for key, to in self._redirects.items() if key not in doubted}
            self._writer.findings.redirects |= sure

    def _to_delete(self, good: Collection[int], page_limit: int) -> set[int]:
        """Those that are no more, and the oldest of those that new pages have pushed out."""
        stored = self._site.pages
        others = [key for key in stored if key not in good and not stored[key].imported]
        gone = (self.gone | self.diverted).intersection(others)
        staying = [key for key in others if key not in gone]
        return gone.union(staying[max(page_limit - len(good), 0) :])
