"""Estimates for stored sites, written to the table that SQL and BI tools read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

from sqlalchemy import Engine, delete, select

from sitecensus.pipeline.models.estimates import Estimate
from sitecensus.pipeline.predictor import NamedModel, estimate_entries, line_model, starter_model
from sitecensus.pipeline.stages.summarising import summarise_stale
from sitecensus.pipeline.store import models
from sitecensus.pipeline.store.database import among, copy_rows, open_store
from sitecensus.pipeline.store.sites import lock_sites
from sitecensus.pipeline.store.tables import scores, sites

_COLUMNS = [column.name for column in scores.c if column.name != "scored_at"]


def scored_models(engine: Engine) -> list[NamedModel]:
    """What answers by default, be that the starter, and then the other lines' champions."""
    with engine.connect() as connection:
        return _load(engine, tuple(models.champions(connection).values()))


@lru_cache(maxsize=1)
def _load(engine: Engine, champions: tuple[models.Champion, ...]) -> list[NamedModel]:
    """Once for all the shards that a process scores."""
    default = next((champion.line for champion in champions if champion.is_default), None)
    others = [line_model(engine, one.line) for one in champions if one.line != default]
    return [line_model(engine, default) if default else starter_model(), *others]


def score_shard(site_ids: Sequence[int]) -> Counter[str]:
    """Replace these sites' scores in one transaction, so that a reader never finds a gap."""
    engine = open_store()
    query = select(sites.c.name).where(among(sites.c.id, site_ids)).order_by(sites.c.id)
    query = query.where(sites.c.section_of.is_(None))
    with engine.connect() as connection:
        names = list(connection.scalars(query))
    scored = scored_models(engine)
    found = [
        (estimate, named)
        for named in scored
        for estimate in estimate_entries(engine, named.model, names)
    ]
    summarise_stale(engine, scored[0].model, site_ids)
    with engine.begin() as connection:
        lock_sites(connection, site_ids)
        present = set(connection.scalars(query))
        connection.execute(delete(scores).where(among(scores.c.site, names)))
        rows = (row for e, named in found if e.site in present for row in _rows(e, named))
        copy_rows(connection, scores, _COLUMNS, rows)
    return Counter(sites=len(site_ids), answered=len({e.site for e, _ in found if e.shares}))


def _rows(estimate: Estimate, named: NamedModel) -> Iterator[tuple[object, ...]]:
    site = estimate.site, estimate.status.value, estimate.pages
    basis, topics = estimate.basis and estimate.basis.value, "; ".join(estimate.topics) or None
    about = named.version, named.line, basis, estimate.words, topics
    if not estimate.shares:
        yield *site, *[None] * 6, *about
    for group, share in estimate.shares.items():
        figures = share, estimate.low.get(group), estimate.high.get(group), estimate.index[group]
        yield *site, *group.split(":", 1), *figures, *about
