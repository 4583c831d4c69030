"""Finding the stored pages that a typed site, section or page address stands for.

What was crawled for the entry itself answers for it. Until such a crawl gives pages, a section or
a subdomain borrows the pages that its site has there.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any
from urllib.parse import unquote, urlsplit

from sqlalchemy import ARRAY, Connection, Engine, Row, Text, any_, bindparam, func, select

from sitecensus.pipeline.addresses import as_url, host_of, is_app_id, site_of
from sitecensus.pipeline.html.links import links_of
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.html.scan import scan_page
from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.database import among
from sitecensus.pipeline.store.leases import (
    has_more_to_read,
    is_welcome,
    is_worth_a_retry,
    named_link,
    row_name,
)
from sitecensus.pipeline.store.pages import read_body
from sitecensus.pipeline.store.tables import pages, redirects, sites

_Row = Row[*tuple[Any, ...]]
_SPEAKS_FOR_ITSELF = (Status.OK, Status.PARTIAL, Status.UNFINISHED, Status.NOT_FOUND)
_named = sites.alias()
_SITES = select(
    _named.c.name,
    *sites.c["id", "status", "wanted", "queued", "page_budget"],
    is_welcome.label("is_welcome"),
    is_worth_a_retry.label("is_worth_a_retry"),
).join(sites, sites.c.id == func.coalesce(_named.c.alias_of, _named.c.id))
_SITES = _SITES.where(_named.c.name == any_(bindparam("names", type_=ARRAY(Text))))


@dataclass(frozen=True, slots=True)
class StoredEntry:
    entry: str
    status: Status
    site_id: int | None = None
    """The site or section whose pages answer."""
    subdomain: str = ""
    """With `path` and `query`, set where only some of those pages answer."""
    path: str = ""
    query: str = ""
    is_queued: bool = False
    """Whether the entry awaits a crawler, or has one."""
    needs_crawl: bool = False
    """Whether a crawl now might give it an answer, or complete the one that it has."""

    @property
    def is_borrowed(self) -> bool:
        return bool(self.subdomain or self.path or self.query)

    def covers(self, url: str) -> bool:
        """Whether a page of the site is the one named, or lies below it."""
        if self.subdomain and not f".{host_of(url)}".endswith(f".{self.subdomain}"):
            return False
        path, query = _path_and_query(url)
        if self.query:
            return (path, query) == (self.path, self.query)
        return f"{path}/".startswith(f"{self.path}/")


def find_entries(connection: Connection, entries: Sequence[str]) -> list[StoredEntry]:
    """One for each entry. Moved sites and redirected pages are followed."""
    named, stored = list(map(_names, entries)), dict[str, _Row]()

    def load(names: Iterable[str]) -> None:
        if wanted := list(set(names) - stored.keys()):
            stored.update((row.name, row) for row in connection.execute(_SITES, {"names": wanted}))

    load(chain.from_iterable(named))
    # The list of public suffixes is slow to load, and only an entry without pages may borrow.
    domains = {
        site: site_of(site) for own, site in filter(None, named) if _may_borrow(stored.get(own))
    }
    load(domains.values())
    lenders = _Lenders(connection)
    return [
        _find(entry, lenders, names[1], *map(stored.get, (*names, domains.get(names[1], ""))))
        if names
        else StoredEntry(entry, Status.INVALID_SITE)
        for entry, names in zip(entries, named, strict=True)
    ]


def entries_to_crawl(
    engine: Engine, entries: Sequence[str], budget: int | None = None
) -> list[str]:
    """With a `budget`, also those that have not been read so far."""
    with engine.connect() as connection:
        found, short = find_entries(connection, entries), set[int]()
        if budget:
            asked = among(sites.c.id, [one.site_id for one in found if one.site_id])
            short.update(
                connection.scalars(select(sites.c.id).where(asked, has_more_to_read(budget)))
            )
    return [one.entry for one in found if one.needs_crawl or one.site_id in short]


def _find(entry: str, lenders: "_Lenders", name: str, *rows: _Row | None) -> StoredEntry:
    own, site, domain = rows
    if is_app_id(entry) and not (own and Status(own.status).has_answer):
        return StoredEntry(entry, Status.INVALID_SITE)
    if own and own.status != Status.NOT_CRAWLED:
        needs_crawl = own.status != Status.OK or bool(own.is_worth_a_retry)
        found = StoredEntry(entry, Status(own.status), own.id, needs_crawl=needs_crawl)
    else:
        found = StoredEntry(entry, _never_tried(site), needs_crawl=True)
    if _may_borrow(own):
        lender = next((r for r in (site, domain) if r and Status(r.status).has_answer), None)
        borrowed = lenders.borrow(entry, name, lender) if lender else None
        if borrowed and (borrowed.status.has_answer or found.status is Status.NOT_CRAWLED):
            found = borrowed
    is_queued = own and site and own.queued and site.is_welcome
    return replace(found, is_queued=True) if is_queued else found


def _may_borrow(own: _Row | None) -> bool:
    return not own or own.status not in _SPEAKS_FOR_ITSELF


def _names(entry: str) -> tuple[str, ...]:
    """The names of an entry's own row and of its site."""
    if not (site := named_site(entry)):
        return ()
    return row_name(site, None if entry == site else named_link(entry)), site


def _never_tried(site: _Row | None) -> Status:
    """A section that was never tried shares its site's failure. A subdomain does not."""
    if site and not site.is_welcome:
        return Status.RATE_LIMITED
    status = Status(site.status) if site else Status.NOT_CRAWLED
    return Status.NOT_CRAWLED if status.has_answer else status


class _Lenders:
    """The sites whose pages answer for a part of them."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._urls: dict[int, dict[int, str]] = {}

    def borrow(self, entry: str, site: str, lender: _Row) -> StoredEntry | None:
        """None if the lender has no page there."""
        if lender.id not in self._urls:
            query = select(pages.c.key, pages.c.url).where(pages.c.site_id == lender.id)
            self._urls[lender.id] = dict(self._connection.execute(query).all())
        urls, link = self._urls[lender.id], named_link(entry)
        key = link and link.key
        if key not in urls:
            key = self._connection.scalar(select(redirects.c.target_key).filter_by(key=key))
        url = urls.get(key or 0) or (link.url if link else as_url(entry.strip()))
        subdomain = "" if lender.name == site else site
        status = Status(lender.status)
        # A site that was only imported is never fetched unless it is named itself.
        part = StoredEntry(
            entry, status, lender.id, subdomain, *_path_and_query(url), needs_crawl=lender.wanted
        )
        if not any(map(part.covers, urls.values())):
            return None
        # A crawl that had room to spare has read all that it could find.
        if 0 < lender.page_budget <= len(urls) and not self._is_all_stored(part, lender.id, key):
            return replace(part, status=Status.UNFINISHED)
        return part

    def _is_all_stored(self, part: StoredEntry, site_id: int, key: int | None) -> bool:
        """Whether the named page is stored, with all that it links to below itself."""
        urls = self._urls[site_id]
        if key is None or key not in urls:
            return False
        page = RawPage(urls[key], read_body(self._connection, (site_id, key)) or "")
        return not any(
            link.key not in urls and link.host == host_of(page.url) and part.covers(link.url)
            for link in links_of(scan_page(page), page.url).resolved()
            if "?" not in link.url
        )


def _path_and_query(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return unquote(parts.path).rstrip("/"), unquote(parts.query)
