"""Flows that keep the store current: batch scoring and clearing by age."""

from prefect import flow

from sitecensus.flows import champions, text_tasks, tracking
from sitecensus.flows.retrying import stage
from sitecensus.flows.spreading import spread_shards
from sitecensus.flows.summaries import publish
from sitecensus.flows.tracking import Run
from sitecensus.pipeline.stages.linking import SHARD_SITES
from sitecensus.pipeline.stages.scoring import score_shard, scored_models
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.sites import site_shards
from sitecensus.pipeline.store.upkeep import Cleared, clear_by_age


@flow(name="score", persist_result=False)
def score() -> int:
    """Estimate every stored site with every line's champion, into the table `scores`."""
    champions.sync()
    scored = scored_models(open_store())
    versions = ", ".join(named.version for named in scored)
    with tracking.parent_run("score", {"job": "score", "model": versions}, tracking.UPKEEP) as run:
        text_tasks.link_graph(run)
        for pruner in sorted({named.model.pruner for named in scored}):
            text_tasks.prune(run, pruner)
            text_tasks.features(run, pruner)
            text_tasks.profiles(run, pruner)
        sites = write_scores(run)
        publish(run, f"Scored {sites:,} sites with model {versions}")
    return sites


@stage
def write_scores(parent: Run) -> int:
    with parent.child("scores") as run:
        with open_store().connect() as connection:
            shards = site_shards(connection, SHARD_SITES)
        counts = spread_shards("Scoring", score_shard, shards)
        run.log_metrics(counts)
    return counts["sites"]


@flow(name="clear", persist_result=False)
def clear(pages_days: float | None = None, results_days: float | None = None) -> Cleared:
    """Delete what has grown old.

    Args:
        pages_days: The age at which pages go. By default, SITECENSUS_KEEP_PAGES_DAYS.
        results_days: The same for pruned text and term counts: SITECENSUS_KEEP_RESULTS_DAYS.
    """
    with tracking.parent_run("clear", experiment=tracking.UPKEEP) as run:
        champions.sync()
        with open_store().begin() as connection:
            cleared = clear_by_age(connection, pages_days, results_days)
        run.log_metrics(cleared._asdict())
        publish(run, f"Deleted {cleared.pages:,} pages and {cleared.results:,} cached results")
    return cleared
