"""The site paper's page vectors: TF-IDF of unit length for T and H, and the structure S."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pipeline.text.records import Structure
from pipeline.text.site_terms import Counts, SiteTerms
from pipeline.text.vocabulary import Vocabulary

FeatureSet = Literal["T", "H", "TH", "THS"]

NO_TERM = -1
_STRUCTURE = len(Structure._fields)


class SiteVector(NamedTuple):
    """A whole site as the non-zero entries of one vector."""

    rows: NDArray[np.intp]
    """Positions in the feature space, which are rows of a model's weights."""
    values: NDArray[np.float32]
    terms: NDArray[np.intp]
    """Positions in the site's own vocabulary; NO_TERM for structure."""


class _Block(NamedTuple):
    """One of T, H and S for a site's pages, over the site's own columns."""

    pages: sparse.csr_array
    known: NDArray[np.intp]
    rows: NDArray[np.intp]
    terms: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class PageVectors:
    """A feature space laid out as T, H, S. Each part of a page's vector has unit length."""

    features: FeatureSet
    text: Vocabulary
    """Fitted for H alone too, because page similarity is always measured on T."""
    headings: Vocabulary

    @classmethod
    def fit(cls, sites: Sequence[SiteTerms], features: FeatureSet = "T") -> "PageVectors":
        pages = sum(map(len, sites))
        text = ((s.hashes, np.bincount(s.text.columns, minlength=len(s.hashes))) for s in sites)
        headings = (
            (s.hashes, np.bincount(s.headings.columns, minlength=len(s.hashes)))
            for s in (sites if "H" in features else ())
        )
        return cls(features, Vocabulary.fit(text, pages), Vocabulary.fit(headings, pages))

    @property
    def width(self) -> int:
        sizes = {"T": len(self.text), "H": len(self.headings), "S": _STRUCTURE}
        return sum(sizes[part] for part in self.features)

    def of_pages(self, site: SiteTerms) -> sparse.csr_array:
        """(pages, width)."""
        parts = []
        for pages, known, rows, _ in self._blocks(site):
            columns = np.zeros(pages.shape[1], np.int32)
            columns[known] = rows
            entries = (pages.data, columns[pages.indices], pages.indptr)
            parts.append(sparse.csr_array(entries, shape=(len(site), self.width)))
            parts[-1].eliminate_zeros()
        return sum(parts[1:], parts[0])

    def of_site(self, site: SiteTerms, page_weights: NDArray[np.float64]) -> SiteVector:
        """The weighted sum of the site's page vectors."""
        blocks, weights = self._blocks(site), page_weights.astype(np.float32)
        return SiteVector(
            np.concatenate([block.rows for block in blocks]),
            np.concatenate([(block.pages.T @ weights)[block.known] for block in blocks]),
            np.concatenate([block.terms for block in blocks]),
        )

    def of_text(self, site: SiteTerms) -> sparse.csr_array:
        """T alone, over the site's own vocabulary: (pages, len(site.hashes))."""
        return _tf_idf(site, site.text, self.text, 0).pages

    def _blocks(self, site: SiteTerms) -> list[_Block]:
        blocks = []
        if "T" in self.features:
            blocks.append(_tf_idf(site, site.text, self.text, 0))
        if "H" in self.features:
            first_row = len(self.text) if blocks else 0
            blocks.append(_tf_idf(site, site.headings, self.headings, first_row))
        if "S" in self.features:
            pages = site.structure * inverse(np.linalg.norm(site.structure, axis=1, keepdims=True))
            columns, terms = np.arange(_STRUCTURE), np.full(_STRUCTURE, NO_TERM)
            rows = self.width - _STRUCTURE + columns
            blocks.append(_Block(sparse.csr_array(pages), columns, rows, terms))
        return blocks


def inverse(values: NDArray[Any]) -> NDArray[Any]:
    """1 / values, and 0 for 0, so that an empty vector stays empty when it is scaled."""
    return np.divide(1, values, out=np.zeros_like(values), where=values != 0)


def _tf_idf(site: SiteTerms, counts: Counts, vocabulary: Vocabulary, first_row: int) -> _Block:
    known, rows = vocabulary.locate(site.hashes)
    idf = np.zeros(len(site.hashes), np.float32)
    idf[known] = vocabulary.idf[rows]
    values = np.multiply(idf.take(counts.columns), counts.counts, dtype=np.float32)
    values *= inverse(np.sqrt(counts.page_sums(values * values))).repeat(counts.lengths)
    return _Block(counts.matrix(values, len(idf)), known, first_row + rows, known)
