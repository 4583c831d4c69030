"""A model that owes nothing to the starter: linear in a site's profile, then a softmax."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sitecensus.pipeline.features.profiles import (
    page_shares,
    strongest_terms,
)
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.models.best.features import ProfileFeatures
from sitecensus.pipeline.models.best.term_scores import familiar_and_scores
from sitecensus.pipeline.models.estimates import Evidence
from sitecensus.pipeline.models.explanation import explain_site
from sitecensus.pipeline.models.familiarity import Familiarity
from sitecensus.pipeline.models.model import AudienceModel, Site, TextShares, read_common_fields
from sitecensus.pipeline.models.model_parts import ModelParts, vocabulary_parts
from sitecensus.pipeline.models.shares import Floats, softmax_by_attribute
from sitecensus.pipeline.models.site_vectors import Linear


@dataclass(frozen=True, eq=False, kw_only=True)
class ProfileModel(AudienceModel):
    method = "best"

    features: ProfileFeatures
    linear: Linear
    """With the softmax's own matrix multiplied in."""
    familiarity: Familiarity

    def shares_of(self, sites: Sequence[Site]) -> TextShares:
        weights = self.linear.weights
        familiar, scores = familiar_and_scores(sites, self.familiarity, self.features, weights)
        shares = softmax_by_attribute(scores + self.linear.intercept, self.groups)
        return TextShares(shares, familiar, np.zeros_like(familiar))

    def explain(self, site: SiteTerms, shares: Floats) -> list[Evidence]:
        terms, strengths = strongest_terms(site)
        vector = self.features.vector(site.hashes.take(terms), strengths)
        pushes = self.linear.pushes(vector, self.groups, shares, gains=shares)
        return explain_site(site, terms.take(vector.terms), pushes, page_shares(site))

    def own_parts(self) -> ModelParts:
        vocabulary = vocabulary_parts("text", self.features.vocabulary)
        return vocabulary | self.linear.parts() | self.familiarity.parts()

    @classmethod
    def read(cls, parts: ModelParts) -> "ProfileModel":
        return cls(
            **read_common_fields(parts),
            features=(features := ProfileFeatures(parts.vocabulary("text"))),
            linear=Linear.read(parts, features.width),
            familiarity=Familiarity.read(parts),
        )
