"""From an address to a judged page, through retries and redirects."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from cachetools import LRUCache
from scrapy.crawler import Crawler
from scrapy.http import Response

from sitecensus.pipeline.html.forwards import forwards_of
from sitecensus.pipeline.html.links import Link, refresh_target, resolve
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.intake import Inspection, inspect_page
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.visits import StoredPage
from sitecensus.spiders import permissions
from sitecensus.spiders.downloads import (
    decoded,
    download,
    download_file,
    header,
    headers,
    retry_after_seconds,
)
from sitecensus.spiders.failures import FetchError, http_failure
from sitecensus.spiders.options import CrawlOptions
from sitecensus.spiders.redirects import RedirectChain
from sitecensus.spiders.robots import origin_of, rules_for
from sitecensus.spiders.walls import wall_status

MAX_VALIDATOR_LENGTH = 256
MAX_TDM_FILE_BYTES = 256 << 10
_GONE = (404, 410)
_FILE_SIGNATURES = (b"%PDF", b"PK\3\4", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x1f\x8b")
# To follow such a page's script would be to answer it.
_QUESTIONS = (Status.BOT_WALL, Status.AGE_GATE, Status.CONSENT_WALL)


@dataclass(frozen=True)
class Reading:
    """Where an address led, and what was there."""

    trail: list[Link]
    """The address asked for, then each redirect's target."""
    page: Inspection | None = None
    """None where the last address was not followed, or is as stored."""
    is_as_stored: bool = False
    is_permanent: bool = False
    has_moved_site: bool = False
    """Whether every step from one site to another was permanent."""
    etag: str | None = None
    last_modified: str | None = None
    may_follow: bool = True
    """As far as the headers say."""
    may_train: bool | None = None
    """None where no page was downloaded or confirmed."""


class Reader:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.options: CrawlOptions = crawler.settings["CRAWL_OPTIONS"]
        self._tdm_rules = LRUCache[str, permissions.TdmRules](8 * self.options.concurrency)

    async def read(
        self, link: Link, stored: Mapping[int, StoredPage], may_follow: Callable[[Link], bool]
    ) -> Reading:
        """Ask only for what has changed since it was `stored`. Raises FetchError."""
        chain = RedirectChain(link)
        while True:
            conditions = _conditions(stored.get(chain.trail[-1].key))
            sent = conditions | chain.headers
            try:
                response = await download(self.crawler.engine, chain.url, sent)
            except FetchError as error:
                error.origin = origin_of(chain.trail[-1].url)
                raise
            if response.status == 304 and conditions:
                return await self._reading(chain, response, None)
            if not chain.follow_location(response):
                if response.status >= 300:
                    failure = http_failure(response.status, retry_after_seconds(response))
                    failure.is_gone = response.status in _GONE and chain.trail[-1].key == link.key
                    raise failure
                if page := _page_unless_forwarded(chain, response):
                    return await self._reading(chain, response, page)
            # Another spelling of a page on the way, such as one with a last slash, is followed.
            *earlier, target = chain.trail
            if all(hop.key != target.key for hop in earlier) and not may_follow(target):
                return Reading(chain.trail, is_permanent=chain.is_permanent)

    async def _reading(
        self, chain: RedirectChain, response: Response, page: Inspection | None
    ) -> Reading:
        asked, link = chain.trail[0], chain.trail[-1]
        if page and (wall := wall_status(asked, link, page.scan, chain.is_permanent)):
            # The address tells that it is a wall; the words may tell better which.
            is_told = page.status in (*_QUESTIONS, Status.PARKED, Status.UNAVAILABLE)
            raise FetchError(page.status if is_told else wall, "it redirects to a wall")
        is_usable = not page or page.status is Status.OK
        if (
            is_usable
            and not self.options.tdm_rights
            and await self._is_reserved(link, response, page)
        ):
            raise FetchError(Status.TDM_RESERVED, "mining is reserved; see --tdm-rights")
        signals = headers(response, "Content-Signal") + headers(response, "Content-Usage")
        rules = await rules_for(self.crawler, link.url)
        may_train = rules.may_train and permissions.allows_training(signals)
        return Reading(
            chain.trail,
            page,
            is_as_stored=page is None,
            is_permanent=chain.is_permanent,
            has_moved_site=chain.has_moved_site,
            etag=_validator(response, "ETag"),
            last_modified=_validator(response, "Last-Modified"),
            may_follow=permissions.headers_allow_following(headers(response, "X-Robots-Tag")),
            may_train=may_train,
        )

    async def _is_reserved(self, link: Link, response: Response, page: Inspection | None) -> bool:
        stated = permissions.stated_reservation(
            page.scan if page else None, header(response, "TDM-Reservation")
        )
        if stated is not None:
            return stated
        origin = origin_of(link.url)
        if (rules := self._tdm_rules.get(origin)) is None:
            try:
                url = f"{origin}/.well-known/tdmrep.json"
                body = await download_file(self.crawler.engine, url, MAX_TDM_FILE_BYTES)
            except FetchError:
                body = b""
            rules = self._tdm_rules[origin] = permissions.parse_tdm_rules(body)
        return permissions.is_reserved(rules, link.path)


def _page_unless_forwarded(chain: RedirectChain, response: Response) -> Inspection | None:
    """None once the chain has moved on to where the page sends its reader."""
    if response.body.startswith(_FILE_SIGNATURES):
        raise FetchError(Status.NOT_HTML, "a file that claims to be HTML")
    link, html = chain.trail[-1], decoded(response).body
    page = inspect_page(RawPage(link.url, html))
    if page.status is Status.BOT_WALL:
        return page
    href = refresh_target(header(response, "Refresh")) or refresh_target(page.scan.refresh)
    if not href and page.status not in _QUESTIONS:
        href, possible = forwards_of(html, page.scan)
        if possible:
            page = page._replace(links=replace(page.links, hrefs=[*page.links.hrefs, *possible]))
    target = resolve(page.links.base, href) if href else None
    if not href or not target:
        return page
    # A page that reloads itself is meant to be read, unless it only came to set a cookie.
    is_reload = target.key == link.key
    if is_reload and (page.status is Status.OK or "Set-Cookie" not in response.headers):
        return page
    if page.status is Status.PARKED and target.host == link.host:
        return page
    chain.follow(response, target, page.links.base, href)
    return None


def _conditions(page: StoredPage | None) -> dict[str, str]:
    if page is None:
        return {}
    conditions = {"If-None-Match": page.etag, "If-Modified-Since": page.last_modified}
    return {name: value for name, value in conditions.items() if value}


def _validator(response: Response, name: str) -> str | None:
    """Only a value that can be stored and sent back as it came."""
    value = header(response, name)
    is_plain = value and value.isascii() and value.isprintable()
    return value if is_plain and len(value or "") <= MAX_VALIDATOR_LENGTH else None
