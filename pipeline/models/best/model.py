"""The default method's model: the starter's prior, adapted to the labels that it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from sitecensus.pipeline.features.profiles import profile_of
from sitecensus.pipeline.features.site_terms import SiteTerms
from sitecensus.pipeline.features.subjects import best_matches, sensitive_marks
from sitecensus.pipeline.features.word_table import read_sites
from sitecensus.pipeline.models.best.cells import CellMap
from sitecensus.pipeline.models.best.evidence import explain_estimate
from sitecensus.pipeline.models.best.prior import LEANS, Known, Prior
from sitecensus.pipeline.models.best.term_scores import TermScores
from sitecensus.pipeline.models.estimates import Evidence
from sitecensus.pipeline.models.measured import Joint
from sitecensus.pipeline.models.model import (
    AudienceModel,
    Description,
    Site,
    TextShares,
    read_common_fields,
)
from sitecensus.pipeline.models.model_parts import ModelParts
from sitecensus.pipeline.models.shares import Floats, softmax_by_attribute

MIN_KNOWN_SHARE = 0.4
"""Of a text, in the word table's words. Half of Chinese letter pairs span two words."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PriorModel(AudienceModel):
    method = "best"

    prior: Prior
    prior_weights: Floats
    """(groups + leans, groups), on `prior_scores`."""
    intercept: Floats
    terms: TermScores | None
    """What the training sites' own words add. The starter has none."""

    @classmethod
    def of_prior(cls, prior: Prior, groups: tuple[str, ...]) -> "PriorModel":
        """The prior as it is, in these groups of gender and age."""
        mean = prior.mean_cells @ CellMap(groups).overlap
        return cls(
            groups=groups,
            training_mean=softmax_by_attribute(np.log(mean)[None], groups)[0],
            trained_on=prior.seen,
            pruner="main_text",
            prior=prior,
            prior_weights=np.eye(len(groups) + len(LEANS), len(groups)),
            intercept=np.log(mean),
            terms=None,
        )

    def is_blind_to(self, site: str) -> bool:
        return self.terms is None or super().is_blind_to(site)

    def shares_of(self, sites: Sequence[Site]) -> TextShares:
        readings = read_sites(profiles := list(map(profile_of, sites)))
        known = self.prior.know(readings, [site.site for site in sites])
        scores = prior_scores(self.prior, self.cell_map, known) @ self.prior_weights
        scores += self.intercept
        usual = np.zeros(len(sites), bool)
        if self.terms is not None:
            usual, by_terms = self.terms.scores(profiles)
            scores += by_terms
        readable = (readings.known_share >= MIN_KNOWN_SHARE) & (np.diff(readings.words.indptr) > 0)
        shares = softmax_by_attribute(scores, self.groups)
        describe = partial(self._describe, known, readings.foreign.tolist())
        return TextShares(shares, usual | readable, readings.foreign & ~usual, describe)

    def explain(self, site: SiteTerms, shares: Floats) -> list[Evidence]:
        return explain_estimate(self, site, shares)

    @property
    def mean_joint(self) -> Joint:
        return self.cell_map.joint(self.prior.mean_cells[None], self.training_mean[None])[0]

    @cached_property
    def cell_map(self) -> CellMap:
        return CellMap(self.groups)

    def own_parts(self) -> ModelParts:
        arrays = {"prior_weights": self.prior_weights, "intercept": self.intercept}
        parts = ModelParts({}, arrays) | self.prior.parts()
        return parts if self.terms is None else parts | self.terms.parts()

    @classmethod
    def read(cls, parts: ModelParts) -> "PriorModel":
        common, prior = read_common_fields(parts), Prior.read(parts)
        groups = len(common["groups"])
        return cls(
            **common,
            prior=prior,
            prior_weights=parts.numbers("prior_weights", (groups + len(LEANS), groups)),
            intercept=parts.numbers("intercept", (groups,)),
            terms=TermScores.read(parts) if "familiar_share" in parts.header else None,
        )

    def _describe(self, known: Known, foreign: list[bool], shares: Floats) -> list[Description]:
        names, kinds, found = self.prior.subjects, self.prior.sensitive, []
        joints = self.cell_map.joint(known.cells, shares)
        rows = zip(best_matches(known.similarities), joints, foreign, strict=True)
        for nearest, joint, is_foreign in rows:
            # A menu of languages, or a page that names its own country, is not about a minority.
            matches = [m for m in nearest if not (is_foreign and kinds[m[0]] == "ethnicity")]
            sensitive = sensitive_marks([(kinds[at], cosine) for at, cosine in matches])
            found.append(Description(tuple(names[at] for at, _ in matches), sensitive, joint))
        return found


def prior_scores(prior: Prior, cell_map: CellMap, known: Known) -> Floats:
    """(sites, groups + leans). The prior's view of each group, then its leans."""
    return np.hstack([cell_map.log_ratios(known.cells, prior.mean_cells), known.leans])
