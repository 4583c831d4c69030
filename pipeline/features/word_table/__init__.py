"""What words mean: a vector for each English term, and English readings of other languages' terms.

`scripts/distill_words.py` makes the arrays beside this file. Stored models refer to their rows, so
they never change: a better table must ship beside this one, under another WORD_TABLE_VERSION.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sitecensus.pipeline.features.bags import Bag, Bags, in_batches
from sitecensus.pipeline.features.profiles import (
    Reading,
    SiteProfile,
    profile_of,
    terms_and_strengths,
)
from sitecensus.pipeline.features.site_terms import STOP_BIT, SiteTerms
from sitecensus.pipeline.features.terms import count_texts
from sitecensus.pipeline.features.vocabulary import TermIndex

WORD_TABLE_VERSION = 1
FOLDER = Path(__file__).parent

TRANSLATIONS = 3
ENGLISH_ENTRY = np.dtype([("hash", "<i8"), ("weight", "u1"), ("native", "?")])
"""`weight` falls from 255 as a term gets commoner. "und" has an entry, but is not `native`."""
FOREIGN_ENTRY = np.dtype(
    [("hash", "<i8"), ("rows", "<u2", TRANSLATIONS), ("weights", "u1", TRANSLATIONS)]
)
"""`rows` are English entries. Their weights also fall with doubt about the translation."""

# A text keeps its weightiest words. More cost time, and blur what it is about.
MAX_WORDS = 300
# No other language has this much of its text in words that are also English.
_SURELY_ENGLISH_SHARE = 0.6
# One is too often a name or an abbreviation: "Power BI".
_MIN_FOREIGN_TERMS = 2

Vectors = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Readings:
    """Texts as the English words of the table."""

    words: sparse.csr_array
    """(texts, English entries), in rows of unit length. A translated row may repeat a column."""
    terms: NDArray[np.int32]
    """For each stored value of `words`, the position in its text's bag of the term behind it."""
    known_share: NDArray[np.float32]
    """(texts,). How much of each text is in words that the table has."""
    foreign: NDArray[np.bool_]
    """(texts,). Whether the text is in another language than English."""
    kept_vectors: Vectors | None = None

    def __len__(self) -> int:
        return len(self.foreign)

    @cached_property
    def vectors(self) -> Vectors:
        """(texts, dimensions), of unit length; zero for a text without a known word."""
        if self.kept_vectors is not None:
            return self.kept_vectors
        used = np.zeros(self.words.shape[1], bool)
        used[self.words.indices] = True
        rows = np.flatnonzero(used)
        places = np.empty(len(used), np.int32)
        places[rows] = np.arange(len(rows))
        entries = self.words.data, places.take(self.words.indices), self.words.indptr
        narrow = sparse.csr_array(entries, shape=(len(self), len(rows)))
        return unit_rows(narrow @ word_vectors(rows))


def read_texts(texts: Sequence[str], expect_foreign: bool = False) -> Readings:
    """With `expect_foreign`, a single word is enough to make a text foreign."""
    hashes, (starts, columns, counts) = count_texts(texts)
    strengths = np.sqrt(counts, dtype=np.float32)
    return _joined([_read(Bags(starts, hashes.take(columns), strengths), expect_foreign)])


def read_sites(sites: Iterable[SiteTerms | SiteProfile]) -> Readings:
    profiles = list(map(profile_of, sites))
    kept = [profile.reading for profile in profiles if profile.reading]
    if not 0 < len(kept) == len(profiles):
        return read_bags(map(terms_and_strengths, profiles))
    values, rows, terms, vectors, known_shares, foreign = zip(*kept, strict=True)
    words = _words(np.concatenate(values), np.concatenate(rows), np.array(list(map(len, rows))))
    rest = np.array(known_shares, np.float32), np.array(foreign), np.array(vectors)
    return Readings(words, np.concatenate(terms), *rest)


def read_profiles(sites: Iterable[SiteTerms | SiteProfile]) -> list[SiteProfile]:
    """The sites' profiles, each with its reading."""
    if not (profiles := list(map(profile_of, sites))):
        return []
    found = read_sites(profiles)
    by_word = found.words.data, found.words.indices, found.terms
    values, rows, terms = (np.split(array, found.words.indptr[1:-1]) for array in by_word)
    rest = found.vectors, found.known_share.tolist(), found.foreign.tolist()
    readings = map(Reading, values, rows, terms, *rest)
    return [replace(one, reading=read) for one, read in zip(profiles, readings, strict=True)]


def read_bags(bags: Iterable[Bag]) -> Readings:
    """Works in batches, so memory follows the result."""
    return _joined([_read(batch) for batch in in_batches(bags)])


def word_vectors(rows: NDArray[np.integer[Any]]) -> Vectors:
    """The vectors of these English entries, on a scale that they all share."""
    return _array("vectors").take(rows, axis=0).astype(np.float32)


def specificity(hashes: NDArray[np.int64]) -> NDArray[np.float32]:
    """Near 0 for "the", near 1 for "stroller", and 1 for a term that is not English."""
    index, weight, _ = _english()
    at, rows = index.locate(hashes)
    found = np.ones(len(hashes), np.float32)
    found[at] = weight.take(rows) / 255
    return found


def table_shape() -> tuple[int, ...]:
    """The numbers of English entries and of dimensions."""
    return _array("vectors").shape


def unit_rows(vectors: Vectors) -> Vectors:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(min=1e-12)
    scaled: Vectors = vectors / lengths[:, None]
    return scaled


_Part = tuple[NDArray[Any], ...]


def _read(bags: Bags, expect_foreign: bool = False) -> _Part:
    starts, hashes, strengths = bags
    size = len(starts) - 1
    texts = np.repeat(np.arange(size), np.diff(starts))
    index, weight, native = _english()
    at, rows = index.locate(hashes)
    weights, english_at = weight.take(rows), at[native.take(rows)]
    known_share, foreign = bags.usage(english_at), np.zeros(size, bool)
    if (in_doubt := known_share < _SURELY_ENGLISH_SHARE).any():
        entries, foreign_index = _foreign()
        candidates = np.flatnonzero(in_doubt.take(texts))
        found, places = foreign_index.locate(hashes.take(candidates))
        found = candidates.take(found)
        only_foreign = found[~np.isin(found, english_at)]
        foreign_share = bags.usage(only_foreign)
        telling = only_foreign[hashes.take(only_foreign) & STOP_BIT == 0]
        enough = 1 if expect_foreign else _MIN_FOREIGN_TERMS
        several = np.bincount(texts.take(telling), minlength=size) >= enough
        foreign = several & (foreign_share > known_share / 2)
        known_share += foreign_share
        # In a foreign text, "die" and "men" are not the English words.
        translated = foreign.take(texts.take(found))
        found, entries = found[translated], entries.take(places[translated])
        kept = ~np.isin(at, found)
        at = np.concatenate([at[kept], found.repeat(TRANSLATIONS)])
        order = at.argsort(kind="stable")
        rows = np.concatenate([rows[kept], entries["rows"].ravel()]).take(order)
        weights = np.concatenate([weights[kept], entries["weights"].ravel()]).take(order)
        at = at.take(order)

    values = strengths.take(at) * weights
    _keep_largest(values, at.searchsorted(starts))
    chosen = np.flatnonzero(values > 0)
    at, rows, values = at.take(chosen), rows.take(chosen), values.take(chosen)
    owners = texts.take(at)
    values /= np.sqrt(np.bincount(owners, np.square(values), size)).take(owners)
    terms = (at - starts.take(owners)).astype(np.int32)
    lengths = np.bincount(owners, minlength=size)
    return values, rows.astype(np.int32), lengths, terms, known_share, foreign


def _keep_largest(values: Vectors, starts: NDArray[np.intp]) -> None:
    for start, end in pairwise(starts.tolist()):
        if end - start > MAX_WORDS:
            row = values[start:end]
            row[row.argpartition(-MAX_WORDS)[:-MAX_WORDS]] = 0


def _joined(parts: Sequence[_Part]) -> Readings:
    values, rows, lengths, *rest = map(np.concatenate, zip(*parts, strict=True))
    return Readings(_words(values, rows, lengths), *rest)


def _words(values: Vectors, rows: NDArray[np.int32], lengths: NDArray[np.intp]) -> sparse.csr_array:
    starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    return sparse.csr_array((values, rows, starts), shape=(len(lengths), table_shape()[0]))


@cache
def _array(name: str) -> NDArray[Any]:
    """Mapped, so that one prediction reads only the rows that it needs."""
    return np.asarray(np.load(FOLDER / f"{name}.npy", mmap_mode="r"))


@cache
def _english() -> tuple[TermIndex, NDArray[np.uint8], NDArray[np.bool_]]:
    entries = _array("english")
    return TermIndex(entries["hash"].copy()), entries["weight"].copy(), entries["native"].copy()


@cache
def _foreign() -> tuple[NDArray[Any], TermIndex]:
    entries = _array("foreign")
    return entries, TermIndex(entries["hash"].copy())
