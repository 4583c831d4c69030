"""What a crawler needs to know before it visits a site, and what it leaves behind."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select, text, update

from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.database import among
from sitecensus.pipeline.store.leases import whole_site_id, with_sections
from sitecensus.pipeline.store.pages import delete_pages, doubt_pages
from sitecensus.pipeline.store.sites import ensure_sites
from sitecensus.pipeline.store.tables import pages, redirects, sites

# A site that another has just moved to stays put, or two could send the crawler back and forth.
SETTLING_TIME = timedelta(hours=1)
# Longer than an outage. A loss that visits still see after this time is taken as meant.
CONFIRMATION_TIME = timedelta(days=7)
# The rest of a site's queued sections wait for its next lease.
MAX_SECTIONS_PER_LEASE = 1000

_FINISH = text(
    """
    update sites set
        status = case
            when not has_pages or new.alias_of is not null then new.status
            when sites.status in ('unfinished', 'partial') and new.status != 'ok' then 'partial'
            else 'ok' end,
        detail = new.detail,
        alias_of = case when new.status = 'ok' then new.alias_of else sites.alias_of end,
        crawled_at = now(),
        page_budget = case
            when new.stopped_early_at is not null then new.stopped_early_at
            when sites.stopped_early and not is_complete then sites.page_budget
            else greatest(sites.page_budget, :max_pages) end,
        stopped_early = new.stopped_early_at is not null or sites.stopped_early and not is_complete,
        retry_at = greatest(
            now() + new.retry_after * interval '1 second',
            case when sites.retry_at > now() then sites.retry_at end
        ),
        may_train = coalesce(new.may_train, sites.may_train),
        -- A full crawl may have been asked for meanwhile.
        queued = new.stopped_early_at is not null and not sites.for_estimate
    from json_to_recordset(cast(:rows as json))
        new(
            id bigint, status text, detail text, alias_of bigint, retry_after real, may_train bool,
            stopped_early_at int
        ),
        lateral (select new.status = 'ok' and new.retry_after is null as is_complete) visit,
        lateral (select exists (select from pages where site_id = new.id) as has_pages) stored
    where sites.id = new.id
    """
)


class StoredPage(NamedTuple):
    url: str
    digest: int
    etag: str | None
    last_modified: str | None
    imported: bool
    may_follow: bool
    is_fresh: bool
    is_doubted: bool
    """Whether a visit found it lost, and none since has found it whole."""
    is_protected: bool
    """False once it has been doubted for so long that its loss is confirmed."""


@dataclass(frozen=True)
class Assignment:
    """A site or section to crawl, with what is stored of it."""

    site_id: int
    site: str
    path: str
    """A section's, with any query. Empty for the whole site."""
    status: Status
    start_url: str | None
    page_limit: int
    """How many pages it may hold before old ones make way."""
    may_move: bool
    for_estimate: bool
    """Whether the crawl may stop once the answer is known."""
    pages: dict[int, StoredPage] = field(default_factory=dict)
    """By key, the most recently fetched first."""
    redirects: dict[int, int] = field(default_factory=dict)
    """The keys that lead to those pages."""


class Move(NamedTuple):
    site: str
    origin: str


@dataclass(frozen=True)
class CrawlOutcome:
    """How a visit ended. A site that has pages stays ok after a failure, or else is partial."""

    site_id: int
    status: Status
    detail: str | None = None
    retry_after_seconds: float | None = None
    moved_to: Move | None = None
    may_train: bool | None = None
    """None where the visit did not learn it."""
    stopped_early_at: int | None = None
    """The pages that were enough for an estimate."""
    gone: Collection[int] = ()
    """The keys of pages to delete."""
    doubted: Collection[int] = ()
    """The keys of pages that seem lost, and stay for now."""
    cleared: Collection[int] = ()
    """The keys of doubted pages that were found whole."""


def read_assignments(
    connection: Connection, site_ids: Sequence[int], refresh_days: float, max_pages: int
) -> dict[int, list[Assignment]]:
    """What is queued of each site, its sections before the whole, in the order of `site_ids`."""
    old = sites.alias()
    just_moved_here = exists().where(
        old.c.alias_of == sites.c.id, old.c.crawled_at > func.now() - SETTLING_TIME
    )
    query = select(sites, whole_site_id.label("whole"), just_moved_here.label("is_settling"))
    query = query.where(with_sections(site_ids), sites.c.queued)
    by_site: dict[int, list[Assignment]] = {site_id: [] for site_id in site_ids}
    for row in connection.execute(query.order_by(sites.c.section_of.nulls_last(), sites.c.rank)):
        if len(by_site[row.whole]) < MAX_SECTIONS_PER_LEASE:
            site, slash, path = row.name.partition("/")
            rules = max(row.page_budget, max_pages), not row.is_settling, row.for_estimate
            by_site[row.whole].append(
                Assignment(row.id, site, slash + path, Status(row.status), row.start_url, *rules)
            )
    found = {one.site_id: one for assignments in by_site.values() for one in assignments}
    stored = select(
        *pages.c["site_id", "key", "url", "digest", "etag", "last_modified"],
        *pages.c["imported", "may_follow"],
        ~pages.c.imported & (pages.c.fetched_at > func.now() - timedelta(days=refresh_days)),
        pages.c.doubted_since.is_not(None),
        func.coalesce(pages.c.doubted_since, func.now()) > func.now() - CONFIRMATION_TIME,
    ).order_by(pages.c.fetched_at.desc(), pages.c.key)
    for site_id, key, *page in connection.execute(stored.where(among(pages.c.site_id, found))):
        found[site_id].pages[key] = StoredPage._make(page)
    leading = select(pages.c.site_id, redirects).join(pages, pages.c.key == redirects.c.target_key)
    # Redirects are recorded by crawls of whole sites, which must not steer a section's.
    for site_id, key, target in connection.execute(
        leading.where(among(pages.c.site_id, found.keys() & by_site.keys()))
    ):
        found[site_id].redirects[key] = target
    return by_site


def mark_unfinished(connection: Connection, site_ids: Collection[int]) -> None:
    """With a first crawl's pages, so that no reader finds them without the mark."""
    if site_ids:
        is_new = sites.c.status.not_in([Status.OK, Status.PARTIAL, Status.UNFINISHED])
        these = update(sites).where(among(sites.c.id, site_ids), is_new)
        connection.execute(these.values(status=Status.UNFINISHED, detail=None))


def finish(connection: Connection, outcomes: Sequence[CrawlOutcome], max_pages: int) -> None:
    """Record outcomes. The caller holds the sites' rows."""
    if not outcomes:
        return
    delete_pages(connection, [(done.site_id, key) for done in outcomes for key in done.gone])
    doubted = [(done.site_id, key) for done in outcomes for key in done.doubted]
    doubt_pages(connection, doubted, [(d.site_id, key) for d in outcomes for key in d.cleared])
    new_homes = ensure_sites(connection, {done.moved_to.site for done in outcomes if done.moved_to})
    rows = [
        {
            "id": done.site_id,
            "status": done.status,
            "detail": done.detail,
            "alias_of": done.moved_to and new_homes[done.moved_to.site],
            "retry_after": done.retry_after_seconds,
            "may_train": done.may_train,
            "stopped_early_at": done.stopped_early_at,
        }
        for done in outcomes
    ]
    connection.execute(_FINISH, {"rows": json.dumps(rows), "max_pages": max_pages})
    for done in outcomes:
        if done.moved_to:
            _merge(connection, done.site_id, new_homes[done.moved_to.site], done.moved_to.origin)
    if waiting := [done.site_id for done in outcomes if done.retry_after_seconds]:
        _share_wait(connection, waiting)
    _share_status(connection, [done.site_id for done in outcomes])


def make_alias(connection: Connection, old_id: int, home_id: int) -> None:
    """Point a moved site, and those that had moved to it, at its new home."""
    aliases = (sites.c.alias_of == old_id) | (sites.c.id == old_id)
    connection.execute(update(sites).where(aliases).values(alias_of=home_id))
    connection.execute(update(sites).where(sites.c.id == home_id).values(alias_of=None))
    _share_status(connection, [home_id])


def _merge(connection: Connection, old_id: int, home_id: int, origin: str) -> None:
    """Make a moved site an alias, and have its new home crawled unless that has its own pages."""
    home = connection.execute(select(sites).where(sites.c.id == home_id).with_for_update()).one()
    make_alias(connection, old_id, home_id)
    for_estimate = connection.scalar(select(sites.c.for_estimate).where(sites.c.id == old_id))
    this = update(sites).where(sites.c.id == home_id)
    this = this.values(for_estimate=for_estimate and (home.for_estimate or not home.wanted))
    # It has just served a page, whatever it did before.
    is_unread = home.alias_of is not None or home.status != Status.OK
    if is_unread or (home.stopped_early and not for_estimate):
        connection.execute(this.values(wanted=True, start_url=origin, queued=True))
    elif home.wanted:
        connection.execute(this)


def _share_wait(connection: Connection, site_ids: Collection[int]) -> None:
    """A Retry-After that a section met holds for its whole site."""
    section = sites.alias()
    wholes = update(sites).where(among(section.c.id, site_ids), section.c.section_of == sites.c.id)
    connection.execute(wholes.values(retry_at=func.greatest(sites.c.retry_at, section.c.retry_at)))


def _share_status(connection: Connection, site_ids: Collection[int]) -> None:
    """An alias is as its new home is."""
    home = sites.alias()
    touched = among(sites.c.id, site_ids) | among(sites.c.alias_of, site_ids)
    aliases = update(sites).where(touched, sites.c.alias_of == home.c.id)
    connection.execute(aliases.values(status=home.c.status))
