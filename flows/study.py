"""The site paper's experiments on the stored pages and labels."""

from dataclasses import asdict, dataclass
from functools import partial

from prefect import flow

from sitecensus.flows import markdown, text_tasks, tracking
from sitecensus.flows.crawling import read_labelled_in_full
from sitecensus.flows.metrics import error_metrics
from sitecensus.flows.provenance import code_version
from sitecensus.flows.retrying import stage
from sitecensus.flows.spreading import spread
from sitecensus.flows.summaries import publish
from sitecensus.flows.tracking import Run
from sitecensus.pipeline.models.best.method import BEST
from sitecensus.pipeline.models.paper.method import PAPER
from sitecensus.pipeline.progress import progress
from sitecensus.pipeline.settings import Settings
from sitecensus.pipeline.stages import study as steps
from sitecensus.pipeline.stages.cores import in_turn, on_cores
from sitecensus.pipeline.stages.fitting import Workspace
from sitecensus.pipeline.stages.study import Bench
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.study.experiments import Plan, plan_study, variants_of
from sitecensus.pipeline.study.findings import findings
from sitecensus.pipeline.study.options import StudyOptions
from sitecensus.pipeline.study.results import Study
from sitecensus.pipeline.study.scores import Outcome, Score
from sitecensus.pipeline.study.verdicts import judge

EXPERIMENT = "sitecensus study"

# With fewer pages, starting other processes takes longer than the fits.
_PAGES_WORTH_PROCESSES = 2000


@dataclass(frozen=True)
class StudyResult:
    run: Run
    source: str
    second_source: str | None
    study: Study

    def summary(self) -> tuple[str, str]:
        """A title, and the findings as Markdown."""
        rows = [(each.claim.table, each.claim.finding, each.verdict) for each in judge(self.study)]
        verdicts = markdown.table(["", "The paper found", "Here"], rows)
        where = "The report is the run's artifact study.html."
        details = "\n\n".join([markdown.facts(dict(findings(self.study))), verdicts, where])
        return f"study of {self.source} labels", details


@flow(name="study", persist_result=False)
def study(
    source: str | None = None,
    second_source: str | None = None,
    options: StudyOptions = StudyOptions(),  # noqa: B008
) -> StudyResult:
    """Run every experiment of the site paper that the data supports. No model is registered."""
    with open_store().connect() as connection:
        source = source or Settings().label_source
        source, second_source = steps.choose_sources(connection, source, second_source)
    params = {"source": source, "second_source": second_source, "code": code_version()}
    with tracking.parent_run("study", params | asdict(options), EXPERIMENT) as run:
        bench = Bench(Workspace(run.id), options)
        try:
            read_labelled_in_full(run, source)
            for method in (PAPER, BEST):
                text_tasks.prune(run, method.pruner)
                text_tasks.features(run, method.pruner)
            text_tasks.link_graph(run)
            plan = data_sets(run, bench, source)
            plan = fits(run, bench, plan)
            result = scores(bench, plan, second_source)
            variant_runs(run, plan, result)
        finally:
            steps.clear(bench)
        finished = StudyResult(run, source, second_source, result)
        publish(run, *finished.summary())
    return finished


@stage
def data_sets(parent: Run, bench: Bench, source: str) -> Plan:
    """Draw DS1 to DS3, and lay out the experiments that they support."""
    dataset = steps.fix_data(bench.work, source)
    counts = {"sites": len(dataset.labels), "pages": dataset.pages}
    parent.log_dataset(source, dataset.digest, counts)
    return plan_study(steps.corpus(bench), bench.options)


@stage
def fits(parent: Run, bench: Bench, plan: Plan) -> Plan:
    """Fit each model once a fold, and answer for all the variants that share it."""
    jobs = [partial(steps.run_job, bench, job) for job in steps.jobs(bench, plan)]
    processes = bench.work.dataset().pages >= _PAGES_WORTH_PROCESSES
    reasons = spread("Fitting", jobs, on_cores if processes else in_turn)
    parent.log_metrics({"models": len(jobs)})
    return steps.without_failed(plan, {fit: reason for fit, reason in reasons if reason})


@stage
def scores(bench: Bench, plan: Plan, second_source: str | None) -> Study:
    """Errors, t-tests, and the comparison of label sources on DS4."""
    return steps.score_study(bench, plan, second_source)


@stage
def variant_runs(parent: Run, plan: Plan, result: Study) -> None:
    """One MLflow run a variant."""
    runs = [(name, v.params(), result.scores[v]) for v, name in variants_of(plan).items()]
    if isinstance(sources := result.outcomes["sources"], Outcome):
        for (row, column), score in sources.scores.items():
            runs.append((f"sources: {row}, {column}", {"data_set": "DS4"}, score))
    with progress("Recording variants", len(runs)) as advance:
        for name, params, score in runs:
            with parent.child(name, params) as run:
                run.log_metrics(_metrics(score))
            advance()


def _metrics(score: Score) -> dict[str, float]:
    metrics = {f"{group}_absolute_error": error.model for group, error in score.groups.items()}
    for attribute, errors in score.errors.items():
        metrics[f"{attribute}_sites"] = errors.sites
        metrics[f"{attribute}_baseline_per_site_rmse"] = errors.baseline.per_site_rmse
    return metrics | error_metrics(score.errors)
