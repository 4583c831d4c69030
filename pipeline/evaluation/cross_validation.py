"""The one cross-validation. `train` and the study run its folds as jobs; others, in turn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Generic

import numpy as np

from sitecensus.pipeline.evaluation.folds import Split, assign_folds, splits
from sitecensus.pipeline.evaluation.out_of_fold import OutOfFold, predict_out_of_fold
from sitecensus.pipeline.labels import Labels
from sitecensus.pipeline.models.model import AudienceModel
from sitecensus.pipeline.models.training_set import AnySite, pick
from sitecensus.pipeline.training_options import Protocol

if TYPE_CHECKING:
    from sitecensus.pipeline.models.regressor import Regressor

Fold = int | None
"""None is the final fit, on all labelled sites."""


@dataclass(frozen=True, eq=False)
class CrossValidation(Generic[AnySite]):
    """`sites[i]` belongs to row i of `labels`, and every row has its fold."""

    sites: Sequence[AnySite]
    labels: Labels
    protocol: Protocol = "usual"
    tested: Sequence[int] | None = None
    """If given, `test` predicts these of its fold's rows and no others."""

    @cached_property
    def splits(self) -> dict[int, Split]:
        return splits(self.labels, self.protocol)

    def training(self, fold: Fold) -> tuple[list[AnySite], Labels]:
        rows = np.arange(len(self.labels)) if fold is None else self.splits[fold].train
        return pick(self.sites, rows), self.labels.take(rows)

    def test(
        self, fold: int, model: AudienceModel, view: Callable[[AnySite], AnySite] | None = None
    ) -> OutOfFold:
        """A model fitted on a fold's training sites, on its others. `view` may pick their pages."""
        rows = self.splits[fold].test if self.tested is None else np.array(self.tested)
        sites = [view(site) if view else site for site in pick(self.sites, rows)]
        return predict_out_of_fold(model, sites, self.labels.take(rows))

    def run(self, estimator: "Regressor", fold: int) -> OutOfFold:
        return self.test(fold, estimator.fit_model(*self.training(fold)))


def cross_validate(
    estimator: "Regressor", sites: Sequence[AnySite], labels: Labels, protocol: Protocol = "usual"
) -> OutOfFold:
    """Every fold in this process."""
    formed = [estimator.training_form(site) for site in sites]
    validation = CrossValidation(formed, assign_folds(formed, labels), protocol)
    return OutOfFold.join([validation.run(estimator, fold) for fold in validation.splits])
