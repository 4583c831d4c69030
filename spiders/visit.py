"""The crawl of one site or section, a request at a time.

Given the same site, a visit always takes the same course. A page that is stored and fresh is read
from the store instead of the web, so a crawl resumes exactly, with no saved frontier.
"""

from contextlib import closing
from dataclasses import replace
from functools import partial

from sitecensus.pipeline.addresses import is_front_page, site_name, site_of
from sitecensus.pipeline.html.links import Link, resolve
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.visits import Assignment, CrawlOutcome, Move
from sitecensus.spiders.budget import Budget
from sitecensus.spiders.failures import FetchError
from sitecensus.spiders.frontier import Frontier, QueuedPage
from sitecensus.spiders.languages import Languages
from sitecensus.spiders.origins import Origins, new_front_page, sells_domains
from sitecensus.spiders.page_fetcher import MAY_LEAD_ON, PageFetcher
from sitecensus.spiders.reader import Reader, Reading
from sitecensus.spiders.scope import Scope
from sitecensus.spiders.site_index import SiteIndex
from sitecensus.spiders.sitemaps import sitemap_links
from sitecensus.spiders.store_writer import StoreWriter
from sitecensus.spiders.visit_log import VisitLog

QUEUED_LINKS_PER_PAGE = 5
SPARE_QUEUED_LINKS = 500
# A folder that has no page of its own may still have pages below it.
_MAY_HAVE_PAGES_BELOW = (Status.NOT_FOUND, Status.FORBIDDEN, *MAY_LEAD_ON)


class SiteCrawl:
    """The first page and its links, then the sitemaps, then the stored pages that neither names."""

    def __init__(
        self, reader: Reader, writer: StoreWriter, site: Assignment, index: SiteIndex
    ) -> None:
        self._reader, self._writer, self._site, self._index = reader, writer, site, index
        self._origins = Origins(site.site, site.start_url)
        self._budget = Budget(reader.options)
        self._scope = Scope(site.site, site.path, writer.named)
        languages = Languages()
        capacity = QUEUED_LINKS_PER_PAGE * reader.options.max_pages + SPARE_QUEUED_LINKS
        self._frontier = Frontier(capacity, self._scope, languages, writer.dropped)
        self._log = VisitLog(writer, site, None if site.path else site_of(site.site, writer.named))
        self._pages = PageFetcher(
            reader, writer, site, self._budget, self._scope, languages, self._frontier, self._log
        )
        self._moved_to: Move | None = None

    async def run(self) -> CrawlOutcome:
        with closing(self._log):
            first = await self._open()
            if self._moved_to:
                detail = f"moved to {self._moved_to.site}"
                return CrawlOutcome(self._site.site_id, Status.OK, detail, moved_to=self._moved_to)
            await self._follow_links()
            if self._site.path:
                await self._follow_index()
            elif first:
                await self._follow_sitemaps(first)
            if first or self._log.kept:
                await self._revisit_the_rest()
            if self._budget.has_many_refusals():
                await self._pages.look_for_wall()
            return await self._outcome()

    async def _open(self) -> Link | None:
        """Fetch the front page or the named page, by whichever scheme and host work."""
        path = self._site.path or "/"
        asked = self._origins.link_to(path)
        if asked and self._site.path:
            self._scope.add(asked)
        try:
            reading = await self._origins.open(path, partial(self._pages.read, may_leave=True))
            self._arrive(reading)
            if not self._moved_to:
                self._frontier.start_at(reading.trail[-1])
                await self._pages.take(reading, depth=0)
            return reading.trail[-1] if self._scope.owns(reading.trail[-1]) else None
        except FetchError as error:
            if asked:
                self._pages.fail(asked, error)
            self._pages.failure = error
            if error.status is Status.TDM_RESERVED:
                self._log.note_reserved(self._site.pages)
            return None

    def _arrive(self, reading: Reading) -> None:
        """Notice a first page that lies elsewhere."""
        asked, last = reading.trail[0], reading.trail[-1]
        if self._scope.owns(last):
            return
        is_on_site = self._scope.is_on_site(last)
        if not is_on_site and reading.page and reading.page.status is not Status.OK:
            return
        if not is_on_site and sells_domains(last.host):
            raise FetchError(Status.PARKED, "it redirects to a seller of domains")
        if self._site.path and is_front_page(last.url) and not is_front_page(asked.url):
            raise FetchError(Status.NOT_FOUND, "it redirects to a front page")
        origin = new_front_page(reading.trail, self._writer.named)
        if origin and reading.has_moved_site and self._site.may_move and not self._site.path:
            self._moved_to = Move(site_name(last.host), origin)
            for hop in reading.trail[:-1]:
                self._writer.findings.redirects[hop.key] = last.key
        else:
            self._scope.add(last, is_front=not self._site.path)

    async def _follow_links(self) -> None:
        while self._budget.has_room() and (target := self._frontier.pop()):
            await self._pages.fetch(target)

    async def _follow_sitemaps(self, front: Link) -> None:
        sitemaps = sitemap_links(self._reader.crawler, front.url)
        while self._budget.has_room() and (links := await anext(sitemaps, None)):
            self._frontier.extend(links, depth=1)
            await self._follow_links()

    async def _follow_index(self) -> None:
        is_open = (
            self._log.kept
            or not self._pages.failure
            or self._pages.failure.status in _MAY_HAVE_PAGES_BELOW
        )
        if is_open and self._scope.folders and self._budget.has_room():
            self._frontier.extend(await self._index.links_in(self._scope, self._origins), depth=1)
            await self._follow_links()

    async def _revisit_the_rest(self) -> None:
        """Stored pages that nothing links to any more."""
        for page in self._site.pages.values():
            if not self._budget.has_room():
                return
            link = None if page.imported else resolve(page.url, page.url)
            if link and self._scope.owns(link):
                await self._pages.fetch(QueuedPage(link, depth=1))
                await self._follow_links()
            elif link:
                self._log.diverted.add(link.key)

    async def _outcome(self) -> CrawlOutcome:
        if not self._log.kept:
            nowhere = FetchError(Status.NOT_FOUND, "every address leads off the site")
            return self._log.failure(self._pages.failure or nowhere)
        cause = self._budget.cut_short_by()
        outcome = await self._log.commit(
            self._reader.options.max_pages, not cause, self._pages.has_stopped_early
        )
        if cause and outcome.status.has_answer:
            detail = f"cut short, {cause.status}: {cause.detail}"
            outcome = replace(outcome, status=Status.PARTIAL, detail=detail, retry_after_seconds=0)
        # It holds even if another host filled the budget, or failed later in another way.
        if wait := self._budget.retry_after_seconds:
            outcome = replace(outcome, retry_after_seconds=wait)
        return replace(outcome, may_train=self._pages.may_train)
