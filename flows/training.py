"""The main job: from stored pages and labels to an evaluated, registered model."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from prefect import flow

from sitecensus.flows import champions, model_tasks, registry
from sitecensus.flows.crawling import crawl_list
from sitecensus.flows.preparing import prepare, run_for, settled
from sitecensus.flows.summaries import name_flow_run, publish
from sitecensus.flows.training_result import TrainingResult, tuning_note
from sitecensus.pipeline.errors import NotEnoughDataError, SiteCensusError
from sitecensus.pipeline.lines import line_of_source
from sitecensus.pipeline.options import split_options, with_options
from sitecensus.pipeline.settings import Settings
from sitecensus.pipeline.stages.tuning import tunings_behind
from sitecensus.pipeline.store import models
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.labels import choose_source, label_sources
from sitecensus.pipeline.training_options import TrainingOptions
from sitecensus.pipeline.tuning_options import TuningOptions

if TYPE_CHECKING:
    from sitecensus.pipeline.evaluation.tuning import Trial


@flow(name="train", persist_result=False)
@with_options(TrainingOptions)
def train(*, crawl_request: str | None = None, **options: Any) -> list[TrainingResult]:
    """Train one line of models or, with no option set, retrain every line as it was last trained.

    Args:
        crawl_request: Set by `sitecensus run`, to crawl its list first.
    """
    settings, asked = Settings(), TrainingOptions(**options)
    champions.sync()
    if asked != TrainingOptions():
        return [_train_line(asked, settings, crawl_request)]
    results, failures = [], []
    for line, remembered in _every_line(settings).items():
        try:
            results.append(_train_line(remembered, settings))
        except SiteCensusError as error:
            failures.append(f"{line}: {error}")
    if results:
        name_flow_run("; ".join(result.outcome for result in results))
    if failures:
        raise SiteCensusError(f"not every line could be retrained. {'; '.join(failures)}")
    return results


@flow(name="tune", persist_result=False)
@with_options(TuningOptions, TrainingOptions)
def tune(**options: Any) -> TrainingResult:
    """Search a method's parameters, and register the winner as `train` would."""
    tuning, training = split_options(TuningOptions, options)
    champions.sync()
    return _train_line(TrainingOptions(**training), Settings(), tuning=TuningOptions(**tuning))


def _train_line(
    options: TrainingOptions,
    settings: Settings,
    crawl_request: str | None = None,
    tuning: TuningOptions | None = None,
) -> TrainingResult:
    options = settled(options, settings)
    method, line = options.method or settings.method, str(options.name)
    estimator = options.estimator(method)
    space = tuning.space(estimator, options.set or ()) if tuning else {}
    with run_for("tune" if tuning else "train", options, settings) as (run, work):
        run.log_params({n: v for n, v in estimator.parameters().items() if n not in space})
        if crawl_request:
            crawl_list(run, crawl_request)
        min_visitors = prepare(run, work, options, estimator)
        trials: list[Trial] = []
        if tuning:
            # Only a search pays for Optuna's import.
            from sitecensus.flows import tuning_tasks

            winner, trials = tuning_tasks.search(
                run, work, options, method, space, tuning.trials, min_visitors
            )
            options = replace(options, set=(options.set or {}) | winner)
            estimator = options.estimator(method)
            run.log_params(winner)
        work.plan(estimator, tunings := tunings_behind(options, method))
        for position, step in enumerate(estimator.steps):
            model_tasks.fit.with_options(name=step.name)(run, work, estimator, position)
        evaluation = model_tasks.evaluation(run, work, min_visitors)
        # Parameters belong to one method, whatever the default becomes.
        kept = replace(options, promote=False, method=method if options.set else options.method)
        version = model_tasks.register(run, work, line, kept, evaluation)
        decision = model_tasks.promotion(
            work, version, evaluation, min_visitors, settings.promotion_margin, options.promote
        )
        with open_store().connect() as connection:
            champion = models.champions(connection).get(line)
            default = models.default_champion(connection)
        dataset = work.dataset()
        result = TrainingResult(
            run_id=run.id,
            line=line,
            version=version,
            method=method,
            source=str(options.source),
            settings=options.changes(method),
            sites=len(dataset.labels),
            pages=dataset.pages,
            sites_without_text=dataset.sites_without_text,
            sites_opted_out=dataset.sites_opted_out,
            min_visitors=min_visitors,
            evaluation=evaluation,
            decision=decision,
            champion=champion.version if champion else None,
            default_line=default.line if default else None,
            trials=trials,
            tuning_note=tuning_note(tunings, dataset.labels),
        )
        run.rename(result.title)
        run.set_tag("decision", result.verdict)
        publish(run, result.title, result.details())
    return result


def _every_line(settings: Settings) -> dict[str, TrainingOptions]:
    """Each line with its champion's options, or its newest version's. The main source has one."""
    with open_store().connect() as connection:
        in_use = {champion.version for champion in models.champions(connection).values()}
        sources, lines = label_sources(connection), {}
        for version in sorted(registry.versions().values(), key=lambda v: v.number in in_use):
            if (options := version.options) and options.source in sources:
                lines[version.line] = options
        if not lines:
            return {"the first line": TrainingOptions()}
        with suppress(NotEnoughDataError):
            main = choose_source(connection, settings.label_source)
            if all(options.source != main for options in lines.values()):
                lines.setdefault(line_of_source(main), TrainingOptions(source=main))
    return lines
