"""Pages, their links to other sites, and redirects."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from sqlalchemy import (
    ARRAY,
    BigInteger,
    Boolean,
    ColumnElement,
    Connection,
    Text,
    delete,
    func,
    literal,
    select,
    tuple_,
    update,
)
from sqlalchemy.dialects.postgresql import insert

from sitecensus.pipeline.addresses import site_of
from sitecensus.pipeline.html.records import RawPage
from sitecensus.pipeline.store.database import among, copy_rows
from sitecensus.pipeline.store.tables import labels, links, pages, redirects, sites
from sitecensus.pipeline.zstandard import zstd

if TYPE_CHECKING:
    from sitecensus.pipeline.html.links import Link

ROWS_PER_READ = 500
_PLAN_EACH_TIME = "set local plan_cache_mode = force_custom_plan"

PageId = tuple[int, int]
"""A site's id and a page's key."""


@dataclass(frozen=True, slots=True)
class PageContent:
    """A page in the form in which it is stored."""

    url: str
    host: str
    key: int
    body: bytes
    title: str | None
    digest: int
    version: int
    outlinks: "Sequence[Link]"
    """To other hosts, which may yet belong to the same site."""


@dataclass(frozen=True, slots=True)
class PageRow:
    """A page with its site, and how it was come by."""

    site_id: int
    site: str | None
    """Links to this site are not stored. None for a section, which adds nothing to the graph."""
    content: PageContent
    depth: int = 0
    etag: str | None = None
    last_modified: str | None = None
    may_follow: bool = True
    imported: bool = False

    @property
    def id(self) -> PageId:
        return self.site_id, self.content.key


def compress(text: str) -> bytes:
    return zstd.compress(text.encode(errors="replace"), level=1)


def decompress(body: bytes) -> str:
    return zstd.decompress(body).decode()


def read_pages(
    connection: Connection, site_ids: Iterable[int]
) -> Iterator[tuple[int, list[RawPage]]]:
    """Each site that has pages, by id, with its pages from the shallowest and then by key."""
    query = (
        select(pages.c.site_id, pages.c.url, pages.c.body, pages.c.title)
        .where(among(pages.c.site_id, site_ids))
        .order_by(pages.c.site_id, pages.c.depth, pages.c.key)
        .execution_options(yield_per=ROWS_PER_READ, binary=True)
    )
    with connection.execute(query) as result:
        for site_id, rows in groupby(result, itemgetter(0)):
            yield site_id, [RawPage(row.url, decompress(row.body), row.title) for row in rows]


def read_body(connection: Connection, page: PageId) -> str | None:
    query = select(pages.c.body).where(pages.c.site_id == page[0], pages.c.key == page[1])
    body = connection.scalar(query)
    return None if body is None else decompress(body)


def named_subdomains(connection: Connection) -> set[str]:
    """The subdomains that have labels, and so are no part of their parent."""
    names = connection.scalars(select(sites.c.name).join(labels).where(sites.c.name.like("%.%.%")))
    return {name for name in names if site_of(name) != name}


def stored_versions(connection: Connection, rows: Sequence[PageRow]) -> dict[PageId, int]:
    """The version of each of these pages that is stored already."""
    query = select(pages.c.site_id, pages.c.key, pages.c.version)
    found = connection.execute(query.where(among(pages.c.key, [row.content.key for row in rows])))
    return {(site_id, key): version for site_id, key, version in found}


def stored_twins(connection: Connection, rows: Sequence[PageRow]) -> dict[tuple[int, int], int]:
    """By site and digest, the key of the stored page that has the text of one of these."""
    digests = {(row.site_id, row.content.digest) for row in rows}
    query = select(pages.c.site_id, pages.c.digest, pages.c.key)
    found = connection.execute(query.where(among(pages.c.digest, [d for _, d in digests])))
    return {(site, digest): key for site, digest, key in found if (site, digest) in digests}


def write_pages(
    connection: Connection, rows: Sequence[PageRow], named: Collection[str]
) -> list[PageRow]:
    """Store pages that differ from each other in key and text; return the new and changed ones.

    Each replaces the stored page of its key, and any other of its site with the same text.
    """
    if not rows:
        return []
    _lock_in_order(connection, {row.site_id for row in rows})
    versions = stored_versions(connection, rows)
    changed = [row for row in rows if versions.get(row.id) != row.content.version]
    _confirm(connection, [row for row in rows if versions.get(row.id) == row.content.version])
    if not changed:
        return []
    twins = [(site_id, key) for (site_id, _), key in stored_twins(connection, changed).items()]
    _delete(connection, twins + [row.id for row in changed if row.id in versions])
    # Or the check of each row's foreign key would be planned afresh.
    connection.exec_driver_sql("set local plan_cache_mode = auto")
    copy_rows(connection, pages, _PAGE_COLUMNS, map(_page_values, changed))
    outlinks = (
        (*row.id, link.key, link.url)
        for row in changed
        for link in row.content.outlinks
        if row.site and site_of(link.host, named) != row.site
    )
    copy_rows(connection, links, ["site_id", "page_key", "target_key", "target_url"], outlinks)
    connection.exec_driver_sql(_PLAN_EACH_TIME)
    keys = [row.content.key for row in changed if row.site]
    connection.execute(delete(redirects).where(among(redirects.c.key, keys)))
    _raise_revisions(connection, {row.site_id for row in changed})
    return changed


def touch_pages(connection: Connection, unchanged: Collection[PageId]) -> None:
    """Note that these pages are still as stored."""
    if unchanged:
        these = update(pages).where(_pages_among(unchanged))
        connection.execute(these.values(fetched_at=func.now()))


def doubt_pages(
    connection: Connection, doubted: Collection[PageId], cleared: Collection[PageId]
) -> None:
    for ids, since in [
        (doubted, func.coalesce(pages.c.doubted_since, func.now())),
        (cleared, None),
    ]:
        if ids:
            connection.execute(update(pages).where(_pages_among(ids)).values(doubted_since=since))


def delete_pages(connection: Connection, gone: Collection[PageId]) -> None:
    if gone:
        _raise_revisions(connection, _delete(connection, gone))


def write_redirects(connection: Connection, targets: Mapping[int, int]) -> None:
    """Record where keys lead, in place of where they led before."""
    moves = sorted((key, target) for key, target in targets.items() if key != target)
    if not moves:
        return
    rows = insert(redirects).from_select(["key", "target_key"], select(_unnest(moves)))
    newest = {"target_key": rows.excluded.target_key}
    connection.execute(rows.on_conflict_do_update(index_elements=["key"], set_=newest))


def use_indexes(connection: Connection) -> None:
    """For this transaction. Statistics and cached plans lag far behind a table being filled."""
    connection.exec_driver_sql("set local enable_seqscan = off")
    connection.exec_driver_sql(_PLAN_EACH_TIME)


def _lock_in_order(connection: Connection, site_ids: Iterable[int]) -> None:
    """Always in the order of their ids, so that two writers queue rather than deadlock."""
    query = select(sites.c.id).where(among(sites.c.id, site_ids)).order_by(sites.c.id)
    connection.execute(query.with_for_update(key_share=True))


_CONTENT_COLUMNS = ("key", "url", "host", "body", "title", "digest", "version")
_ROW_COLUMNS = ("site_id", "depth", "etag", "last_modified", "may_follow", "imported")
_PAGE_COLUMNS = (*_ROW_COLUMNS, *_CONTENT_COLUMNS)


def _page_values(row: PageRow) -> tuple[Any, ...]:
    content = (getattr(row.content, name) for name in _CONTENT_COLUMNS)
    return *(getattr(row, name) for name in _ROW_COLUMNS), *content


def _confirm(connection: Connection, unchanged: Sequence[PageRow]) -> None:
    """A page that came again is fresh. One that was fetched is the crawler's from now on."""
    touch_pages(connection, [row.id for row in unchanged if row.imported])
    fetched = [(*r.id, r.etag, r.last_modified, r.may_follow) for r in unchanged if not r.imported]
    if fetched:
        new = _unnest(fetched, (BigInteger, BigInteger, Text, Text, Boolean))
        these = update(pages).where(pages.c.site_id == new.c[0], pages.c.key == new.c[1])
        these = these.where(among(pages.c.key, [row[1] for row in fetched]))
        these = these.values(etag=new.c[2], last_modified=new.c[3], may_follow=new.c[4])
        connection.execute(these.values(imported=False, fetched_at=func.now()))


def _delete(connection: Connection, gone: Collection[PageId]) -> set[int]:
    if not gone:
        return set()
    sources = tuple_(links.c.site_id, links.c.page_key).in_(select(_unnest(gone)))
    connection.execute(delete(links).where(among(links.c.site_id, dict(gone)), sources))
    deleted = delete(pages).where(_pages_among(gone)).returning(pages.c.site_id)
    return set(connection.scalars(deleted))


def _raise_revisions(connection: Connection, site_ids: Collection[int]) -> None:
    these = update(sites).where(among(sites.c.id, site_ids))
    connection.execute(these.values(revision=sites.c.revision + 1))


def _pages_among(ids: Collection[PageId]) -> ColumnElement[bool]:
    """The first test is one that an index answers, whatever join the planner picks."""
    has_key = among(pages.c.key, [key for _, key in ids])
    return has_key & tuple_(pages.c.site_id, pages.c.key).in_(select(_unnest(ids)))


def _unnest(rows: Collection[Sequence[Any]], types: Sequence[Any] = (BigInteger,) * 2) -> Any:
    """Rows as a table, sent as one array a column."""
    arrays = [literal([row[at] for row in rows], ARRAY(kind)) for at, kind in enumerate(types)]
    names = [f"column_{at}" for at in range(len(types))]
    return func.unnest(*arrays).table_valued(*names).render_derived()
