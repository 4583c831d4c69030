"""Searching the whole store, for sites like some others or for a target's best.

Each site has one small record of its subject and its audience, so a search reads no page.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Engine

from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.models.estimates import Estimate
from sitecensus.pipeline.models.model import AudienceModel
from sitecensus.pipeline.models.shares import Floats
from sitecensus.pipeline.planning import summaries
from sitecensus.pipeline.planning.fit import TargetShare, best_first, target_notes, target_shares
from sitecensus.pipeline.planning.similar import shared_words
from sitecensus.pipeline.planning.targets import Target
from sitecensus.pipeline.predictor import estimate_entries, stored_pages
from sitecensus.pipeline.stages.summarising import read_summaries
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store.entries import find_entries
from sitecensus.pipeline.store.sites import site_names

MAX_SEEDS, MAX_TOP = 200, 5000
# The best for a target are chosen among this many times as many similar sites as are asked for,
# of those that are at least this like the seeds, against the likest.
_CANDIDATES_A_PLACE, _MIN_RELATIVE_SIMILARITY = 3, 0.6


@dataclass(frozen=True)
class FoundSite:
    estimate: Estimate
    target: TargetShare | None
    similarity: float | None = None
    shared_words: tuple[str, ...] = ()
    shared_topics: tuple[str, ...] = ()


@dataclass(frozen=True)
class Found:
    seeds: list[str]
    target: Target | None
    is_by_target: bool
    """Whether the order is that of the target's share, and not of similarity."""
    searched: int
    sites: list[FoundSite]
    notes: list[str]


def find_similar(
    engine: Engine,
    model: AudienceModel,
    seeds: Sequence[str],
    target: Target | None,
    top: int,
    by_target: bool = True,
) -> Found:
    """Stored sites like the `seeds`, which are left out. Without seeds, the best for the target."""
    if not seeds and not target:
        raise InputError("similar", "name some sites, a target, or both")
    if len(seeds) > MAX_SEEDS or not 1 <= top <= MAX_TOP:
        raise InputError("similar", f"takes up to {MAX_SEEDS} sites, and finds 1 to {MAX_TOP:,}")
    by_target = by_target and target is not None
    notes = list(target_notes(target, model)) if target else []
    seed_pages = _pages(engine, model, seeds)
    if unread := ", ".join(seed for seed in seeds if seed not in seed_pages)[:300]:
        if not seed_pages:
            raise InputError(unread, "no pages have been read, so there is nothing to compare")
        notes.append(f"No pages of {unread} have been read.")
    records = read_summaries(engine, model)
    rows, likeness = np.arange(len(records)), np.zeros(len(records))
    if seeds:
        likeness = _likeness(engine, seed_pages, records)
        rows = _likest(likeness, top * _CANDIDATES_A_PLACE, by_target)
    if target and by_target:
        rows = rows[summaries.best_for(target, model, records, rows)]
    by_id = {int(records["site_id"][row]): float(likeness[row]) for row in rows[:top]}
    with engine.connect() as connection:
        names = site_names(connection, by_id)
    chosen = {names[site_id]: value for site_id, value in by_id.items() if site_id in names}
    estimates = list(estimate_entries(engine, model, list(chosen)))
    if partial := ", ".join(one.site for one in estimates if one.status is Status.PARTIAL)[:300]:
        notes.append(f"The figures may change for sites that were read only in part: {partial}.")
    fits = target_shares(target, model, estimates) if target else [None] * len(estimates)
    sites = [FoundSite(*pair) for pair in zip(estimates, fits, strict=True)]
    if seeds:
        sites = _with_common_ground(engine, model, list(seed_pages.values()), sites, chosen)
    order = best_first(fits) if by_target else range(len(sites))
    return Found(list(seeds), target, by_target, len(records), [sites[at] for at in order], notes)


def _with_common_ground(
    engine: Engine,
    model: AudienceModel,
    seeds: list[SiteTerms],
    sites: list[FoundSite],
    likeness: dict[str, float],
) -> list[FoundSite]:
    topics = {topic for seed in model.predict(seeds) for topic in seed.topics}
    pages = _pages(engine, model, list(likeness))
    words = dict(zip(pages, shared_words(seeds, list(pages.values())), strict=True))
    return [
        replace(
            one,
            similarity=likeness[one.estimate.site],
            shared_words=words.get(one.estimate.site, ()),
            shared_topics=tuple(topic for topic in one.estimate.topics if topic in topics),
        )
        for one in sites
    ]


def _likeness(engine: Engine, seeds: dict[str, SiteTerms], records: summaries.Records) -> Floats:
    """Of each record to the seeds; zero for the seeds' own sites."""
    with engine.connect() as connection:
        found = find_entries(connection, list(seeds))
        wholes = find_entries(connection, [named_site(seed) or "" for seed in seeds])
    stored = records[
        np.isin(records["site_id"], [e.site_id or 0 for e in found if not e.is_borrowed])
    ]
    parts = [seeds[e.entry] for e in found if e.is_borrowed or e.site_id not in stored["site_id"]]
    likeness = summaries.likeness(records, stored, parts)
    likeness[np.isin(records["site_id"], [one.site_id or 0 for one in found + wholes])] = 0
    return likeness


def _likest(likeness: Floats, count: int, by_target: bool) -> NDArray[np.intp]:
    rows = np.argsort(-likeness, kind="stable")[:count]
    floor = _MIN_RELATIVE_SIMILARITY * likeness.max(initial=0) if by_target else 0
    return rows[likeness[rows] > floor]


def _pages(engine: Engine, model: AudienceModel, entries: Sequence[str]) -> dict[str, SiteTerms]:
    batches = stored_pages(engine, model.pruner, entries) if entries else ()
    return {
        entry: pages for batch in batches for entry, pages in batch if not isinstance(pages, Status)
    }
