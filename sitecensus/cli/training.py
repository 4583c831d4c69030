"""Commands that train and judge models."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import sitecensus
from sitecensus.cli.flags import by_name, with_flags
from sitecensus.cli.output import note, print_table, say
from sitecensus.cli.predicting import print_overview
from sitecensus.cli.summaries import print_evaluation
from sitecensus.pipeline.models.methods import MethodName
from sitecensus.pipeline.training_options import TrainingOptions
from sitecensus.pipeline.tuning_options import TuningOptions
from sitecensus.spiders.arguments import CrawlArguments

if TYPE_CHECKING:
    from sitecensus.flows.training_result import TrainingResult


def demo(*, method: MethodName = "best") -> None:
    """Run the whole job on a small generated web, in a home of its own.

    Example: sitecensus demo

    Args:
        method: Ours, or the paper's.
    """
    note("Generating a small web, serving it on loopback, and starting Prefect.")
    result = sitecensus.demo(method)
    _print_training(result.training)
    say("\nSites that the model has never seen:\n")
    print_overview(result.predictions)
    say("\nThese figures are synthetic: the sites and their audiences were generated.")
    say(f"The report:         {result.report}")
    say(f"Prefect and MLflow: SITECENSUS_HOME={shlex.quote(str(result.home))} sitecensus up")


def samples(folder: Path, /) -> None:
    """Write the sample files of the tutorials into a folder.

    Example: sitecensus samples tutorial

    Args:
        folder: It is made if it does not exist.
    """
    names = ", ".join(path.name for path in sitecensus.write_samples(folder))
    say(f"Wrote synthetic samples to {folder}: {names}")


_Parameters = Annotated[list[str] | None, Parameter(name="--set", group="Training options")]
_Spaces = Annotated[list[str] | None, Parameter(name="--search", group="Tuning options")]


@with_flags(TrainingOptions, CrawlArguments)
def run(
    *,
    sites: Path,
    labels: Path,
    top: int | None = None,
    source: str = "default",
    set: _Parameters = None,
    **options: Any,
) -> None:
    """Crawl, train, evaluate and register, as one flow.

    Example: sitecensus run --sites top-sites.csv --labels audiences.csv

    Args:
        sites: The list to crawl. A label file will do.
        labels: Audience figures for some of the sites.
        top: Crawl only this many of the best ranked.
        source: The label source to add them to and train on.
    """
    result = sitecensus.run(sites, labels, top=top, source=source, set=by_name(set), **options)
    _print_training(result)
    _print_next_steps(result)


@with_flags(TrainingOptions)
def train(*, set: _Parameters = None, **options: Any) -> None:
    """Cross-validate, fit on all labelled sites, and register.

    Example: sitecensus train --method paper --source vendor --set cost=0.3
    """
    result = sitecensus.train(set=by_name(set), **options)
    _print_training(result)
    _print_next_steps(result)


@with_flags(TuningOptions, TrainingOptions)
def tune(*, search: _Spaces = None, set: _Parameters = None, **options: Any) -> None:
    """Search a method's parameters, judge the winner by nested cross-validation, and register it.

    Example: sitecensus tune --method paper --search cost=0.01..3 --search level=page,site
    """
    result = sitecensus.tune(search=by_name(search, "--search"), set=by_name(set), **options)
    _print_training(result)
    if result.decision.promoted:
        say("Scheduled retraining keeps these parameters.")
    _print_next_steps(result)


@with_flags(CrawlArguments)
def evaluate(
    *,
    labels: Path,
    model: str | None = None,
    min_visitors: float | None = None,
    offline: bool = False,
    **options: Any,
) -> None:
    """Score a finished model against your own figures.

    Example: sitecensus evaluate --labels our-analytics.csv

    Args:
        labels: Audience figures. They are not stored.
        model: A line's name, a version, `starter` or an exported file.
        min_visitors: Score only labels that rest on this many visitors (20, if enough do).
        offline: Use stored pages only.
    """
    result = sitecensus.evaluate(
        labels, model=model, min_visitors=min_visitors, offline=offline, **options
    )
    if result.model.notice:
        note(result.model.notice)
    say(
        f"Model {result.model.version}. Left out: {result.sites_in_training:,} sites that it was "
        f"trained on, and {result.sites_without_text:,} without text."
    )
    for name in result.converted:
        say(f"The labels have other {name} bands, so the model's were pro-rated into them.")
    if result.not_scored:
        say(f"Not scored, for lack of comparable figures: {', '.join(result.not_scored)}.")
    print_evaluation(result.evaluation, result.min_visitors)


def score() -> None:
    """Estimate every stored site into the table `scores`.

    Example: sitecensus score
    """
    say(f"Scored {sitecensus.score():,} sites into the table `scores`.")


def _print_training(result: "TrainingResult") -> None:
    say(
        f"\nTrained the {result.method!r} method on {result.sites:,} sites, {result.pages:,} pages."
    )
    if result.sites_without_text:
        say(f"{result.sites_without_text:,} labelled sites have no text; see `sitecensus status`.")
    if result.sites_opted_out:
        say(f"{result.sites_opted_out:,} labelled sites say ai-train=no, and were left out.")
    print_evaluation(result.evaluation, result.min_visitors)
    if result.tuning_note:
        say(result.tuning_note + "\n")
    if result.trials:
        say(result.trials_caption + "\n")
        print_table(*result.trial_table())
        say()
    if result.decision.promoted:
        promoted = f"Version {result.version} is now the champion of {result.line!r}"
        say(f"{promoted}: {result.decision.reason}.")
    else:
        say(f"Version {result.version} is registered but not promoted: {result.decision.reason}.")
        say(f"To use it anyway: sitecensus models promote {result.version}")


def _print_next_steps(result: "TrainingResult") -> None:
    if result.decision.promoted and result.default_line != result.line:
        in_use = repr(result.default_line) if result.default_line else "The starter model"
        say(f"{in_use} still answers by default. To change: sitecensus models use {result.line}")
        say(f"Next: `sitecensus predict SITE --model {result.line}`.")
    else:
        say("Next: `sitecensus predict SITE`, or `sitecensus up` to see the run in MLflow.")
