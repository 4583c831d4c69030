"""The terms a model knows, with their inverse document frequencies."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Terms past this many are the rarest: they add to a model's size, not to its accuracy.
MAX_TERMS = 500_000
_BATCH_ENTRIES = 4_000_000

Tally = tuple[NDArray[np.int64], NDArray[Any]]
"""Term hashes and a count for each."""


@dataclass(frozen=True, eq=False)
class TermIndex:
    """Sorted term hashes, searched by their leading bits: several times faster than bisection."""

    hashes: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.hashes)

    def locate(self, hashes: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions of the known hashes among `hashes`, and in the index."""
        if not len(self):
            return np.arange(0), np.arange(0)
        shift, firsts = self._buckets
        rows = firsts.take((hashes >> shift) + len(firsts) // 2).astype(np.intp)
        is_known = self.hashes.take(rows, mode="clip") == hashes
        # Most hashes are first in their bucket, and most of the rest are second or unknown.
        others = (~is_known).nonzero()[0]
        wanted, places = hashes.take(others), rows.take(others) + 1
        further = (self.hashes.take(places, mode="clip") < wanted).nonzero()[0]
        places[further] = self.hashes.searchsorted(wanted.take(further))
        rows[others], is_known[others] = places, self.hashes.take(places, mode="clip") == wanted
        known = is_known.nonzero()[0]
        return known, rows.take(known)

    @cached_property
    def _buckets(self) -> tuple[int, NDArray[np.int32]]:
        """A shift that leaves a hash's bucket, and the first row at or after each bucket."""
        bits = (4 * len(self)).bit_length()
        sizes = np.bincount((self.hashes >> 64 - bits) + (1 << bits - 1), minlength=1 << bits)
        return 64 - bits, (sizes.cumsum() - sizes).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Vocabulary(TermIndex):
    idf: NDArray[np.float32]

    @classmethod
    def fit(cls, frequencies: Iterable[Tally], documents: int, at_least: int = 1) -> "Vocabulary":
        """From each site's count of documents per term, with scikit-learn's smoothed IDF."""
        hashes, found = add_up(frequencies)
        if len(found) > MAX_TERMS:
            at_least = max(at_least, np.partition(found, -MAX_TERMS - 1)[-MAX_TERMS - 1] + 1)
        kept = found >= at_least
        idf = 1 + np.log((1 + documents) / (1 + found[kept]))
        return cls(hashes[kept], idf.astype(np.float32))


def add_up(tallies: Iterable[Tally]) -> Tally:
    """Every hash, sorted, with its total. Works in batches, so memory follows the vocabulary."""
    batch: list[Tally] = [(np.empty(0, np.int64), np.empty(0))]
    waiting = 0
    for tally in tallies:
        batch.append(tally)
        waiting += len(tally[0])
        if waiting > max(_BATCH_ENTRIES, len(batch[0][0])):
            batch, waiting = [_merged(batch)], 0
    return _merged(batch)


def _merged(batch: list[Tally]) -> Tally:
    hashes, counts = (np.concatenate(arrays) for arrays in zip(*batch, strict=True))
    # Asked for counts, `unique` sorts, which is far quicker here than its hash table.
    distinct, _ = np.unique(hashes, return_counts=True)
    return distinct, np.bincount(TermIndex(distinct).locate(hashes)[1], counts)
