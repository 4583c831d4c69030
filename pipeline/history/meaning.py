"""What pages are about, in any language that the word table knows, and whether that is private."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.features.subjects import load_subjects
from sitecensus.pipeline.features.word_table import (
    Readings,
    Vectors,
    read_texts,
    unit_rows,
    word_vectors,
)
from sitecensus.pipeline.history.headings import BROAD_HEADINGS, heading_of, is_private
from sitecensus.pipeline.history.known_sites import KnownSite
from sitecensus.pipeline.history.page_words import page_words
from sitecensus.pipeline.history.records import Page

MIN_SIMILARITY = 0.35
# A listed site's own subject counts this much beside the page's words.
SITE_WEIGHT = 0.4
# On a site with one subject, a weaker match under another heading is usually a pun or a name.
OFF_TOPIC_SIMILARITY = 0.55
# A page is private if a private subject is this similar, and no other is closer.
PRIVATE_SIMILARITY = 0.3
# One word can give a page away. It must be clearly private, carry this much of the text, and not
# be explained by the rest, as "injured" is in a match report.
WORD_SIMILARITY, WORD_LEAD, WORD_STRENGTH, WORD_MARGIN = 0.45, 0.2, 0.2, 0.2
# A page is clear if a harmless subject leads every private one by this much, and if this much of
# its text is in known words. Slang and brands are the words that are not.
CLEAR_MARGIN, CLEAR_KNOWN_SHARE = 0.2, 0.6
# With this share of foreign titles in a history, a lone foreign word is no longer taken for a name.
FOREIGN_SHARE = 0.2
_BLOCK_PAGES, _SAMPLE_PAGES = 10_000, 500


class Meaning(NamedTuple):
    subject: int
    """The row of the closest subject if the page is clear, or else the site's own, or else -1."""
    similarity: float
    is_private: bool
    is_clear: bool


def read_meanings(pages: Sequence[Page], sites: Sequence[KnownSite | None]) -> list[Meaning]:
    """`sites` has each page's entry in the lists of known sites."""
    rows = _subject_rows()
    keys = [
        (page_words(page, bool(site)), rows.get(site.about, -1) if site else -1)
        for page, site in zip(pages, sites, strict=True)
    ]
    distinct = list(dict.fromkeys(keys))
    meanings: dict[tuple[str, int], Meaning] = {}
    for start in range(0, len(distinct), _BLOCK_PAGES):
        block = distinct[start : start + _BLOCK_PAGES]
        texts, own = zip(*block, strict=True)
        is_foreign = read_texts(texts[:: 1 + len(texts) // _SAMPLE_PAGES]).foreign
        readings = read_texts(texts, expect_foreign=bool(is_foreign.mean() >= FOREIGN_SHARE))
        meanings.update(zip(block, _meanings(readings, own), strict=True))
    return [meanings[key] for key in keys]


def _meanings(readings: Readings, site_subjects: Sequence[int]) -> list[Meaning]:
    private, harmless = _closest_of_each_kind(readings.vectors)
    is_hidden = (private >= PRIVATE_SIMILARITY) & (private >= harmless)
    is_near = private + WORD_MARGIN >= harmless
    is_clear = (harmless >= private + CLEAR_MARGIN) & (readings.known_share >= CLEAR_KNOWN_SHARE)

    words = readings.words.tocoo()
    is_strong = (words.data >= WORD_STRENGTH) & is_near[words.row]
    distinct, at = np.unique(words.col[is_strong], return_inverse=True)
    private, harmless = _closest_of_each_kind(unit_rows(word_vectors(distinct)))
    is_telling = (private >= WORD_SIMILARITY) & (private >= harmless + WORD_LEAD)
    is_hidden[words.row[is_strong][is_telling[at]]] = True

    subjects, own = load_subjects(), np.array(site_subjects)
    vectors = readings.vectors + SITE_WEIGHT * (own >= 0)[:, None] * subjects.vectors[own]
    rows = np.flatnonzero(~_private_subjects())
    similarities = unit_rows(vectors.astype(np.float32)) @ subjects.vectors[rows].T
    best, closest = similarities.max(axis=1), rows[similarities.argmax(axis=1)]
    headings, is_narrow = _headings()
    is_off_topic = (own >= 0) & is_narrow[own] & (headings[closest] != headings[own])
    needed = np.where(is_off_topic, OFF_TOPIC_SIMILARITY, MIN_SIMILARITY)
    is_clear &= best >= needed
    columns = np.where(is_clear, closest, own), best, is_hidden, is_clear
    return list(map(Meaning, *(column.tolist() for column in columns)))


def _closest_of_each_kind(vectors: Vectors) -> tuple[Vectors, Vectors]:
    """Each vector's greatest similarity to a private subject, and to any other."""
    subjects, mask = load_subjects().vectors, _private_subjects()
    return (vectors @ subjects[mask].T).max(axis=1), (vectors @ subjects[~mask].T).max(axis=1)


@cache
def _private_subjects() -> NDArray[np.bool_]:
    return np.array([is_private(subject) for subject in load_subjects().rows])


@cache
def _headings() -> tuple[NDArray[np.str_], NDArray[np.bool_]]:
    """Each subject's heading, and whether its sites keep to that."""
    headings = np.array([heading_of(subject) for subject in load_subjects().rows])
    return headings, ~np.isin(headings, BROAD_HEADINGS)


@cache
def _subject_rows() -> dict[str, int]:
    return {subject.name: row for row, subject in enumerate(load_subjects().rows)}
