"""Cross-validating a line's settings to show where they fail. No model is registered."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

from prefect import flow

from sitecensus.flows import champions, markdown, model_tasks, registry
from sitecensus.flows.preparing import prepare, run_for, settled
from sitecensus.flows.retrying import stage
from sitecensus.flows.spreading import runner_for, spread
from sitecensus.flows.summaries import publish
from sitecensus.flows.tracking import Run
from sitecensus.flows.training_result import recipe, tuning_note
from sitecensus.pipeline.diagnosis_options import DiagnosisOptions
from sitecensus.pipeline.errors import ModelError
from sitecensus.pipeline.evaluation.learning_curve import (
    DRAWS,
    PARTS,
    LearningCurve,
    learning_curve,
)
from sitecensus.pipeline.lines import line_of_source
from sitecensus.pipeline.models.regressor import Regressor
from sitecensus.pipeline.options import with_options
from sitecensus.pipeline.settings import Settings
from sitecensus.pipeline.stages import diagnosing
from sitecensus.pipeline.stages.diagnosing import Diagnosis
from sitecensus.pipeline.stages.fitting import Workspace
from sitecensus.pipeline.stages.tuning import tunings_behind
from sitecensus.pipeline.store import models
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.training_options import TrainingOptions


@dataclass(frozen=True)
class DiagnosisResult:
    run: Run
    line: str
    recipe: str
    """The method, the labels and the settings that were diagnosed."""
    sites: int
    diagnosis: Diagnosis
    tuning_note: str
    """Empty unless some of the sites helped to choose the settings."""

    def summary(self) -> tuple[str, str]:
        """A title, and the findings as Markdown."""
        found = self.diagnosis
        errors = markdown.errors(found.evaluation, found.min_visitors)
        where = "The report is the run's artifact diagnosis.html."
        parts = [markdown.facts(found.findings()), errors, self.tuning_note, where]
        details = "\n\n".join(filter(None, parts))
        return f"diagnose {self.line}: {self.recipe}", details


@flow(name="diagnose", persist_result=False)
@with_options(DiagnosisOptions)
def diagnose(**asked: Any) -> DiagnosisResult:
    """Show where a line's models fail, and what more labels would buy."""
    champions.sync()
    settings = Settings()
    options = settled(_as_trained(DiagnosisOptions(**asked)), settings)
    estimator, method = options.estimator(settings.method), options.method or settings.method
    with run_for("diagnose", options, settings) as (run, work):
        run.log_params(estimator.parameters())
        min_visitors = prepare(run, work, options, estimator)
        work.plan(estimator, tunings := tunings_behind(options, method))
        fit_folds(work, estimator)
        evaluation = model_tasks.evaluation(run, work, min_visitors)
        curve = fit_parts(work, estimator, min_visitors, options.seed)
        found = stage(diagnosing.diagnose)(work, evaluation, curve, min_visitors)
        used = recipe(method, str(options.source), options.changes(method))
        sites, caveat = len(work.dataset().labels), tuning_note(tunings, work.dataset().labels)
        result = DiagnosisResult(run, str(options.name), used, sites, found, caveat)
        publish(run, *result.summary())
    return result


@stage
def fit_folds(work: Workspace, estimator: Regressor) -> None:
    jobs = [partial(diagnosing.fit_fold, work, estimator, number) for number in work.tested_fits()]
    spread("Fitting", jobs, runner_for(estimator, work.dataset()))


@stage
def fit_parts(
    work: Workspace, estimator: Regressor, min_visitors: float, seed: int
) -> LearningCurve:
    """A point of the curve needs every fold, so that all points score the same sites."""
    fits, found = list(product(work.tested_fits(), range(DRAWS))), {}
    for part in PARTS:
        jobs = [partial(diagnosing.fit_part, work, estimator, n, part, d, seed) for n, d in fits]
        if all(spread(f"Fitting on 1 in {part}", jobs, runner_for(estimator, work.dataset()))):
            found[part] = diagnosing.part_out_of_fold(work, part, fits)
    return learning_curve(work.out_of_fold(), found, min_visitors)


def _as_trained(asked: DiagnosisOptions) -> TrainingOptions:
    """The options of the line's champion, with those that were asked for laid over them."""
    named = asked.name or asked.source
    with open_store().connect() as connection:
        by_line, in_use = models.champions(connection), models.default_champion(connection)
    champion = by_line.get(line_of_source(named)) if named else in_use
    if asked.name and not (champion or asked.source):
        raise ModelError(f"the line {asked.name!r} has no champion; see `sitecensus models list`")
    kept = (champion and registry.version(champion.version).options) or TrainingOptions()
    is_same_method = asked.method in (None, kept.method or Settings().method)
    parameters = (kept.set or {} if is_same_method else {}) | (asked.set or {})
    given = {name: value for name, value in vars(asked).items() if value is not None}
    return replace(replace(kept, **given), set=parameters, protocol="usual")
