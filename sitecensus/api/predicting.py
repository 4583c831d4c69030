"""Asking a model about sites. Nothing here starts Prefect."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sitecensus.api.arguments import Sites, site_list
from sitecensus.api.models import ModelChoice, choose_model
from sitecensus.api.provisional import Provisional, Show
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.models.estimates import Estimate
from sitecensus.pipeline.models.model import AudienceModel
from sitecensus.pipeline.options import with_options
from sitecensus.pipeline.planning.targets import parse_target
from sitecensus.pipeline.predictor import estimate_entries
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.entries import entries_to_crawl
from sitecensus.predictions import Predictions
from sitecensus.spiders.arguments import CrawlArguments
from sitecensus.spiders.options import CrawlOptions

if TYPE_CHECKING:
    from pandas import DataFrame


@with_options(CrawlArguments)
def predict(
    sites: Sites,
    *,
    top: int | None = None,
    offline: bool = False,
    model: ModelChoice = None,
    explain: bool = False,
    rank: str | None = None,
    segments: float | None = None,
    report: str | PathLike[str] | None = None,
    **options: Any,
) -> "DataFrame":
    """One row for each site, section or page, crawling those not yet stored unless `offline`.

    `explain` adds the words and pages behind each share. `rank` sorts for a target such as
    `women 25-54`. `segments` adds the IAB ids of the groups with at least that index. `report`
    names an HTML file to write. `attrs["notice"]` says if the starter model answered.
    """
    from pandas import DataFrame

    found = find_predictions(sites, top, offline, model, explain, rank, segments, report, **options)
    frame = DataFrame(found.rows(explain), columns=found.columns(explain))
    frame.attrs["notice"] = found.named.notice
    return frame.astype(dict.fromkeys(found.groups, float))


def find_predictions(
    sites: Sites,
    top: int | None = None,
    offline: bool = False,
    model: ModelChoice = None,
    explain: bool = False,
    rank: str | None = None,
    segments: float | None = None,
    report: str | PathLike[str] | None = None,
    show: Show | None = None,
    **options: Any,
) -> Predictions:
    """`predict` without pandas, which the command line has no time to import."""
    if report is not None and Path(report).suffix.lower() not in ("", ".html", ".htm"):
        cause = "a report is HTML, so name it .html; `sitecensus plan --output` writes a workbook"
        raise InputError(Path(report), cause)
    listed, named = site_list(sites, top), choose_model(model)
    target = parse_target(rank, named.model.groups) if rank else None
    crawl = None if offline else CrawlOptions(**options)
    estimates = estimate(named.model, listed.entries, explain or report is not None, crawl, show)
    found = Predictions(named, estimates, dict(listed.columns))
    if segments is not None:
        found = found.with_segments(segments)
    if target:
        found = found.ranked(target)
    if report is not None:
        from sitecensus.reports.predictions import write_report

        write_report(found, Path(report))
    return found


def estimate(
    model: AudienceModel,
    entries: Sequence[str],
    explain: bool,
    crawl: CrawlOptions | None,
    show: Show | None = None,
) -> list[Estimate]:
    """Answer from stored pages; with `crawl`, first fetch or resume the entries that need it.

    `show` is given provisional estimates meanwhile.
    """
    engine = open_store()
    if crawl and (unread := entries_to_crawl(engine, entries, crawl.own_budget)):
        from sitecensus.spiders.launch import crawl_sites

        on_pages = Provisional(engine, model, unread, show).update if show else None
        crawl_sites(engine, unread, crawl, not crawl.own_budget, on_pages)
    return list(estimate_entries(engine, model, entries, explain))
