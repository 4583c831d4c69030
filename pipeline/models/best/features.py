"""A site's profile as a sparse vector over the training sites' terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from sitecensus.pipeline.features.bags import Bags
from sitecensus.pipeline.features.profiles import SiteProfile
from sitecensus.pipeline.features.site_terms import row_sums
from sitecensus.pipeline.features.vocabulary import Vocabulary
from sitecensus.pipeline.models.site_vectors import SiteVector, inverse

IDF_POWER = 0.75


@dataclass(frozen=True, eq=False)
class ProfileFeatures:
    """A site's profile, weighted by how few sites use each term."""

    vocabulary: Vocabulary

    @classmethod
    def fit(cls, profiles: Sequence[SiteProfile]) -> "ProfileFeatures":
        found = ((profile.hashes, np.ones(len(profile.hashes))) for profile in profiles)
        return cls(Vocabulary.fit(found, len(profiles), at_least=2))

    @property
    def width(self) -> int:
        return len(self.vocabulary)

    def vector(self, hashes: NDArray[np.int64], strengths: NDArray[np.float16]) -> SiteVector:
        return self._entries(Bags.of([(hashes, strengths)]))[1]

    def matrix(self, bags: Bags) -> sparse.csr_array:
        """(texts, width). Each text's `vector`."""
        starts, (rows, values, _) = self._entries(bags)
        return sparse.csr_array((values, rows, starts), shape=(len(starts) - 1, self.width))

    def _entries(self, bags: Bags) -> tuple[NDArray[np.intp], SiteVector]:
        """Where each text's vector starts, and the vectors end to end."""
        known, rows = self.vocabulary.locate(bags.hashes)
        starts = known.searchsorted(bags.starts)
        values = bags.strengths.take(known) * self._scales.take(rows)
        values *= inverse(np.sqrt(row_sums(starts, np.square(values)))).repeat(np.diff(starts))
        return starts, SiteVector(rows, values, known)

    @cached_property
    def _scales(self) -> NDArray[np.float32]:
        return self.vocabulary.idf**IDF_POWER
