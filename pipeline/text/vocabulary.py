"""The terms a model knows, with their inverse document frequencies."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Terms past this many are the rarest: they add to a model's size, not to its accuracy.
MAX_TERMS = 500_000
_BATCH_ENTRIES = 4_000_000

Tally = tuple[NDArray[np.int64], NDArray[Any]]
"""Term hashes and a count for each."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    hashes: NDArray[np.int64]
    """Sorted."""
    idf: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.hashes)

    @classmethod
    def fit(cls, frequencies: Iterable[Tally], documents: int, at_least: int = 1) -> "Vocabulary":
        """From each site's count of documents per term, with scikit-learn's smoothed IDF."""
        hashes, found = add_up(frequencies)
        if len(found) > MAX_TERMS:
            at_least = max(at_least, np.partition(found, -MAX_TERMS - 1)[-MAX_TERMS - 1] + 1)
        kept = found >= at_least
        idf = 1 + np.log((1 + documents) / (1 + found[kept]))
        return cls(hashes[kept], idf.astype(np.float32))

    def locate(self, hashes: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions of the known hashes among `hashes`, and in the vocabulary."""
        return match(hashes, self.hashes)


def match(
    hashes: NDArray[np.int64], known: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where the hashes that two sorted arrays share stand in each."""
    if not len(known):
        return np.arange(0), np.arange(0)
    rows = known.searchsorted(hashes)
    places = np.flatnonzero(known.take(rows, mode="clip") == hashes)
    return places, rows[places]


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
    hashes, places = np.unique(np.concatenate([h for h, _ in batch]), return_inverse=True)
    return hashes, np.bincount(places, np.concatenate([counts for _, counts in batch]))
