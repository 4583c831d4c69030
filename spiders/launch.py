"""Start a crawl, show its progress, and sum it up."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import cycle
from time import monotonic

from sqlalchemy import Connection, Engine, func, select

from sitecensus.pipeline.addresses import site_of
from sitecensus.pipeline.inputs.site_lists import named_site
from sitecensus.pipeline.progress import progress
from sitecensus.pipeline.status import Status
from sitecensus.pipeline.store import leases
from sitecensus.pipeline.store.database import among, url_of
from sitecensus.pipeline.store.sites import site_names
from sitecensus.pipeline.store.tables import pages, sites
from sitecensus.pipeline.store.turns import giving_way
from sitecensus.spiders.child import crawler_processes
from sitecensus.spiders.jobs import CrawlJob, CrawlReport
from sitecensus.spiders.options import CrawlOptions

LOG_INTERVAL_SECONDS = 60
# With the checks of a crawl for an estimate.
PAGES_PER_PROCESS_SECOND = 100
# Fewer pages are crawled before another process would have started.
MIN_PAGES_PER_PROCESS = 500
MAX_PROCESSES = 4
# A page's row, its links and their indexes, besides its compressed body.
ROW_BYTES = 2000


@dataclass(frozen=True)
class CrawlSummary:
    """How the sites of a crawl stand now, and what this run did."""

    statuses: Counter[Status]
    """Of all its sites, also those that needed no visit."""
    pages: int
    """Stored for those sites."""
    fetched: int
    """Pages that this run downloaded and kept, or found unchanged."""
    seconds: float
    dropped: Counter[str]
    """Links and pages that this run left out, by reason."""

    @property
    def sites(self) -> int:
        return self.statuses.total()


def crawl_sites(
    engine: Engine,
    entries: Sequence[str],
    options: CrawlOptions,
    for_estimate: bool = False,
    on_pages: Callable[[int], None] | None = None,
) -> CrawlSummary:
    """Crawl or resume these domains or URLs, in order, until each has a final status.

    A crawl `for_estimate` may stop early. `on_pages` is often told the pages stored so far.
    """
    started = monotonic()
    site_ids, queued = queue_sites(engine, entries, options, for_estimate)
    summary = _summary(engine, site_ids, _crawl(engine, queued, options, on_pages), started)
    summary.statuses.update(Status.INVALID_SITE for entry in set(entries) if not named_site(entry))
    return summary


def queue_sites(
    engine: Engine, entries: Sequence[str], options: CrawlOptions, for_estimate: bool = False
) -> tuple[list[int], list[int]]:
    """Queue what is new or due. Returns the ids of the entries, and of the sites to lease."""
    site_ids = list(leases.enqueue(engine, entries, for_estimate).values())
    return site_ids, _queue_due(engine, options, site_ids)


def crawl_due(engine: Engine, options: CrawlOptions) -> CrawlSummary:
    """Crawl every wanted site that is queued, stale or worth a retry."""
    started = monotonic()
    queued = _queue_due(engine, options, None)
    return _summary(engine, queued, _crawl(engine, queued, options), started)


def _queue_due(engine: Engine, options: CrawlOptions, site_ids: list[int] | None) -> list[int]:
    def queue(connection: Connection) -> list[int]:
        leases.queue_due(connection, _due(options), site_ids)
        return leases.queued_ids(connection, site_ids)

    return giving_way(engine, queue)


def _crawl(
    engine: Engine,
    site_ids: list[int],
    options: CrawlOptions,
    on_pages: Callable[[int], None] | None = None,
) -> CrawlReport:
    report = CrawlReport(sites_left=len(site_ids))
    if not site_ids:
        return report
    total, done = len(site_ids), 0
    jobs = _jobs(engine, site_ids, options)
    latest = [CrawlReport(sites_left=len(job.site_ids)) for job in jobs]
    started = logged = monotonic()
    with (
        progress("Crawling sites", total) as advance,
        crawler_processes(jobs) as reports,
    ):
        for number, message in reports:
            latest[number] = message
            report = sum(latest, CrawlReport(sites_left=0))
            newly_done = max(total - report.sites_left - done, 0)
            done += newly_done
            note = _disk_note(report, done, total, options)
            advance(newly_done, note)
            if on_pages and report.sites_left:
                on_pages(report.pages)
            if not sys.stderr.isatty() and monotonic() - logged > LOG_INTERVAL_SECONDS:
                logged = monotonic()
                left = _time_left(logged - started, done, total)
                print(f"Crawling: {done:,} of {total:,} sites, {note}{left}", file=sys.stderr)
        advance(total - done, f"{report.pages:,} pages, {_size(_disk_bytes(report))}")
    return report


def _jobs(engine: Engine, site_ids: list[int], options: CrawlOptions) -> list[CrawlJob]:
    """One process, unless the delay is so short that a core would set the pace."""
    at_once = min(options.concurrency, len(site_ids))
    most = len(site_ids) * options.max_pages // MIN_PAGES_PER_PROCESS
    if options.delay:
        most = min(most, int(at_once / options.delay / PAGES_PER_PROCESS_SECOND))
    count = max(min(most, at_once, os.cpu_count() or 1, MAX_PROCESSES), 1)
    shares = _share_out(engine, site_ids, count) if count > 1 else [site_ids]
    shared = options.model_copy(update={"concurrency": options.concurrency // len(shares)})
    return [CrawlJob(shared, share, url_of(engine)) for share in shares]


def _share_out(engine: Engine, site_ids: list[int], count: int) -> list[list[int]]:
    """A domain's crawl visits its subdomains too, and a delay is kept only within one process."""
    with engine.connect() as connection:
        names = site_names(connection, site_ids)
    listed, turns = set(names.values()), cycle(range(count))
    number_of = defaultdict[str, int](lambda: next(turns))
    shares = defaultdict[int, list[int]](list)
    for site_id in site_ids:
        domain = site_of(name := names.get(site_id, ""))
        shares[number_of[domain if domain in listed else name]].append(site_id)
    return list(shares.values())


def _disk_note(report: CrawlReport, done: int, total: int, options: CrawlOptions) -> str:
    if not report.pages:
        return "0 pages"
    # Sites under way count as half done.
    worked_on = done + min(total - done, options.concurrency) / 2
    pages_per_site = min(report.pages / worked_on, options.max_pages)
    needed = _disk_bytes(report) * max(pages_per_site * total / report.pages, 1)
    return f"{report.pages:,} pages, needs about {_size(needed)}"


def _disk_bytes(report: CrawlReport) -> int:
    return report.page_bytes + ROW_BYTES * report.pages


def _size(size_bytes: float) -> str:
    from rich.filesize import decimal

    return decimal(int(size_bytes))


def _time_left(seconds: float, done: int, total: int) -> str:
    return f", {timedelta(seconds=round(seconds * (total - done) / done))} left" if done else ""


def _summary(
    engine: Engine, site_ids: list[int], report: CrawlReport, started: float
) -> CrawlSummary:
    listed = among(sites.c.id, site_ids)
    by_status = select(sites.c.status, func.count()).where(listed).group_by(sites.c.status)
    homes = select(func.coalesce(sites.c.alias_of, sites.c.id)).where(listed)
    with engine.connect() as connection:
        statuses = Counter({Status(name): count for name, count in connection.execute(by_status)})
        stored = connection.scalar(select(func.count()).where(pages.c.site_id.in_(homes)))
    return CrawlSummary(statuses, stored or 0, report.pages, monotonic() - started, report.dropped)


def _due(options: CrawlOptions) -> leases.Due:
    is_lifted = {
        Status.PRIVATE_ADDRESS: options.allow_private,
        Status.TDM_RESERVED: options.tdm_rights,
    }
    lifted = [refusal for refusal in is_lifted if is_lifted[refusal]]
    return leases.Due(options.refresh_days, options.max_pages, options.retry_failed, lifted)
