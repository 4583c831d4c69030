"""Commands that look into the store, copy from it and delete from it."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import sitecensus
from sitecensus.cli.output import Format, print_rows, say
from sitecensus.cli.summaries import print_models, print_statuses
from sitecensus.pipeline.models.methods import MethodName
from sitecensus.pipeline.status import Status


def status(
    *,
    each: Annotated[bool, Parameter(name="--list")] = False,
    only: Annotated[Status | None, Parameter(name_transform=str.lower, show_choices=False)] = None,
    format: Format = "table",
) -> None:
    """Show what is stored, and how the sites' crawls ended.

    Example: sitecensus status --only bot_wall --format csv

    Args:
        each: List the sites.
        only: List the sites with this status.
        format: For the list of sites.
    """
    if each or only or format != "table":
        from sitecensus.api.keeping import site_rows
        from sitecensus.pipeline.store.overview import SiteRow

        print_rows(SiteRow._fields, site_rows(only), format)
        return
    overview = sitecensus.status()
    totals = overview.totals
    labels = ", ".join(f"{n:,} sites in {name!r}" for name, n in totals.labelled_sites.items())
    say(f"Home     {overview.home}")
    say(
        f"Stored   {sum(totals.sites.values()):,} sites, {totals.pages:,} pages, "
        f"{totals.links:,} links between sites, in {totals.size_bytes / 1e6:,.0f} MB"
    )
    say(f"Labels   {labels or 'none'}")
    print_models(overview)
    if servers := overview.servers:
        from sitecensus.flows.servers.addresses import without_password

        say(f"MLflow   {without_password(servers.mlflow_url)}")
        say(f"Prefect  {without_password(servers.prefect_api_url).removesuffix('/api')}")
    if overview.schedule_warning:
        say(f"Runs     {overview.schedule_warning}")
    for run in overview.runs:
        due = f"{run.due.astimezone():%Y-%m-%d %H:%M %Z}"
        say(f"Runs     {run.deployment}, due {due}: {run.state}. {run.message}".rstrip())
    say()
    print_statuses(totals.sites)


def export(
    what: Literal["text", "links", "labels", "out-of-fold"],
    file: Path,
    /,
    *,
    source: str | None = None,
    method: MethodName | None = None,
) -> None:
    """Write pruned text, the link graph, labels or out-of-fold predictions.

    Example: sitecensus export links links.parquet

    Args:
        what: Out-of-fold predictions are those of the latest training, on `--source` if given.
        file: Ends in .csv, .parquet or .jsonl.
        source: The label source, if there are several.
        method: Whose pruning to use for the text.
    """
    say(f"Wrote {sitecensus.export(what, file, source=source, method=method):,} rows to {file}.")


def clear(*, pages_days: float | None = None, results_days: float | None = None) -> None:
    """Delete old pages or intermediate results.

    Example: sitecensus clear --pages-days 365 --results-days 90

    Args:
        pages_days: Delete pages last fetched or imported longer ago than this.
        results_days: Delete older pruned text and term counts; they are made again when needed.
    """
    cleared = sitecensus.clear(pages_days=pages_days, results_days=results_days)
    say(f"Deleted {cleared.pages:,} pages and {cleared.results:,} intermediate results.")


def forget(site: str, /, *more: str) -> None:
    """Delete sites with their pages, links, labels and scores.

    Example: sitecensus forget example.com

    Args:
        site: A stored site or section.
        more: Further sites.
    """
    say(f"Forgot {', '.join(sitecensus.forget(site, *more))}.")
