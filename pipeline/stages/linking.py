"""The link graph to each site's page weights.

Counting a site's inlinks takes longer than estimating its audience, so the counts are kept. The
database notes the sites that a change of links, redirects or weights reaches, and their counts are
renewed before they are next read.
"""

import json
from collections import Counter
from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.inlinks import inlink_counts, outdated_shards
from sitecensus.pipeline.store.sites import lock_sites, revisions
from sitecensus.pipeline.store.stage_outputs import Output, Stage, outdate

INLINKS = Stage("inlinks", "any", "1")
PROFILE, SUMMARY = "profile", "summary"
"""The stages whose outputs rest on the inlinks."""
SHARD_SITES = 500


def link_shard(site_ids: Sequence[int]) -> Counter[str]:
    with open_store().begin() as connection:
        return Counter(sites=len(site_ids), linked_pages=_renew(connection, site_ids))


def link_stale(connection: Connection, site_ids: Collection[int] | None) -> None:
    """Renew the counts that no longer hold, and commit them."""
    for shard in outdated_shards(connection, INLINKS, site_ids, SHARD_SITES):
        _renew(connection, shard)
        connection.commit()


def _renew(connection: Connection, site_ids: Sequence[int]) -> int:
    """Returns the number of pages that have any."""
    # Before counting, or a slow count could replace one that has seen later links.
    before = revisions(connection, lock_sites(connection, site_ids))
    counts, outputs = inlink_counts(connection, site_ids), []
    for site_id, revision in before.items():
        by_url = counts.get(site_id, {})
        data = json.dumps(by_url, sort_keys=True).encode()
        outputs.append(Output(site_id, revision, len(by_url), data))
    INLINKS.write(connection, outputs)
    outdate(connection, (PROFILE, SUMMARY), site_ids)
    return sum(output.pages for output in outputs)


def hold_sources(connection: Connection, site_ids: Sequence[int], source: Stage) -> dict[int, int]:
    """Keep these sites' inlinks and `source` outputs as they are until the transaction ends.

    Returns the revision to record for what is made from both: that of the older.
    """
    lock_sites(connection, site_ids)
    linked, made = (stage.revisions(connection, site_ids) for stage in (INLINKS, source))
    return {one: min(revision, linked.get(one, 0)) for one, revision in made.items()}


def read_inlinks(connection: Connection, site_ids: Sequence[int]) -> dict[int, dict[str, float]]:
    return {
        output.site_id: json.loads(output.data) for output in INLINKS.read(connection, site_ids)
    }
