"""Stored pages for a history. No address or site name is sent, where a log could keep it."""

from collections import defaultdict
from collections.abc import Sequence

import zstandard
from sqlalchemy import Connection, select, true

from pipeline.store.database import among
from pipeline.store.tables import pages, sites
from pipeline.text.records import RawPage

# Enough for pruning to tell a site's template from its text.
SAMPLE_PAGES = 10


def stored_sites(connection: Connection) -> dict[str, int]:
    """Every site that has pages, and its aliases, with its id. The caller picks from these."""
    query = select(sites.c.name, sites.c.alias_of, sites.c.id)
    has_pages = select(pages.c.key).where(pages.c.site_id == sites.c.id).exists()
    rows = connection.execute(query.where(has_pages | sites.c.alias_of.is_not(None)))
    return {name: alias_of or own for name, alias_of, own in rows}


def stored_keys(connection: Connection, keys: Sequence[int]) -> set[int]:
    return set(connection.scalars(select(pages.c.key).where(among(pages.c.key, keys))))


def read_with_samples(
    connection: Connection, site_ids: Sequence[int], keys: Sequence[int]
) -> dict[int, dict[int, RawPage]]:
    """By site id and page key: each site's shallowest pages, then the pages with these keys."""
    columns = select(pages.c.site_id, pages.c.key, pages.c.url, pages.c.body, pages.c.title)
    shallowest = columns.where(pages.c.site_id == sites.c.id).order_by(pages.c.depth, pages.c.key)
    sample = shallowest.limit(SAMPLE_PAGES).lateral()
    samples = (
        select(sample).select_from(sites.join(sample, true())).where(among(sites.c.id, site_ids))
    )
    found: dict[int, dict[int, RawPage]] = defaultdict(dict)
    for query in (samples, columns.where(among(pages.c.key, keys))):
        for site_id, key, url, body, title in connection.execute(query):
            found[site_id][key] = RawPage(url, zstandard.decompress(body).decode(), title)
    return found
