"""A site's pages pooled into one small record, which is all that the default method needs."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.features.site_terms import SiteTerms

PROFILE_VERSION = 1
"""Raised whenever the same counts would give other bytes. No model depends on it."""

# At ten bytes a term, 50,000 sites fit in 2.5 GB. The terms cut are the site's least used.
MAX_PROFILE_TERMS = 5000
# A page of this many words counts half as much as a long one.
_SHORT_PAGE_WORDS = 50
_HEADER = struct.Struct("<qd?7x4i")
_ARRAY_TYPES = [np.dtype(name) for name in ("i8", "i8", "f4", "i4", "i4", "f4", "f2")]


class Reading(NamedTuple):
    """What the word table makes of one text: a row of `word_table.Readings`."""

    values: NDArray[np.float32]
    rows: NDArray[np.int32]
    terms: NDArray[np.int32]
    vector: NDArray[np.float32]
    known_share: float
    is_foreign: bool


@dataclass(frozen=True, eq=False)
class SiteProfile:
    """Like SiteTerms, it depends on no training set; unlike it, its size is bounded."""

    site: str
    hashes: NDArray[np.int64]
    """Sorted."""
    strengths: NDArray[np.float16]
    """The square root of each term's and stop word's mean frequency on the site's pages."""
    page_prints: NDArray[np.int64]
    """(pages,). Equal for pages with the same terms."""
    word_count: int
    reading: Reading | None = None
    """Kept by `word_table.read_profiles`, so that it need not be worked out again."""

    def __len__(self) -> int:
        return len(self.page_prints)

    def to_bytes(self) -> bytes:
        """A header, then raw arrays with the widest type first, so that each is aligned."""
        if self.reading is None:
            raise ValueError("only a profile with its reading can be stored")
        values, rows, positions, vector, share, is_foreign = self.reading
        sizes = len(self.hashes), len(self), len(values), len(vector)
        header = _HEADER.pack(self.word_count, share, is_foreign, *sizes)
        arrays = self.hashes, self.page_prints, values, rows, positions, vector, self.strengths
        return b"".join([header, *(array.tobytes() for array in arrays), self.site.encode()])

    @classmethod
    def from_bytes(cls, data: bytes) -> "SiteProfile":
        """Read what `to_bytes` wrote under the same PROFILE_VERSION, without copying the arrays."""
        word_count, share, is_foreign, terms, pages, words, dimensions = _HEADER.unpack_from(data)
        sizes, arrays, end = (
            (terms, pages, words, words, words, dimensions, terms),
            [],
            _HEADER.size,
        )
        for dtype, size in zip(_ARRAY_TYPES, sizes, strict=True):
            arrays.append(np.frombuffer(data, dtype, size, end))
            end += size * dtype.itemsize
        hashes, prints, values, rows, positions, vector, strengths = arrays
        reading = Reading(values, rows, positions, vector, share, is_foreign)
        return cls(data[end:].decode(), hashes, strengths, prints, word_count, reading)


def profile_of(site: SiteTerms | SiteProfile) -> SiteProfile:
    """Pool a site's pages. Attach any inlinks first: they weigh the pages."""
    if isinstance(site, SiteProfile):
        return site
    terms, strengths = strongest_terms(site)
    return SiteProfile(site.site, site.hashes[terms], strengths, page_prints(site), site.word_count)


def empty_profile(site: str) -> SiteProfile:
    nothing = np.empty(0, np.int64)
    return SiteProfile(site, nothing, np.empty(0, np.float16), nothing, 0)


def terms_and_strengths(
    site: SiteTerms | SiteProfile,
) -> tuple[NDArray[np.int64], NDArray[np.float16]]:
    """The part of a profile that predicting needs."""
    if isinstance(site, SiteProfile):
        return site.hashes, site.strengths
    terms, strengths = strongest_terms(site)
    return site.hashes.take(terms), strengths


def strongest_terms(site: SiteTerms) -> tuple[NDArray[np.intp], NDArray[np.float16]]:
    """A profile's terms, as positions in the site's vocabulary, and their strengths."""
    scales = word_weights(site, page_shares(site))
    pooled = np.zeros(len(site.hashes))
    for part in (site.text, site.stop_words):
        pooled += np.bincount(part.columns, scales.repeat(part.lengths) * part.counts, len(pooled))
    terms = np.flatnonzero(pooled > 0)
    if len(terms) > MAX_PROFILE_TERMS:
        terms = np.sort(np.argpartition(pooled, -MAX_PROFILE_TERMS)[-MAX_PROFILE_TERMS:])
    return terms, np.sqrt(pooled[terms]).astype(np.float16)


def page_shares(site: SiteTerms) -> NDArray[np.float64]:
    """Each page's share of the profile."""
    weights: NDArray[np.float64] = np.sqrt(1 + site.inlinks)
    return weights / float(weights.sum())


def page_prints(site: SiteTerms | SiteProfile) -> NDArray[np.int64]:
    if isinstance(site, SiteProfile):
        return site.page_prints
    return site.text.page_sums(site.hashes.take(site.text.columns) * site.text.counts)


def word_weights(site: SiteTerms, page_weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """(pages,). What one word on each page adds to the site."""
    return page_weights / (site.word_counts + _SHORT_PAGE_WORDS)
