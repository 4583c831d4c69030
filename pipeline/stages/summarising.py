"""Profiles to each site's summary, and the summaries of the whole store back out of it."""

from collections.abc import Collection, Sequence
from functools import lru_cache, partial
from itertools import chain
from threading import Lock
from zlib import crc32

import numpy as np
from sqlalchemy import Engine

from sitecensus.pipeline.models.model import AudienceModel, Site
from sitecensus.pipeline.planning import summaries
from sitecensus.pipeline.progress import progress
from sitecensus.pipeline.stages.cores import on_threads
from sitecensus.pipeline.stages.counting import count_stale, read_terms, terms_stage
from sitecensus.pipeline.stages.linking import SUMMARY, hold_sources
from sitecensus.pipeline.stages.pooling import pool_stale, profile_stage, stored_profiles
from sitecensus.pipeline.store.database import take_lock
from sitecensus.pipeline.store.inlinks import outdated_shards
from sitecensus.pipeline.store.stage_outputs import Output, Stage

_SHARD_SITES = 500
# A site has one summary, so another model must not replace any between their making and reading.
_LOCK = "sitecensus summaries"
# Requests that arrive together must not each hold a connection while they wait for that lock.
_summarising = Lock()


def read_summaries(engine: Engine, model: AudienceModel) -> summaries.Records:
    """Of every whole site that has text, brought up to date first."""
    with _summarising, engine.begin() as connection:
        take_lock(connection, _LOCK)
        _renew(engine, model, None)
        data = _stage(model).read_joined(connection)
    return np.frombuffer(data, summaries.record_type(model))


def summarise_stale(engine: Engine, model: AudienceModel, site_ids: Collection[int]) -> None:
    with engine.begin() as connection:
        take_lock(connection, _LOCK, is_exclusive=False)
        _renew(engine, model, site_ids)


def _renew(engine: Engine, model: AudienceModel, site_ids: Collection[int] | None) -> None:
    with engine.connect() as connection:
        shards = outdated_shards(connection, _stage(model), site_ids, _SHARD_SITES)
    if not shards:
        return
    renew = count_stale if model.needs_pages else pool_stale
    renew(engine, model.pruner, stale := list(chain.from_iterable(shards)))
    if len(shards) == 1:
        _summarise(engine, model, stale)
        return
    with progress("Summarising sites", len(stale)) as advance:
        for count in on_threads([partial(_summarise, engine, model, shard) for shard in shards]):
            advance(count, "sites")


@lru_cache(maxsize=1)
def _stage(model: AudienceModel) -> Stage:
    """A summary holds an estimate, so it is also stale once another model answers."""
    # By its numbers, since a file's name or `starter` may stand for others tomorrow.
    parts = model.parts()
    digest = crc32(repr(parts.header).encode())
    for array in parts.arrays.values():
        digest = crc32(array.tobytes(), digest)
    version = f"{_source(model).code_version}.{summaries.VERSION}.{digest:x}"
    return Stage(SUMMARY, model.pruner, version)


def _summarise(engine: Engine, model: AudienceModel, site_ids: Sequence[int]) -> int:
    with engine.begin() as connection:
        revision = hold_sources(connection, site_ids, _source(model))
        found = (
            dict(read_terms(connection, list(revision), model.pruner))
            if model.needs_pages
            else stored_profiles(connection, list(revision), model.pruner)
        )
        sites: dict[int, Site] = {site_id: site for site_id, site in found.items() if site}
        records = dict(zip(sites, summaries.summarise(model, sites), strict=True))
        outputs = [
            Output(one, revision[one], len(sites[one]), records[one].tobytes())
            if one in sites
            else Output(one, revision[one], 0, b"")
            for one in revision
        ]
        _stage(model).write(connection, outputs)
    return len(site_ids)


def _source(model: AudienceModel) -> Stage:
    return (terms_stage if model.needs_pages else profile_stage)(model.pruner)
