"""How alike sites are in subject, and the words that they share."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sitecensus.pipeline.features.profiles import SiteProfile, profile_of
from sitecensus.pipeline.features.site_terms import STOP_BIT, SiteTerms
from sitecensus.pipeline.features.subjects import load_subjects
from sitecensus.pipeline.features.word_table import (
    Vectors,
    read_sites,
    table_shape,
    unit_rows,
    word_vectors,
)

WORDS_SHOWN = 6
# A subject whose cosine is this much lower counts for 1/e as much.
_TEMPERATURE = 0.06


def subject_vectors(sites: Sequence[SiteTerms | SiteProfile]) -> Vectors:
    """Of unit length: half what a site's words mean, half its spread over broad categories.

    The categories let a golf site resemble a tennis site more than their words alone would.
    """
    meanings = read_sites(sites).vectors
    by_category = np.exp(load_subjects().similarities(meanings) / _TEMPERATURE) @ _categories()
    spread = np.sqrt(by_category / by_category.sum(axis=1, keepdims=True))
    spread[~meanings.any(axis=1)] = 0
    return np.hstack([meanings, spread], dtype=np.float32) / np.float32(2**0.5)


def dimensions() -> int:
    return table_shape()[1] + len(_categories().T)


def similarities(vectors: Vectors, seeds: Vectors) -> Vectors:
    """Half the likeness to all the seeds and half to the nearest, so that a mixed list works."""
    cosines = vectors @ seeds.T
    blended: Vectors = (cosines.mean(axis=1) + cosines.max(axis=1)) / 2
    return blended


def shared_words(seeds: Sequence[SiteTerms], sites: Sequence[SiteTerms]) -> list[tuple[str, ...]]:
    """For each site, its words that weigh most both in it and in the seeds.

    A word counts by how near it is to the seeds' subjects, or "privacy" would top every list.
    """
    seen, profiles = read_sites(seeds), list(map(profile_of, sites))
    wanted, used = seen.words.sum(axis=0), np.unique(seen.words.indices)
    nearness = (unit_rows(word_vectors(used)) @ seen.vectors.T).max(axis=1)
    wanted[used] *= nearness.clip(min=0.01) ** 2
    readings, found = read_sites(profiles), []
    for row, (site, profile) in enumerate(zip(sites, profiles, strict=True)):
        own = slice(*readings.words.indptr[row : row + 2])
        hashes = profile.hashes[readings.terms[own]]
        weights = readings.words.data[own] * wanted[readings.words.indices[own]]
        weights[hashes & STOP_BIT > 0] = 0
        top = np.argsort(-weights, kind="stable")[: min(WORDS_SHOWN, np.count_nonzero(weights))]
        found.append(tuple(dict.fromkeys(site.words(site.hashes.searchsorted(hashes[top])))))
    return found


@cache
def _categories() -> Vectors:
    """(subjects, top-level categories), one where the subject lies under the category."""
    names = np.array([row.category.partition(" > ")[0] for row in load_subjects().rows])
    found: Vectors = np.equal.outer(names, np.unique(names)).astype(np.float32)
    return found
