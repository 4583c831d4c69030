"""Tasks from stored pages to term counts. Each skips the sites that have not changed."""

from functools import partial

from flows.retrying import stage
from flows.spreading import spread_shards
from flows.tracking import Run
from pipeline.stages.counting import count_shard, terms_stage
from pipeline.stages.pruning import prune_shard, text_stage
from pipeline.store.database import connect
from pipeline.text.records import Method


@stage
def prune(parent: Run, method: Method) -> None:
    """Remove each site's template, and drop the pages that have no text."""
    texts = text_stage(method)
    with parent.child("prune", {"method": method, "pruner_version": texts.code_version}) as run:
        with connect().connect() as connection:
            shards = texts.stale_shards(connection)
        run.log_metrics(spread_shards("Pruning", partial(prune_shard, method=method), shards))


@stage
def features(parent: Run, method: Method) -> None:
    """Count terms. Vocabulary and IDF are fitted later, on each fold's training sites."""
    terms = terms_stage(method)
    with parent.child("features", {"method": method, "terms_version": terms.code_version}) as run:
        with connect().connect() as connection:
            shards = terms.stale_shards(connection)
        counts = spread_shards("Counting terms", partial(count_shard, method=method), shards)
        run.log_metrics(counts)
