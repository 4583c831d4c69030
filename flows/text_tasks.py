"""Tasks from stored pages to term counts, inlinks and profiles. They skip unchanged sites."""

from functools import partial

from sitecensus.flows.retrying import stage
from sitecensus.flows.spreading import spread_shards
from sitecensus.flows.tracking import Run
from sitecensus.pipeline.pruning.prune import Pruner
from sitecensus.pipeline.stages.cores import on_threads
from sitecensus.pipeline.stages.counting import count_shard, terms_stage
from sitecensus.pipeline.stages.linking import INLINKS, SHARD_SITES, link_shard
from sitecensus.pipeline.stages.pooling import pool_shard, unpooled_shards
from sitecensus.pipeline.stages.pruning import prune_shard, text_stage
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.inlinks import outdated_shards


@stage
def prune(parent: Run, pruner: Pruner) -> None:
    """Remove each site's template, and drop the pages that have no text."""
    texts = text_stage(pruner)
    with parent.child("prune", {"pruner": pruner, "pruner_version": texts.code_version}) as run:
        with open_store().connect() as connection:
            shards = texts.stale_shards(connection)
        run.log_metrics(spread_shards("Pruning", partial(prune_shard, pruner=pruner), shards))


@stage
def features(parent: Run, pruner: Pruner) -> None:
    """Count terms. Vocabulary and IDF are fitted later, on each fold's training sites."""
    terms = terms_stage(pruner)
    with parent.child("features", {"pruner": pruner, "terms_version": terms.code_version}) as run:
        with open_store().connect() as connection:
            shards = terms.stale_shards(connection)
        counts = spread_shards("Counting terms", partial(count_shard, pruner=pruner), shards)
        run.log_metrics(counts)


@stage
def link_graph(parent: Run) -> None:
    """Count pages' external inlinks anew where they or the pages of other sites have changed."""
    with parent.child("link graph") as run:
        with open_store().connect() as connection:
            shards = outdated_shards(connection, INLINKS, None, SHARD_SITES)
        run.log_metrics(spread_shards("Counting inlinks", link_shard, shards, on_threads))


@stage
def profiles(parent: Run, pruner: Pruner) -> None:
    """Pool each site's pages, weighted by their inlinks, into the record that answers for it."""
    with parent.child("profiles", {"pruner": pruner}) as run:
        with open_store().connect() as connection:
            shards = unpooled_shards(connection, pruner)
        pool = partial(pool_shard, pruner=pruner)
        run.log_metrics(spread_shards("Pooling pages", pool, shards, on_threads))
