"""Removing what is old or unwanted."""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, func, or_, select

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.settings import Settings
from sitecensus.pipeline.store.database import among
from sitecensus.pipeline.store.documents import BETWEEN_TASKS
from sitecensus.pipeline.store.sites import refresh_after_change, site_ids
from sitecensus.pipeline.store.tables import (
    documents,
    links,
    page_weights,
    pages,
    redirects,
    sites,
    stage_outputs,
)
from sitecensus.pipeline.store.turns import begin_bulk_change

MAX_DAYS = 1_000_000


class Cleared(NamedTuple):
    pages: int
    results: int


def clear_by_age(
    connection: Connection, pages_days: float | None, results_days: float | None
) -> Cleared:
    """An age that is not given comes from the settings; without one, that kind is kept."""
    settings = Settings()
    pages_days = settings.keep_pages_days if pages_days is None else pages_days
    results_days = settings.keep_results_days if results_days is None else results_days
    if pages_days is None and results_days is None:
        raise InputError("clear", "give an age in days, for pages or for results")
    if min(pages_days or 0, results_days or 0) < 0:
        raise InputError("clear", "an age cannot be negative")
    if not all((days or 0) <= MAX_DAYS for days in (pages_days, results_days)):
        raise InputError("clear", f"an age is at most {MAX_DAYS:,} days")
    begin_bulk_change(connection)
    return Cleared(
        0 if pages_days is None else _clear_pages(connection, pages_days),
        0 if results_days is None else _clear_results(connection, results_days),
    )


def _clear_pages(connection: Connection, older_than_days: float) -> int:
    """Delete pages that were last fetched, confirmed or imported before then, and their text."""
    old = delete(pages).where(pages.c.fetched_at < func.now() - timedelta(older_than_days))
    gone = old.returning(pages.c.site_id).cte()
    counts = dict(
        connection.execute(select(gone.c.site_id, func.count()).group_by(gone.c.site_id)).all()
    )
    refresh_after_change(connection, counts)
    connection.execute(delete(stage_outputs).where(among(stage_outputs.c.site_id, counts)))
    return sum(counts.values())


def _clear_results(connection: Connection, older_than_days: float) -> int:
    """Delete pruned text, term counts and what killed runs left. All can be made again."""
    before = func.now() - timedelta(older_than_days)
    outputs = delete(stage_outputs).where(stage_outputs.c.created_at < before)
    left = delete(documents).where(
        documents.c.kind.startswith(BETWEEN_TASKS), documents.c.created_at < before
    )
    return connection.execute(outputs).rowcount + connection.execute(left).rowcount


def forget_sites(connection: Connection, names: Collection[str]) -> list[str]:
    """Delete sites under all their names, with their pages, links, labels and scores."""
    begin_bulk_change(connection)
    named = among(sites.c.id, site_ids(connection, names).values())
    ids = connection.scalars(select(func.coalesce(sites.c.alias_of, sites.c.id)).where(named)).all()
    # The links and weights on a section's addresses are its site's.
    keys = select(pages.c.key).join(sites).where(among(sites.c.id, ids))
    keys = keys.where(sites.c.section_of.is_(None), ~_is_also_kept_outside(ids))
    known = keys.cte(recursive=True)
    known = known.union(select(redirects.c.key).join(known, known.c.key == redirects.c.target_key))
    addresses = connection.scalars(select(known)).all()
    connection.execute(delete(page_weights).where(among(page_weights.c.key, addresses)))
    connection.execute(delete(links).where(among(links.c.target_key, addresses)))
    connection.execute(delete(redirects).where(among(redirects.c.key, addresses)))
    family = delete(sites).where(or_(among(sites.c.id, ids), among(sites.c.alias_of, ids)))
    return sorted(connection.scalars(family.returning(sites.c.name)))


def _is_also_kept_outside(site_ids: Collection[int]) -> ColumnElement[bool]:
    """Whether another site has the page too, as a domain may have those of its subdomain."""
    copy, holder = pages.alias(), sites.alias()
    return exists().where(
        copy.c.key == pages.c.key,
        copy.c.site_id == holder.c.id,
        holder.c.section_of.is_(None),
        ~among(func.coalesce(holder.c.alias_of, holder.c.id), site_ids),
    )
