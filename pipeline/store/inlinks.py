"""The link graph between sites, and page weights from outside."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from psycopg.errors import LockNotAvailable
from sqlalchemy import Connection, delete, exists, func, insert, select, text
from sqlalchemy.exc import DBAPIError

from sitecensus.pipeline.addresses import page_key
from sitecensus.pipeline.store.database import among, copy_rows, take_lock
from sitecensus.pipeline.store.stage_outputs import IDS, IS_FRESH, Stage
from sitecensus.pipeline.store.tables import (
    links,
    page_weights,
    pages,
    redirects,
    sites,
    stale_inlinks,
)

# A page is known by its own address and by those that lead to it; `union` ends any loop. The
# planner cannot size a recursion and would read every link, so `offset 0` forces the indexes.
_INLINKS = text("""
    with recursive addresses as (
        select site_id, key, key as address from pages where site_id = any(:site_ids)
        union
        select site_id, addresses.key, earlier.key from addresses,
        lateral (select key from redirects where target_key = address offset 0) earlier
        where exists (select from redirects)
    ),
    weights as (
        select addresses.site_id, key, count(distinct page_key),
            false as is_imported
        from addresses,
        lateral (select site_id, page_key from links where target_key = address offset 0) link
        where (link.site_id, addresses.site_id) not in (
            select id, alias_of from sites where alias_of = any(:site_ids)
        ) and link.site_id != addresses.site_id
        group by 1, 2
        union all
        select site_id, key, sum(weight), true from addresses,
        lateral (select weight from page_weights where key = address offset 0) imported
        where exists (select from page_weights)
        group by 1, 2
    )
    select site_id, (select url from pages where (site_id, key) = (weights.site_id, weights.key)),
        count, is_imported
    from weights
""")


_CHANGING = "sitecensus links"
_IS_NOTED = exists().where(stale_inlinks.c.site_id == sites.c.id)
_OUTDATED = select(sites.c.id).where(sites.c.revision > 0, ~IS_FRESH | _IS_NOTED).order_by("id")
_OUTDATED_AMONG = _OUTDATED.where(sites.c.id == IDS)


def outdated_shards(
    connection: Connection, stage: Stage, site_ids: Collection[int] | None, size: int
) -> list[list[int]]:
    """Of these sites, or of all, those whose output no longer fits their pages and inlinks."""
    query = _OUTDATED if site_ids is None else _OUTDATED_AMONG
    ids = list(connection.scalars(query, vars(stage) | {"ids": list(site_ids or ())}))
    return [ids[start : start + size] for start in range(0, len(ids), size)]


def inlink_counts(connection: Connection, site_ids: Collection[int]) -> dict[int, dict[str, float]]:
    """For each site, the pages that other sites link to, and from how many pages.

    Where a site has imported weights they replace its counts, since the two have no common scale.
    """
    _await_link_changes(connection)
    # First, so that a change from now on is noted again.
    connection.execute(delete(stale_inlinks).where(among(stale_inlinks.c.site_id, site_ids)))
    counted: dict[int, dict[str, float]] = defaultdict(dict)
    imported: dict[int, dict[str, float]] = defaultdict(dict)
    for site_id, url, weight, is_imported in connection.execute(
        _INLINKS, {"site_ids": list(site_ids)}
    ):
        (imported if is_imported else counted)[site_id][url] = weight
    return {**counted, **imported}


def begin_link_changes(connection: Connection) -> None:
    """Make counts wait for this short transaction.

    The triggers cannot note a site whose page another crawler is storing at the same time.
    """
    take_lock(connection, _CHANGING, is_exclusive=False)


def _await_link_changes(connection: Connection) -> None:
    with connection.begin_nested() as wait:
        # A crawler that hangs in the middle of a transaction must not hold up every estimate.
        connection.exec_driver_sql("set local lock_timeout = '5s'")
        try:
            take_lock(connection, _CHANGING)
        except DBAPIError as error:
            if not isinstance(error.orig, LockNotAvailable):
                raise
        wait.rollback()


def outdate_crawled_meanwhile(connection: Connection) -> None:
    """At the end of a long transaction that stores links, which others' counts could not see.

    The triggers have missed the sites whose pages were stored only after the links to them.
    """
    is_crawled = sites.c.queued | (sites.c.crawled_at >= func.now())
    since = select(sites.c.id).where(is_crawled, sites.c.revision > 0)
    connection.execute(insert(stale_inlinks).from_select(["site_id"], since))


def save_page_weights(connection: Connection, weights: Mapping[str, float]) -> list[int]:
    """Store weights by address. Returns the site of each stored page that they reach."""
    by_key: dict[int, float] = defaultdict(float)
    for url, weight in weights.items():
        by_key[page_key(url)] += weight
    connection.execute(delete(page_weights).where(among(page_weights.c.key, by_key)))
    copy_rows(connection, page_weights, ["key", "weight"], by_key.items())
    moved = select(redirects.c.target_key).where(among(redirects.c.key, by_key))
    keys = {*by_key, *connection.scalars(moved)}
    return list(connection.scalars(select(pages.c.site_id).where(among(pages.c.key, keys))))


def link_graph(connection: Connection) -> Iterator[tuple[str, str, str]]:
    """Each link between sites: its site, its page and its target."""
    query = (
        select(sites.c.name, pages.c.url, links.c.target_url)
        .join_from(
            links, pages, (pages.c.site_id == links.c.site_id) & (pages.c.key == links.c.page_key)
        )
        .join(sites, sites.c.id == links.c.site_id)
        .order_by(links.c.site_id, links.c.page_key, links.c.target_key)
    )
    yield from connection.execute(query.execution_options(yield_per=10_000))
