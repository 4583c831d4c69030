"""What `train`, `tune` and `diagnose` all do first: name the run, and fix its data."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sitecensus.flows import model_tasks, text_tasks, tracking
from sitecensus.flows.crawling import read_labelled_in_full
from sitecensus.flows.provenance import code_version
from sitecensus.flows.tracking import Run
from sitecensus.flows.training_result import recipe
from sitecensus.pipeline.lines import line_named, line_of_source
from sitecensus.pipeline.models.regressor import Regressor
from sitecensus.pipeline.settings import Settings
from sitecensus.pipeline.stages.fitting import Workspace
from sitecensus.pipeline.stages.out_of_fold import default_min_visitors
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.labels import source_to_train
from sitecensus.pipeline.training_options import TrainingOptions


def settled(options: TrainingOptions, settings: Settings) -> TrainingOptions:
    """With the label source and the line filled in."""
    with open_store().connect() as connection:
        source = source_to_train(connection, options, settings.label_source)
    line = line_named(options.name) if options.name else line_of_source(source)
    return replace(options, source=source, name=line)


@contextmanager
def run_for(
    job: str, options: TrainingOptions, settings: Settings
) -> Iterator[tuple[Run, Workspace]]:
    """An MLflow run for settled options, and a workspace that is cleared afterwards."""
    method = options.method or settings.method
    params = {"job": job, "line": options.name, "method": method, "source": options.source}
    params |= {"protocol": options.protocol, "code": code_version()}
    params["seed"] = str(options.estimator(method).parameters().get("seed", options.seed))
    used = recipe(method, str(options.source), options.changes(method))
    with tracking.parent_run(f"{job} {options.name}: {used}", params) as run:
        work = Workspace(run.id, options.protocol)
        try:
            yield run, work
        finally:
            work.clear()


def prepare(run: Run, work: Workspace, options: TrainingOptions, estimator: Regressor) -> float:
    """From stored pages to folds. Returns the visitors that a label needs to be scored."""
    read_labelled_in_full(run, str(options.source))
    text_tasks.prune(run, estimator.pruner)
    text_tasks.features(run, estimator.pruner)
    text_tasks.link_graph(run)
    text_tasks.profiles(run, estimator.pruner)
    model_tasks.folds(run, work, str(options.source), estimator)
    if options.min_visitors is None:
        return default_min_visitors(work.dataset().labels)
    return options.min_visitors
