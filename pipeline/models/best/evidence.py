"""The subjects, words and pages behind an estimate of the default method."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.features.bags import Bags
from sitecensus.pipeline.features.profiles import page_shares, strongest_terms
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.features.subjects import best_matches
from sitecensus.pipeline.features.word_table import (
    Readings,
    read_bags,
    specificity,
    unit_rows,
    word_vectors,
)
from sitecensus.pipeline.models.best.prior import MEMBERS, Known, subject_shares
from sitecensus.pipeline.models.estimates import Evidence, Push
from sitecensus.pipeline.models.explanation import explain_site
from sitecensus.pipeline.models.shares import Floats, share_slopes

if TYPE_CHECKING:
    from sitecensus.pipeline.models.best.model import PriorModel

# Words as common as "new", "use" and "right" fall below this.
_MIN_SPECIFICITY = 0.3
_MIN_STANDARD_ERRORS = 2
_MIN_TRAINING_SITES = 5
# A word speaks for a subject by as much as their cosine exceeds this.
_RELATED_COSINE = 0.2
_MIN_PUSH_SHARE = 0.0005
# Beside the strongest word, a push under this part of its size is no reason.
_MIN_PART_OF_STRONGEST = 0.2
# A word this far from what the site is about is incidental, as "week" is on a pregnancy page.
_ON_TOPIC_COSINE = 0.25


def explain_estimate(model: "PriorModel", site: SiteTerms, shares: Floats) -> list[Evidence]:
    """A word is listed only where its push is mostly from effects that other samples would show."""
    terms, strengths = strongest_terms(site)
    hashes, prior = site.hashes.take(terms), model.prior
    readings = read_bags(bag := [(hashes, strengths)])
    known = prior.know(readings, [site.site])
    slopes = share_slopes(model.groups, shares, gains=shares).T
    by_lean = _lean_slopes(model, known.cells[0]) @ slopes

    near, affinity = known.affinities.indices, known.affinities.data[:, None]
    guessed = subject_shares(known.affinities).data[:, None] * prior.subject_leans[near]
    by_subject = (affinity * (known.members[0] @ prior.subject_weights[near]) + guessed) @ by_lean
    meanings = unit_rows(word_vectors(readings.words.indices))
    as_subject = _parts_in_subjects(readings, meanings @ prior.vectors[near].T) @ by_subject
    on_topic = meanings @ readings.vectors.T >= _ON_TOPIC_COSINE
    as_word, is_sure = _word_pushes(model, readings, known, by_lean)

    whole, stable = np.zeros((2, len(terms), len(shares)))
    np.add.at(whole, readings.terms, as_subject + as_word)
    np.add.at(stable, readings.terms, (as_subject + as_word * is_sure) * on_topic)
    if (own := model.terms) is not None and own.familiarity.accepts(Bags.of(bag))[0]:
        vector = own.features.vector(hashes, strengths)
        pushes = vector.values[:, None] * own.weights[vector.rows] @ slopes
        whole[vector.terms] += pushes
        stable[vector.terms] += pushes * (own.users(vector.rows) >= _MIN_TRAINING_SITES)[:, None]
    listed = (stable * whole >= whole**2 / 2) & (np.abs(whole) >= _MIN_PUSH_SHARE)
    listed &= (specificity(hashes) >= _MIN_SPECIFICITY)[:, None]
    listed &= np.abs(whole) >= _MIN_PART_OF_STRONGEST * np.abs(whole * listed).max(axis=0)
    evidence = explain_site(site, terms, whole.T.astype(np.float32), page_shares(site), listed.T)

    topics = [at for at, _ in best_matches(known.similarities)[0]]
    if not topics:
        return evidence
    # Kindred subjects push alike, so each one's push goes to the topic that is nearest to it.
    kinship = prior.vectors[near] @ prior.vectors[topics].T
    belongs = (kinship == kinship.max(axis=1, keepdims=True)) & (kinship > _RELATED_COSINE)
    names = [prior.subjects[at] for at in topics]
    by_topic = (by_subject.T @ belongs).tolist()
    return [_with_subjects(*each, names) for each in zip(evidence, by_topic, strict=True)]


def _with_subjects(evidence: Evidence, pushes: list[float], names: list[str]) -> Evidence:
    found = sorted(map(Push, names, pushes), key=lambda push: -abs(push.share))
    return replace(
        evidence,
        subjects_for=tuple(push for push in found if push.share >= _MIN_PUSH_SHARE),
        subjects_against=tuple(push for push in found if push.share <= -_MIN_PUSH_SHARE),
    )


def _lean_slopes(model: "PriorModel", cells: Floats) -> Floats:
    """(leans, groups). How each group's score moves with each lean, near these cells."""
    within, weights = cells[:, None] * model.cell_map.overlap, model.prior.cell_weights
    by_ratio = (weights - (weights @ cells)[:, None]) @ within / (within.sum(axis=0) + 1e-9)
    return np.asarray(np.hstack([by_ratio, np.eye(len(weights))]) @ model.prior_weights)


def _parts_in_subjects(readings: Readings, cosines: NDArray[np.float32]) -> Floats:
    """(words, subjects). Each subject's part that is owed to each word."""
    parts = readings.words.data[:, None] * (cosines - _RELATED_COSINE).clip(min=0)
    return np.asarray(parts / parts.sum(axis=0).clip(min=1e-9))


def _word_pushes(
    model: "PriorModel", readings: Readings, known: Known, by_lean: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """(words, groups), and where the members agree, by the jackknife's standard error."""
    by_member = model.prior.word_weights[readings.words.indices] @ by_lean
    error = by_member.std(axis=1) * np.sqrt(MEMBERS - 1)
    effect = known.members[0] @ by_member
    return readings.words.data[:, None] * effect, np.abs(effect) >= _MIN_STANDARD_ERRORS * error
