"""What a model has learnt from its own training sites' words, in whatever language they are."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sitecensus.pipeline.features.bags import batches_of
from sitecensus.pipeline.models.archive import Arrays
from sitecensus.pipeline.models.best.features import ProfileFeatures
from sitecensus.pipeline.models.familiarity import Familiarity
from sitecensus.pipeline.models.model import Site
from sitecensus.pipeline.models.model_parts import ModelParts, vocabulary_parts
from sitecensus.pipeline.models.shares import Floats


@dataclass(frozen=True, eq=False)
class TermScores:
    features: ProfileFeatures
    weights: NDArray[np.float32]
    """(terms, groups), with the softmax's own matrix multiplied in."""
    mean_scores: Floats
    """(groups,). They stand in for unfamiliar text, whose few known words would mislead."""
    familiarity: Familiarity
    sites: int

    def scores(self, sites: Sequence[Site]) -> tuple[NDArray[np.bool_], Floats]:
        """Whether each site's text is like the training sites', and its (sites, groups) scores."""
        familiar, scores = familiar_and_scores(sites, self.familiarity, self.features, self.weights)
        return familiar, np.where(familiar[:, None], scores, self.mean_scores)

    def users(self, rows: NDArray[np.intp]) -> Floats:
        """How many training sites use each of these terms, from its IDF."""
        return np.asarray(
            (1 + self.sites) * np.exp(1 - self.features.vocabulary.idf[rows]) - 1
        ).round()

    def parts(self) -> ModelParts:
        arrays: Arrays = {"weights": self.weights, "mean_scores": self.mean_scores}
        vocabulary = vocabulary_parts("text", self.features.vocabulary)
        return ModelParts({}, arrays) | vocabulary | self.familiarity.parts()

    @classmethod
    def read(cls, parts: ModelParts) -> "TermScores":
        features, groups = ProfileFeatures(parts.vocabulary("text")), len(parts.header["groups"])
        return cls(
            features,
            parts.numbers("weights", (features.width, groups), dtype=np.float32),
            parts.numbers("mean_scores", (groups,)),
            Familiarity.read(parts),
            len(parts.hashes("trained_on")),
        )


def familiar_and_scores(
    sites: Sequence[Site],
    familiarity: Familiarity,
    features: ProfileFeatures,
    weights: NDArray[np.float32],
) -> tuple[NDArray[np.bool_], Floats]:
    parts = [
        (familiarity.accepts(bags), features.matrix(bags) @ weights) for bags in batches_of(sites)
    ]
    familiar, scores = map(np.concatenate, zip(*parts, strict=True))
    return familiar, scores.astype(float)
