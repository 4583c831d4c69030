"""Many texts' terms end to end, so that NumPy works on all of them in one call."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.features.profiles import SiteProfile, terms_and_strengths
from sitecensus.pipeline.features.site_terms import SiteTerms, row_sums

# Larger batches are no quicker, since their arrays leave the processor's cache.
_BATCH_ENTRIES = 100_000

Bag = tuple[NDArray[np.int64], NDArray[Any]]
"""A text's distinct term hashes, and the square root of each one's frequency."""


class Bags(NamedTuple):
    starts: NDArray[np.int64]
    """(texts + 1,). Text i owns the terms from starts[i] up to starts[i + 1]."""
    hashes: NDArray[np.int64]
    strengths: NDArray[np.float32]

    @classmethod
    def of(cls, bags: Sequence[Bag]) -> "Bags":
        starts = np.cumsum([0, *(len(hashes) for hashes, _ in bags)])
        hashes = np.concatenate([np.empty(0, np.int64), *(hashes for hashes, _ in bags)])
        strengths = [np.empty(0, np.float32), *(each for _, each in bags)]
        return cls(starts, hashes, np.concatenate(strengths, dtype=np.float32))

    def usage(self, at: NDArray[np.intp]) -> NDArray[np.float32]:
        """(texts,). The share of each text that is in the terms at these sorted positions."""
        squares = np.square(self.strengths)
        total = row_sums(self.starts, squares).clip(min=1e-30)
        return np.asarray(row_sums(at.searchsorted(self.starts), squares.take(at)) / total)


def in_batches(bags: Iterable[Bag]) -> Iterator[Bags]:
    """At least one batch, so that the results for no texts keep their shape."""
    batch, waiting = list[Bag](), 0
    for bag in bags:
        if waiting > _BATCH_ENTRIES:
            yield Bags.of(batch)
            batch, waiting = [], 0
        batch.append(bag)
        waiting += len(bag[0])
    yield Bags.of(batch)


def batches_of(sites: Iterable[SiteTerms | SiteProfile]) -> Iterator[Bags]:
    return in_batches(map(terms_and_strengths, sites))
