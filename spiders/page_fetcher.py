"""One address of a visit: read from the web or the store, then kept or dropped, and counted."""

from sitecensus.pipeline.html.links import Link, PageLinks, links_of, resolve
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.html.scan import PageScan, scan_page
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.pages import compress
from sitecensus.pipeline.store.visits import Assignment
from sitecensus.spiders.budget import MAX_FAILURES_IN_A_ROW, Budget
from sitecensus.spiders.early_stop import EarlyStop
from sitecensus.spiders.failures import FetchError
from sitecensus.spiders.frontier import Frontier, QueuedPage
from sitecensus.spiders.languages import Languages
from sitecensus.spiders.permissions import tags_allow_following
from sitecensus.spiders.reader import Reader, Reading
from sitecensus.spiders.scope import Scope
from sitecensus.spiders.store_writer import StoreWriter
from sitecensus.spiders.visit_log import VisitLog
from sitecensus.spiders.walls import may_be_wall

# A splash page, a shell or a page under a banner may still link to real pages, unlike the rest.
MAY_LEAD_ON = (Status.TOO_LITTLE_TEXT, Status.NEEDS_JAVASCRIPT, Status.CONSENT_WALL)


class PageFetcher:
    """Fetches what a visit chooses, into that visit's log, budget and frontier."""

    def __init__(
        self,
        reader: Reader,
        writer: StoreWriter,
        site: Assignment,
        budget: Budget,
        scope: Scope,
        languages: Languages,
        frontier: Frontier,
        log: VisitLog,
    ) -> None:
        self._reader, self._writer, self._site, self._log = reader, writer, site, log
        self._budget, self._scope = budget, scope
        self._languages, self._frontier = languages, frontier
        self._done: set[int] = set()
        self._answered: set[int] = set()
        """The keys of kept pages, and of the addresses that lead to them."""
        # A refresh that read fewer pages than are stored would pass for a collapse.
        at_least, at_most = len(site.pages) * site.status.has_answer, reader.options.max_pages
        self._early_stop = EarlyStop(site.site, at_least, at_most) if site.for_estimate else None
        self.has_stopped_early = False
        self.failure: FetchError | None = None
        """The first, which stands for a visit that finds no page."""
        self.may_train: bool | None = None

    async def fetch(self, target: QueuedPage) -> None:
        link = target.link
        if link.key in self._done or self._budget.has_given_up_on(link.host):
            return
        self._done.add(link.key)
        if self._languages.is_translation(link):
            self._drop_translation(link)
            return
        try:
            await self.take(await self.read(link), target.depth)
        except FetchError as error:
            self.fail(link, error)
            if error.is_gone:
                self._log.gone.add(link.key)
            if error.status is Status.TDM_RESERVED:
                self._log.note_reserved([link.key])
        if self._budget.refusals >= MAX_FAILURES_IN_A_ROW:
            await self.look_for_wall()

    async def look_for_wall(self) -> None:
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

    async def read(self, link: Link, may_leave: bool = False) -> Reading:
        known = self._site.redirects.get(link.key, link.key)
        stored = self._site.pages.get(link.key) or self._site.pages.get(known)
        if stored and stored.is_fresh and (there := resolve(stored.url, stored.url)):
            return Reading([link, there], is_as_stored=True)

        def may_follow(target: Link) -> bool:
            return target.key not in self._done and (may_leave or self._scope.owns(target))

        reading = await self._reader.read(link, self._site.pages, may_follow)
        if reading.may_train is not None and self.may_train is not False:
            self.may_train = reading.may_train
        return reading

    async def take(self, reading: Reading, depth: int) -> None:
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
            if status not in MAY_LEAD_ON or not is_owned:
                raise notice
            self.fail(link, notice)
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
                self.has_stopped_early = True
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

    def fail(self, link: Link, error: FetchError) -> None:
        self._writer.dropped[error.status.value] += 1
        self._budget.count_failure(link, error)
        self.failure = self.failure or error.again()
