"""Fitting one fold, a step at a time, with each result left in the store for the next."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sitecensus.pipeline.errors import StoreError
from sitecensus.pipeline.evaluation.cross_validation import CrossValidation, Fold
from sitecensus.pipeline.evaluation.folds import splits
from sitecensus.pipeline.evaluation.out_of_fold import OutOfFold
from sitecensus.pipeline.evaluation.tuned_parameters import Fit, Tuning, plan_fits
from sitecensus.pipeline.models.model import AudienceModel, Site
from sitecensus.pipeline.models.model_file import read_model
from sitecensus.pipeline.models.regressor import Regressor, Summary
from sitecensus.pipeline.stages.dataset import Dataset, release_sites
from sitecensus.pipeline.store import documents
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.training_options import Protocol


@dataclass(frozen=True)
class Workspace:
    """Where one run's tasks leave their results. It is only names, so it can go to any machine."""

    run_id: str
    protocol: Protocol = "usual"

    def put(self, name: str, data: bytes) -> None:
        with open_store().begin() as connection:
            documents.put(connection, self._kind, name, data)

    def get(self, name: str) -> bytes:
        with open_store().connect() as connection:
            data = documents.get(connection, self._kind, name)
        if data is None:
            raise StoreError(
                f"the run's {name} is not in the database; do all workers use the same?"
            )
        return data

    def clear(self) -> None:
        release_sites()
        with open_store().begin() as connection:
            documents.remove(connection, self._kind)

    def dataset(self) -> Dataset:
        return Dataset.from_bytes(self.get("dataset"))

    def folds(self) -> list[int]:
        return list(splits(self.dataset().labels, self.protocol))

    def validation(self, estimator: Regressor) -> CrossValidation[Site]:
        dataset = self.dataset()
        return CrossValidation(dataset.sites(estimator), dataset.labels, self.protocol)

    def plan(self, estimator: Regressor, tunings: Sequence[Tuning]) -> None:
        """Fix the run's fits. Without tuned values there is one for each fold."""
        fits = [Fit(fold, {}) for fold in (None, *self.folds())]
        if tunings:
            fits = plan_fits(self.validation(estimator), tunings)
        self.put("fits", json.dumps(fits).encode())

    def fits(self) -> list[Fit]:
        """Jobs name a fit by its place here."""
        return [Fit(*fit) for fit in json.loads(self.get("fits"))]

    def tested_fits(self) -> list[int]:
        return [number for number, fit in enumerate(self.fits()) if fit.fold is not None]

    def fit(
        self, number: int, estimator: Regressor
    ) -> tuple[Fold, Regressor, CrossValidation[Site]]:
        """A fit's fold, its own estimator, and the cross-validation that tests its rows alone."""
        fold, parameters, tested = self.fits()[number]
        validation = replace(self.validation(estimator), tested=tested)
        return fold, estimator.with_parameters(parameters), validation

    def out_of_fold(self) -> OutOfFold:
        stored = (self.get(f"out of fold {number}") for number in self.tested_fits())
        return OutOfFold.join(list(map(OutOfFold.from_bytes, stored)))

    def final_model(self) -> AudienceModel:
        return read_model(self.get("model"))

    @property
    def _kind(self) -> str:
        return documents.BETWEEN_TASKS + self.run_id


def run_step(work: Workspace, estimator: Regressor, position: int, number: int) -> Summary:
    """One of the estimator's steps, for one fit. Only the final fit has a summary."""
    fold, estimator, validation = work.fit(number, estimator)
    *earlier, step = estimator.steps[: position + 1]
    sites, labels = estimator.training_set(*validation.training(fold))
    results = [each.read(work.get(f"{each.name} {number}")) for each in earlier]
    result = step.run(estimator, sites, labels, *results)
    if step is not estimator.steps[-1]:
        work.put(f"{step.name} {number}", result.to_bytes())
    elif fold is None:
        work.put("model", result.to_bytes())
    else:
        work.put(f"out of fold {number}", validation.test(fold, result).to_bytes())
    return step.summary(sites, *results, result) if fold is None else {}
