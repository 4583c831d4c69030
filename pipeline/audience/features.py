"""How each method turns a site into one vector. Training and prediction both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pipeline.audience.inlinks import Weighting, page_weights
from pipeline.audience.shares import Floats
from pipeline.text.profiles import SiteProfile, page_shares
from pipeline.text.site_terms import SiteTerms
from pipeline.text.vectors import PageVectors, SiteVector
from pipeline.text.vocabulary import Vocabulary

Level = Literal["page", "site"]

IDF_POWER = 0.75


@dataclass(frozen=True, eq=False)
class PaperFeatures:
    """The SVRs are linear, so the mean of page predictions is the prediction for the mean page."""

    vectors: PageVectors
    level: Level
    weighting: Weighting

    @property
    def width(self) -> int:
        return self.vectors.width

    def page_weights(self, site: SiteTerms) -> Floats:
        if self.level == "site":
            return np.full(len(site), 1 / len(site))
        return page_weights(site, self.weighting, self.vectors)

    def vector(self, site: SiteTerms) -> SiteVector:
        vector = self.vectors.of_site(site, self.page_weights(site))
        return vector._replace(values=_unit(vector.values)) if self.level == "site" else vector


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

    def page_weights(self, site: SiteTerms) -> Floats:
        return page_shares(site)

    def vector(self, hashes: NDArray[np.int64], strengths: NDArray[np.float16]) -> SiteVector:
        known, rows = self.vocabulary.locate(hashes)
        return SiteVector(
            rows, _unit(strengths[known] * self.vocabulary.idf[rows] ** IDF_POWER), known
        )


def _unit(values: NDArray[np.float32]) -> NDArray[np.float32]:
    return values / (np.linalg.norm(values) or np.float32(1))
