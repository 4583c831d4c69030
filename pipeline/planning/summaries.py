"""A site in one small record of fixed size: what it is about, and its estimated audience."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.models.model import AudienceModel, Site
from sitecensus.pipeline.models.shares import Floats
from sitecensus.pipeline.planning.fit import Audiences, shares_and_margins
from sitecensus.pipeline.planning.similar import dimensions, similarities, subject_vectors
from sitecensus.pipeline.planning.targets import Target

VERSION = 1
"""Raised whenever the same terms and model would give other bytes."""

_CHUNK_RECORDS = 4096

Records = NDArray[np.void]


def record_type(model: AudienceModel) -> np.dtype[Any]:
    """About 400 bytes. `vector` times `scale` is the site's subject vector."""
    return np.dtype([
        ("site_id", "<i8"),
        ("vector", "i1", (dimensions(),)),
        ("scale", "<f4"),
        ("has_estimate", "?"),
        ("is_thin", "?"),
        ("shares", "<f4", (len(model.groups),)),
        ("joint", "<f4", (len(model.mean_joint),)),
    ])  # fmt: skip


def summarise(model: AudienceModel, sites: Mapping[int, Site]) -> Records:
    """From whole sites that have pages, by id."""
    records, terms = np.zeros(len(sites), record_type(model)), list(sites.values())
    if not sites:
        return records
    vectors = subject_vectors(terms)
    scales = abs(vectors).max(axis=1).clip(min=1e-9) / 127
    records["site_id"], records["scale"] = list(sites), scales
    records["vector"] = np.round(vectors / scales[:, None])
    estimates = model.predict(terms, whole=[site.site for site in terms])
    records["has_estimate"] = answered = np.array([bool(one.shares) for one in estimates])
    audiences = Audiences.of([one for one in estimates if one.shares], model)
    for name in ("is_thin", "shares", "joint"):
        records[name][answered] = getattr(audiences, name)
    return records


def likeness(records: Records, stored: Records, others: Sequence[SiteTerms]) -> Floats:
    """Each record's similarity, at most 1, to seeds that have records and others that have not."""
    wanted, found = stored["vector"] * stored["scale"][:, None], np.empty(len(records))
    if others:
        wanted = np.vstack([wanted, subject_vectors(others)])
    for start in range(0, len(records), _CHUNK_RECORDS):
        chunk = records[start : start + _CHUNK_RECORDS]
        scaled = similarities(chunk["vector"].astype(np.float32), wanted) * chunk["scale"]
        found[start : start + _CHUNK_RECORDS] = scaled
    return found.clip(max=1)


def best_for(
    target: Target, model: AudienceModel, records: Records, rows: NDArray[np.intp]
) -> NDArray[np.intp]:
    """Positions in `rows` of those with an estimate, in the order of `fit.best_first`."""
    shares, is_thin = records["shares"][rows].astype(float), records["is_thin"][rows]
    audiences = Audiences(shares, 0 * shares, is_thin, records["joint"][rows].astype(float))
    order = np.lexsort((-shares_and_margins(target, model, audiences)[0], is_thin))
    return np.compress(records["has_estimate"][rows[order]], order)
