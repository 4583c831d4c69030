"""The link graph between sites, and page weights from outside."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import Connection, delete, func, select, text

from pipeline.addresses import page_key
from pipeline.store.database import among, copy_rows
from pipeline.store.tables import links, page_weights, pages, sites

# A page is known by its own address and by those that lead to it. `union` ends any loop.
_INLINKS = text("""
    with recursive addresses as (
        select site_id, url, key from pages where site_id = any(:site_ids)
        union
        select site_id, url, redirects.key
        from addresses join redirects on target_key = addresses.key
    )
    select addresses.site_id, url, count(distinct (links.site_id, page_key)), false
    from addresses
    join links on target_key = key
    join sites source on source.id = links.site_id
    where coalesce(source.alias_of, source.id) != addresses.site_id
    group by 1, 2
    union all
    select site_id, url, sum(weight), true from addresses join page_weights using (key)
    group by 1, 2
""")


def inlink_counts(connection: Connection, site_ids: Collection[int]) -> dict[int, dict[str, float]]:
    """For each site, the pages that other sites link to, and from how many pages.

    Where a site has imported weights they replace its counts, since the two have no common scale.
    """
    counted: dict[int, dict[str, float]] = defaultdict(dict)
    imported: dict[int, dict[str, float]] = defaultdict(dict)
    for site_id, url, weight, is_imported in connection.execute(
        _INLINKS, {"site_ids": list(site_ids)}
    ):
        (imported if is_imported else counted)[site_id][url] = weight
    return {**counted, **imported}


def save_page_weights(connection: Connection, weights: Mapping[str, float]) -> int:
    """Store weights by address. Returns how many of them belong to stored pages."""
    by_key: dict[int, float] = defaultdict(float)
    for url, weight in weights.items():
        by_key[page_key(url)] += weight
    connection.execute(delete(page_weights).where(among(page_weights.c.key, by_key)))
    copy_rows(connection, page_weights, ["key", "weight"], by_key.items())
    return connection.scalar(select(func.count()).where(among(pages.c.key, by_key))) or 0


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
