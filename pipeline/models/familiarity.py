"""Whether a site's text is like the text that a model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.features.bags import Bags, batches_of
from sitecensus.pipeline.features.profiles import SiteProfile, profile_of
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.features.vocabulary import TermIndex, add_up
from sitecensus.pipeline.models.model_parts import ModelParts

_SAMPLE_SITES = 1000
_COMMON_SITE_SHARE = 0.01
_FLOOR_OF_MEDIAN = 0.6


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Text is unfamiliar when far less of it is in common words than on a usual training site."""

    common: TermIndex
    """The words that several training sites use."""
    floor_share: float

    @classmethod
    def fit(cls, sites: Sequence[SiteTerms | SiteProfile]) -> "Familiarity":
        sample = [profile_of(site) for site in sites[:: -(-len(sites) // _SAMPLE_SITES)]]
        hashes, found = add_up((site.hashes, np.ones(len(site.hashes))) for site in sample)
        enough = max(2, _COMMON_SITE_SHARE * len(sample))
        # A training site must not vouch for its own words.
        without_one = TermIndex(hashes[found >= enough + 1])
        shares = [_share_in(without_one, batch) for batch in batches_of(sample)]
        usual = np.median(np.concatenate(shares))
        return cls(TermIndex(hashes[found >= enough]), float(_FLOOR_OF_MEDIAN * usual))

    def accepts(self, bags: Bags) -> NDArray[np.bool_]:
        return _share_in(self.common, bags) >= self.floor_share

    def parts(self) -> ModelParts:
        return ModelParts({"familiar_share": self.floor_share}, {"common": self.common.hashes})

    @classmethod
    def read(cls, parts: ModelParts) -> "Familiarity":
        if not 0 <= (floor_share := parts.header["familiar_share"]) <= 1:
            raise ValueError("familiar_share is not between 0 and 1")
        return cls(TermIndex(parts.hashes("common")), floor_share)


def _share_in(common: TermIndex, bags: Bags) -> NDArray[np.float32]:
    return bags.usage(common.locate(bags.hashes)[0])
