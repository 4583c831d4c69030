"""The queue of sites, which any number of crawlers share by leasing one site each at a time.

A section is queued by its own row, and crawled under the lease of its site.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlsplit

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    column,
    exists,
    func,
    or_,
    select,
    table,
    text,
    update,
)

from sitecensus.pipeline.addresses import as_url, host_of, site_name
from sitecensus.pipeline.html.links import Link, resolve
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.database import among
from sitecensus.pipeline.store.sites import ensure_sites
from sitecensus.pipeline.store.tables import pages, sites
from sitecensus.pipeline.store.turns import giving_way

LEASE = timedelta(seconds=60)
# A little under a day, so that a nightly run finds the failures of the night before.
RETRY_INTERVAL = timedelta(hours=20)

is_welcome = func.coalesce(sites.c.retry_at, func.now()) <= func.now()
"""False until a site's Retry-After has passed. It and its sections wait so long."""
is_worth_a_retry = sites.c.retry_at.is_not(None) & (
    sites.c.crawled_at < func.now() - RETRY_INTERVAL
)
whole_site_id = func.coalesce(sites.c.section_of, sites.c.id)

_ENQUEUE = text(
    """
    update sites set
        queued = sites.queued or not sites.wanted
            or (sites.section_of is not null and sites.status != 'ok'),
        wanted = true,
        for_estimate = :for_estimate and (sites.for_estimate or not sites.wanted),
        rank = coalesce(sites.rank, new.rank),
        start_url = coalesce(new.start_url, sites.start_url),
        section_of = nullif(new.site_id, new.id)
    from json_to_recordset(cast(:rows as json))
        new(id bigint, site_id bigint, rank int, start_url text)
    where sites.id = new.id and (
        not sites.wanted or sites.status != 'ok' or new.start_url is not null
    )
    """
)


@dataclass(frozen=True)
class Due:
    """Which finished sites to crawl again."""

    refresh_days: float
    max_pages: int
    retry_failed: bool
    lifted: Collection[Status]
    """The refusals that this crawl's options would not meet."""


@dataclass
class _Listed:
    site: str
    rank: int
    start_url: str | None = None


def enqueue(engine: Engine, entries: Iterable[str], for_estimate: bool = False) -> dict[str, int]:
    """Mark sites and sections as wanted, and queue the new ones and the sections that gave no page.

    Returns the id of each by name, in the order given. Entries that name no site are left out.
    Once a site has been asked for other than `for_estimate`, it is always read in full.
    """
    listed = _parse(entries)

    def mark(connection: Connection) -> dict[str, int]:
        ids = ensure_sites(connection, listed.keys() | {entry.site for entry in listed.values()})
        rows = [
            vars(entry) | {"id": ids[name], "site_id": ids[entry.site]}
            for name, entry in listed.items()
        ]
        connection.execute(_ENQUEUE, {"rows": json.dumps(rows), "for_estimate": for_estimate})
        if not for_estimate:
            own = [ids[name] for name in listed]
            in_full = among(sites.c.id, {*own, *_new_homes(connection, own)}) & sites.c.for_estimate
            connection.execute(update(sites).where(in_full).values(for_estimate=False))
        return {name: ids[name] for name in listed}

    return giving_way(engine, mark)


def named_link(entry: str) -> Link | None:
    """The address that the crawler takes a typed entry for."""
    url = as_url(entry.strip())
    return resolve(url, url)


def row_name(site: str, link: Link | None) -> str:
    """A site's own name for its front page, and otherwise that name with the path and query."""
    return site + link.path if link and link.path != "/" else site


def has_more_to_read(max_pages: int) -> ColumnElement[bool]:
    """Whether a site stopped early, or filled a smaller budget."""
    stored = select(func.count()).where(pages.c.site_id == sites.c.id).scalar_subquery()
    has_filled = sites.c.page_budget.between(1, max_pages - 1) & (stored >= sites.c.page_budget)
    return sites.c.stopped_early | ((sites.c.status == Status.OK) & has_filled)


def queue_due(connection: Connection, due: Due, site_ids: Collection[int] | None) -> None:
    """Queue what is stale or worth a retry, among some sites or else among all that are wanted."""
    has_failed = sites.c.status != Status.OK
    reasons = [
        sites.c.crawled_at.is_(None),
        sites.c.crawled_at <= func.now() - timedelta(days=due.refresh_days),
        is_worth_a_retry,
        ~sites.c.for_estimate & has_more_to_read(due.max_pages),
    ]
    if site_ids is not None:  # Someone is waiting for an answer, so do not wait a day.
        reasons.append(sites.c.retry_at.is_not(None) & has_failed)
    if due.retry_failed:
        reasons.append(has_failed | (sites.c.detail.is_not(None) & sites.c.alias_of.is_(None)))
    for refusal in due.lifted:
        # A site that kept its old pages is ok, with the refusal in its detail.
        reasons += [sites.c.status == refusal, sites.c.detail.contains(refusal)]
    chosen = select(sites.c.id).where(sites.c.wanted, ~sites.c.queued, is_welcome, or_(*reasons))
    if site_ids is not None:
        chosen = chosen.where(among(sites.c.id, {*site_ids, *_new_homes(connection, site_ids)}))
    ids = connection.scalars(chosen.order_by(sites.c.id).with_for_update(key_share=True)).all()
    connection.execute(update(sites).where(among(sites.c.id, ids)).values(queued=True))


def queued_ids(connection: Connection, site_ids: Sequence[int] | None = None) -> list[int]:
    """The sites to lease for these sites and sections, and for those they moved to; or for all."""
    query = select(whole_site_id).where(sites.c.queued).order_by(sites.c.rank, sites.c.id)
    if site_ids is not None:
        listed = [*site_ids, *_new_homes(connection, site_ids)]
        query = query.where(with_sections(listed))
    queued = dict.fromkeys(connection.scalars(query))
    resting = select(sites.c.id).where(among(sites.c.id, queued), ~is_welcome)
    for site_id in connection.scalars(resting):
        del queued[site_id]
    return list({site_id: None for site_id in site_ids or () if site_id in queued} | queued)


def with_sections(site_ids: Collection[int]) -> ColumnElement[bool]:
    return among(sites.c.id, site_ids) | among(sites.c.section_of, site_ids)


def lease(connection: Connection, owner: str, site_ids: Collection[int]) -> list[int]:
    """Lease those of the sites that are free, and queued themselves or by a section.

    `owner` is the crawler's `application_name`, so a killed crawler's leases end with its
    connection. They also run out, for a machine that falls silent with its connection open.
    """
    sessions, section = table("pg_stat_activity", column("application_name")), sites.alias()
    is_held = (
        (sites.c.lease_owner != owner)
        & (sites.c.lease_until > func.now())
        & exists().where(sessions.c.application_name == sites.c.lease_owner)
    )
    has_work = sites.c.queued | exists().where(section.c.section_of == sites.c.id, section.c.queued)
    free = select(sites.c.id).where(
        among(sites.c.id, site_ids), has_work, is_welcome, is_held.is_not(True)
    )
    ids = list(connection.scalars(free.with_for_update(key_share=True, skip_locked=True)))
    these = update(sites).where(among(sites.c.id, ids))
    connection.execute(these.values(lease_owner=owner, lease_until=func.now() + LEASE))
    return ids


def renew(connection: Connection, owner: str, site_ids: Collection[int]) -> set[int]:
    """Lock and return those of the sites that `owner` still holds, and keep them held."""
    held = select(sites.c.id).where(among(sites.c.id, site_ids), sites.c.lease_owner == owner)
    ids = set(connection.scalars(held.order_by(sites.c.id).with_for_update(key_share=True)))
    ageing = among(sites.c.id, ids) & (sites.c.lease_until < func.now() + LEASE * 0.75)
    connection.execute(update(sites).where(ageing).values(lease_until=func.now() + LEASE))
    return ids


def release(connection: Connection, site_ids: Collection[int]) -> None:
    if site_ids:
        these = update(sites).where(among(sites.c.id, site_ids))
        connection.execute(these.values(lease_owner=None, lease_until=None))


def _new_homes(connection: Connection, site_ids: Collection[int]) -> Sequence[int]:
    moved = among(sites.c.id, site_ids) & sites.c.alias_of.is_not(None)
    return connection.scalars(select(sites.c.alias_of).where(moved)).all()


def _parse(entries: Iterable[str]) -> dict[str, _Listed]:
    listed: dict[str, _Listed] = {}
    for rank, typed in enumerate(map(str.strip, entries), 1):
        try:
            site = site_name(typed)
        except ValueError:
            continue
        url = as_url(typed)
        link = named_link(typed) if typed != site else None
        entry = listed.setdefault(row_name(site, link), _Listed(site, rank))
        if link and (url == typed or link.host != site):
            entry.start_url = entry.start_url or f"{urlsplit(url).scheme}://{host_of(url)}"
    return listed
