"""Crawling inside flows: a list of sites, or whatever is due."""

import logging
from collections.abc import Sequence
from typing import Any
from uuid import uuid4

from prefect import flow
from pydantic import BaseModel

from sitecensus.flows import champions, markdown, tracking
from sitecensus.flows.retrying import stage
from sitecensus.flows.summaries import publish
from sitecensus.flows.tracking import Run
from sitecensus.pipeline.errors import InputError
from sitecensus.pipeline.plurals import counted
from sitecensus.pipeline.store import documents
from sitecensus.pipeline.store.database import open_store
from sitecensus.pipeline.store.labels import load_labels
from sitecensus.pipeline.store.sites import stopped_early
from sitecensus.spiders.launch import CrawlSummary, crawl_due, crawl_sites
from sitecensus.spiders.options import CrawlOptions

_REQUESTS = documents.BETWEEN_TASKS + "crawl"

log = logging.getLogger(__name__)


class _Request(BaseModel):
    entries: Sequence[str]
    options: CrawlOptions


def save_request(entries: Sequence[str], options: CrawlOptions) -> str:
    """A name for `crawl_list`, since a long list is too large for a flow's parameter."""
    name, request = uuid4().hex, _Request(entries=entries, options=options)
    with open_store().begin() as connection:
        documents.put(connection, _REQUESTS, name, request.model_dump_json().encode())
    return name


@stage
def crawl_list(parent: Run, request_name: str) -> CrawlSummary:
    with open_store().connect() as connection:
        if (data := documents.get(connection, _REQUESTS, request_name)) is None:
            raise InputError("crawl_request", "no such request is waiting; leave it empty")
    request = _Request.model_validate_json(data)
    with parent.child("crawl", request.options.model_dump()) as run:
        _log(run, summary := crawl_sites(open_store(), request.entries, request.options))
    with open_store().begin() as connection:
        documents.remove(connection, _REQUESTS, request_name)
    return summary


@stage
def crawl_stale(parent: Run, options: CrawlOptions) -> CrawlSummary:
    with parent.child("crawl", options.model_dump()) as run:
        _log(run, summary := crawl_due(open_store(), options))
    return summary


def read_labelled_in_full(parent: Run, source: str) -> None:
    """Read on, with the crawl settings, where a labelled site has only been estimated."""
    with open_store().connect() as connection:
        names = stopped_early(connection, load_labels(connection, source).sites)
    if not names:
        return
    crawl_list(parent, save_request(names, CrawlOptions()))
    with open_store().connect() as connection:
        if short := stopped_early(connection, names):
            log.warning(
                "could not read on at %s, such as %s; using the pages stored for an estimate",
                counted(len(short), "labelled site"),
                min(short),
            )


@flow(name="crawl", persist_result=False)
def crawl(sites: list[str], max_pages: int | None = None) -> None:
    """Crawl these sites, and keep them fresh from now on.

    Args:
        sites: Domains or addresses.
        max_pages: Pages to keep from each site. By default, SITECENSUS_MAX_PAGES.
    """
    with tracking.parent_run("crawl", experiment=tracking.UPKEEP) as run:
        champions.sync()
        _publish(run, crawl_list(run, save_request(sites, _options(max_pages=max_pages))))


@flow(name="refresh", persist_result=False)
def refresh(refresh_days: float | None = None) -> None:
    """Crawl the listed sites that are queued, stale, or worth another try.

    Args:
        refresh_days: The age at which a site is stale. By default, SITECENSUS_REFRESH_DAYS.
    """
    with tracking.parent_run("refresh", experiment=tracking.UPKEEP) as run:
        champions.sync()
        _publish(run, crawl_stale(run, _options(refresh_days=refresh_days)))


def _log(run: Run, summary: CrawlSummary) -> None:
    run.log_metrics(
        {"pages": summary.pages, "pages_fetched": summary.fetched}
        | {f"sites_{status}": count for status, count in summary.statuses.items()}
        | {f"dropped_{reason}": count for reason, count in summary.dropped.items()}
    )


def _publish(run: Run, summary: CrawlSummary) -> None:
    title = f"Fetched {summary.fetched:,} pages of {sum(summary.statuses.values()):,} sites"
    publish(run, title, markdown.table(["status", "sites"], summary.statuses.items()))


def _options(**given: Any) -> CrawlOptions:
    return CrawlOptions(**{name: value for name, value in given.items() if value is not None})
