"""Tasks from term counts to a registered model. They pass a Workspace, never data."""

import io
import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from sitecensus.flows import champions, registry
from sitecensus.flows.metrics import detailed_metrics, headline_metrics, log_evaluation
from sitecensus.flows.retrying import stage
from sitecensus.flows.spreading import runner_for, spread
from sitecensus.flows.tracking import Run
from sitecensus.pipeline.evaluation.calibration import calibrate
from sitecensus.pipeline.evaluation.metrics import Evaluation, evaluate
from sitecensus.pipeline.evaluation.promotion import Decision, decide
from sitecensus.pipeline.models.regressor import Regressor
from sitecensus.pipeline.outputs import write_rows
from sitecensus.pipeline.stages.dataset import assemble
from sitecensus.pipeline.stages.evaluating import incumbent_of
from sitecensus.pipeline.stages.fitting import Workspace, run_step
from sitecensus.pipeline.stages.out_of_fold import out_of_fold_table
from sitecensus.pipeline.stages.tuning import tunings_behind
from sitecensus.pipeline.store import models
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.training_options import TrainingOptions


@stage
def folds(parent: Run, work: Workspace, source: str, estimator: Regressor) -> None:
    """Join labels to sites, and split them by site."""
    with parent.child("folds", {"source": source, "protocol": work.protocol}) as run:
        with open_store().connect() as connection:
            dataset = assemble(connection, source, estimator)
        work.put("dataset", dataset.to_bytes())
        counts = {"sites": len(dataset.labels), "pages": dataset.pages}
        run.log_metrics(counts | {"sites_without_text": dataset.sites_without_text})
        parent.log_dataset(source, dataset.digest, counts)


@stage
def fit(parent: Run, work: Workspace, estimator: Regressor, position: int) -> None:
    """One of the method's steps, on every fold and on all sites."""
    step, locally = estimator.steps[position], runner_for(estimator, work.dataset())
    fits = range(len(work.fits()))
    jobs = [partial(run_step, work, estimator, position, number) for number in fits]
    with parent.child(step.name, estimator.parameters()) as run:
        metrics: dict[str, float] = {"models": len(jobs)}
        for summary in spread(step.title, jobs, locally):
            for name, value in summary.items():
                if isinstance(value, tuple):
                    run.log_text(f"{name}.csv", _csv(*value))
                else:
                    metrics[name] = value
        run.log_metrics(metrics)


@stage
def evaluation(parent: Run, work: Workspace, min_visitors: float) -> Evaluation:
    """Score the out-of-fold answers against the training mean."""
    with parent.child("evaluation", {"min_visitors": min_visitors}) as run:
        out_of_fold = work.out_of_fold()
        result = evaluate(out_of_fold, min_visitors)
        run.log_metrics(headline_metrics(result) | detailed_metrics(result))
        log_evaluation(parent, out_of_fold, result)
        parent.log_text("out_of_fold.csv", _csv(*out_of_fold_table(out_of_fold)))
    return result


@stage
def register(
    parent: Run, work: Workspace, line: str, options: TrainingOptions, evaluation: Evaluation
) -> int:
    """Register the model that was fitted on all labelled sites. Returns its version."""
    with parent.child("register") as run:
        out_of_fold = work.out_of_fold()
        model = calibrate(work.final_model(), out_of_fold)
        seen = [site for each in tunings_behind(options, model.method) for site in each.winner.seen]
        model = replace(model, tuned_on=np.setdiff1d(np.array(seen, np.int64), model.trained_on))
        with open_store().begin() as connection:
            models.save_out_of_fold(connection, parent.id, out_of_fold.to_bytes())
        errors = (f"{name} {e.model.pooled_rmse:.2f}" for name, e in evaluation.attributes.items())
        tags = {"rmse": ", ".join(errors), "options": json.dumps(asdict(options))}
        version = registry.register(parent, model, line, tags)
        run.log_metrics({"version": version})
    return version


@stage
def promotion(
    work: Workspace,
    version: int,
    evaluation: Evaluation,
    min_visitors: float,
    margin: float,
    forced: bool,
) -> Decision:
    """Make a version its line's champion if it has earned that, and record why or why not."""
    line, labels = registry.version(version).line, work.dataset().labels
    # The incumbent is read on other connections, so its copy must be committed first.
    champions.sync()
    with champions.changing() as connection:
        incumbent = incumbent_of(open_store(), line, labels.take(~(labels.visitors < min_visitors)))
        decision = decide(work.out_of_fold(), evaluation, incumbent, margin)
        if forced and not decision.promoted:
            decision = Decision(True, f"a person asked for it, although {decision.reason}")
        verdict = f"{'promoted' if decision.promoted else 'not promoted'}: {decision.reason}"
        registry.set_tag(version, "decision", verdict)
        if decision.promoted:
            champions.promote(connection, version)
        else:
            models.save_refusal(connection, line, f"Version {version} was {verdict}.")
    return decision


def _csv(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    text = io.StringIO()
    write_rows(text, columns, rows, "csv")
    return text.getvalue()
