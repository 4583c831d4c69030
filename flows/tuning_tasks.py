"""The task that searches a method's parameters: for each fold, and for the final model."""

from functools import partial

from sitecensus.flows.metrics import error_metrics
from sitecensus.flows.retrying import stage
from sitecensus.flows.spreading import runner_for, spread
from sitecensus.flows.tracking import Run
from sitecensus.pipeline.evaluation.cross_validation import Fold
from sitecensus.pipeline.evaluation.plots import search_progress
from sitecensus.pipeline.evaluation.tuned_parameters import Choice, Tuning, search_starts
from sitecensus.pipeline.evaluation.tuning import Search, Trial, run_trial
from sitecensus.pipeline.models.methods import MethodName
from sitecensus.pipeline.models.regressor import Regressor
from sitecensus.pipeline.models.search_space import Space, Value
from sitecensus.pipeline.stages.fitting import Workspace
from sitecensus.pipeline.stages.tuning import save_tuning, tunings_behind
from sitecensus.pipeline.training_options import TrainingOptions


@stage
def search(
    parent: Run,
    work: Workspace,
    options: TrainingOptions,
    method: MethodName,
    space: Space,
    trials: int,
    min_visitors: float,
) -> tuple[dict[str, Value], list[Trial]]:
    """The winner on all sites, and its search's trials. What each search chose is recorded.

    The searches advance in step, so the result is the same on any number of workers.
    """
    parent.log_params({"trials": trials} | {f"search.{n}": str(v) for n, v in space.items()})
    estimator, dataset = options.estimator(method), work.dataset()
    held = search_starts(dataset.labels, work.protocol, tunings_behind(options, method))
    estimators = {fold: estimator.with_parameters(each.parameters) for fold, each in held.items()}
    folds, locally = list(held), runner_for(estimator, dataset, trials)
    searches = {fold: Search(space, estimator.parameters(), options.seed) for fold in folds}
    for number in range(1, trials + 1):
        asked = {fold: each.ask() for fold, each in searches.items()}
        done = {fold: each.earlier(asked[fold]) for fold, each in searches.items()}
        jobs = [
            partial(_trial, work, fold, estimators[fold], asked[fold], min_visitors)
            for fold in folds
            if not done[fold]
        ]
        with parent.child(f"trial {number}", estimator.parameters() | asked[None]) as run:
            done |= spread(f"Trial {number} of {trials}", jobs, locally) if jobs else []
            for fold, trial in done.items():
                assert trial
                searches[fold].tell(trial)
            run.log_metrics(_metrics(searches[None].trials[-1]))
    for fold in work.folds():
        winner = searches[fold].winner
        with parent.child(f"winner without fold {fold}", winner.parameters) as run:
            run.log_metrics({"relative_error": winner.relative_error})
    errors = [trial.relative_error for trial in searches[None].trials]
    parent.log_figure("search.png", search_progress(errors))
    choices = {fold: Choice(searches[fold].winner.parameters, held[fold].seen) for fold in folds}
    save_tuning(parent.id, method, Tuning(choices, {n: estimator.parameters()[n] for n in space}))
    return choices[None].parameters, searches[None].trials


def _trial(
    work: Workspace,
    fold: Fold,
    estimator: Regressor,
    parameters: dict[str, Value],
    min_visitors: float,
) -> tuple[Fold, Trial]:
    return fold, run_trial(work.validation(estimator), fold, estimator, parameters, min_visitors)


def _metrics(trial: Trial) -> dict[str, float]:
    return error_metrics(trial.errors) | {"relative_error": trial.relative_error}
