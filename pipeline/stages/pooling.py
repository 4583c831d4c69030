"""Term counts and inlinks to each site's pooled profile, and profiles back out of the store.

A profile is a fraction of the size of the counts and belongs to no model, so a new champion
answers from it at once.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, partial

from sqlalchemy import Connection, Engine

from sitecensus.pipeline.features.profiles import PROFILE_VERSION, SiteProfile
from sitecensus.pipeline.features.word_table import WORD_TABLE_VERSION, read_profiles
from sitecensus.pipeline.progress import progress
from sitecensus.pipeline.pruning.prune import Pruner
from sitecensus.pipeline.stages.cores import on_threads
from sitecensus.pipeline.stages.counting import count_stale, read_terms, terms_stage
from sitecensus.pipeline.stages.linking import PROFILE, hold_sources
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.inlinks import outdated_shards
from sitecensus.pipeline.store.stage_outputs import Output, Stage

_SHARD_SITES = 100


@cache
def profile_stage(pruner: Pruner) -> Stage:
    version = f"{terms_stage(pruner).code_version}.{WORD_TABLE_VERSION}.{PROFILE_VERSION}"
    return Stage(PROFILE, pruner, version)


def unpooled_shards(
    connection: Connection, pruner: Pruner, site_ids: Collection[int] | None = None
) -> list[list[int]]:
    return outdated_shards(connection, profile_stage(pruner), site_ids, _SHARD_SITES)


def pool_shard(site_ids: Sequence[int], pruner: Pruner) -> Counter[str]:
    """Pool these sites' stored counts."""
    with open_store().begin() as connection:
        revision = hold_sources(connection, site_ids, terms_stage(pruner))
        terms = dict(read_terms(connection, site_ids, pruner))
        outputs = [
            Output(one, revision[one], len(profile), profile.to_bytes())
            for one, profile in zip(terms, read_profiles(terms.values()), strict=True)
        ]
        profile_stage(pruner).write(connection, outputs)
    return Counter(sites=len(site_ids))


def pool_stale(engine: Engine, pruner: Pruner, site_ids: Collection[int] | None = None) -> None:
    """Bring profiles up to date outside any flow, with all that they rest on."""
    count_stale(engine, pruner, site_ids)
    with engine.connect() as connection:
        shards = unpooled_shards(connection, pruner, site_ids)
    if len(shards) == 1:
        pool_shard(shards[0], pruner)
    elif shards:
        with progress("Pooling pages", sum(map(len, shards))) as advance:
            for counts in on_threads([partial(pool_shard, shard, pruner) for shard in shards]):
                advance(counts["sites"], "sites")


def stored_profiles(
    connection: Connection, site_ids: Sequence[int], pruner: Pruner
) -> dict[int, SiteProfile]:
    outputs = profile_stage(pruner).read(connection, site_ids)
    return {output.site_id: SiteProfile.from_bytes(output.data) for output in outputs}
