"""The paper's model: linear in the weighted mean of a site's pages, then clipped and rescaled."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np

from sitecensus.pipeline.features.bags import batches_of
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.models.estimates import Evidence
from sitecensus.pipeline.models.explanation import explain_site
from sitecensus.pipeline.models.familiarity import Familiarity
from sitecensus.pipeline.models.model import AudienceModel, Site, TextShares, read_common_fields
from sitecensus.pipeline.models.model_parts import MAX_MAGNITUDE, ModelParts
from sitecensus.pipeline.models.paper.inlinks import Scheme, Weighting, page_weights
from sitecensus.pipeline.models.paper.vectors import PageVectors
from sitecensus.pipeline.models.shares import Floats, clip_and_rescale
from sitecensus.pipeline.models.site_vectors import Linear, SiteVector, unit

Level = Literal["page", "site"]

# What the models of release 0.1.0 were trained with. Their files do not say.
_FIRST_RELEASE = {"pruner": "shared_body_leaves", "unit_length": False}


@dataclass(frozen=True, eq=False)
class PaperFeatures:
    """The SVRs are linear, so the mean of page predictions is the prediction for the mean page."""

    vectors: PageVectors
    level: Level
    weighting: Weighting

    def page_weights(self, site: SiteTerms) -> Floats:
        if self.level == "site":
            return np.full(len(site), 1 / len(site))
        return page_weights(site, self.weighting, self.vectors)

    def vector(self, site: SiteTerms) -> SiteVector:
        vector = self.vectors.of_site(site, self.page_weights(site))
        return vector._replace(values=unit(vector.values)) if self.level == "site" else vector


@dataclass(frozen=True, eq=False, kw_only=True)
class PaperModel(AudienceModel):
    method = "paper"
    needs_pages = True

    features: PaperFeatures
    linear: Linear
    """With W multiplied in."""
    familiarity: Familiarity

    def shares_of(self, sites: Sequence[Site]) -> TextShares:
        familiar = np.concatenate([self.familiarity.accepts(bags) for bags in batches_of(sites)])
        scores = np.empty((len(sites), len(self.groups)))
        for row, site in enumerate(map(with_pages, sites)):
            scores[row] = self.linear.scores(self.features.vector(site))
        return TextShares(clip_and_rescale(scores, self.groups), familiar, np.zeros_like(familiar))

    def explain(self, site: SiteTerms, shares: Floats) -> list[Evidence]:
        vector = self.features.vector(site)
        pushes = self.linear.pushes(vector, self.groups, shares, gains=np.ones_like(shares))
        return explain_site(site, vector.terms, pushes, self.features.page_weights(site))

    def own_parts(self) -> ModelParts:
        header = {"level": self.features.level, "weighting": asdict(self.features.weighting)}
        fitted = self.features.vectors.parts() | self.linear.parts() | self.familiarity.parts()
        return ModelParts(header, {}) | fitted

    @classmethod
    def read(cls, parts: ModelParts) -> "PaperModel":
        if "unit_length" not in parts.header:
            parts = ModelParts(parts.header | _FIRST_RELEASE, parts.arrays)
        common, vectors = read_common_fields(parts), PageVectors.read(parts)
        weighting = Weighting(**parts.header["weighting"])
        ModelParts(asdict(weighting), {}).choice("scheme", Scheme)
        in_range = all(0 <= n < MAX_MAGNITUDE for n in (weighting.alpha, weighting.neighbours))
        if not (in_range and isinstance(weighting.neighbours, int)):
            raise ValueError("its inlink smoothing is out of range")
        return cls(
            **common,
            features=PaperFeatures(vectors, parts.choice("level", Level), weighting),
            linear=Linear.read(parts, vectors.width),
            familiarity=Familiarity.read(parts),
        )


def with_pages(site: Site) -> SiteTerms:
    if not isinstance(site, SiteTerms):
        raise TypeError('The paper\'s method reads pages; use training_data(method="paper").')
    return site
