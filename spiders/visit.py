"""The crawl of one site or section, a request at a time.

Given the same site, a visit always takes the same course. A page that is stored and fresh is read
from the store instead of the web, so a crawl resumes exactly, with no saved frontier.
"""

from contextlib import closing
from dataclasses import replace
from functools import partial

from sitecensus.pipeline.addresses import is_front_page, site_name, site_of
from sitecensus.pipeline.html.links import Link, PageLinks, links_of, resolve
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.html.scan import PageScan, scan_page
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.pages import compress
from sitecensus.pipeline.store.visits import Assignment, CrawlOutcome, Move
from sitecensus.spiders.budget import MAX_FAILURES_IN_A_ROW, Budget
from sitecensus.spiders.early_stop import EarlyStop
from sitecensus.spiders.failures import FetchError
from sitecensus.spiders.frontier import Frontier, QueuedPage
from sitecensus.spiders.languages import Languages
from sitecensus.spiders.origins import Origins, new_front_page, sells_domains
from sitecensus.spiders.permissions import tags_allow_following
from sitecensus.spiders.reader import Reader, Reading
from sitecensus.spiders.scope import Scope
from sitecensus.spiders.site_index import SiteIndex
from sitecensus.spiders.sitemaps import sitemap_links
from sitecensus.spiders.store_writer import StoreWriter
from sitecensus.spiders.visit_log import VisitLog
from sitecensus.spiders.walls import may_be_wall

QUEUED_LINKS_PER_PAGE = 5
SPARE_QUEUED_LINKS = 500
# A splash page, a shell or a page under a banner may still link to real pages, unlike the rest.
_MAY_LEAD_ON = (Status.TOO_LITTLE_TEXT, Status.NEEDS_JAVASCRIPT, Status.CONSENT_WALL)
# A folder that has no page of its own may still have pages below it.
_MAY_HAVE_PAGES_BELOW = (Status.NOT_FOUND, Status.FORBIDDEN, *_MAY_LEAD_ON)


class SiteCrawl:
    """The first page and its links, then the sitemaps, then the stored pages that neither names."""

    def __init__(
        self, reader: Reader, writer: StoreWriter, site: Assignment, index: SiteIndex
    ) -> None:
        self._reader, self._writer, self._site, self._index = reader, writer, site, index
        self._origins = Origins(site.site, site.start_url)
        self._budget = Budget(reader.options)
        self._scope = Scope(site.site, site.path, writer.named)
        self._languages = Languages()
        capacity = QUEUED_LINKS_PER_PAGE * reader.options.max_pages + SPARE_QUEUED_LINKS
        self._frontier = Frontier(capacity, self._scope, self._languages, writer.dropped)
        self._log = VisitLog(writer, site, None if site.path else site_of(site.site, writer.named))
        self._done: set[int] = set()
        self._answered: set[int] = set()
        """The keys of kept pages, and of the addresses that lead to them."""
        self._failure: FetchError | None = None
        self._moved_to: Move | None = None
        self._may_train: bool | None = None
        # A refresh that read fewer pages than are stored would pass for a collapse.
        at_least, budget = len(site.pages) * site.status.has_answer, reader.options.max_pages
        self._early_stop = EarlyStop(site.site, at_least, budget) if site.for_estimate else None
        self._has_stopped_early = False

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
                await self._look_for_wall()
            return await self._outcome()

    async def _open(self) -> Link | None:
        """Fetch the front page or the named page, by whichever scheme and host work."""
        path = self._site.path or "/"
        asked = self._origins.link_to(path)
        if asked and self._site.path:
            self._scope.add(asked)
        try:
            reading = await self._origins.open(path, partial(self._read, may_leave=True))
            self._arrive(reading)
            if not self._moved_to:
                self._frontier.start_at(reading.trail[-1])
                await self._take(reading, depth=0)
            return reading.trail[-1] if self._scope.owns(reading.trail[-1]) else None
        except FetchError as error:
            if asked:
                self._fail(asked, error)
            self._failure = error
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
            await self._fetch(target)

    async def _follow_sitemaps(self, front: Link) -> None:
        sitemaps = sitemap_links(self._reader.crawler, front.url)
        while self._budget.has_room() and (links := await anext(sitemaps, None)):
            self._frontier.extend(links, depth=1)
            await self._follow_links()

    async def _follow_index(self) -> None:
        is_open = (
            self._log.kept or not self._failure or self._failure.status in _MAY_HAVE_PAGES_BELOW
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
                await self._fetch(QueuedPage(link, depth=1))
                await self._follow_links()
            elif link:
                self._log.diverted.add(link.key)

    async def _fetch(self, target: QueuedPage) -> None:
        link = target.link
        if link.key in self._done or self._budget.has_given_up_on(link.host):
            return
        self._done.add(link.key)
        if self._languages.is_translation(link):
            self._drop_translation(link)
            return
        try:
            await self._take(await self._read(link), target.depth)
        except FetchError as error:
            self._fail(link, error)
            if error.is_gone:
                self._log.gone.add(link.key)
            if error.status is Status.TDM_RESERVED:
                self._log.note_reserved([link.key])
        if self._budget.refusals >= MAX_FAILURES_IN_A_ROW:
            await self._look_for_wall()

    async def _look_for_wall(self) -> None:
        """Ask again for a page that was given. A members' area leaves it open; a wall does not."""
        self._budget.refusals = 0
        if not (given := list(self._log.kept.values())):
            return
        # The last may be the wall's own first showing, and the front page is often spared.
        link = given[(len(given) - 1) // 2]
        self._budget.count_answer()
        try:
            page = (await self._reader.read(link, {}, self._scope.owns)).page
            if not page or self._log.is_copy(link, page.content.digest):
                raise FetchError(Status.UNAVAILABLE, "its pages now all lead to the same place")
            if page.status is not Status.OK:
                raise FetchError(page.status, "judged from the page's content")
        except FetchError as error:
            # A page from an earlier visit may simply have been deleted since.
            if not (error.is_gone and link.key in self._site.pages):
                self._budget.give_up_on(link.host, error)

    async def _read(self, link: Link, may_leave: bool = False) -> Reading:
        known = self._site.redirects.get(link.key, link.key)
        stored = self._site.pages.get(link.key) or self._site.pages.get(known)
        if stored and stored.is_fresh and (there := resolve(stored.url, stored.url)):
            return Reading([link, there], is_as_stored=True)

        def may_follow(target: Link) -> bool:
            return target.key not in self._done and (may_leave or self._scope.owns(target))

        reading = await self._reader.read(link, self._site.pages, may_follow)
        if reading.may_train is not None and self._may_train is not False:
            self._may_train = reading.may_train
        return reading

    async def _take(self, reading: Reading, depth: int) -> None:
        """Keep a page if it is new and worth reading, and queue its links."""
        self._budget.count_answer()
        link, is_owned = reading.trail[-1], self._scope.owns(reading.trail[-1])
        self._done.update(hop.key for hop in reading.trail[:-1])
        if reading.page is None and not reading.is_as_stored:
            self._writer.dropped["duplicate" if is_owned else "redirect_off_site"] += 1
            self._budget.refusals += 1
            if link.key in self._answered or not is_owned:
                self._note_redirects(reading)
            return
        self._done.add(link.key)
        body, scan, links, may_follow = await self._contents(reading)
        if reading.page and (status := reading.page.status) is not Status.OK:
            notice = FetchError(status, "judged from the page's content")
            if status not in _MAY_LEAD_ON or not is_owned:
                raise notice
            self._fail(link, notice)
        elif not self._languages.admit(link, scan):
            self._drop_translation(link)
            return
        else:
            self._answered.add(link.key)
            self._note_redirects(reading)
            if not await self._log.add(reading, depth):
                self._writer.dropped["duplicate"] += 1
                self._budget.refusals += 1
                return
            self._budget.count_page(link, is_downloaded=reading.page is not None)
            is_enough = self._early_stop and await self._early_stop.is_enough(link.url, body)
            # The pages may agree only because the site's other parts are failing.
            if is_enough and not self._budget.cut_short_by():
                self._budget.end_here()
                self._has_stopped_early = True
        if may_follow and tags_allow_following(scan):
            self._frontier.extend(links.followable(), depth + 1)

    async def _contents(self, reading: Reading) -> tuple[bytes, PageScan, PageLinks, bool]:
        """The compressed HTML, what is in it, and whether its links may be followed."""
        if page := reading.page:
            return page.content.body, page.scan, page.links, reading.may_follow
        link = reading.trail[-1]
        html = await self._writer.stored_html((self._site.site_id, link.key)) or ""
        scan, body = scan_page(RawPage(link.url, html)), compress(html) if self._early_stop else b""
        return body, scan, links_of(scan, link.url), self._site.pages[link.key].may_follow

    def _note_redirects(self, reading: Reading) -> None:
        """Of a trail that ends on a kept page or leaves the site. A page behind a wall stays."""
        last = reading.trail[-1]
        hops = [hop for hop in reading.trail if hop.key != last.key]
        if not hops or may_be_wall(hops[0], last):
            return
        for hop in hops:
            self._log.add_redirect(hop.key, last.key)
            (self._log.gone if reading.is_permanent else self._log.diverted).add(hop.key)
            if last.key in self._answered:
                self._answered.add(hop.key)

    def _drop_translation(self, link: Link) -> None:
        self._writer.dropped["translation"] += 1
        self._log.diverted.add(link.key)

    def _fail(self, link: Link, error: FetchError) -> None:
        self._writer.dropped[error.status.value] += 1
        self._budget.count_failure(link, error)
        self._failure = self._failure or error.again()

    async def _outcome(self) -> CrawlOutcome:
        if not self._log.kept:
            nowhere = FetchError(Status.NOT_FOUND, "every address leads off the site")
            return self._log.failure(self._failure or nowhere)
        cause = self._budget.cut_short_by()
        outcome = await self._log.commit(
            self._reader.options.max_pages, not cause, self._has_stopped_early
        )
        if cause and outcome.status.has_answer:
            detail = f"cut short, {cause.status}: {cause.detail}"
            outcome = replace(outcome, status=Status.PARTIAL, detail=detail, retry_after_seconds=0)
        # It holds even if another host filled the budget, or failed later in another way.
        if wait := self._budget.retry_after_seconds:
            outcome = replace(outcome, retry_after_seconds=wait)
        return replace(outcome, may_train=self._may_train)
